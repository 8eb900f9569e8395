"""The 95% interval of a mean, or of arithmetic on a few: a Bayesian bootstrap with a phantom run.

Rare costly runs decide these means, and a sample that met too few of them looks both cheap and
steady. So the seeds are weighted at random twice: as they are, and with one more run that is as
costly as the worst. The interval spans both. docs/measurements.md has its measured coverage.
"""

import functools
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from incentive_arena.toolkit.arrays import Floats, Ints
from incentive_arena.toolkit.streams import generator

RESAMPLES = 2000
_TAIL = 50  # resamples beyond each end of an interval
_BLOCK = 128  # seeds whose weights are drawn at once, so that memory does not grow with them


def resampled_means(totals: ArrayLike, worst: Ints | None = None) -> Floats:
    """From (..., seeds) to (..., resamples): the mean, followed by the mean under each weighting.

    Every call weights alike, so arithmetic on these arrays keeps runs paired by seed. The phantom
    repeats the largest total, or that of the seed at index `worst`, of shape (..., 1).
    """
    values = np.asarray(totals, dtype=np.float64)
    worst = values.argmax(axis=-1, keepdims=True) if worst is None else worst
    sums = _weighted(values, _weights)
    total, extra = _total_weight(values.shape[-1]), _weights(-1)[0]
    phantom = (sums + np.take_along_axis(values, worst, -1) * extra) / (total + extra)
    return np.concatenate([values.mean(axis=-1, keepdims=True), sums / total, phantom], axis=-1)


def estimate(resampled: Floats) -> Floats:
    """From any arithmetic on `resampled_means`, to (..., 3): the value, low and high."""
    value = resampled[..., 0]
    both = np.sort(resampled[..., 1:].reshape(*value.shape, 2, RESAMPLES))
    low, high = both[..., _TAIL].min(axis=-1), both[..., -_TAIL - 1].max(axis=-1)
    return np.stack([value, np.minimum(low, value), np.maximum(high, value)], axis=-1)


def swapped_sums(values: Floats) -> Floats:
    """From (..., seeds) to (..., resamples): sums over random halves. The first half is empty."""
    return _weighted(values, _swaps)


def _weighted(values: Floats, block: Callable[[int], Floats]) -> Floats:
    sums = np.zeros((*values.shape[:-1], RESAMPLES))
    for number, start in enumerate(range(0, values.shape[-1], _BLOCK)):
        part = values[..., start : start + _BLOCK]
        sums += part @ block(number)[: part.shape[-1]]
    return sums


@functools.lru_cache(maxsize=8)
def _total_weight(seeds: int) -> Floats:
    return _weighted(np.ones(seeds), _weights)


@functools.lru_cache(maxsize=8)
def _weights(block: int) -> Floats:
    # From uniforms, which are the part of a generator's stream least likely to change.
    return -np.log1p(-generator("bootstrap", block).random((_BLOCK, RESAMPLES)))


@functools.lru_cache(maxsize=8)
def _swaps(block: int) -> Floats:
    swaps = np.rint(generator("flips", block).random((_BLOCK, RESAMPLES)))
    swaps[:, 0] = 0
    return swaps
