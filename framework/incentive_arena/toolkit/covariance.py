"""Three ways to hold a ridge's covariance between arms, F A^-1 F'. `Ridge` picks the cheapest."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from incentive_arena.toolkit.arrays import Floats, Mask, PerRun, are_index_features
from incentive_arena.toolkit.delayed import DelayedMatrix

At = tuple[Any, ...]
"""Indexes each run's pulled arm in a per-arm array."""

# Arm space costs arms^2 a pull at matrix-product speed; feature space costs arms x d at the speed
# of memory, which is about this many times slower.
_ARMS_PER_DIMENSION = 4


class Covariance(ABC):
    def __init__(self, features: Floats, regularization: float) -> None:
        self._features, self._regularization = features, regularization

    def prior_variances(self) -> Floats:
        variances: Floats = np.vecdot(self._features, self._features) / self._regularization
        return variances

    @abstractmethod
    def pull(self, at: At) -> tuple[Floats, PerRun]:
        """Condition on a pull. Returns the arm's column over s, and s = sqrt(1 + its variance)."""

    @abstractmethod
    def rebuild(self, runs: Mask, counts: Floats, totals: Floats) -> tuple[Floats, Floats]:
        """Start `runs` afresh from each arm's pulls and summed reward. Returns means, variances."""

    def root(self, runs: Mask, counts: Floats) -> Floats:
        """W with W W' = F A^-1 F'. It is unique, so a draw does not depend on the BLAS in use."""
        if not counts.any():
            return self._features[runs] / math.sqrt(self._regularization)
        return self._solve(self._features[runs], counts, np.zeros_like(counts))[1]

    def _solve(self, features: Floats, counts: Floats, totals: Floats) -> tuple[Floats, ...]:
        """The means, F S, and S with S S' = A^-1; by QR, as forming A squares its condition."""
        runs, arms, dim = features.shape
        weights = np.sqrt(counts)
        system = np.zeros((runs, arms + dim, dim + 1))
        system[:, :arms, :dim] = features * weights[..., None]
        system[:, arms:, :dim] = math.sqrt(self._regularization) * np.eye(dim)
        np.divide(totals, weights, out=system[:, :arms, dim], where=counts > 0)
        triangle = _triangle(system)[:, :dim]
        triangle *= np.sign(triangle.diagonal(axis1=1, axis2=2))[..., None]
        inverse: Any = np.linalg.inv(triangle[..., :dim])
        root = features @ inverse
        return np.matvec(root, triangle[..., dim]), root, inverse


class ArmSpace(Covariance):
    """The arms x arms matrix itself: a pull reads one row."""

    def __init__(self, features: Floats, regularization: float) -> None:
        super().__init__(features.copy(), regularization)
        kernel = self._features @ self._features.mT
        kernel /= regularization
        self._kernel = DelayedMatrix(kernel, symmetric=True)

    def pull(self, at: At) -> tuple[Floats, PerRun]:
        step = self._kernel.row(at[-1])
        spread = np.sqrt(1.0 + step[at])
        step *= (1.0 / spread)[..., None]
        self._kernel.subtract(step)
        return step, spread

    def rebuild(self, runs: Mask, counts: Floats, totals: Floats) -> tuple[Floats, Floats]:
        features = self._features[runs]
        if features.shape[2] > features.shape[1]:
            features = _triangle(features.mT).mT  # the same F F' in fewer columns
        means, root, _ = self._solve(features, counts, totals)
        self._kernel.replace(runs, root @ root.mT)
        return means, np.vecdot(root, root)


class FeatureSpace(Covariance):
    """A^-1, for arms that far outnumber dimensions: a pull reads all the features."""

    def __init__(self, features: Floats, regularization: float) -> None:
        # BLAS runs about twice as fast along the long axis, so that one is made contiguous.
        self._transposed = features.mT.copy()
        super().__init__(self._transposed.mT, regularization)
        *runs, _, dim = features.shape
        inverse = np.tile(np.eye(dim) / regularization, (*runs, 1, 1))
        self._inverse = DelayedMatrix(inverse, symmetric=True)

    def pull(self, at: At) -> tuple[Floats, PerRun]:
        pulled = np.ascontiguousarray(self._features[at])
        direction = self._inverse.times(pulled)
        spread = np.sqrt(1.0 + np.vecdot(pulled, direction))
        direction /= spread[..., None]
        self._inverse.subtract(direction)
        return np.vecmat(direction, self._transposed), spread

    def rebuild(self, runs: Mask, counts: Floats, totals: Floats) -> tuple[Floats, Floats]:
        means, root, inverse = self._solve(self._features[runs], counts, totals)
        self._inverse.replace(runs, inverse @ inverse.mT)
        return means, np.vecdot(root, root)


class Independent(Covariance):
    """Index features: the matrix is diagonal, with 1 / (lambda + pulls) for each arm."""

    def __init__(self, features: Floats, regularization: float) -> None:
        super().__init__(features, regularization)
        self._precisions = np.full(features.shape[:-1], regularization)

    def prior_variances(self) -> Floats:
        return np.full(self._precisions.shape, 1.0 / self._regularization)

    def pull(self, at: At) -> tuple[Floats, PerRun]:
        precision = self._precisions[at]
        self._precisions[at] = precision + 1.0
        variance = 1.0 / precision
        spread = np.sqrt(1.0 + variance)
        step = np.zeros(self._precisions.shape)
        step[at] = variance / spread
        return step, spread

    def rebuild(self, runs: Mask, counts: Floats, totals: Floats) -> tuple[Floats, Floats]:
        self._precisions[runs] = precisions = self._regularization + counts
        return totals / precisions, 1.0 / precisions


def _triangle(matrix: Floats) -> Any:
    return np.linalg.qr(matrix, mode="r")


def cheapest_covariance(features: Floats, regularization: float) -> Covariance:
    """Chosen by shape alone, so that a run's rounding does not depend on its batch."""
    arms, dim = features.shape[-2:]
    if are_index_features(features):
        return Independent(features, regularization)
    if arms <= _ARMS_PER_DIMENSION * dim:
        return ArmSpace(features, regularization)
    return FeatureSpace(features, regularization)
