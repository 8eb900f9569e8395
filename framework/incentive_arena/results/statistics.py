"""Scores, intervals and ties, as pure functions.

`cost` and `baseline` have shape (scenarios, seeds): a mechanism's costs, and the regret of choosing
at random. A seed is the unit of chance, across all scenarios at once. docs/scoring.md has the
reasons for each method, and its measured error rates.
"""

import numpy as np

from incentive_arena.toolkit.arrays import Floats, Mask
from incentive_arena.toolkit.streams import generator

METHOD = 2
"""Raised whenever intervals or ties would come out differently. Results files record it."""
MIN_SEEDS = 8
"""Fewer give no interval and no test."""
LEAST_RATIO = 1e-6
"""A scenario's ratio counts as at least this, or one zero cost would make the whole score zero."""
_RESAMPLES = 2000
_LEVEL = 0.05


def ratios(cost: Floats, baseline: Floats) -> Floats:
    """(scenarios,): mean cost over mean baseline."""
    return _ratio(cost.mean(axis=-1), baseline.mean(axis=-1))


def combined(ratios: Floats, floor: float = 0.0) -> Floats:
    """The geometric mean over the first axis, shifted by `floor`."""
    mean: Floats = np.exp(np.log(np.maximum(ratios, LEAST_RATIO) + floor).mean(axis=0)) - floor
    return mean


def score(cost: Floats, baseline: Floats, floor: float = 0.0) -> float:
    return float(combined(ratios(cost, baseline), floor))


def interval(cost: Floats, baseline: Floats, floor: float = 0.0) -> tuple[float, float] | None:
    if cost.shape[1] < MIN_SEEDS:
        return None
    low, high = np.quantile(combined(_draws(cost, baseline), floor), [_LEVEL / 2, 1 - _LEVEL / 2])
    centre = score(cost, baseline, floor)
    return min(float(low), centre), max(float(high), centre)


def ratio_intervals(cost: Floats, baseline: Floats) -> list[tuple[float, float]] | None:
    if cost.shape[1] < MIN_SEEDS:
        return None
    low, high = np.quantile(_draws(cost, baseline), [_LEVEL / 2, 1 - _LEVEL / 2], axis=1).tolist()
    return list(zip(low, high, strict=True))


def mean_intervals(totals: Floats) -> list[tuple[float, float]] | None:
    """The interval of each row's mean, from (rows, seeds)."""
    return ratio_intervals(totals, np.ones_like(totals))


def _draws(cost: Floats, baseline: Floats) -> Floats:
    weights = -np.log1p(-generator("bootstrap", 0).random((cost.shape[1] + 1, _RESAMPLES)))
    worst = cost.argmax(axis=1, keepdims=True)
    top, bottom = (np.hstack([x, np.take_along_axis(x, worst, 1)]) for x in (cost, baseline))
    return _ratio(top @ weights, bottom @ weights)


def distinguishable(costs: Floats, baseline: Floats, floor: float = 0.0) -> Mask:
    """(mechanisms, mechanisms): whose scores differ. `costs` is (mechanisms, scenarios, seeds)."""
    mechanisms, _, seeds = costs.shape
    swapped = generator("flips", 0).random((seeds, _RESAMPLES)) < 0.5
    swapped[:, 0] = False
    shares = _ratio(costs, baseline.sum(axis=1, keepdims=True))
    given, kept = shares @ swapped, shares @ ~swapped
    first, second = np.triu_indices(mechanisms, 1)
    gaps = np.zeros((len(first), _RESAMPLES))
    for pair, (a, b) in enumerate(zip(first, second, strict=True)):
        gaps[pair] = np.log(
            combined(kept[a] + given[b], floor) / combined(kept[b] + given[a], floor)
        )
    gaps = np.abs(gaps)
    gaps[gaps < 1e-9] = 0  # rounding is no evidence
    gaps = _ratio(gaps, np.sqrt(np.mean(gaps**2, axis=1, keepdims=True)))
    order = np.argsort(gaps[:, 0], kind="stable")
    chances = (np.maximum.accumulate(gaps[order]) >= gaps[order, :1] - 1e-9).mean(axis=1)
    different = np.zeros((mechanisms, mechanisms), dtype=bool)
    different[first[order], second[order]] = np.maximum.accumulate(chances[::-1])[::-1] <= _LEVEL
    return different | different.T


def growth(checkpoints: Floats, curve: Floats) -> float | None:
    """The slope of log total against log rounds, over about the last half of the rounds."""
    start = int(np.searchsorted(checkpoints, checkpoints[-1] / 2, side="right")) - 1
    if start < 0 or curve[start] <= 0:
        return None
    return float(np.log(curve[-1] / curve[start]) / np.log(checkpoints[-1] / checkpoints[start]))


def _ratio(top: Floats, bottom: Floats) -> Floats:
    ratio: Floats = np.divide(top, bottom, out=np.zeros(top.shape), where=bottom > 0)
    return ratio
