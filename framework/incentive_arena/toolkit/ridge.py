"""Ridge regression over a fixed pool of arms."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from incentive_arena.toolkit.arrays import Floats, Mask, PerRun, read_only
from incentive_arena.toolkit.covariance import Independent, cheapest_covariance
from incentive_arena.toolkit.delayed import DelayedMatrix
from incentive_arena.toolkit.streams import Rng

_TALLY_EVERY = 64
# Stepwise updates lose about one digit for each tenfold fall of a variance. Once it may have
# fallen this far, the ridge is solved afresh, and again whenever the number of pulls doubles.
_SAFE_FALL = 1e7
# Past this, one update can cancel nearly every digit, and no later repair undoes the choices made.
_LARGEST_PRIOR_VARIANCE = 1e13


class Ridge:
    """Estimates of every arm's reward, with A = lambda I + sum of f f' over the pulls so far.

    `features` has shape (arms, d), or (runs, arms, d) for a batch. `means` and `widths` are
    read-only, and an update replaces them, so it is safe to keep the old ones.
    """

    def __init__(self, features: ArrayLike, regularization: float = 0.1) -> None:
        features = np.asarray(features, dtype=np.float64)
        if features.ndim not in (2, 3) or not features.size:
            raise ValueError(f"Ridge needs features of shape (arms, d), got {features.shape}")
        if not 0 < regularization < math.inf:
            raise ValueError(f"Ridge needs a regularization above 0, got {regularization}")
        shape = features.shape[:-1]
        self._runs: tuple[Any, ...] = tuple(np.arange(count) for count in shape[:-1])
        self._covariance = cheapest_covariance(features, float(regularization))
        self._variances = self._covariance.prior_variances()
        largest = self._variances.max(axis=-1)
        if not largest.max() <= _LARGEST_PRIOR_VARIANCE:
            raise ValueError(
                f"Ridge needs finite features with |f|^2 / regularization at most "
                f"{_LARGEST_PRIOR_VARIANCE:g}, got {largest.max():g}; "
                "scale the features down or raise the regularization"
            )
        self._means: Floats = read_only(np.zeros(shape))
        self._widths: Floats | None = None
        self._root: DelayedMatrix | None = None
        self._counts, self._totals = np.zeros(shape), np.zeros(shape)
        self._recent_arms = np.zeros((_TALLY_EVERY, *shape[:-1]), dtype=np.int64)
        self._recent_rewards = np.zeros(self._recent_arms.shape)
        self._recent = self._pulls = 0
        self._rebuild_at = _SAFE_FALL / np.maximum(largest, 1.0)

    @property
    def means(self) -> Floats:
        """f' A^-1 b for each arm."""
        return self._means

    @property
    def widths(self) -> Floats:
        """sqrt(f' A^-1 f) for each arm."""
        if self._widths is None:
            # Rounding can leave a variance of zero on either side of it.
            widths = np.abs(self._variances)
            self._widths = read_only(np.sqrt(widths, widths))
        return self._widths

    def update(self, arm: PerRun, reward: PerRun) -> None:
        """Learn from one pull (one per run, in a batch)."""
        at = (*self._runs, arm)
        surprise = reward - self._means[at]
        step, spread = self._covariance.pull(at)
        if self._root is not None:
            # Potter's square-root form of the same rank-one step.
            self._root.subtract(step, self._root.row(arm) / (1.0 + spread)[..., None])
        means = step * (surprise / spread)[..., None]
        means += self._means
        step *= step
        self._variances -= step
        self._means, self._widths = read_only(means), None

        self._recent_arms[self._recent] = arm
        self._recent_rewards[self._recent] = reward
        self._recent += 1
        self._pulls += 1
        if self._pulls % _TALLY_EVERY == 0:
            self._tally()
            if (due := self._rebuild_at <= self._pulls).any():
                self._rebuild(due)
                self._rebuild_at = np.where(due, 2.0 * self._pulls, self._rebuild_at)

    def deviations(self, rng: Rng) -> Floats:
        """One joint draw for all arms from N(0, F A^-1 F'), as Thompson sampling needs."""
        if isinstance(self._covariance, Independent):
            independent: Floats = self.widths * rng.normal(size=self._means.shape[-1])
            return independent
        if self._root is None:
            self._tally()
            root = self._covariance.root(self._all_runs, self._counts[self._all_runs])
            self._rank = root.shape[-1]
            self._root = DelayedMatrix(root.reshape(*self._means.shape, -1), symmetric=False)
        return self._root.times(rng.normal(size=self._rank))

    def discount(self, factor: float) -> None:
        """Multiply the weight of every pull so far by `factor`. This costs a direct solve."""
        if not 0 <= factor <= 1:
            raise ValueError(f"Ridge needs a discount factor from 0 to 1, got {factor}")
        self._tally()
        self._counts *= factor
        self._totals *= factor
        self._rebuild(self._all_runs)

    @property
    def _all_runs(self) -> Mask:
        return np.ones(self._means.shape[:-1], dtype=bool)

    def _tally(self) -> None:
        # add.at is several times faster on flat arrays.
        at = (*self._runs, self._recent_arms[: self._recent])
        flat = np.ravel_multi_index(at, self._counts.shape, mode="wrap").ravel()
        np.add.at(self._counts.reshape(-1), flat, 1.0)
        np.add.at(self._totals.reshape(-1), flat, self._recent_rewards[: self._recent].ravel())
        self._recent = 0

    def _rebuild(self, runs: Mask) -> None:
        # Indexing one run's arrays with a scalar mask adds the run axis, so both forms fit here.
        counts, means = self._counts[runs], self._means.copy()
        means[runs], self._variances[runs] = self._covariance.rebuild(
            runs, counts, self._totals[runs]
        )
        self._means, self._widths = read_only(means), None
        if self._root is not None:
            self._root.replace(runs, self._covariance.root(runs, counts))
