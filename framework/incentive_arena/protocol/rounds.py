"""The objects that pass between the engine, a policy and a user.

Shapes are those of one run. With `batched = True`, every array and every per-run number gains a
leading run axis.
"""

from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike

from incentive_arena.errors import RunError
from incentive_arena.toolkit.arrays import Floats, Mask, PerRun, lowest, pick
from incentive_arena.toolkit.streams import Rng

_ROUNDING = 1e-10


@attrs.frozen(eq=False)
class Setting:
    """What one side knows before the first round."""

    features: Floats
    """(arms, d): this side's view of the whole pool."""
    horizon: int
    noise: float
    """The sub-Gaussian scale of a reward around its mean."""
    rng: Rng


@attrs.define(eq=False)
class Outcome:
    """What happened in a round."""

    arm: PerRun
    """The arm really pulled, which need not be the one paid for."""
    reward: PerRun
    payment: PerRun


@attrs.define(eq=False)
class Offer:
    """A promise of money. Only the pulled arm is paid. Make one with `none`, `single` or `menu`."""

    arm: PerRun = None
    amount: PerRun = 0.0
    payments: Any = None

    @classmethod
    def none(cls) -> "Offer":
        return cls()

    @classmethod
    def single(cls, arm: PerRun, amount: PerRun) -> "Offer":
        """Pay `amount` if the user pulls `arm`. A tie goes to `arm`."""
        if arm is None:
            raise RunError("invalid offer: the arm is None; use Offer.none() to offer nothing")
        return cls(arm, amount)

    @classmethod
    def menu(cls, payments: ArrayLike) -> "Offer":
        """Pay `payments[a]` for whichever arm a the user pulls."""
        if payments is None:
            raise RunError("invalid offer: the menu is None; use Offer.none() to offer nothing")
        return cls(payments=payments)

    def paid_for(self, arm: PerRun) -> PerRun:
        """What pulling `arm` earns."""
        # Runs of one batch may offer differently, so the engine's offers can have both parts.
        paid = self.amount * (arm == (-1 if self.arm is None else self.arm))
        return paid if self.payments is None else paid + pick(self.payments, arm)


@attrs.define(eq=False)
class Round:
    """What can be seen before the user chooses."""

    t: int
    """The number of rounds played so far."""
    available: Mask
    """(arms,): the arms on offer."""
    budget: PerRun
    """The money left under the spending cap, or infinity."""
    _user_estimates: Floats | None
    _tie_order: Any
    _whole_pool: bool

    @property
    def user_estimates(self) -> Floats:
        """(arms,): what each arm is worth to the user, in money. No-gap track only."""
        if self._user_estimates is None:
            raise AttributeError("user_estimates needs `sees_user = True` (the no-gap track)")
        return self._user_estimates

    def best(self, scores: ArrayLike) -> PerRun:
        """The available arm with the highest score. Each run breaks ties in its own fixed order."""
        scores, arm, top = self._top(scores)
        if _any_nan(top):
            raise RunError("the scores to choose from contain NaN")
        tied = scores >= _least_tie(top)[..., None]
        if np.count_nonzero(tied) == top.size:
            return arm
        return (self._tie_order * (tied & self.available)).argmax(-1)

    def highest(self, scores: ArrayLike) -> PerRun:
        """The highest score among the available arms."""
        return self._top(scores)[2]

    def shortfall(self, arm: PerRun) -> PerRun:
        """The least payment at which the user takes `arm` (Eq. 11). No-gap track only."""
        return self.highest(self.user_estimates) - pick(self.user_estimates, arm)

    def choice(self, values: Floats, offer: Offer) -> PerRun:
        """The arm taken by someone who maximises value plus payment."""
        if offer.payments is not None:
            values = values + offer.payments
        if offer.arm is None:
            return self.best(values)
        taken = pick(values, offer.arm) + offer.amount >= _least_tie(self.highest(values))
        taken &= offer.arm >= 0  # in a batch, -1 marks a run that named no arm
        if np.count_nonzero(taken) == taken.size:
            return offer.arm
        arm: PerRun = np.where(taken, offer.arm, self.best(values))
        return arm[()]

    def of_run(self, run: int) -> "Round":
        """One run's part of a batched round."""
        estimates = self._user_estimates
        return Round(
            self.t,
            self.available[run],
            self.budget[run],
            None if estimates is None else estimates[run],
            self._tie_order[run],
            self._whole_pool,
        )

    def _top(self, scores: Any) -> tuple[Floats, PerRun, PerRun]:
        """The scores with absent arms ruled out, then the first highest arm and its score."""
        scores = np.asarray(scores, np.float64)
        if scores.shape != self.available.shape:
            if scores.shape != self.available.shape[-1:]:
                raise RunError(f"scores need shape {self.available.shape}, got {scores.shape}")
            scores = np.broadcast_to(scores, self.available.shape)
        if not self._whole_pool:
            scores = np.where(self.available, scores, -np.inf)
        arm = scores.argmax(-1)
        return scores, arm, pick(scores, arm)


def _least_tie(top: PerRun) -> PerRun:
    """The lowest score that equals `top` within rounding. Infinities tie only with themselves."""
    return top * (1.0 - np.copysign(_ROUNDING, top)) - _ROUNDING


def _any_nan(values: PerRun) -> bool:
    value = lowest(values) if values.ndim else values
    return bool(value != value)
