"""Random numbers that depend on a run's seed and on their purpose, and on nothing else."""

import functools
import hashlib
import math
import pickle
import random
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from incentive_arena.toolkit.arrays import Floats

Size = int | tuple[int, ...] | None
_DRAWN_AHEAD = 2048
_common_shape = functools.lru_cache(np.broadcast_shapes)


def generator(purpose: str, seed: int) -> np.random.Generator:
    # Hashed, so that a generator's seed sequence does not give the run's seed away.
    digest = hashlib.sha256(f"{purpose}/{seed}".encode()).digest()
    return np.random.Generator(np.random.PCG64(int.from_bytes(digest)))


def global_generators() -> bytes:
    """The state of `random` and `numpy.random`, which a run should leave as it is."""
    return pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002


class _Supply:
    """One kind of number, drawn ahead so that a batch does not call each generator each round."""

    def __init__(self, draws: Sequence[Callable[..., Any]]) -> None:
        self._draws = draws
        self._ahead = np.empty((len(draws), 0))

    def take(self, count: int) -> Floats:
        if count > (left := self._ahead.shape[1]):
            fresh = np.empty((len(self._draws), max(count, _DRAWN_AHEAD)))
            fresh[:, :left] = self._ahead
            for draw, row in zip(self._draws, fresh, strict=True):
                draw(out=row[left:])
            self._ahead = fresh
        taken, self._ahead = self._ahead[:, :count], self._ahead[:, count:]
        return taken


class Rng:
    """A run's own random numbers: `random`, `normal` and `integers` as in NumPy.

    In a batch, `size` is the shape for one run and the result gains a leading run axis. Array
    arguments such as `loc` have the run axis already. So one call serves both forms.
    """

    def __init__(self, uniform: _Supply, normal: _Supply, runs: tuple[int, ...]) -> None:
        self._uniform, self._normal, self._runs = uniform, normal, runs

    @classmethod
    def seeded(cls, purpose: str, seeds: int | Sequence[int]) -> Self:
        each = [seeds] if isinstance(seeds, int) else seeds
        return cls(
            _Supply([generator(f"{purpose}/uniform", seed).random for seed in each]),
            _Supply([generator(f"{purpose}/normal", seed).standard_normal for seed in each]),
            np.shape(seeds),
        )

    def random(self, size: Size = None) -> Any:
        """Uniform on [0, 1)."""
        return self._draw(self._uniform, size)[0].copy()[()]

    def normal(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Size = None) -> Any:
        draws, loc, scale = self._draw(self._normal, size, loc, scale)
        return loc + scale * draws

    def integers(self, low: ArrayLike, high: ArrayLike | None = None, size: Size = None) -> Any:
        """Uniform on [low, high), or on [0, low) without `high`."""
        if high is None:
            low, high = 0, low
        draws, start, stop = self._draw(self._uniform, size, low, high)
        span = stop - start
        if np.count_nonzero(span <= 0):
            raise ValueError("integers needs low < high")
        return start + (draws * span).astype(np.int64)

    def _draw(self, supply: _Supply, size: Size, *arguments: ArrayLike) -> list[Any]:
        """Standard draws, then the arguments shaped to broadcast against them run by run."""
        arrays, runs = list(map(np.asarray, arguments)), self._runs
        if size is None:
            size = _common_shape(*[array.shape[len(runs) :] for array in arrays])
        shape = size if isinstance(size, tuple) else (size,)
        for i, array in enumerate(arrays):
            if runs and array.ndim:
                if array.shape[:1] != runs:
                    raise ValueError("in a batch, an array passed to rng needs the run axis first")
                padding = (1,) * (len(shape) + 1 - array.ndim)
                arrays[i] = array.reshape(runs + padding + array.shape[1:])
        return [supply.take(math.prod(shape)).reshape(runs + shape), *arrays]
