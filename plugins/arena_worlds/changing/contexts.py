"""The paper's own loop: both sides see new feature vectors in every round."""

import functools
import statistics

import attrs
import numpy as np

from arena_worlds.synthetic.feature_maps import unit_rows
from arena_worlds.synthetic.scenario import Sized, with_constant
from incentive_arena import Conditions, Dynamics, Floats, Ints, World, parameter

_QUANTILES = 2**16
_NUMBERS_IN_A_STRETCH = 2**16


@attrs.frozen(kw_only=True)
class Contexts(Sized):
    """Arms drawn afresh each round by the paper's recipe, under one projection and one theta."""

    diversity: float = parameter(
        1.0, "How much of an arm is new each round; 1 is all of it.", above=0, at_most=1
    )

    def world(self, rng: np.random.Generator) -> World:
        self.require_memory()
        # With a row for each arm, NumPy scales a whole round in one loop.
        spreads = np.tile(np.sqrt(rng.random(self.system_dim)), (self.arms, 1))
        projection = unit_rows(rng.standard_normal((self.user_dim, self.system_dim)))
        theta = unit_rows(rng.standard_normal((self.user_dim,)))
        lasting = rng.standard_normal((self.arms, self.system_dim))
        arms = _FreshArms(self, spreads, lasting, projection, theta)
        return World(*arms.views(lasting.copy()), dynamics=arms)


@attrs.define
class _FreshArms(Dynamics):
    scenario: Contexts
    spreads: Floats
    lasting: Floats
    projection: Floats
    theta: Floats

    def __attrs_post_init__(self) -> None:
        self.stretch = max(1, _NUMBERS_IN_A_STRETCH // self.lasting.size)

    def conditions(self, t: Ints, rng: np.random.Generator) -> Conditions:
        # Looking up a random quantile is several times quicker than NumPy's normal sampler.
        count = len(t) * self.lasting.size
        lots = rng.bit_generator.random_raw(count // 4 + 1).view("<u2")[:count]
        normal = _normal_quantiles().take(lots, mode="clip").reshape(-1, *self.lasting.shape)
        if (new := self.scenario.diversity) < 1:
            normal += np.sqrt(1 - new**2) / new * self.lasting
        system, user, means = self.views(normal)
        return Conditions(system_features=system, user_features=user, means=means)

    def views(self, normal: Floats) -> tuple[Floats, Floats, Floats]:
        """Both sides' features and the means, from normal numbers, which it overwrites."""
        normal *= self.spreads
        normal *= np.vecdot(normal, normal)[..., None] ** -0.5
        user = normal @ self.projection.T
        means = user @ self.theta
        if self.scenario.rewards != "clicks":
            return normal, user, means
        highest_possible = np.linalg.norm(self.theta @ self.projection)
        return with_constant(normal), with_constant(user), 0.5 + 0.4 * means / highest_possible


@functools.cache
def _normal_quantiles() -> Floats:
    middles = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
    return np.array(list(map(statistics.NormalDist().inv_cdf, middles.tolist())))
