"""Checks every offer before the user sees it, and keeps it under the spending cap."""

import math
from typing import Any

import numpy as np

from incentive_arena import kernels
from incentive_arena.errors import RunError
from incentive_arena.protocol.rounds import Offer
from incentive_arena.toolkit.arrays import Floats, Mask

_INT, _FLOAT = np.dtype(np.int64), np.dtype(np.float64)
_SCALARS = {_INT: (int, np.int64), _FLOAT: (float, np.float64)}


class InvalidOffer(RunError):
    def __init__(self, reason: str, run: int | None = None) -> None:
        super().__init__(f"invalid offer: {reason}")
        self.run = run


class Offers:
    """A round's offers for a batch, copied into arrays that the next round uses again."""

    def __init__(self, runs: int, arms: int) -> None:
        self.named, self.amount = np.full(runs, -1), np.zeros(runs)
        """-1 and 0 in the runs that name no arm."""
        self._menu, self._no_menu = np.zeros((runs, arms)), np.zeros((runs, 0))
        self.menu = self._no_menu
        """It has no columns if no run offers a menu."""
        self._unnamed = runs
        self._without_menu: set[int | None] = set()

    def clear(self) -> None:
        self.menu, self._unnamed = self._no_menu, 0
        self._without_menu.clear()

    def put(self, offer: object, run: int | None = None) -> None:
        """Take one run's offer, or the whole batch's."""
        if not isinstance(offer, Offer):
            got = "None" if offer is None else f"a {type(offer).__name__}"
            raise InvalidOffer(f"offer() returned {got}; return Offer.none(), .single() or .menu()")
        at, runs = (..., self.named.shape) if run is None else (run, ())
        if offer.arm is not None and offer.payments is None:
            self.named[at] = _well_formed(offer.arm, "arm", _INT, runs)
            self.amount[at] = _well_formed(offer.amount, "amount", _FLOAT, runs)
            return
        self.named[at], self.amount[at] = -1, 0.0
        self._unnamed += len(self.named) if run is None else 1
        if offer.payments is None:
            self._without_menu.add(run)
            return
        if run is not None and self.menu is self._no_menu:
            self._menu[:] = 0.0
        self.menu = self._menu
        self.menu[at] = _well_formed(offer.payments, "menu", _FLOAT, (*runs, self.menu.shape[1]))

    def screen(self, available: Mask, budget: Floats) -> None:
        """Check the values, and cut each promise to what is left, so that nobody is misled."""
        run, unnamed = kernels.screen(self.named, self.amount, self.menu, available, budget)
        if run < 0 and unnamed == self._unnamed:
            return
        if run < 0:  # the policy itself said -1
            raise InvalidOffer(f"arm -1 is outside 0 to {available.shape[1] - 1}")
        for pay in (self.amount[run], *self.menu[run]):
            if not 0 <= pay < math.inf:
                raise InvalidOffer(f"pay must be finite and at least 0, got {pay}", run)
        if not 0 <= (arm := self.named[run]) < available.shape[1]:
            raise InvalidOffer(f"arm {arm} is outside 0 to {available.shape[1] - 1}", run)
        raise InvalidOffer(f"arm {arm} is not on offer; choose with round.best", run)

    def of_run(self, run: int) -> Offer:
        if self.named[run] >= 0:
            return Offer.single(self.named[run], self.amount[run])
        if self.menu.size and run not in self._without_menu:
            return Offer.menu(self.menu[run].copy())
        return Offer.none()

    def of_batch(self) -> Offer:
        """Where runs offer differently it has both parts, and arm -1 marks those that name none."""
        menu = self.menu.copy() if self.menu.size else None
        if self._unnamed == len(self.named):
            return Offer(payments=menu)
        return Offer(self.named.copy(), self.amount.copy(), menu)

    def payments(self) -> Floats:
        """(runs, arms): what each arm would be paid."""
        payments = self.menu.copy() if self.menu.size else np.zeros(self._menu.shape)
        payments[np.arange(len(payments)), self.named] += self.amount
        return payments


def _well_formed(value: Any, what: str, dtype: Any, shape: tuple[int, ...]) -> Any:
    kind = type(value)
    if kind is np.ndarray and value.dtype is dtype and value.shape == shape:
        return value
    if kind in _SCALARS[dtype] and what != "menu" and (kind is not int or abs(value) < 2**63):
        return value
    array = np.asarray(value)
    if array.dtype.kind not in ("iu" if dtype is _INT else "iuf"):
        wanted = "an integer" if dtype is _INT else "a real number"
        got = array.dtype if array.ndim else kind.__name__
        raise InvalidOffer(f"the {what} must be {wanted}, got {got}")
    # One number for the whole batch means the same as in one run. Any other broadcast is a guess.
    if array.shape == shape or (array.ndim == 0 and what != "menu"):
        return array
    raise InvalidOffer(f"the {what} must have shape {shape}, got {array.shape}")
