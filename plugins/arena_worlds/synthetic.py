"""The paper's recipe for a world (section 5)."""

import attrs
import numpy as np

from arena_worlds.feature_maps import RandomProjection, unit_rows
from incentive_arena import (
    MAX_ARMS,
    MAX_DIM,
    FeatureMap,
    Floats,
    InputError,
    Scenario,
    World,
    are_index_features,
    parameter,
    require_memory,
)


@attrs.frozen(kw_only=True)
class Synthetic(Scenario):
    """Random unit-length arms, with rewards linear in the user's features."""

    arms: int = parameter(100, "Size of the pool.", at_least=2, at_most=MAX_ARMS)
    system_dim: int = parameter(100, "Dimensions the system sees.", at_least=1, at_most=MAX_DIM)
    user_dim: int = parameter(5, "Dimensions the user sees.", at_least=1, at_most=MAX_DIM)
    features: FeatureMap = parameter(RandomProjection(), "The feature map.")

    def __attrs_post_init__(self) -> None:
        if self.user_dim > self.system_dim:
            raise InputError(
                f"user_dim must be at most system_dim ({self.system_dim}), got {self.user_dim}"
            )

    def world(self, rng: np.random.Generator) -> World:
        numbers = self.system_dim * (self.arms + self.user_dim)
        require_memory(3 * 8 * numbers, f"a world of {self.arms:,} x {self.system_dim:,}")
        variances = rng.random(self.system_dim)
        arms = unit_rows(rng.standard_normal((self.arms, self.system_dim)) * np.sqrt(variances))
        system, user = self.features.views(arms, self.user_dim, rng)
        theta = unit_rows(rng.standard_normal((user.shape[1],)))
        means = user @ theta
        if self.rewards == "gaussian":
            return World(system, user, means)
        # Click rates from 0.1 to 0.9 stay linear once both sides have a constant feature.
        rates = 0.5 + 0.4 * means / np.abs(means).max()
        return World(_with_constant(system), _with_constant(user), rates)


def _with_constant(features: Floats) -> Floats:
    if are_index_features(features):
        return features  # they span a constant already
    extended: Floats = np.column_stack([features, np.ones(len(features))]) / np.sqrt(2)
    return extended
