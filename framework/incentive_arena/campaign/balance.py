"""A campaign's money. Every row of the log carries it, so it never depends on a mechanism."""

import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from incentive_arena.engine.game import RESERVE

_ROUNDING = 1e-12


class Coins:
    """Rounds money to whole coins of one `unit`. Without a unit, it leaves money as it is."""

    def __init__(self, unit: float | None) -> None:
        self.unit = unit
        # 57 / 100 is the number that prints as 0.57, and 57 * 0.01 is not.
        self._top, self._bottom = map(float, Fraction(repr(unit or 1)).as_integer_ratio())

    def nearest(self, amount: float) -> float:
        if self.unit is None or amount == math.inf:
            return amount
        return round(amount / self.unit) * self._top / self._bottom

    def down(self, amounts: Any) -> Any:
        """What falls short of a coin only by the rounding of floats counts as that coin."""
        if self.unit is None:
            return amounts
        return np.floor(amounts / self.unit * (1 + 1e-14) + 1e-9) * self._top / self._bottom

    def usable(self, limit: float) -> float:
        """The part of a limit that can be paid out, so that no sum of payments passes it."""
        return limit * (1 - RESERVE) if self.unit is None else float(self.down(limit))


class Balance(NamedTuple):
    spent: float
    held: float
    """The most that the open offers can cost."""
    unspent: float
    """Counted down from the budget as the engine counts, so that a capped offer is the same."""
    open: int

    def left(self, coins: Coins) -> float:
        """What the next offer may promise."""
        left = coins.nearest(self.unspent - self.held)
        return left if left > _ROUNDING * self.held else 0.0

    def offered(self, most: float) -> Balance:
        return self._replace(held=self.held + most, open=self.open + 1)

    def answered(self, most: float, payment: float) -> Balance:
        held = max(self.held - most, 0.0) if self.open > 1 else 0.0
        return Balance(self.spent + payment, held, self.unspent - payment, self.open - 1)

    def rounded(self, coins: Coins) -> Balance:
        spent, held, unspent = map(coins.nearest, self[:3])
        return Balance(spent, held, unspent, self.open)


def total(*amounts: float) -> float:
    """Their sum as decimals, in which 0.7 and 0.1 make 0.8."""
    return float(sum(Fraction(repr(amount)) for amount in amounts))
