"""Indexing by arm, and index features that take no room."""

import functools
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]
type Mask = NDArray[np.bool_]
type PerRun = Any
"""A number in one run, or an array of shape (runs,) in a batch."""


def read_only[Array: NDArray[Any]](array: Array) -> Array:
    array.setflags(False)  # type: ignore[call-arg]  # three times as quick as by keyword
    return array


def is_frozen(array: object) -> bool:
    """Whether it is read-only, and no view of memory that can still be written."""
    while isinstance(array, np.ndarray) and not array.flags.writeable:
        array = array.base
    return array is None


_unshared: weakref.WeakValueDictionary[int, Floats] = weakref.WeakValueDictionary()


def unshared(array: Floats) -> Floats:
    """Note that nobody else will write to this array's memory, so that locking it keeps it."""
    _unshared[id(array)] = array
    return array


def is_unshared(array: object) -> bool:
    return id(array) in _unshared


@functools.lru_cache(maxsize=16)
def every_run(runs: int) -> Ints:
    return read_only(np.arange(runs))


def pick(values: NDArray[Any], arm: PerRun) -> PerRun:
    """`values[arm]`, for each run's own arm in a batch.

    Shapes: (arms, ...) and () give (...); (runs, arms, ...) and (runs,) give (runs, ...).
    """
    if not (isinstance(arm, np.ndarray) and arm.ndim):
        return values[arm]
    # Indexing one axis costs a fifth as much as indexing two.
    return values[0][arm] if len(values) == 1 else values[every_run(len(values)), arm]


class Place(tuple[Any, ...]):
    """An index into per-arm arrays, which reaches one arm in each of some runs."""

    __slots__ = ()

    def of(self, values: PerRun) -> PerRun:
        """The part of a per-run value, such as `outcome.reward`, that belongs to those runs."""
        return values


class _PartialPlace(Place):
    where: Any

    def of(self, values: PerRun) -> PerRun:
        return np.asarray(values)[self.where]


def place(arm: PerRun, where: PerRun = np.True_) -> Place:
    """The index of `arm` in per-arm arrays: `pulls[place(arm)] += 1`, in one run or a batch.

    Runs in which `where` is false are left out, so nothing is read or written for them.
    """
    batched = isinstance(arm, np.ndarray) and arm.ndim
    if where is np.True_ or where is True:
        return Place((every_run(len(arm)), arm) if batched else (arm,))
    where = np.asarray(where, np.bool_)
    if where.shape != np.shape(arm):
        where = np.broadcast_to(where, np.shape(arm))
    # A mask with no axes adds one, of length 1 or 0, so one run needs no case of its own.
    at = _PartialPlace((*where.nonzero(), arm[where]) if batched else (np.asarray(arm)[where],))
    at.where = where
    return at


def index_features(arms: int) -> Floats:
    """The identity matrix, as a read-only view of 2 x arms numbers."""
    spike = np.zeros(2 * arms - 1)
    spike[arms - 1] = 1.0
    return np.lib.stride_tricks.sliding_window_view(spike, arms)[::-1]


def are_index_features(features: Floats) -> bool:
    """Whether `features` came from `index_features`, found without reading all of it."""
    arms, dim = features.shape[-2:]
    # Opposite strides make every diagonal constant, so the first row and column tell the rest.
    if arms != dim or features.strides[-2] != -features.strides[-1]:
        return False
    first = np.arange(arms) == 0
    return bool((features[..., 0, :] == first).all() and (features[..., 0] == first).all())
