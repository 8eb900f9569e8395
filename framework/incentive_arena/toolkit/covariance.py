"""Three ways to hold what a ridge has learnt. Every array here has a leading run axis."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from incentive_arena import kernels
from incentive_arena.kernels import LANES
from incentive_arena.toolkit.arrays import Floats, Ints, Mask, are_index_features

# Arm space costs arms^2 a pull at the speed of arithmetic; feature space costs arms x d at the
# speed of memory, which is about this many times slower.
_ARMS_PER_DIMENSION = 4
_NO_ROWS = np.empty((0, 0))


class Form(ABC):
    means: Floats
    """Each change replaces this array."""
    _features: Floats

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Joblib unpickles large arrays as read-only maps, where a kernel's write would crash.
        for name, value in state.items():
            is_locked = isinstance(value, np.ndarray) and not value.flags.writeable
            setattr(self, name, np.array(value, order="C") if is_locked else value)

    def holds(self, features: Floats) -> bool:
        """Whether these are the features that it estimates."""
        return np.array_equal(features.ravel(), self._features.ravel())

    @abstractmethod
    def variances(self) -> Floats:
        """f' A^-1 f for each arm, in an array that later changes may overwrite."""

    @abstractmethod
    def pull(self, arm: Ints, reward: Floats, learns: Mask) -> None: ...

    @abstractmethod
    def solve(self, runs: Mask, discount: float = 1.0) -> None:
        """Solve `runs` afresh, with the weight of every pull so far multiplied by `discount`."""

    @abstractmethod
    def draw(self, normal: Floats) -> Floats:
        """W z, where W W' = F A^-1 F'. W is unique, so a draw does not depend on the BLAS."""

    @abstractmethod
    def in_feature_space(self) -> FeatureSpace: ...


class FeatureSpace(Form):
    """The weights and a square root of A^-1: for many arms, or for features that change."""

    def __init__(self, features: Floats, regularization: float) -> None:
        runs, arms, dim = features.shape
        self._regularization, self.means = regularization, np.zeros((runs, arms))
        self._features, self._panels = features.copy(), _panels(features)
        self._root, self._vectors = _zeros(runs, dim, _padded(dim)), _zeros(runs, 4, _padded(dim))
        self._dim, self._root[..., :dim] = dim, np.eye(dim) / math.sqrt(regularization)
        self._columns, self._streaks = _zeros(runs, _padded(arms)), np.zeros(runs, np.int64)
        self._variances = np.empty((runs, 0))  # not kept up until they are asked for
        self._drawn = self.changing = False
        self._untaught = True

    def variances(self) -> Floats:
        if self._variances.size:
            return self._variances
        if self._untaught:
            self._variances = np.vecdot(self._features, self._features) / self._regularization
        else:
            self._variances = _variances(self._features, self._true_root(slice(None)))
        return self._variances

    def pull(self, arm: Ints, reward: Floats, learns: Mask, pulled: Floats = _NO_ROWS) -> None:
        means = np.empty(self.means.shape)
        kernels.pull_features(
            arm, reward, learns, pulled, self.means, means, self._variances, self._features,
            self._panels, self._root, self._vectors, self._columns, self._streaks,
        )  # fmt: skip
        self.means, self._untaught = means, False

    def show(self, features: Floats) -> None:
        """Estimate these arms from now on. They are kept, not copied."""
        runs, arms, dim = features.shape
        known, means = self._features, self.means.copy()
        if features.shape != known.shape:
            known, means = np.empty((runs, 0, dim)), np.empty((runs, arms))
            self._panels, self._columns = _panels(features), _zeros(runs, _padded(arms))
            self._variances = np.empty((runs, 0))
        kernels.show_features(
            features, known, self._panels, means, self._variances,
            self._root, self._vectors, self._columns, self._streaks, np.empty(_padded(arms)),
        )  # fmt: skip
        self._features, self.means = features, means

    def solve(self, runs: Mask, discount: float = 1.0) -> None:
        # The rows of S^-1 are made-up pulls that tell as much as the real ones and the prior.
        rows = math.sqrt(discount) * np.linalg.inv(self._true_root(runs))
        rewards = np.matvec(rows, self._vectors[runs, 0, : self._dim])
        self.fit(runs, rows, rewards, (1.0 - discount) * self._regularization)

    def fit(self, runs: Mask, rows: Floats, rewards: Floats, regularization: float) -> None:
        weights, root = _least_squares(rows, rewards, regularization)
        self._vectors[runs, 0, : self._dim], self._root[runs, :, : self._dim] = weights, root
        self._streaks[runs] = 0
        self.means, self._untaught = self.means.copy(), False
        self.means[runs] = np.matvec(self._features[runs], weights)
        if self._variances.size:
            self._variances[runs] = _variances(self._features[runs], root)

    def _true_root(self, runs: Mask | slice) -> Floats:
        """S, with the streak under way taken in."""
        root = self._root[runs].copy()
        kernels.end_streaks(root, self._vectors[runs], self._streaks[runs])
        return root[..., : self._dim]

    def draw(self, normal: Floats) -> Floats:
        if not self._drawn and self._streaks.any():
            self.solve(self._streaks > 0)  # a first draw is from the triangular root, in every form
        self._drawn, out = True, np.empty(self.means.shape)
        kernels.draw_weights(
            normal, self._panels, self._root, self._vectors, self._columns, self._streaks,
            np.zeros((2, self._root.shape[2])), np.empty(self._columns.shape[1]), out,
        )  # fmt: skip
        return out

    def in_feature_space(self) -> FeatureSpace:
        return self


class ArmSpace(Form):
    """The arms x arms covariance itself, so that a pull reads one row."""

    def __init__(self, features: Floats, regularization: float) -> None:
        runs, arms, self._dim = features.shape
        self._regularization, self.means = regularization, np.zeros((runs, arms))
        self._features = features.copy()
        self._variances: Floats = np.vecdot(features, features) / regularization
        self._covariance = _zeros(runs, _padded(arms), _padded(arms))
        np.matmul(self._features, self._features.mT, out=self._covariance[:, :arms, :arms])
        self._covariance /= regularization
        self._held = _zeros(runs, min(32, max(8, arms // 32 * 4)), _padded(arms))
        self._streaks = np.zeros((runs, 3), np.int64)
        self._tallies = np.zeros((runs, arms, 2))  # each arm's pulls and summed reward
        self._root = np.empty((runs, 0, self._dim, LANES))

    def variances(self) -> Floats:
        return self._variances

    def pull(self, arm: Ints, reward: Floats, learns: Mask) -> None:
        means = np.empty(self.means.shape)
        kernels.pull_arm(
            arm, reward, learns, self.means, means, self._variances, self._covariance,
            self._held, self._streaks, self._tallies, self._root,
        )  # fmt: skip
        self.means = means

    def solve(self, runs: Mask, discount: float = 1.0) -> None:
        self._tallies[runs] *= discount
        features, arms = self._features[runs], self.means.shape[1]
        if self._dim > arms and not self._root.size:
            features = _triangle(features.mT).mT  # the same F F' in fewer columns
        weights, root = _least_squares(*_pulls(features, self._tallies[runs]), self._regularization)
        root = features @ root
        self.means = self.means.copy()
        self.means[runs], self._variances[runs] = (
            np.matvec(features, weights),
            np.vecdot(root, root),
        )
        self._covariance[runs, :arms, :arms], self._streaks[runs] = root @ root.mT, 0
        if self._root.size:
            self._root[runs] = _panels(root)

    def draw(self, normal: Floats) -> Floats:
        if not self._root.size:
            self._root = _panels(self._features / math.sqrt(self._regularization))
            if self._tallies.any():
                self.solve(np.ones(len(normal), bool))
        draw, out = np.empty(self._held.shape[2]), np.empty(self.means.shape)
        kernels.draw_arms(normal, self._root, self._held, self._streaks, draw, out)
        return out

    def in_feature_space(self) -> FeatureSpace:
        return _taught(self._features, self._tallies, self._regularization)


class Independent(Form):
    """Index features: the covariance is diagonal, with 1 / (lambda + pulls) for each arm."""

    def __init__(self, features: Floats, regularization: float) -> None:
        self._precisions: Floats = np.full(features.shape[:2], regularization)
        self._regularization, self.means = regularization, np.zeros(features.shape[:2])

    def holds(self, features: Floats) -> bool:
        return are_index_features(features)

    def variances(self) -> Floats:
        return 1.0 / self._precisions

    def pull(self, arm: Ints, reward: Floats, learns: Mask) -> None:
        means = self.means.copy()
        kernels.pull_index(arm, reward, learns, means, self._precisions)
        self.means = means

    def solve(self, runs: Mask, discount: float = 1.0) -> None:
        kept = np.where(runs, discount, 1.0)[:, None] * self._precisions
        self._precisions = (
            kept + np.where(runs, 1.0 - discount, 0.0)[:, None] * self._regularization
        )
        self.means = self.means * (kept / self._precisions)

    def draw(self, normal: Floats) -> Floats:
        return np.sqrt(self.variances()) * normal

    def in_feature_space(self) -> FeatureSpace:
        tallies = [self._precisions - self._regularization, self.means * self._precisions]
        features = np.tile(np.eye(self.means.shape[1]), (len(self.means), 1, 1))
        return _taught(
            features, np.stack(tallies, axis=-1).clip([0, -np.inf]), self._regularization
        )


def cheapest_form(features: Floats) -> type[Independent | ArmSpace | FeatureSpace]:
    """Chosen by shape alone, so that a run's rounding does not depend on its batch."""
    arms, dim = features.shape[-2:]
    if are_index_features(features):
        return Independent
    return ArmSpace if arms <= _ARMS_PER_DIMENSION * dim else FeatureSpace


def _padded(arms: int) -> int:
    return -(-arms // LANES) * LANES


def _zeros(*shape: int) -> Floats:
    """They start on a cache line, so that no vector of lanes straddles two."""
    room = np.zeros(math.prod(shape) + 8)
    return room[-room.ctypes.data % 64 // 8 :][: len(room) - 8].reshape(shape)


def _panels(matrix: Floats) -> Floats:
    """(runs, arms, d) as (runs, panels, d, LANES)."""
    runs, arms, dim = matrix.shape
    panels = _zeros(runs, _padded(arms) // LANES, dim, LANES)
    panel, lane = np.divmod(np.arange(arms), LANES)
    panels.mT[:, panel, lane] = matrix
    return panels


def _taught(features: Floats, tallies: Floats, regularization: float) -> FeatureSpace:
    form = FeatureSpace(features, regularization)
    if tallies.any():
        form.fit(np.ones(len(features), bool), *_pulls(features, tallies), regularization)
    return form


def _variances(features: Floats, root: Floats) -> Floats:
    whitened = features @ root
    variances: Floats = np.vecdot(whitened, whitened)
    return variances


def _pulls(features: Floats, tallies: Floats) -> tuple[Floats, Floats]:
    """One row and one reward for each arm, which tell as much as all its pulls."""
    weights = np.sqrt(tallies[..., 0])
    rewards = np.divide(tallies[..., 1], weights, out=np.zeros(weights.shape), where=weights > 0)
    return features * weights[..., None], rewards


def _least_squares(rows: Floats, rewards: Floats, regularization: float) -> tuple[Floats, Floats]:
    """The weights, and the triangular S with S S' = A^-1. Forming A would square its condition."""
    runs, count, dim = rows.shape
    system = np.zeros((runs, count + dim, dim + 1))
    system[:, :count, :dim], system[:, :count, dim] = rows, rewards
    system[:, count:, :dim] = math.sqrt(regularization) * np.eye(dim)
    triangle = _triangle(system)[:, :dim]
    triangle *= np.sign(triangle.diagonal(axis1=1, axis2=2))[..., None]
    root: Any = np.linalg.inv(triangle[..., :dim])
    return np.matvec(root, triangle[..., dim]), root


def _triangle(matrix: Floats) -> Any:
    return np.linalg.qr(matrix, mode="r")
