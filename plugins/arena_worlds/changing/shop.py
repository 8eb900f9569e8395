"""A synthetic shop: many people, launches, walk-aways, and rare, late ratings."""

import attrs
import numpy as np

from arena_worlds.synthetic.feature_maps import unit_rows
from incentive_arena import Conditions, Dynamics, Floats, Ints, Scenario, World, parameter
from incentive_arena.support import require_memory

_RATERS = 20, 200  # the fewest and the most that an established item starts with


@attrs.frozen(kw_only=True)
class Shop(Scenario):
    """An item's reward is its quality, which ratings reveal, plus the person's taste for it."""

    noise: float = parameter(0.3, "A rating's standard deviation.", above=0)
    arms: int = parameter(20, "Items in all.", at_least=2, at_most=1000)
    attributes: int = parameter(3, "Attributes of an item.", at_least=1, at_most=50)
    people: int = parameter(2000, "Size of the crowd.", at_least=1, at_most=10**8)
    quality_spread: float = parameter(
        0.5, "Standard deviation of an established item's quality.", above=0
    )
    new_spread: float = parameter(0.8, "That of a new item's quality.", at_least=0)
    taste_spread: float = parameter(0.15, "That of a person's taste for an item.", at_least=0)
    profile_accuracy: float = parameter(
        0.7, "Correlation of a person's features with their tastes.", at_least=0, at_most=1
    )
    new: float = parameter(
        0.5, "Share of the items that are launched with no ratings.", at_least=0, at_most=1
    )
    launch_within: float = parameter(
        0.5, "Share of the visits within which they are launched.", at_least=0, at_most=1
    )

    def world(self, rng: np.random.Generator) -> World:
        require_memory(4 * 8 * self.people * self.attributes, f"{self.people:,} people")
        level = 0.5 if self.rewards == "clicks" else 0.0
        attributes = unit_rows(rng.standard_normal((self.arms, self.attributes)))

        turn = rng.permutation(self.arms)
        is_new = turn < round(self.new * self.arms)
        waits = is_new & (turn < self.arms - 2)  # so that every visitor has a choice
        launch = (waits * rng.random(self.arms) * self.launch_within * self.horizon).astype(int)
        quality = rng.normal(level, np.where(is_new, self.new_spread, self.quality_spread))
        raters = rng.integers(*_RATERS, size=self.arms, endpoint=True)
        average = self.within_scale(rng.normal(quality, self.noise_scale / np.sqrt(raters)))

        tastes, errors = rng.standard_normal((2, self.people, self.attributes))
        profiles = self.profile_accuracy * tastes + np.sqrt(1 - self.profile_accuracy**2) * errors
        # Attributes say nothing of quality, so each item also has a feature of its own.
        features = np.hstack([attributes, np.eye(self.arms)]) / 2**0.5
        return World(
            features,
            features,
            self.within_scale(quality),
            dynamics=_Visits(self, quality, attributes, launch, tastes, profiles),
            public={
                "raters": raters * ~is_new * 1.0,
                "average": average * ~is_new,
                "quality": np.array([level, self.quality_spread]),
            },
        )

    def within_scale(self, rewards: Floats) -> Floats:
        return rewards.clip(0, 1) if self.rewards == "clicks" else rewards


@attrs.define
class _Visits(Dynamics):
    shop: Shop
    quality: Floats
    attributes: Floats
    launch: Ints
    tastes: Floats
    profiles: Floats

    def conditions(self, t: Ints, rng: np.random.Generator) -> Conditions:
        shop = self.shop
        person = rng.integers(shop.people, size=len(t))
        tastes = shop.taste_spread * self.tastes[person]
        return Conditions(
            person=person,
            person_features=self.profiles[person],
            # A weight for each feature, such that the product is the taste for the item.
            traits=np.pad(2**0.5 * tastes, [(0, 0), (0, shop.arms)]),
            means=shop.within_scale(self.quality + tastes @ self.attributes.T),
            available=self.launch <= t[:, None],
        )
