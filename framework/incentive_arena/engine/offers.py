"""Checks every offer before the user sees it, and keeps it under the spending cap."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from incentive_arena.errors import RunError
from incentive_arena.protocol.rounds import Offer
from incentive_arena.toolkit.arrays import Floats, Mask, highest, lowest, pick


class InvalidOffer(RunError):
    def __init__(self, reason: str, run: int | None = None) -> None:
        super().__init__(f"invalid offer: {reason}")
        self.run = run


def well_formed(offer: object, runs: tuple[int, ...], arms: int) -> Offer:
    """A copy of `offer` in arrays of exactly the right kind and shape. `runs` is () or (runs,)."""
    if not isinstance(offer, Offer):
        got = "None" if offer is None else f"a {type(offer).__name__}"
        raise InvalidOffer(f"offer() returned {got}; return Offer.none(), .single() or .menu()")
    if offer.payments is not None:
        return Offer(payments=_array(offer.payments, "menu", np.float64, (*runs, arms)))
    if offer.arm is None:
        return Offer()
    return Offer(
        _array(offer.arm, "arm", np.int64, runs), _array(offer.amount, "amount", np.float64, runs)
    )


def _array(value: Any, what: str, dtype: type[np.number[Any]], shape: tuple[int, ...]) -> Any:
    if not shape and type(value) is dtype:
        return value
    array = np.asarray(value)
    if array.dtype.kind not in ("iu" if dtype is np.int64 else "iuf"):
        kind = "an integer" if dtype is np.int64 else "a real number"
        got = array.dtype if array.ndim else type(value).__name__
        raise InvalidOffer(f"the {what} must be {kind}, got {got}")
    if array.shape == shape:
        return array.astype(dtype)
    # One number for the whole batch means the same as in one run. Any other broadcast is a guess.
    if array.ndim == 0 and what != "menu":
        return np.full(shape, array, dtype)
    raise InvalidOffer(f"the {what} must have shape {shape}, got {array.shape}")


def require_allowed(offer: Offer, available: Mask, whole_pool: bool) -> None:
    """Check the values of a well-formed batch of offers."""
    for pay in (offer.payments, None if offer.arm is None else offer.amount):
        if pay is not None and not (lowest(pay) >= 0 and highest(pay) < math.inf):
            where = tuple(np.argwhere(~((pay >= 0) & (pay < math.inf)))[0])
            raise InvalidOffer(f"pay must be finite and at least 0, got {pay[where]}", where[0])
    if offer.arm is None:
        return
    arms = available.shape[-1]
    if lowest(offer.arm) < 0 or highest(offer.arm) >= arms:
        run = int(np.argmax((offer.arm < 0) | (offer.arm >= arms)))
        raise InvalidOffer(f"arm {offer.arm[run]} is outside 0 to {arms - 1}", run)
    if not whole_pool and not lowest(present := pick(available, offer.arm)):
        run = int(present.argmin())
        raise InvalidOffer(f"arm {offer.arm[run]} is not on offer; choose with round.best", run)


def gathered(offers: Sequence[Offer], available: Mask, whole_pool: bool) -> Offer:
    """One checked batch from each run's own well-formed offer. Arm -1 marks runs that name none."""
    batch = Offer()
    if menus := [run for run, offer in enumerate(offers) if offer.payments is not None]:
        batch.payments = np.zeros(available.shape)
        batch.payments[menus] = [offers[run].payments for run in menus]
    unnamed = [run for run, offer in enumerate(offers) if offer.arm is None]
    if len(unnamed) < len(offers):
        batch.arm = np.array([0 if offer.arm is None else offer.arm for offer in offers])
        batch.amount = np.array([offer.amount for offer in offers])
        if unnamed:
            batch.arm[unnamed] = available[unnamed].argmax(-1)  # a stand-in that passes the check
    require_allowed(batch, available, whole_pool)
    if unnamed and batch.arm is not None:
        batch.arm[unnamed] = -1
    return batch


def capped(offer: Offer, budget: Floats) -> Offer:
    """`offer` with every promise cut to what is left, so that the user is never misled."""
    return Offer(
        offer.arm,
        np.minimum(offer.amount, budget),
        None if offer.payments is None else np.minimum(offer.payments, budget[:, None]),
    )
