"""Checks every offer before the user sees it, and keeps it under the spending cap."""

import math
from typing import Any, NoReturn

import numpy as np

from incentive_arena import kernels
from incentive_arena.errors import RunError
from incentive_arena.protocol.rounds import Offer
from incentive_arena.toolkit.arrays import Floats, Ints, Mask

_INT, _FLOAT = np.dtype(np.int64), np.dtype(np.float64)
_NOTHING = Offer.none().amount
_SCALARS = {_INT: (int, np.int64), _FLOAT: (float, np.float64)}


class InvalidOffer(RunError):
    def __init__(self, reason: str, run: int | None = None) -> None:
        super().__init__(f"invalid offer: {reason}")
        self.run = run


class Offers:
    """A round's offers for a batch, copied into arrays that the next round uses again."""

    def __init__(self, runs: int, arms: int, *, may_leave: bool = False) -> None:
        self.named, self.amount = np.full(runs, -1), np.zeros(runs)
        """-1 and 0 in the runs that name no arm."""
        self._unpaid = self.named.copy(), self.amount.copy()
        self._away = np.zeros(runs, bool) if may_leave else None
        """The runs that advise walking away."""
        self._menu, self._no_menu = np.zeros((runs, arms)), np.zeros((runs, 0))
        self.menu = self._no_menu
        """It has no columns if no run offers a menu."""
        self._runs, self._unnamed = (runs,), runs
        self._with_menu: set[int | None] = set()
        """The runs that offer one, with None for the whole batch."""
        self._messages: dict[int, Any] = {}

    def take(self, offer: Offer | list[Offer], available: Mask, budget: Floats) -> None:
        """Take the batch's offer, or a list of each run's, checked and cut to the money left."""
        self._unnamed = 0
        if self._with_menu or self._messages:
            self.menu, self._with_menu, self._messages = self._no_menu, set(), {}
        if (  # the usual offer: an arm for each run and no more, in arrays that need no converting
            type(offer) is Offer
            and offer.payments is offer.message is None
            and type(arm := offer.arm) is type(amount := offer.amount) is np.ndarray
            and (arm.dtype is _INT and amount.dtype is _FLOAT)
            and arm.shape == amount.shape == self._runs
        ):
            self.named[...], self.amount[...] = arm, amount
        elif (  # the same for a menu
            type(offer) is Offer
            and (offer.arm is offer.message is None and offer.amount is _NOTHING)
            and type(menu := offer.payments) is np.ndarray
            and (menu.dtype is _FLOAT and menu.shape == self._menu.shape)
        ):
            (self.named[...], self.amount[...]), self._menu[...] = self._unpaid, menu
            self.menu, self._unnamed = self._menu, len(menu)
            self._with_menu.add(None)
        elif type(offer) is list and len(offer) == len(self.named):
            for run, own in enumerate(offer):
                self._put(own, run)
        else:
            self._put(offer, None)
        if self._away is not None:
            self._away = (self.named == available.shape[1]) & (self.amount == 0)
            self.named[self._away] = -1
            self._unnamed += int(np.count_nonzero(self._away))
        # This also cuts each promise to what is left, so that nobody is misled.
        run, unnamed = kernels.screen(self.named, self.amount, self.menu, available, budget)
        if run >= 0 or unnamed != self._unnamed:
            self._refuse(run, available)

    def _put(self, offer: object, run: int | None) -> None:
        if not isinstance(offer, Offer):
            got = "None" if offer is None else f"a {type(offer).__name__}"
            reason = f"offer() returned {got}; return Offer.none(), .single() or .menu()"
            raise InvalidOffer(reason, run)
        at, runs = (..., self._runs) if run is None else (run, ())
        if offer.arm is not None:
            self.named[at] = _well_formed(offer.arm, "arm", _INT, runs, run)
            self.amount[at] = _well_formed(offer.amount, "amount", _FLOAT, runs, run)
        elif offer.amount is _NOTHING or not np.any(offer.amount):
            self.named[at], self.amount[at] = -1, 0.0
            self._unnamed += len(self.named) if run is None else 1
        else:
            raise InvalidOffer("it has an amount, but no arm to pay it for", run)
        if offer.message is not None:
            self._keep(np.array(offer.message), run)
        if offer.payments is None:
            return
        self._with_menu.add(run)
        if run is not None and self.menu is self._no_menu:
            self._menu[:] = 0.0
        self.menu, shape = self._menu, (*runs, self._menu.shape[1])
        self.menu[at] = _well_formed(offer.payments, "menu", _FLOAT, shape, run)

    def _keep(self, message: Any, run: int | None) -> None:
        if message.dtype.kind not in "biufU":
            raise InvalidOffer(f"a message must be numbers or text, got {message.dtype}", run)
        if run is not None:
            self._messages[run] = message[()]
        elif message.ndim and len(message) != len(self.named):
            raise InvalidOffer(f"in a batch, a message needs the run axis, got {message.shape}")
        else:
            each = message if message.ndim else message.repeat(len(self.named))
            self._messages.update(enumerate(each))

    def _refuse(self, run: int, available: Mask) -> NoReturn:
        if run < 0:  # the policy itself said -1
            raise InvalidOffer(f"arm -1 is outside 0 to {available.shape[1] - 1}")
        for pay in (self.amount[run], *self.menu[run]):
            if not 0 <= pay < math.inf:
                raise InvalidOffer(f"pay must be finite and at least 0, got {pay}", run)
        if not 0 <= (arm := self.named[run]) < available.shape[1]:
            raise InvalidOffer(f"arm {arm} is outside 0 to {available.shape[1] - 1}", run)
        raise InvalidOffer(f"arm {arm} is not on offer; choose with round.best", run)

    def advice(self) -> Ints:
        """Each run's named arm; one past the last for walking away, and -1 for none."""
        if self._away is None:
            return self.named.copy()
        return np.where(self._away, self._menu.shape[1], self.named)

    def of_run(self, run: int) -> Offer:
        has_menu = run in self._with_menu or None in self._with_menu
        menu, message = self.menu[run].copy() if has_menu else None, self._messages.get(run)
        if self._away is not None and self._away[run]:
            return Offer(self._menu.shape[1], 0.0, menu, message)
        if self.named[run] < 0:
            return Offer(payments=menu, message=message)
        return Offer(self.named[run], self.amount[run], menu, message)

    def of_batch(self) -> Offer:
        """Where runs offer differently, arm -1 marks those that name none.

        Messages that differ in shape, or that only some runs send, are an array of objects.
        """
        menu, message = self.menu.copy() if self.menu.size else None, None
        if messages := self._messages:
            if len(messages) < len(self.named) or len(set(map(np.shape, messages.values()))) > 1:
                message = np.fromiter(map(messages.get, range(len(self.named))), object)
            else:
                message = np.array(list(messages.values()))
        if self._unnamed == len(self.named) and (self._away is None or not self._away.any()):
            return Offer(payments=menu, message=message)
        return Offer(self.advice(), self.amount.copy(), menu, message)

    def payments(self) -> Floats:
        """(runs, arms): what each arm would be paid."""
        payments = self.menu.copy() if self.menu.size else np.zeros(self._menu.shape)
        payments[np.arange(len(payments)), self.named] += self.amount
        return payments


def _well_formed(value: Any, what: str, dtype: Any, shape: tuple[int, ...], run: int | None) -> Any:
    kind = type(value)
    if kind is np.ndarray and value.dtype is dtype and value.shape == shape:
        return value
    if kind in _SCALARS[dtype] and what != "menu" and (kind is not int or abs(value) < 2**63):
        return value
    array = np.asarray(value)
    if array.dtype.kind not in ("iu" if dtype is _INT else "iuf"):
        wanted = "an integer" if dtype is _INT else "a real number"
        got = array.dtype if array.ndim else kind.__name__
        raise InvalidOffer(f"the {what} must be {wanted}, got {got}", run)
    # One number for the whole batch means the same as in one run. Any other broadcast is a guess.
    if array.shape == shape or (array.ndim == 0 and what != "menu"):
        return array
    raise InvalidOffer(f"the {what} must have shape {shape}, got {array.shape}", run)
