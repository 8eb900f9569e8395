"""How a market's visitor chooses."""

import attrs
import numpy as np

from arena_worlds.market.figures import assumed
from incentive_arena import Floats, Outcome, Setting, UserModel, Visit, parameter
lazy from arena_worlds.market.shelves import compiled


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
        mean, spread = np.moveaxis(setting.public["quality"][..., None], -2, 0)
        # The prior counts as this many ratings, which makes each estimate a posterior mean.
        prior = np.square(setting.noise / spread)
        raters, average = setting.public["raters"], setting.public["average"]
        self.weights = prior + raters
        presumed = mean - self.caution * spread
        beliefs = (prior * presumed + raters * average) / self.weights
        self.beliefs = self.values = np.ascontiguousarray(beliefs, np.float64)
        self.rng, self.whim_size = setting.rng, np.array(self.whim * spread, np.float64)
        # Places in the flattened arrays are the fastest index.
        self.first_places = np.arange(0, raters.size, raters.shape[-1])

    def arrive(self, visit: Visit) -> None:
        beliefs, shelf, tastes = self.beliefs, visit.shelf, visit.traits
        seen = (beliefs if shelf is None else shelf).shape
        whims = self.rng.standard_normal(seen[-1]) if self.whim else np.zeros(seen)
        if shelf is None:
            self.values = beliefs + (np.matvec(visit.features, tastes) + self.whim_size * whims)
            return
        factors = np.ascontiguousarray(visit.features, np.float64)
        if (beliefs.shape, np.shape(tastes)) != (factors.shape[:2], factors.shape[::2]):
            raise ValueError("a customer needs ratings for each item, and a taste for each feature")
        self.values = beliefs.copy()
        compiled.appraise(shelf, factors, tastes, whims, self.whim_size, beliefs, self.values)

    def estimates(self) -> Floats:
        return self.values

    def observe(self, outcome: Outcome) -> None:
        at, rating = self.first_places + outcome.arm, outcome.reward
        if outcome.rated is not np.True_:
            at, rating = at[outcome.rated], np.asarray(rating)[outcome.rated]
        weight, belief = self.weights.take(at) + 1.0, self.beliefs.take(at)
        self.weights.put(at, weight)
        self.beliefs.put(at, belief + (rating - belief) / weight)
