"""A campaign's money. Every row of the log carries it, so it never depends on a mechanism."""

import math
from typing import NamedTuple, Self

from incentive_arena.engine.game import RESERVE

_ROUNDING = 1e-12


class Balance(NamedTuple):
    spent: float
    held: float
    """The most that the open offers can cost."""
    unspent: float
    """Counted down from the budget as the engine counts, so that a capped offer is the same."""
    open: int

    @classmethod
    def of(cls, budget: float | None) -> Self:
        return cls(0.0, 0.0, math.inf if budget is None else budget * (1 - RESERVE), 0)

    @property
    def left(self) -> float:
        """What the next offer may promise."""
        left = self.unspent - self.held
        return left if left > _ROUNDING * self.held else 0.0

    def offered(self, most: float) -> Self:
        return self._replace(held=self.held + most, open=self.open + 1)

    def answered(self, most: float, payment: float) -> Balance:
        held = max(self.held - most, 0.0) if self.open > 1 else 0.0
        return Balance(self.spent + payment, held, self.unspent - payment, self.open - 1)
