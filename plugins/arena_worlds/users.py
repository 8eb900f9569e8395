"""The paper's myopic user, and others who each break one of its assumptions."""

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


@attrs.define
class Myopic(UserModel):
    """The paper's user: learns by ridge regression and takes the best estimate plus payment."""

    batched = True
    handles = "all"

    regularization: float = parameter(0.1, "The user's ridge penalty lambda.", above=0)

    def start(self, setting: Setting) -> None:
        self.ridge = Ridge(setting.features, self.regularization)
        self.rng, self.arms = setting.rng, setting.features.shape[-2]

    def arrive(self, visit: Visit) -> None:
        self.ridge.set_features(visit.features)

    def estimates(self) -> Floats:
        return self.ridge.means

    def observe(self, outcome: Outcome) -> PerRun | None:
        self.ridge.update(outcome.arm, outcome.reward, outcome.features)
        return None


@attrs.define
class Logit(Myopic):
    """Chooses noisily: each arm with odds exp((estimate + payment) / temperature)."""

    temperature: float = parameter(0.01, "How noisy the choice is, in reward units.", above=0)

    def choose(self, round: Round, offer: Offer) -> PerRun:
        # The best arm after adding Gumbel noise is a draw from the logit distribution.
        uniform = self.rng.random(self.arms) + np.finfo(np.float64).tiny
        whims = -self.temperature * np.log(-np.log(uniform))
        return round.choice(round.user_estimates + whims, offer)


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
        return self.ridge.means + self.tastes


@attrs.define
class MoneyScaled(Myopic):
    """Values money differently: takes the best estimate plus `value` times the payment."""

    value: float = parameter(0.25, "Reward that one unit of money is worth.", above=0)

    def estimates(self) -> Floats:
        return self.ridge.means / self.value


@attrs.define
class Inflating(Myopic):
    """Feels, and reports, a higher reward after being paid (after Liu et al. 2020)."""

    inflation: float = parameter(1.0, "Reward added for each unit of payment.", at_least=0)

    def observe(self, outcome: Outcome) -> PerRun:
        reported = outcome.reward + self.inflation * outcome.payment
        self.ridge.update(outcome.arm, reported, outcome.features)
        return reported


@attrs.define
class Informed(UserModel):
    """Knows their true mean rewards, and has nothing to learn."""

    batched = True
    handles = "all"

    def arrive(self, visit: Visit) -> None:
        self.means = visit.means

    def estimates(self) -> Floats:
        return self.means


@attrs.define
class SampleMean(UserModel):
    """Ignores features, and values each arm at the average of its rewards."""

    batched = True
    handles = "all"

    prior: float = parameter(0.0, "What an untried arm is thought to be worth.")

    def start(self, setting: Setting) -> None:
        self.pulls = np.zeros(setting.features.shape[:-1])
        self.means = self.pulls + self.prior

    def estimates(self) -> Floats:
        return self.means

    def observe(self, outcome: Outcome) -> None:
        at = place(outcome.arm)
        self.pulls[at] = pulls = self.pulls[at] + 1
        self.means[at] += (outcome.reward - self.means[at]) / pulls
