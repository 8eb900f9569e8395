"""Random numbers that depend on a run's seed and on their purpose, and on nothing else."""

import functools
import hashlib
import math
import operator
import pickle
import random
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from incentive_arena import kernels
from incentive_arena.toolkit.arrays import Floats

Size = int | tuple[int, ...] | None
_FIRST_DRAWN, _MOST_DRAWN_AHEAD = 128, 2048
_common_shape = functools.lru_cache(np.broadcast_shapes)


def generator(purpose: str, seed: int) -> np.random.Generator:
    return _generator(_key(purpose, seed))


def _key(purpose: str, seed: int) -> bytes:
    # Hashed, so that nothing which a plugin holds gives the run's seed away.
    return hashlib.sha256(f"{purpose}/{seed}".encode()).digest()


def _generator(key: bytes) -> np.random.Generator:
    return np.random.Generator(np.random.PCG64(int.from_bytes(key)))


def global_generators() -> bytes:
    """The state of `random` and `numpy.random`, which a run should leave as it is."""
    return pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002


class _Supply:
    """One kind of number, drawn ahead so that a batch does not call each generator each round."""

    def __init__(self, keys: Sequence[bytes], method: str) -> None:
        self._keys, self._method = keys, method
        self._ahead, self._width = np.empty((len(keys), 0)), _FIRST_DRAWN

    @functools.cached_property
    def _generators(self) -> list[np.random.Generator]:
        return [_generator(key) for key in self._keys]

    def take(self, count: int) -> Floats:
        if count > (left := self._ahead.shape[1]):
            fresh = np.empty((len(self._keys), max(count, self._width)))
            fresh[:, :left] = self._ahead
            for each, row in zip(self._generators, fresh[:, left:], strict=True):
                getattr(each, self._method)(out=row)
            self._ahead, self._width = fresh, min(4 * self._width, _MOST_DRAWN_AHEAD)
        taken, self._ahead = self._ahead[:, :count], self._ahead[:, count:]
        return taken


class Rng:
    """A run's own random numbers, under the names that NumPy's `Generator` gives them.

    In a batch, `size` is the shape for one run and the result gains a leading run axis. Array
    arguments such as `loc` have the run axis already. So one call serves both forms. The lists
    that `choice`, `permutation` and `dirichlet` take may also be one list that all runs share.
    """

    def __init__(
        self, uniform: _Supply, normal: _Supply, keys: Sequence[bytes], runs: tuple[int, ...]
    ) -> None:
        self._uniform, self._normal, self._runs = uniform, normal, runs
        self._states = np.frombuffer(b"".join(keys), "<u8").astype(np.uint64).reshape(-1, 4)

    @classmethod
    def seeded(cls, purpose: str, seeds: int | Sequence[int]) -> Self:
        each = [seeds] if isinstance(seeds, int) else seeds
        uniform, normal, others = (
            [_key(f"{purpose}/{kind}", seed) for seed in each]
            for kind in ("uniform", "normal", "others")
        )
        runs = () if isinstance(seeds, int) else (len(seeds),)
        return cls(_Supply(uniform, "random"), _Supply(normal, "standard_normal"), others, runs)

    def random(self, size: Size = None) -> Any:
        """Uniform on [0, 1)."""
        return self._draw(self._uniform, size)[0].copy()[()]

    def uniform(self, low: ArrayLike = 0.0, high: ArrayLike = 1.0, size: Size = None) -> Any:
        draws, start, stop = self._draw(self._uniform, size, low, high)
        return start + (stop - start) * draws

    def normal(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Size = None) -> Any:
        draws, loc, scale = self._draw(self._normal, size, loc, scale)
        return loc + scale * draws

    def standard_normal(self, size: Size = None) -> Any:
        return self._draw(self._normal, size)[0].copy()[()]

    def lognormal(self, mean: ArrayLike = 0.0, sigma: ArrayLike = 1.0, size: Size = None) -> Any:
        return np.exp(self.normal(mean, sigma, size))

    def exponential(self, scale: ArrayLike = 1.0, size: Size = None) -> Any:
        draws, mean = self._draw(self._uniform, size, scale)
        return -np.log1p(-draws) * _not_negative(mean)

    def gumbel(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Size = None) -> Any:
        draws, mode, spread = self._draw(self._uniform, size, loc, scale)
        return mode - _not_negative(spread) * np.log(-np.log1p(-draws))

    def laplace(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Size = None) -> Any:
        draws, mode, spread = self._draw(self._uniform, size, loc, scale)
        side, rest = np.divmod(2 * draws, 1)
        return mode + _not_negative(spread) * (1 - 2 * side) * np.log1p(-rest)

    def gamma(self, shape: ArrayLike, scale: ArrayLike = 1.0, size: Size = None) -> Any:
        size, (shapes, scales) = self._aligned(size, shape, scale)
        logs = self._sample(kernels.draw_log_gamma, "gamma needs shape > 0", size, shapes)
        return np.exp(logs) * _not_negative(scales)

    def beta(self, a: ArrayLike, b: ArrayLike, size: Size = None) -> Any:
        shape, arrays = self._aligned(size, a, b)
        return self._sample(kernels.draw_beta, "beta needs a > 0 and b > 0", shape, *arrays)

    def dirichlet(self, alpha: ArrayLike, size: Size = None) -> Any:
        """Shares that add up to 1 along the last axis."""
        shape, (alphas,) = self._aligned(None, self._for_each_run(alpha))
        shape, (alphas,) = self._aligned((*_shape(size), *shape), alphas)
        logs = self._sample(kernels.draw_log_gamma, "dirichlet needs alpha > 0", shape, alphas)
        weights = np.exp(logs - logs.max(axis=-1, keepdims=True))
        return weights / weights.sum(axis=-1, keepdims=True)

    def binomial(self, n: ArrayLike, p: ArrayLike, size: Size = None) -> Any:
        shape, arrays = self._aligned(size, n, p)
        needs = "binomial needs a whole n >= 0 and 0 <= p <= 1"
        return self._sample(kernels.draw_binomial, needs, shape, *arrays).astype(np.int64)

    def poisson(self, lam: ArrayLike = 1.0, size: Size = None) -> Any:
        shape, arrays = self._aligned(size, lam)
        needs = "poisson needs lam >= 0"
        return self._sample(kernels.draw_poisson, needs, shape, *arrays).astype(np.int64)

    def integers(self, low: ArrayLike, high: ArrayLike | None = None, size: Size = None) -> Any:
        """Uniform on [low, high), or on [0, low) without `high`."""
        if high is None:
            low, high = 0, low
        draws, start, stop = self._draw(self._uniform, size, low, high)
        span = stop - start
        if np.count_nonzero(span <= 0):
            raise ValueError("integers needs low < high")
        return start + (draws * span).astype(np.int64)

    def choice(
        self, a: ArrayLike, size: Size = None, replace: bool = True, p: ArrayLike | None = None
    ) -> Any:
        """From the list `a`, or from `range(a)`, with the probabilities `p` or else evenly."""
        options, shape = self._options(a), _shape(size)
        count, wanted = options.shape[-1], math.prod(shape)
        chances = np.ones(count) if p is None else self._probabilities(p, options.shape)
        if not replace:
            if np.any(np.count_nonzero(chances, axis=-1) < wanted):
                raise ValueError(f"choice cannot find {wanted} different options to draw")
            # Each option arrives at a rate equal to its chance, and the first to arrive are taken.
            with np.errstate(divide="ignore"):
                arrivals = self.exponential(size=count) / chances
            places = arrivals.argsort(axis=-1, kind="stable")[..., :wanted]
        elif p is None:
            places = self.integers(count, size=wanted)
        else:
            edges = chances.cumsum(axis=-1)
            points = self.random(wanted) * edges[..., -1:]
            places = (edges[..., None, :] <= points[..., None]).sum(axis=-1)
        return np.take_along_axis(options, places, axis=-1).reshape(self._runs + shape)[()]

    def permutation(self, x: ArrayLike) -> Any:
        """The list `x`, or `range(x)`, in a random order."""
        options = self._options(x)
        return self.choice(options, options.shape[-1], replace=False)

    def _options(self, given: Any) -> Any:
        options = self._for_each_run(given if np.ndim(given) else np.arange(operator.index(given)))
        if options.shape[:-1] != self._runs:
            raise ValueError("rng chooses from one list, or in a batch from one list for each run")
        return options

    def _probabilities(self, given: ArrayLike, shape: tuple[int, ...]) -> Any:
        p = self._for_each_run(given)
        if p.shape != shape or not (np.all(p >= 0) and np.all(abs(p.sum(axis=-1) - 1) < 1e-6)):
            raise ValueError("choice needs a p >= 0 for each option, and they must add up to 1")
        return p

    def _for_each_run(self, given: ArrayLike) -> Any:
        array = np.asarray(given)
        return np.broadcast_to(array, self._runs + array.shape) if array.ndim == 1 else array

    def _sample(
        self, kernel: Callable[..., bool], needs: str, shape: tuple[int, ...], *arrays: Any
    ) -> Any:
        # The kernels check nothing, so they are handed only arrays that are made here.
        block = np.empty((len(arrays) + 1, *self._runs, *shape))
        for i, array in enumerate(arrays):
            block[i] = array
        if not kernel(
            self._states, *block.reshape(len(block), len(self._states), math.prod(shape))
        ):
            raise ValueError(f"{needs}, and only finite numbers")
        return block[-1]

    def _draw(self, supply: _Supply, size: Size, *arguments: ArrayLike) -> list[Any]:
        """Standard draws, then the arguments shaped to broadcast against them."""
        shape, arrays = self._aligned(size, *arguments)
        return [supply.take(math.prod(shape)).reshape(self._runs + shape), *arrays]

    def _aligned(self, size: Size, *arguments: ArrayLike) -> tuple[tuple[int, ...], list[Any]]:
        """The shape of one run's draws, and the arguments shaped to broadcast run by run."""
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
        return shape, arrays


def _shape(size: Size) -> tuple[int, ...]:
    return () if size is None else size if isinstance(size, tuple) else (size,)


def _not_negative(scale: Any) -> Any:
    if np.count_nonzero(scale < 0):
        raise ValueError("a scale cannot be negative")
    return scale
