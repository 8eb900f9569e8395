"""How a market's visitor chooses."""

import attrs
import numpy as np

from incentive_arena import Floats, Outcome, Setting, UserModel, Visit, parameter, place


@attrs.define
class Customer(UserModel):
    """In a market: adds their own taste, and a whim, to what the public ratings say of an item."""

    batched = True
    handles = ("all", "walk-aways", "unrated")
    needs = ("raters", "average", "quality")

    caution: float = parameter(
        0.0, "How far below average an unrated item is presumed, in standard deviations of quality."
    )
    whim: float = parameter(
        0.5, "Chance appeal of an item on a visit, in standard deviations of quality.", at_least=0
    )

    def start(self, setting: Setting) -> None:
        mean, self.spread = np.moveaxis(setting.public["quality"][..., None], -2, 0)
        # The prior counts as this many ratings, which makes each estimate a posterior mean.
        prior = np.square(setting.noise / self.spread)
        raters, average = setting.public["raters"], setting.public["average"]
        self.weights = prior + raters
        presumed = mean - self.caution * self.spread
        self.beliefs = (prior * presumed + raters * average) / self.weights
        self.rng = setting.rng

    def arrive(self, visit: Visit) -> None:
        self.appeal = np.matvec(visit.features, visit.traits)
        if self.whim:
            self.appeal += self.whim * self.spread * self.rng.normal(size=self.appeal.shape[-1])

    def estimates(self) -> Floats:
        estimates: Floats = self.beliefs + self.appeal
        return estimates

    def observe(self, outcome: Outcome) -> None:
        at = place(outcome.arm, outcome.rated)
        self.weights[at] = weight = self.weights[at] + 1
        self.beliefs[at] += (at.of(outcome.reward) - self.beliefs[at]) / weight
