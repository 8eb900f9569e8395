"""The paper's recipe for a world (section 5)."""

import attrs
import numpy as np

from arena_worlds.synthetic.feature_maps import RandomProjection, unit_rows
from incentive_arena import FeatureMap, Floats, InputError, Scenario, World, parameter
from incentive_arena.support import MAX_ARMS, MAX_DIM, are_index_features, require_memory


@attrs.frozen(kw_only=True)
class Sized(Scenario):
    """The sizes that the recipe takes."""

    arms: int = parameter(100, "Size of the pool.", at_least=2, at_most=MAX_ARMS)
    system_dim: int = parameter(100, "Dimensions the system sees.", at_least=1, at_most=MAX_DIM)
    user_dim: int = parameter(5, "Dimensions the user sees.", at_least=1, at_most=MAX_DIM)

    def __attrs_post_init__(self) -> None:
        if self.user_dim > self.system_dim:
            raise InputError(
                f"user_dim must be at most system_dim ({self.system_dim}), got {self.user_dim}"
            )

    def require_memory(self) -> None:
        numbers = self.system_dim * (self.arms + self.user_dim)
        require_memory(3 * 8 * numbers, f"a world of {self.arms:,} x {self.system_dim:,}")


@attrs.frozen(kw_only=True)
class Synthetic(Sized):
    """Random unit-length arms, with rewards linear in the user's features."""

    features: FeatureMap = parameter(RandomProjection(), "The feature map.")

    def world(self, rng: np.random.Generator) -> World:
        return self.rewarded(*self.views(rng), rng)

    def views(self, rng: np.random.Generator) -> tuple[Floats, Floats]:
        self.require_memory()
        variances = rng.random(self.system_dim)
        arms = unit_rows(rng.standard_normal((self.arms, self.system_dim)) * np.sqrt(variances))
        return self.features.views(arms, self.user_dim, rng)

    def rewarded(self, system: Floats, user: Floats, rng: np.random.Generator) -> World:
        """These arms under a new theta."""
        theta = unit_rows(rng.standard_normal((user.shape[1],)))
        world = World(system, user, user @ theta)
        return with_click_rates(world) if self.rewards == "clicks" else world


def with_click_rates(world: World) -> World:
    """Click rates from 0.1 to 0.9, which stay linear once both sides have a constant feature."""
    system, user = map(with_constant, (world.system_features, world.user_features))
    rates = 0.5 + 0.4 * world.means / np.abs(world.means).max()
    return World(system, user, rates, arm_ids=world.arm_ids)


def with_constant(features: Floats) -> Floats:
    if are_index_features(features):
        return features  # they span a constant already
    constant = np.ones((*features.shape[:-1], 1))
    extended: Floats = np.concatenate([features, constant], axis=-1) / 2**0.5
    return extended
