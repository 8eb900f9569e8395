"""A user whose rewards are not the system's, after Scheid et al. (2024)."""

import attrs
import numpy as np

from incentive_arena import Scenario, World, index_features, parameter
from incentive_arena.support import MAX_ARMS


@attrs.frozen(kw_only=True)
class PrincipalAgent(Scenario):
    """Each side has its own mean reward for each arm, uniform from 0 to 1."""

    arms: int = parameter(8, "Size of the pool.", at_least=2, at_most=MAX_ARMS)
    alignment: float = parameter(
        0.0, "Weight of the system's mean in the user's.", at_least=0, at_most=1
    )

    def world(self, rng: np.random.Generator) -> World:
        means, own = rng.random((2, self.arms))
        user_means = own + self.alignment * (means - own)
        indices = index_features(self.arms)
        return World(indices, indices, means, user_means=user_means)
