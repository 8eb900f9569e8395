"""The objects that pass between the engine, a policy and a user.

Shapes are those of one run. With `batched = True`, every array and every per-run number gains a
leading run axis.
"""

import math
from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike

from incentive_arena import kernels
from incentive_arena.errors import RunError
from incentive_arena.toolkit.arrays import Floats, Ints, Mask, PerRun, pick
from incentive_arena.toolkit.ridge import Ridge
from incentive_arena.toolkit.streams import Rng

_NAN = "the scores to choose from contain NaN"


@attrs.frozen(eq=False)
class Setting:
    """What one side knows before the first round."""

    features: Floats
    """(arms, d): this side's view of the whole pool, as it is in the first round."""
    horizon: int
    noise: float
    """The sub-Gaussian scale of a reward around its mean."""
    rng: Rng
    changes: frozenset[str] = frozenset()
    """The kinds of change that this side will meet."""
    public: Mapping[str, Floats] = attrs.Factory(dict)
    """What the world tells everyone, by name."""
    _price: float | None = None
    outside: float = -math.inf
    """What walking away is worth, in reward; minus infinity where nobody can."""

    @property
    def price(self) -> float:
        """The regret that one unit of money is worth to the system."""
        if self._price is None:
            raise AttributeError("setting.price needs `sees_price = True` on the policy")
        return self._price


@attrs.define(eq=False)
class Visit:
    """What only the user model is told, before each round."""

    t: int
    features: Floats
    """(arms, d): the user's view of the arms in this round."""
    means: Floats
    """(arms,): this person's true expected rewards, for a model of someone who knows them."""
    person: PerRun = None
    traits: Any = None
    shelf: Any = None
    """(k,): the arms on offer, in a world that draws a shelf. Other arms' `means` are then 0."""


@attrs.define(eq=False)
class Outcome:
    """What happened in a round."""

    arm: PerRun
    """The arm really pulled. After a walk-away it is one past the last, which no array has."""
    reward: PerRun
    """NaN where this side does not learn it."""
    payment: PerRun
    t: int = 0
    """The round of the offer that this answers."""
    features: Any = None
    """(d,): the arm's features in that round; None where features never change."""
    feedback: Any = None
    """Whatever else the pull showed, in a world that has such a thing."""
    person: PerRun = None
    person_features: Any = None
    """Who it was, as that round said."""
    bought: PerRun = np.True_
    """Whether this reports a purchase. It does not if the person walked away."""
    rated: PerRun = np.True_
    """Whether this brings a reward to learn from."""
    follow_up: bool = False
    """Whether this is only the late rating of a purchase that an earlier outcome reported."""


@attrs.define(eq=False)
class Offer:
    """A promise of money for the pulled arm. See `none`, `single`, `menu` and `recommend`."""

    arm: PerRun = None
    """The arm named, which wins a tie; or None."""
    amount: PerRun = 0.0
    """Paid for the named arm, on top of any menu."""
    payments: Any = None
    """(arms,): the menu; or None."""
    message: Any = None
    """Anything that the policy tells the user model, as numbers or text; or None."""

    @classmethod
    def none(cls, *, message: Any = None) -> Offer:
        return cls(message=message)

    @classmethod
    def single(cls, arm: PerRun, amount: PerRun, *, message: Any = None) -> Offer:
        """Pay `amount` if the user pulls `arm`. A tie goes to `arm`."""
        if arm is None:
            raise RunError("invalid offer: the arm is None; use Offer.none() to offer nothing")
        return cls(arm, amount, None, message)

    @classmethod
    def menu(cls, payments: ArrayLike, *, message: Any = None) -> Offer:
        """Pay `payments[a]` for whichever arm a the user pulls."""
        if payments is None:
            raise RunError("invalid offer: the menu is None; use Offer.none() to offer nothing")
        return cls(payments=payments, message=message)

    @classmethod
    def recommend(cls, arm: PerRun, *, message: Any = None) -> Offer:
        """Name `arm`, and pay nothing. One past the last arm is the advice to walk away."""
        return cls.single(arm, 0.0, message=message)

    def paid_for(self, arm: PerRun) -> PerRun:
        """What pulling `arm` earns."""
        paid = self.amount * (arm == (-1 if self.arm is None else self.arm))
        return paid if self.payments is None else paid + pick(self.payments, arm)


def tie_order(ranks: Ints) -> Ints:
    """What `Round` needs to give each tie to the arm of highest rank."""
    return (ranks.astype(np.int64) << 32) + np.arange(ranks.shape[-1])


@attrs.define(eq=False)
class Round:
    """What can be seen before the user chooses."""

    t: int
    """The number of offers made so far."""
    available: Mask
    """(arms,): the arms on offer."""
    budget: PerRun
    """The money left under the spending cap, or infinity."""
    features: Floats
    """(arms, d): this side's view of the arms; for a fixed pool, `setting.features` itself."""
    _tie_order: Ints
    """(runs, arms), even for one run."""
    _user_estimates: Floats | None = None
    person: PerRun = None
    """Who has come, where the system may know it."""
    signal: Any = None
    """Whatever else the world tells the system about this round."""
    _log: dict[str, Any] | None = None
    person_features: Any = None
    """(k,): what the world tells the system about this person."""
    _user_outside: PerRun = None

    @property
    def user_estimates(self) -> Floats:
        """(arms,): what each arm is worth to the user, in money. No-gap track only."""
        if self._user_estimates is None:
            raise AttributeError("user_estimates needs `sees_user = True` (the no-gap track)")
        return self._user_estimates

    @property
    def user_outside(self) -> PerRun:
        """What walking away is worth to the user, in money; minus infinity where nobody can."""
        if self._user_estimates is None:
            raise AttributeError("user_outside needs `sees_user = True` (the no-gap track)")
        return -math.inf if self._user_outside is None else self._user_outside

    def log(self, **values: ArrayLike) -> None:
        """Have a trace keep these numbers or arrays. Outside a trace, this does nothing."""
        if self._log is not None:
            self._log.update({name: np.array(value) for name, value in values.items()})

    def best(self, scores: ArrayLike) -> PerRun:
        """The available arm with the highest score. Each run breaks ties in its own fixed order."""
        scores, available = self._with_runs(scores)
        arm = np.empty(len(scores), np.int64)
        if not kernels.best(scores, available, self._tie_order, arm):
            raise RunError(_NAN)
        return arm if self.available.ndim == 2 else arm[0]

    def optimistic(self, ridge: Ridge, radius: PerRun) -> tuple[PerRun, PerRun, PerRun]:
        """The arm `best(ridge.means + radius * ridge.widths)`, found in one pass over the arms.

        With it come the top and the length of its interval: that score, and twice its bonus.
        In a batch, `radius` is one number or has shape (runs, 1).
        """
        available = np.ascontiguousarray(self.available, np.bool_)
        if not ridge.means.shape == available.shape == self._tie_order.shape:
            _, available = self._with_runs(ridge.means)
        if (found := ridge._optimistic(radius, available, self._tie_order)) is None:
            raise RunError(_NAN)
        return found

    def highest(self, scores: ArrayLike) -> PerRun:
        """The highest score among the available arms."""
        top = np.empty(len(self._tie_order))
        kernels.highest(*self._with_runs(scores), top)
        return top if self.available.ndim == 2 else top[0]

    def shortfall(self, arm: PerRun) -> PerRun:
        """The least payment at which the user takes `arm` (Eq. 11). No-gap track only."""
        best = self.highest(self.user_estimates)
        if self._user_outside is not None:
            best = np.maximum(best, self._user_outside)
        return best - pick(self.user_estimates, arm)

    def choice(self, values: Floats, offer: Offer, outside: PerRun = None) -> PerRun:
        """The arm taken by someone who maximises value plus payment.

        If walking away is worth more, it is one past the last arm. `outside` replaces that worth.
        """
        outside = self._user_outside if outside is None else outside
        least = np.full(len(self._tie_order), -math.inf if outside is None else outside, np.float64)
        if offer.payments is not None:
            values = values + offer.payments
        arm, amount = np.empty(len(self._tie_order), np.int64), np.empty(len(self._tie_order))
        np.copyto(arm, -1 if offer.arm is None else offer.arm)  # assigning would round 0.7 to 0
        np.copyto(amount, offer.amount)
        if outside is not None:
            arm[(arm == self._tie_order.shape[1]) & (least > -math.inf)] = -1
        if not kernels.choose(*self._with_runs(values), self._tie_order, arm, amount, least, arm):
            if arm.max() >= (arms := self._tie_order.shape[1]):
                raise RunError(f"the offer's arm {arm.max()} is outside 0 to {arms - 1}")
            raise RunError(_NAN)
        return arm if self.available.ndim == 2 else arm[0]

    def _with_runs(self, scores: ArrayLike) -> tuple[Floats, Mask]:
        """The scores and the mask as the kernels take them, which check no shapes themselves."""
        scores = np.asarray(scores, np.float64, "C")
        available = np.ascontiguousarray(self.available, np.bool_)
        if scores.shape == (shape := available.shape) == self._tie_order.shape:
            return scores, available
        if scores.shape != shape:
            if scores.shape != available.shape[-1:]:
                raise RunError(f"scores need shape {available.shape}, got {scores.shape}")
            scores = np.tile(scores, (len(available), 1))
        if available.ndim != 2:
            scores, available = scores[None], available[None]
        if available.shape != self._tie_order.shape:
            raise RunError(f"round.available was replaced by one of shape {self.available.shape}")
        return scores, available
