"""Arms that arrive and retire."""

import attrs
import numpy as np

from arena_worlds.synthetic.scenario import Synthetic
from incentive_arena import Conditions, Dynamics, Ints, World, parameter


@attrs.frozen(kw_only=True)
class Launches(Synthetic):
    """The paper's world, whose arms are launched one by one at random times."""

    initial: float = parameter(0.25, "Share of the pool on offer at the start.", above=0, at_most=1)
    retire: bool = parameter(True, "Whether each launch retires the oldest arm.")

    def world(self, rng: np.random.Generator) -> World:
        world, initial = super().world(rng), max(2, round(self.initial * self.arms))
        launched = np.zeros(self.arms, dtype=np.int64)
        launched[initial:] = np.sort(rng.integers(self.horizon, size=self.arms - initial)) + 1
        retired = np.full(self.arms, self.horizon)
        if self.retire:
            retired[: self.arms - initial] = launched[initial:]
        # Shuffled, so that an arm's index says nothing of its dates.
        order = rng.permutation(self.arms)
        return attrs.evolve(world, dynamics=_Calendar(launched[order], retired[order]))


@attrs.define
class _Calendar(Dynamics):
    launched: Ints
    retired: Ints

    def conditions(self, t: Ints, rng: np.random.Generator) -> Conditions:
        return Conditions(available=(self.launched <= t[:, None]) & (t[:, None] < self.retired))
