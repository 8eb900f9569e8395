"""Whether published figures are far better than a fresh sample allows.

If a mechanism knows nothing about the runs that scored it, those and fresh ones are exchangeable.
Shuffling which runs are called published then gives the exact chance of the largest gap among all
the figures, however heavy the tails and however many figures there are.
"""

from collections.abc import Callable

import numpy as np

from incentive_arena.results import statistics
from incentive_arena.toolkit.arrays import Floats, Mask
from incentive_arena.toolkit.streams import generator

LEVEL = 0.001
"""The most that a whole honest file's chance of an alarm can be, in each of the two tests."""
LEAST_FACTOR = 1.2
"""A smaller advantage is not "far too good", however sure many seeds make it."""
_SHUFFLES = 10_000
_AT_ONCE = 500


def too_good_for_seeds(runs: list[Floats], published: int, floor: float) -> list[Mask]:
    """For each mechanism, whether its score is too good, and then whether each ratio is.

    Each has (2, scenarios, seeds) of costs and baselines, with the `published` seeds first.
    """

    def figures(chosen: Floats) -> Floats:
        rows = []
        for cost, baseline in runs:
            ratios = statistics.quotient(cost @ chosen, baseline @ chosen)
            rows += [statistics.combined(ratios, floor), *(statistics.LEAST_RATIO + floor + ratios)]
        return np.array(rows)

    if not runs:
        return []
    flags = _too_good(figures, published, runs[0].shape[2])
    return np.split(flags, np.cumsum([1 + each.shape[1] for each in runs])[:-1])


def too_good_for_scenarios(published: Floats, fresh: Floats, floor: float) -> Mask:
    """From two draws' ratios, each (mechanisms, scenarios): whose published score is too good.

    Scores vary between draws far more than between seeds, so here whole scenarios are shuffled.
    """
    logs = np.log(np.maximum(np.hstack([published, fresh]), statistics.LEAST_RATIO) + floor)
    return _too_good(
        lambda chosen: np.exp(logs @ chosen / chosen.sum(axis=0)), published.shape[1], logs.shape[1]
    )


def _too_good(figures: Callable[[Floats], Floats], published: int, units: int) -> Mask:
    """`figures` maps (units, samples) of ones and zeros to (figures, samples), all above 0."""
    rng, real = generator("shuffles", 0), (np.arange(units) < published).astype(float)[:, None]

    def advantage(chosen: Floats) -> Floats:
        return np.log(figures(1 - chosen) / figures(chosen))

    batches = (
        rng.permuted(real.repeat(_AT_ONCE, axis=1), axis=0) for _ in range(_SHUFFLES // _AT_ONCE)
    )
    gaps = np.hstack([advantage(real), *map(advantage, batches)])
    far = gaps[:, 0] > np.log(LEAST_FACTOR)
    gaps = (gaps - gaps.mean(axis=1, keepdims=True)) / (gaps.std(axis=1, keepdims=True) + 1e-6)
    chances = (gaps.max(axis=0) >= gaps[:, :1] - 1e-9).mean(axis=1)
    too_good: Mask = far & (chances <= LEVEL)
    return too_good
