"""Ridge regression over a pool of arms."""

import math

import numpy as np
from numpy.typing import ArrayLike

from incentive_arena import kernels
from incentive_arena.toolkit.arrays import (
    Floats,
    Ints,
    Mask,
    PerRun,
    is_frozen,
    is_unshared,
    read_only,
)
from incentive_arena.toolkit.covariance import FeatureSpace, Form, Independent, cheapest_form
from incentive_arena.toolkit.streams import Rng

_INT = np.dtype(np.int64)
_CHECK_EVERY = 64
# Stepwise updates lose about one digit for each tenfold fall of a variance. Once it may have
# fallen this far, the ridge is solved afresh, and again whenever the number of pulls doubles.
_SAFE_FALL = 1e7
# Past this, one update can cancel nearly every digit, and no later repair undoes the choices made.
_LARGEST_PRIOR_VARIANCE = 1e13
# Features that came later are checked with the widths, with room for rounding.
_LARGEST_VARIANCE = 2 * _LARGEST_PRIOR_VARIANCE


class Ridge:
    """Estimates of every arm's reward, with A = lambda I + sum of f f' over the pulls so far.

    `features` has shape (arms, d), or (runs, arms, d) for a batch. `means` and `widths` are
    read-only, and an update replaces them, so it is safe to keep the old ones.

    It refuses features whose squared norm is over 1e13 times the regularization, an arm outside
    its pool, and numbers that are not finite. A refused update changes nothing. To branch a ridge,
    use `copy.deepcopy` or `pickle`.
    """

    _pool_is_fixed: bool
    _pool_was_frozen: bool

    def __init__(self, features: ArrayLike, regularization: float = 0.1) -> None:
        self._note_pool(features)
        features = np.asarray(features, dtype=np.float64)
        if features.ndim not in (2, 3) or not features.size:
            raise ValueError(f"Ridge needs features of shape (arms, d), got {features.shape}")
        if not 0 < regularization < math.inf:
            raise ValueError(f"Ridge needs a regularization above 0, got {regularization}")
        self._batched, self._dim = features.ndim == 3, features.shape[-1]
        features = features if self._batched else features[None]
        form = cheapest_form(features)
        if form is Independent:
            norms = np.ones((1, 1))
        else:
            features = np.ascontiguousarray(features)  # the kernels take rows, and rounding varies
            norms = np.vecdot(features, features)
        largest = norms.max(axis=-1) / regularization + np.zeros(len(features))
        if not largest.max() <= _LARGEST_PRIOR_VARIANCE:
            raise _too_large(largest.max())
        self._form: Form = form(features, float(regularization))
        self.means = read_only(self._form.means if self._batched else self._form.means[0])
        """f' A^-1 b for each arm."""
        self._widths: Floats | None = None
        self._arm, self._reward = np.zeros(len(features), np.int64), np.zeros(len(features))
        self._every_run = np.ones(len(features), bool)
        self._radius, self._scores = np.zeros((len(features), 1)), np.empty(0)
        self.updates: PerRun = 0
        """How many pulls it has learnt from: a count for each run, once `where` sets them apart."""
        self._solve_at = _SAFE_FALL / np.maximum(largest, 1.0)
        self._safe_for = int(self._solve_at.min())
        """No run can be due to be solved before this many more updates."""

    @property
    def widths(self) -> Floats:
        """sqrt(f' A^-1 f) for each arm."""
        if self._widths is None:
            variances = self._form.variances()
            widths = np.empty(variances.shape)
            if kernels.square_roots(variances, _LARGEST_VARIANCE, widths):
                raise _too_large(np.nanmax(variances))
            self._widths = read_only(widths if self._batched else widths[0])
        return self._widths

    def update(
        self,
        arm: PerRun,
        reward: PerRun,
        features: ArrayLike | None = None,
        *,
        where: PerRun = np.True_,
    ) -> None:
        """Learn from one pull (one per run, in a batch), but not in runs where `where` is false.

        `features` are the arm's when it was pulled, if they may have changed since.
        """
        is_whole = arm.dtype is _INT if type(arm) is np.ndarray else type(arm) is int
        if not is_whole and np.asarray(arm).dtype.kind not in "iu":
            raise IndexError(f"Ridge needs a whole number as the arm, got {arm!r}")
        if self._batched:
            self._arm[...], self._reward[...] = arm, reward
        else:
            self._arm[0], self._reward[0] = arm, reward
        learnt: PerRun
        if where is np.True_ or where is True:
            learns, learnt = self._every_run, 1
        else:
            learns = np.full(len(self._arm), where, np.bool_)
            learnt = learns if self._batched else int(learns[0])
        if features is None:
            self._form.pull(self._arm, self._reward, learns)
        else:
            self._changing().pull(self._arm, self._reward, learns, self._with_runs(features, 2))
        self.updates = self.updates + learnt
        self._safe_for -= 1
        if self._safe_for <= 0 and (checked := self.updates % _CHECK_EVERY == 0) is not False:
            self._solve_if_due(learns & checked)
        self._changed()

    def set_features(self, features: ArrayLike) -> None:
        """Keep what was learnt, and estimate these arms, which may be more or fewer than before.

        Given the same array again with the same numbers, it changes nothing and makes that array
        read-only. For the arena's own arrays this costs nothing.
        """
        if features is self._pool and isinstance(features, np.ndarray):
            if self._pool_is_fixed:
                return
            if self._pool_was_frozen or self._form.holds(features):
                # The lock stops no write through another view, which only our own arrays lack.
                self._pool_is_fixed = self._pool_was_frozen or is_unshared(features)
                read_only(features)
                return
        shown = self._with_runs(features, 3)
        was_locked_here = features is self._pool
        self._note_pool(features)
        self._pool_was_frozen &= not was_locked_here
        self._changing().show(shown if self._pool_was_frozen else shown.copy())
        self._changed()

    def deviations(self, rng: Rng) -> Floats:
        """One joint draw for all arms from N(0, F A^-1 F'), as Thompson sampling needs."""
        draw = self._form.draw(self._with_runs(rng.normal(size=self._dim), 2))
        return draw if self._batched else draw[0]

    def discount(self, factor: float) -> None:
        """Multiply the weight of every pull so far by `factor`. This costs a direct solve."""
        if not 0 <= factor <= 1:
            raise ValueError(f"Ridge needs a discount factor from 0 to 1, got {factor}")
        self._form.solve(np.ones(len(self._arm), dtype=bool), factor)
        self._changed()

    def _optimistic(
        self, radius: PerRun, available: Mask, tie_order: Ints
    ) -> tuple[PerRun, PerRun, PerRun] | None:
        """`Round.optimistic`, which has checked the number of arms. None if a score is NaN."""
        if type(radius) is float:
            self._radius.fill(radius)  # half the cost of assigning
        else:
            self._radius[...] = radius
        form, (runs, arms) = self._form, available.shape
        variances = form.variances()
        if arms != len(self._scores):
            self._scores = np.empty(arms)
        if runs != len(variances):
            raise ValueError(f"a batch of {runs} runs needs a Ridge with features for each")
        arm, top, length = np.empty(runs, _INT), np.empty(runs), np.empty(runs)
        if kernels.optimistic(
            form.means, variances, _LARGEST_VARIANCE, self._radius, available, tie_order,
            self._scores, arm, top, length,
        ):  # fmt: skip
            return (arm, top, length) if self._batched else (arm[0], top[0], length[0])
        if (variances > _LARGEST_VARIANCE).any():
            raise _too_large(np.nanmax(variances))
        return None

    def _solve_if_due(self, runs: Mask) -> None:
        if (due := runs & (self._solve_at <= self.updates)).any():
            self._form.solve(due)
            self._solve_at = np.where(due, 2.0 * self.updates, self._solve_at)

    def _note_pool(self, features: ArrayLike) -> None:
        self._pool, self._pool_is_fixed = features, False
        self._pool_was_frozen = is_frozen(features)

    def _changed(self) -> None:
        self.means = means = self._form.means if self._batched else self._form.means[0]
        means.setflags(False)  # type: ignore[call-arg]  # `read_only`, without the call
        self._widths = None

    def _changing(self) -> FeatureSpace:
        form = self._form = self._form.in_feature_space()
        if not form.changing:
            # Features to come may be of any size, so no fall of a variance is known to be safe.
            form.changing, self._solve_at, self._safe_for = True, np.zeros(len(self._arm)), 0
        return form

    def _with_runs(self, values: ArrayLike, axes: int) -> Floats:
        """Vectors of d numbers as the kernels take them, which check no shapes themselves."""
        given = np.ascontiguousarray(values, np.float64)
        array = given if self._batched else given[None]
        shape = array.shape
        if len(shape) != axes or (shape[0], shape[-1]) != (len(self._arm), self._dim) or 0 in shape:
            wanted = (
                [str(len(self._arm))] * self._batched + ["arms"] * (axes - 2) + [str(self._dim)]
            )
            raise ValueError(f"Ridge needs shape ({', '.join(wanted)}) here, got {given.shape}")
        return array


def _too_large(variance: float) -> ValueError:
    return ValueError(
        f"Ridge needs finite features with |f|^2 / regularization at most "
        f"{_LARGEST_PRIOR_VARIANCE:g}, got {variance:g}; "
        "scale the features down or raise the regularization"
    )
