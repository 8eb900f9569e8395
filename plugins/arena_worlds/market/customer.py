"""How a market's visitor chooses."""

import attrs
import numpy as np

from arena_worlds.market.figures import assumed
from incentive_arena import Floats, Outcome, Setting, UserModel, Visit, parameter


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
        # Places in the flattened arrays are the fastest index.
        self.first_places = np.arange(raters.size).reshape(raters.shape)[..., 0].copy()

    def arrive(self, visit: Visit) -> None:
        features, seen = visit.features, slice(None)
        if visit.shelf is not None:
            places = visit.shelf + self.first_places[..., None]
            features, seen = features.reshape(self.beliefs.size, -1).take(places, 0), places.ravel()
        appeal = np.matvec(features, visit.traits)
        if self.whim:
            appeal += self.whim * self.spread * self.rng.standard_normal(appeal.shape[-1])
        self.seen, self.appeal = seen, appeal

    def estimates(self) -> Floats:
        estimates: Floats = self.beliefs.copy()
        estimates.ravel()[self.seen] += self.appeal.ravel()
        return estimates

    def observe(self, outcome: Outcome) -> None:
        at, rating = self.first_places + outcome.arm, outcome.reward
        if outcome.rated is not np.True_:
            at, rating = at[outcome.rated], np.asarray(rating)[outcome.rated]
        weight, belief = self.weights.take(at) + 1.0, self.beliefs.take(at)
        self.weights.put(at, weight)
        self.beliefs.put(at, belief + (rating - belief) / weight)
