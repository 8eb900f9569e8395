"""The paper's myopic user, and others who each break one of its assumptions."""

from collections.abc import Callable

import attrs
import numpy as np

from incentive_arena import (
    Floats,
    Offer,
    Outcome,
    PerRun,
    Ridge,
    Round,
    Setting,
    UserModel,
    Visit,
    parameter,
    place,
)


@attrs.define(kw_only=True)
class _WithPrior(UserModel):
    """A class of its own, so that `prior` takes no place among the positional parameters."""

    prior: float = parameter(0.0, "What every arm is thought to be worth before the first pull.")


@attrs.define
class Myopic(_WithPrior):
    """The paper's user: learns by ridge regression and takes the best estimate plus payment."""

    batched = True
    handles = ("all", "walk-aways", "unrated")

    regularization: float = parameter(0.1, "The user's ridge penalty lambda.", above=0)

    def start(self, setting: Setting) -> None:
        self.ridge = Ridge(setting.features, self.regularization)
        self.rng, self.arms = setting.rng, setting.features.shape[-2]
        self.may_leave = "walk-aways" in setting.changes

    def arrive(self, visit: Visit) -> None:
        self.ridge.set_features(visit.features)

    def estimates(self) -> Floats:
        return self.ridge.means + self.prior if self.prior else self.ridge.means

    def observe(self, outcome: Outcome) -> PerRun | None:
        self.learn(outcome, outcome.reward)
        return None

    def learn(self, outcome: Outcome, reward: PerRun) -> None:
        """The ridge holds how far rewards lie from the prior."""
        surprise = reward - self.prior if self.prior else reward
        self.ridge.update(outcome.arm, surprise, outcome.features, where=outcome.rated)


@attrs.define
class Logit(Myopic):
    """Chooses noisily: each arm with odds exp((estimate + payment) / temperature)."""

    temperature: float = parameter(0.01, "How noisy the choice is, in reward units.", above=0)

    def choose(self, round: Round, offer: Offer) -> PerRun:
        # The best arm after adding Gumbel noise is a draw from the logit distribution.
        uniform = self.rng.random(self.arms + self.may_leave) + np.finfo(np.float64).tiny
        whims = -self.temperature * np.log(-np.log(uniform))
        outside = round.user_outside + whims[..., -1]
        return round.choice(round.user_estimates + whims[..., : self.arms], offer, outside)


@attrs.define
class Forgetful(Myopic):
    """Forgets: at regular intervals, everything seen so far loses part of its weight."""

    period: int = parameter(100, "Rounds between lapses.", at_least=1)
    keep: float = parameter(
        0.5, "Share of the weight that survives a lapse.", at_least=0, at_most=1
    )

    def start(self, setting: Setting) -> None:
        super().start(setting)
        self.pulls = 0

    def observe(self, outcome: Outcome) -> None:
        super().observe(outcome)
        self.pulls += 1
        if self.pulls % self.period == 0:
            self.ridge.discount(self.keep)


@attrs.define
class Biased(Myopic):
    """Has a private, lasting taste for each arm, which sways the choice but not the reward."""

    taste: float = parameter(0.05, "Standard deviation of the tastes.", at_least=0)

    def start(self, setting: Setting) -> None:
        super().start(setting)
        self.tastes: Floats = self.rng.normal(scale=self.taste, size=self.arms)

    def estimates(self) -> Floats:
        return super().estimates() + self.tastes


@attrs.define
class MoneyScaled(Myopic):
    """Values money differently: takes the best estimate plus `value` times the payment."""

    value: float = parameter(0.25, "Reward that one unit of money is worth.", above=0)

    def estimates(self) -> Floats:
        return super().estimates() / self.value

    def in_money(self, reward: float) -> float:
        return reward / self.value


@attrs.define
class Inflating(Myopic):
    """Feels, and reports, a higher reward after being paid (after Liu et al. 2020)."""

    inflation: float = parameter(1.0, "Reward added for each unit of payment.", at_least=0)

    def observe(self, outcome: Outcome) -> PerRun:
        reported = outcome.reward + self.inflation * outcome.payment
        self.learn(outcome, reported)
        return reported


@attrs.define
class HabitForming(Myopic):
    """Grows attached to an arm with each pull of it, which sways the choice but not the reward."""

    habit: float = parameter(0.1, "What a full habit adds to an arm, in reward.", at_least=0)
    memory: float = parameter(20.0, "Pulls over which a habit forms and fades.", at_least=1)

    def start(self, setting: Setting) -> None:
        super().start(setting)
        self.habits = np.zeros(setting.features.shape[:-1])

    def estimates(self) -> Floats:
        return super().estimates() + self.habits

    def observe(self, outcome: Outcome) -> None:
        super().observe(outcome)
        self.habits *= 1 - 1 / self.memory
        self.habits[place(outcome.arm, outcome.bought)] += self.habit / self.memory


@attrs.define
class Whimsical(Myopic):
    """Now and then takes any arm on offer at random, whatever is paid."""

    whims: float = parameter(0.05, "Share of rounds decided by a whim.", at_least=0, at_most=1)

    def choose(self, round: Round, offer: Offer) -> PerRun:
        lots = self.rng.random(1 + self.arms)
        considered = round.choice(round.user_estimates, offer)
        return np.where(lots[..., 0] < self.whims, round.best(lots[..., 1:]), considered)


def _as_felt(offer: Offer, feel: Callable[[PerRun], PerRun]) -> Offer:
    payments = None if offer.payments is None else feel(offer.payments)
    return Offer(offer.arm, feel(offer.amount), payments)


@attrs.define
class SmallSumBlind(Myopic):
    """Overlooks any payment below a threshold, though it is paid all the same."""

    threshold: float = parameter(0.1, "The least payment that is noticed.", at_least=0)

    def choose(self, round: Round, offer: Offer) -> PerRun:
        noticed = _as_felt(offer, lambda paid: paid * (paid >= self.threshold))
        return round.choice(round.user_estimates, noticed)


@attrs.define
class DealLoving(Myopic):
    """Enjoys being paid: a payment counts for `thrill` more than it is worth."""

    thrill: float = parameter(0.1, "What being paid adds to an arm, in money.", at_least=0)

    def choose(self, round: Round, offer: Offer) -> PerRun:
        # The thrill fades below a tenth of its size, or a rounding error would count as a deal.
        enjoyed = _as_felt(offer, lambda paid: paid + np.minimum(10 * paid, self.thrill))
        return round.choice(round.user_estimates, enjoyed)


@attrs.define
class Informed(UserModel):
    """Knows their true mean rewards, and has nothing to learn."""

    batched = True
    handles = ("all", "walk-aways", "unrated")

    def arrive(self, visit: Visit) -> None:
        self.means = visit.means

    def estimates(self) -> Floats:
        return self.means


@attrs.define
class SampleMean(UserModel):
    """Ignores features, and values each arm at the average of its rewards."""

    batched = True
    handles = ("all", "walk-aways", "unrated")

    prior: float = parameter(0.0, "What an untried arm is thought to be worth.")

    def start(self, setting: Setting) -> None:
        self.pulls = np.zeros(setting.features.shape[:-1])
        self.means = self.pulls + self.prior

    def estimates(self) -> Floats:
        return self.means

    def observe(self, outcome: Outcome) -> None:
        at = place(outcome.arm, outcome.rated)
        self.pulls[at] = pulls = self.pulls[at] + 1
        self.means[at] += (at.of(outcome.reward) - self.means[at]) / pulls
