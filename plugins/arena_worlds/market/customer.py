"""How a market's visitor chooses."""

import attrs
import numpy as np

from arena_worlds.market.figures import assumed
from incentive_arena import Floats, Outcome, Setting, UserModel, Visit, parameter, place


@attrs.define
class Customer(UserModel):
    """In a market: adds their own taste, and a whim, to what the public ratings say of an item."""

    batched = True
    handles = ("all", "walk-aways", "unrated")
    needs = ("raters", "average", "quality")

    caution: float = parameter(
        assumed(0.0),
        "How far below average an unrated item is presumed, in standard deviations of quality.",
    )
    whim: float = parameter(
        assumed(0.5),
        "Chance appeal of an item on a visit, in standard deviations of quality.",
        at_least=0,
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
        self.first_places = np.arange(raters.size).reshape(raters.shape)[..., :1].copy()

    def arrive(self, visit: Visit) -> None:
        features, self.seen = visit.features, slice(None)
        if visit.shelf is not None:  # places in the flattened arrays, which are the fastest index
            self.seen = (visit.shelf + self.first_places).ravel()
            rows = features.reshape(self.beliefs.size, -1).take(self.seen, axis=0)
            features = rows.reshape(*visit.shelf.shape, -1)
        self.appeal = np.matvec(features, visit.traits)
        if self.whim:
            self.appeal += self.whim * self.spread * self.rng.normal(size=self.appeal.shape[-1])

    def estimates(self) -> Floats:
        estimates: Floats = self.beliefs.copy()
        estimates.ravel()[self.seen] += self.appeal.ravel()
        return estimates

    def observe(self, outcome: Outcome) -> None:
        at = place(outcome.arm, outcome.rated)
        self.weights[at] = weight = self.weights[at] + 1
        self.beliefs[at] += (at.of(outcome.reward) - self.beliefs[at]) / weight
