"""Vector and matrix arithmetic for the ridge, `LANES` numbers at a time.

Rows are padded with zeros to a multiple of `LANES`. A matrix with a row for each arm is held as
panels, of shape (panels, d, LANES), so that a product reads memory once and in order.
"""

import math
from typing import Any

from incentive_arena.kernels import LANES
from incentive_arena.kernels.compiler import Floats, kernel
from incentive_arena.kernels.lanes import (
    SUMS_AT_ONCE,
    add_product,
    load,
    prefetch,
    store,
    sum_of,
    transpose_tile,
    zeros,
)


@kernel
def _combination(weights: Floats, rows: Floats, j: int) -> Any:
    """weights @ rows, in the lanes from column j."""
    total = zeros()
    for k in range(len(rows)):
        total = add_product(total, weights[k], load(rows[k], j))
    return total


@kernel
def _combinations(weights: Floats, i: int, rows: Floats, j: int) -> Any:
    """The same for `SUMS_AT_ONCE` columns of `weights` from i, sharing the reading of `rows`."""
    a = b = c = d = zeros()
    i = max(i, 0)  # spares the registers that negative indices would take
    for k in range(len(rows)):
        row = load(rows[k], j)
        a, b = add_product(a, weights[k, i], row), add_product(b, weights[k, i + 1], row)
        c, d = add_product(c, weights[k, i + 2], row), add_product(d, weights[k, i + 3], row)
    return (a, b, c, d)[:SUMS_AT_ONCE]  # the compiler drops the work for any others


@kernel
def _transpose(out: Floats, matrix: Floats) -> None:
    """Into the first columns of `out`."""
    rows, columns = matrix.shape
    if min(rows, columns) < 4:
        for a in range(rows):
            for i in range(columns):
                out[i, a] = matrix[a, i]
        return
    for a in range(0, rows, 4):
        for i in range(0, columns, 4):
            transpose_tile(out, matrix, min(a, rows - 4), min(i, columns - 4))  # edges overlap


@kernel
def product(out: Floats, panels: Floats, vector: Floats) -> None:
    for p in range(len(panels)):
        store(out, p * LANES, _combination(vector, panels[p], 0))


@kernel
def combine(out: Floats, weights: Floats, rows: Floats) -> None:
    """out = weights @ rows"""
    for j in range(0, len(out), LANES):
        store(out, j, _combination(weights, rows, j))


@kernel
def estimate(
    means: Floats, variances: Floats, panels: Floats, rows: Floats, weights: Floats, root: Floats
) -> None:
    """Lay `rows` out as panels. Find rows @ weights, and the squared norms of rows @ root."""
    for p, panel in enumerate(panels):
        _transpose(panel, rows[p * LANES : (p + 1) * LANES])
        store(means, p * LANES, _combination(weights, panel, 0))
        total = zeros()
        for i in range(0, len(root), SUMS_AT_ONCE):
            # The next panel comes from memory while this one keeps the multipliers busy.
            for k in range(i, i + SUMS_AT_ONCE):
                prefetch(rows, (p + 1) * panel.size + k * LANES)
                prefetch(panel, panel.size + k * LANES)
            for whitened in _combinations(root, i, panel, 0):
                total = add_product(total, whitened, whitened)
        store(variances, p * LANES, total)


@kernel
def fold(covariance: Floats, held: Floats, arms: int) -> None:
    """covariance -= held' held"""
    for i in range(0, arms, SUMS_AT_ONCE):
        for j in range(0, arms, LANES):
            for k, loss in enumerate(_combinations(held, i, held, j)):
                row = covariance[i + k]
                prefetch(row, j + 4 * len(row))  # in a large batch, the matrix has left the cache
                store(row, j, add_product(load(row, j), -1.0, loss))


@kernel
def shrink(panels: Floats, scale: float, column: Floats, arm: int) -> None:
    """W -= scale * column W[arm]. The arm's own panel goes last, since all the others read it."""
    own, lane = divmod(arm, LANES)
    for step in range(len(panels)):
        p = (own + 1 + step) % len(panels)
        part = load(column, p * LANES)
        for k, row in enumerate(panels[p]):
            store(row, 0, add_product(load(row, 0), -scale * panels[own, k, lane], part))


@kernel
def add(out: Floats, scale: float, vector: Floats) -> None:
    for j in range(0, len(out), LANES):
        store(out, j, add_product(load(out, j), scale, load(vector, j)))


@kernel
def dot(first: Floats, second: Floats) -> float:
    sums = zeros()
    for j in range(0, len(first), LANES):
        sums = add_product(sums, load(first, j), load(second, j))
    total: float = sum_of(sums)
    return total


@kernel
def copy(out: Floats, vector: Floats) -> None:
    """Into padding or out of it."""
    for j in range(min(len(out), len(vector))):
        out[j] = vector[j]


@kernel
def width(variance: float) -> float:
    """Rounding can leave a variance of zero on either side of it."""
    return math.sqrt(abs(variance))


@kernel
def differ(first: Floats, second: Floats) -> bool:
    differences = 0
    for j in range(len(first)):
        differences += first[j] != second[j]
    return differences > 0
