"""How far a world is from what the paper assumes: x = P v, linear rewards, and norms up to 1."""

import functools
from typing import ClassVar, Self

import attrs
import numpy as np

from incentive_arena.protocol.worlds import World
from incentive_arena.toolkit.arrays import Floats, are_index_features


@attrs.frozen
class LinearFit:
    """The shortest least-squares map from each arm's features to its targets."""

    norm: float
    """Its largest singular value."""
    miss: float
    """The norm of the errors, as a share of the targets' scale."""
    worst: float
    """The largest error."""

    @classmethod
    def of(cls, features: Floats, targets: Floats, scale: float) -> Self:
        if are_index_features(features):
            return cls(_spectral_norm(targets), 0.0, 0.0)
        mapping = np.linalg.lstsq(features, targets)[0]
        errors = features @ mapping - targets
        miss = float(np.linalg.norm(errors)) / (scale or 1.0)
        return cls(float(np.linalg.norm(mapping, ord=2)), miss, float(np.abs(errors).max()))

    @property
    def holds(self) -> bool:
        return self.miss < Assumptions.TOLERANCE


@attrs.frozen
class Assumptions:
    """A world's measures, each computed when first asked for. A side is `user` or `system`."""

    TOLERANCE: ClassVar = 1e-4
    """A relative error that rounding in a saved file can explain."""

    world: World

    @functools.cached_property
    def projection(self) -> LinearFit:
        """P of Assumption 1, whose miss is a share of the norm of the user's features."""
        system, user = self.world.system_features, self.world.user_features
        if are_index_features(user) and not are_index_features(system):
            # The same fit without an arms x arms array: V V+ keeps rank V of the arms' directions.
            left, singular, _ = np.linalg.svd(system, full_matrices=False)
            kept = singular > singular[0] * max(system.shape) * np.finfo(np.float64).eps
            return LinearFit(
                float(1 / singular[kept].min(initial=np.inf)),
                float(np.sqrt(1 - kept.sum() / len(user))),
                float(1 - np.square(left[:, kept]).sum(axis=1).min()),
            )
        scale = 1.0 if are_index_features(user) else float(np.linalg.norm(user))
        return LinearFit.of(system, user, scale)

    def theta(self, side: str) -> LinearFit:
        """The means on a side's features; the miss is a share of the means' spread."""
        means = self.world.means
        spread = np.linalg.norm(means - means.mean() if np.ptp(means) else means)
        return LinearFit.of(self._features(side), means[:, None], float(spread))

    def longest(self, side: str) -> float:
        return largest_norm(self._features(side))

    @classmethod
    def exceeds_one(cls, norm: float) -> bool:
        return bool(norm > 1 + cls.TOLERANCE)

    def _features(self, side: str) -> Floats:
        return {"user": self.world.user_features, "system": self.world.system_features}[side]


def largest_norm(features: Floats) -> float:
    """The length of the longest row."""
    return 1.0 if are_index_features(features) else float(np.linalg.norm(features, axis=1).max())


def _spectral_norm(matrix: Floats) -> float:
    return 1.0 if are_index_features(matrix) else float(np.linalg.norm(matrix, ord=2))
