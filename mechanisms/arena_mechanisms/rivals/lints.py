"""Linear Thompson sampling, with the user's features and without."""

import attrs

from incentive_arena import (
    CompensationPolicy,
    Offer,
    Outcome,
    PerRun,
    Ridge,
    Round,
    Search,
    Setting,
    parameter,
    pick,
)


@attrs.define
class PosteriorPolicy(CompensationPolicy):
    """Draws all the arms' means jointly from the ridge's posterior."""

    batched = True
    handles = "all"

    regularization: float = parameter(
        0.1, "The ridge penalty lambda.", above=0, search=Search(0.001, 30, log=True)
    )
    width: float = parameter(
        1.0, "Multiplies the posterior's spread.", at_least=0, search=Search(0.03, 3, log=True)
    )

    def start(self, setting: Setting) -> None:
        self.ridge = Ridge(setting.features, self.regularization)
        self.noise, self.rng = setting.noise, setting.rng

    def sampled_best(self, round: Round) -> PerRun:
        self.ridge.set_features(round.features)
        deviations = self.width * self.noise * self.ridge.deviations(self.rng)
        return round.best(self.ridge.means + deviations)

    def observe(self, outcome: Outcome) -> None:
        self.ridge.update(outcome.arm, outcome.reward, outcome.features)


@attrs.define
class LinTSNoGap(PosteriorPolicy):
    """Linear Thompson sampling on the user's features, with exact pay."""

    sees_user = True

    def offer(self, round: Round) -> Offer:
        arm = self.sampled_best(round)
        return Offer.single(arm, round.shortfall(arm))


@attrs.define
class LinTSInfoGap(PosteriorPolicy):
    """Linear Thompson sampling under the gap: pay the system's guess of the user's shortfall."""

    margin: float = parameter(
        1.0,
        "Standard errors of the arm that are added to the guess.",
        at_least=0,
        search=Search(0.003, 10, log=True),
    )

    def offer(self, round: Round) -> Offer:
        arm, means = self.sampled_best(round), self.ridge.means
        guess = round.highest(means) - pick(means, arm)
        return Offer.single(arm, guess + self.margin * self.noise * pick(self.ridge.widths, arm))
