"""A third-party plugin that adds a changing world: arms that wear out and recover.

Try: arena compare --scenario fatigue --horizon 500 --seeds 8 --show totals
"""

import attrs
import numpy as np

from arena_worlds.users import Forgetful
from incentive_arena import (
    Conditions,
    Dynamics,
    Floats,
    Ints,
    Pulls,
    Scenario,
    World,
    hookimpl,
    index_features,
    parameter,
)


class Wear(Dynamics):
    """One run's state: each arm's mean, which falls with a pull and climbs back at rest."""

    stretch = 1  # the next round's means depend on this round's pull
    handles = ("walk-aways",)

    def __init__(self, rested: Floats, wear: float, recovery: float) -> None:
        self.rested, self.wear, self.recovery = rested, wear, recovery
        self.means = rested
        self.exposure = np.zeros(len(rested))
        self.earned = 0.0

    def conditions(self, t: Ints, rng: np.random.Generator) -> Conditions:
        return Conditions(means=self.means[None])

    def observe(self, pulls: Pulls) -> None:
        (arm,), (mean,) = pulls.arm, pulls.mean
        self.means = self.means + self.recovery * (self.rested - self.means)
        if pulls.bought[0]:
            self.means[arm] = (1 - self.wear) * mean
            self.exposure[arm] += 1
        self.earned += mean

    def totals(self) -> dict[str, float]:
        # Regret is against the arms as the run left them, so it misses the harm of wearing
        # them all out. What was earned does not.
        top = self.exposure.max() / max(self.exposure.sum(), 1)
        return {"earned": self.earned, "top_exposure": top}


@attrs.frozen(kw_only=True)
class Fatigue(Scenario):
    """Arms wear out when pulled, and recover when left alone."""

    arms: int = parameter(8, "Arms in the pool.", at_least=2)
    wear: float = parameter(0.05, "Share of its mean that a pull costs.", at_least=0, at_most=1)
    recovery: float = parameter(0.01, "Share of the loss that a rest mends.", at_least=0, at_most=1)

    def world(self, rng: np.random.Generator) -> World:
        indices, rested = index_features(self.arms), rng.random(self.arms)
        return World(indices, indices, rested, dynamics=Wear(rested, self.wear, self.recovery))


@hookimpl
def arena_scenarios() -> dict[str, Scenario]:
    return {"fatigue": Fatigue(user=Forgetful(period=10))}
