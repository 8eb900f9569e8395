"""Scores, intervals and ties, as pure functions.

`cost` and `baseline` have shape (scenarios, seeds): a mechanism's regret + price x compensation,
and the regret of choosing at random. A seed is the unit of chance, across all scenarios at once.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from incentive_arena.toolkit.arrays import Floats, Mask
from incentive_arena.toolkit.streams import generator

MIN_SEEDS = 8
"""Fewer give no interval and no test."""
LEAST_RATIO = 1e-6
"""A scenario's ratio counts as at least this, or one zero cost would make the whole score zero."""
_RESAMPLES = 2000
_LEVEL = 0.05


def ratios(cost: Floats, baseline: Floats) -> Floats:
    """(scenarios,): mean cost over mean baseline."""
    return _ratio(cost.mean(axis=-1), baseline.mean(axis=-1))


def score(cost: Floats, baseline: Floats) -> float:
    return float(np.exp(np.log(np.maximum(ratios(cost, baseline), LEAST_RATIO)).mean()))


def interval(cost: Floats, baseline: Floats) -> tuple[float, float] | None:
    """A 95% studentized bootstrap interval, taken on the logarithm of the score.

    Plain percentiles are too short on the right when a rare costly run decides the mean.
    """
    seeds = cost.shape[1]
    if seeds < MIN_SEEDS:
        return None
    centre, influence = (each[0] for each in _linearised(cost, baseline, _even(seeds)))
    spread = np.sqrt(np.mean(influence**2))
    rng, pivots = generator("bootstrap", 0), []
    for count in _chunks(seeds):
        picks = rng.integers(seeds, size=(count, seeds)) + seeds * np.arange(count)[:, None]
        weights = np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape) / seeds
        centres, influences = _linearised(cost, baseline, weights)
        spreads = np.sqrt(np.vecdot(weights, influences**2))
        # A resample that misses the one costly run has almost no spread. Bounding the pivot keeps
        # the interval finite, at the cost of coverage that the benchmark measures.
        pivots.append((centres - centre) / np.maximum(spreads, 0.25 * spread + 1e-300))
    below, above = np.quantile(np.concatenate(pivots), [_LEVEL / 2, 1 - _LEVEL / 2]) * spread
    return float(np.exp(centre - max(above, 0))), float(np.exp(centre - min(below, 0)))


def distinguishable(costs: Floats, baseline: Floats) -> Mask:
    """(mechanisms, mechanisms): whose scores differ. `costs` is (mechanisms, scenarios, seeds).

    A sign-flip test on differences paired by seed, with Westfall and Young's step-down rule, so
    that the chance of any false difference among all the pairs is 5%.
    """
    mechanisms, _, seeds = costs.shape
    pairs = list(itertools.combinations(range(mechanisms), 2))
    different = np.zeros((mechanisms, mechanisms), dtype=bool)
    if not pairs:
        return different
    linear = [_linearised(cost, baseline, _even(seeds)) for cost in costs]
    shares = np.array([centre + influence[0] for centre, influence in linear])
    first, second = np.array(pairs).T
    differences = shares[first] - shares[second]
    differences[np.abs(differences) < 1e-9] = 0.0  # rounding is no evidence
    # Flipping signs leaves the norm alone, so this orders the flips as Student's t would.
    differences /= np.linalg.norm(differences, axis=1, keepdims=True) + 1e-300
    observed = np.abs(differences.sum(axis=1))
    order = np.argsort(observed, kind="stable")
    rng, as_extreme = generator("flips", 0), np.zeros(len(pairs))
    for count in _chunks(max(seeds, len(pairs))):
        flipped = np.abs(np.sign(rng.random((count, seeds)) - 0.5) @ differences[order].T)
        as_extreme += (np.maximum.accumulate(flipped, axis=1) >= observed[order] - 1e-9).sum(axis=0)
    chances = np.maximum.accumulate(((1 + as_extreme) / (1 + _RESAMPLES))[::-1])[::-1]
    different[first[order], second[order]] = chances <= _LEVEL
    return different | different.T


def growth(checkpoints: Floats, curve: Floats) -> float | None:
    """The slope of log total against log rounds, over about the last half of the rounds."""
    start = int(np.searchsorted(checkpoints, checkpoints[-1] / 2, side="right")) - 1
    if start < 0 or curve[start] <= 0:
        return None
    return float(np.log(curve[-1] / curve[start]) / np.log(checkpoints[-1] / checkpoints[start]))


def _linearised(cost: Floats, baseline: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """For each row of seed weights: the log score, and each seed's first-order effect on it."""
    mean_cost, mean_baseline = weights @ cost.T, weights @ baseline.T
    ratio = _ratio(mean_cost, mean_baseline)
    counted = (ratio > LEAST_RATIO) & (mean_baseline > 0)
    influence = _ratio(counted, mean_cost) @ cost - _ratio(counted, mean_baseline) @ baseline
    return np.log(np.maximum(ratio, LEAST_RATIO)).mean(axis=1), influence / len(cost)


def _ratio(top: Floats | Mask, bottom: Floats) -> Floats:
    ratio: Floats = np.divide(top, bottom, out=np.zeros(bottom.shape), where=bottom > 0)
    return ratio


def _even(seeds: int) -> Floats:
    return np.full((1, seeds), 1 / seeds)


def _chunks(width: int) -> Iterator[int]:
    """The resamples, a few million numbers at a time."""
    size = max(1, 2**21 // width)
    return (min(size, _RESAMPLES - done) for done in range(0, _RESAMPLES, size))
