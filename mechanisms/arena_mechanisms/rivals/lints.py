"""Linear Thompson sampling, with the user's features and without."""

import attrs
import numpy as np

from arena_mechanisms.outside import offer_if_better
from incentive_arena import (
    CompensationPolicy,
    Floats,
    Offer,
    Outcome,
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
    handles = ("all", "walk-aways", "unrated")

    regularization: float = parameter(
        0.1, "The ridge penalty lambda.", above=0, search=Search(0.001, 30, log=True)
    )
    width: float = parameter(
        1.0, "Multiplies the posterior's spread.", at_least=0, search=Search(0.03, 3, log=True)
    )

    def start(self, setting: Setting) -> None:
        self.ridge = Ridge(setting.features, self.regularization)
        self.noise, self.rng, self.outside = setting.noise, setting.rng, setting.outside

    def sample(self, round: Round) -> Floats:
        self.ridge.set_features(round.features)
        deviations = self.width * self.noise * self.ridge.deviations(self.rng)
        return self.ridge.means + deviations

    def observe(self, outcome: Outcome) -> None:
        self.ridge.update(outcome.arm, outcome.reward, outcome.features, where=outcome.rated)


@attrs.define
class LinTSNoGap(PosteriorPolicy):
    """Linear Thompson sampling on the user's features, with exact pay."""

    sees_user = True

    def offer(self, round: Round) -> Offer:
        arm = round.best(sample := self.sample(round))
        return offer_if_better(arm, round.shortfall(arm), pick(sample, arm), self.outside)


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
        arm, means = round.best(sample := self.sample(round)), self.ridge.means
        guess = np.maximum(round.highest(means), self.outside) - pick(means, arm)
        amount = guess + self.margin * self.noise * pick(self.ridge.widths, arm)
        return offer_if_better(arm, amount, pick(sample, arm), self.outside)
