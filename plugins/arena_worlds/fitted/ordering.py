"""Orders for items and people that come from their ratings, not from ids or rows.

Sums of integers wrap around without rounding, so they are the same in any order.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

type Hashes = NDArray[np.uint64]
_REFINEMENTS = 3


def scrambled(values: NDArray[np.integer[Any]]) -> Hashes:
    """The output function of SplitMix64: like random bits, and the same in every release."""
    bits = values.astype(np.uint64)
    bits += np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in [(30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)]:
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    return bits


def person_signatures(ratings: csr_array[np.int64], items: Hashes) -> Hashes:
    """One number for each person, from what they gave to items with these signatures."""
    return _summed(ratings, items[ratings.indices], _people(ratings), ratings.shape[0])


def item_signatures(ratings: csr_array[np.int64]) -> Hashes:
    """One number for each item, from its ratings, its raters' other ratings, and so on outwards."""
    people = _people(ratings)
    items = np.zeros(ratings.shape[1], dtype=np.uint64)
    for _ in range(_REFINEMENTS):
        raters = person_signatures(ratings, items)[people]
        items = _summed(ratings, raters, ratings.indices, len(items))
        if len(np.unique(items)) == len(items):
            break
    return items


def _people(ratings: csr_array[np.int64]) -> NDArray[np.int32]:
    return np.repeat(np.arange(ratings.shape[0], dtype=np.int32), np.diff(ratings.indptr))


def _summed(
    ratings: csr_array[np.int64], partners: Hashes, owners: NDArray[np.int32], count: int
) -> Hashes:
    sums = np.zeros(count, dtype=np.uint64)
    np.add.at(sums, owners, scrambled(partners + ratings.data.view(np.uint64)))
    return scrambled(sums)
