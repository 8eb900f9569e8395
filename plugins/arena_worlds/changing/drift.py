"""Means that change abruptly or gradually, after Chakraborty and Chen (2024)."""

import attrs
import numpy as np

from arena_worlds.synthetic.scenario import Synthetic
from incentive_arena import Conditions, Dynamics, Floats, Ints, World, parameter


@attrs.frozen(kw_only=True)
class Drift(Synthetic):
    """The paper's world, in which theta is drawn anew at even intervals."""

    changes: int = parameter(3, "How often theta changes in a run.", at_least=1, at_most=10_000)
    change: str = parameter(
        "abrupt", "abrupt, or gradual: from each theta to the next.", choices=("abrupt", "gradual")
    )

    def world(self, rng: np.random.Generator) -> World:
        system, user = self.views(rng)
        worlds = [self.rewarded(system, user, rng) for _ in range(self.changes + 1)]
        path = _Path(self, np.array([world.means for world in worlds]))
        return attrs.evolve(worlds[0], dynamics=path)


@attrs.define
class _Path(Dynamics):
    scenario: Drift
    means: Floats

    def conditions(self, t: Ints, rng: np.random.Generator) -> Conditions:
        drift = self.scenario
        if drift.change == "abrupt":
            return Conditions(means=self.means[t * (drift.changes + 1) // drift.horizon])
        leg, way = np.divmod(t * drift.changes, drift.horizon)
        start, end = self.means[leg], self.means[leg + 1]
        return Conditions(means=start + (way / drift.horizon)[:, None] * (end - start))
