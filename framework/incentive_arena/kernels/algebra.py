"""Vector and matrix arithmetic for the ridge, `LANES` numbers at a time.

Rows are padded with zeros to a multiple of `LANES`. A matrix with a row for each arm is held as
panels, of shape (panels, d, LANES), so that a product reads memory once and in order.
"""

from typing import Any

from incentive_arena.kernels import LANES
from incentive_arena.kernels.compiler import Floats, kernel
from incentive_arena.kernels.lanes import add_product, load, store, sum_of, zeros


@kernel
def _combination(weights: Floats, rows: Floats, j: int) -> Any:
    """weights @ rows, in the lanes from column j."""
    total = zeros()
    for k in range(len(rows)):
        total = add_product(total, weights[k], load(rows[k], j))
    return total


@kernel
def _four_combinations(weights: Floats, i: int, rows: Floats, j: int) -> Any:
    """The same for the four columns of `weights` from i, which share the reading of `rows`."""
    a = b = c = d = zeros()
    for k in range(len(rows)):
        row = load(rows[k], j)
        a, b = add_product(a, weights[k, i], row), add_product(b, weights[k, i + 1], row)
        c, d = add_product(c, weights[k, i + 2], row), add_product(d, weights[k, i + 3], row)
    return a, b, c, d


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
def squared_norms(out: Floats, panels: Floats, root: Floats) -> None:
    """Of the rows of panels @ root."""
    for p in range(len(panels)):
        total = zeros()
        for i in range(0, len(root), 4):
            for whitened in _four_combinations(root, i, panels[p], 0):
                total = add_product(total, whitened, whitened)
        store(out, p * LANES, total)


@kernel
def fold(covariance: Floats, held: Floats, arms: int) -> None:
    """covariance -= held' held"""
    for i in range(0, arms, 4):
        for j in range(0, arms, LANES):
            for k, loss in enumerate(_four_combinations(held, i, held, j)):
                row = covariance[i + k]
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
def differ(first: Floats, second: Floats) -> bool:
    differences = 0
    for j in range(len(first)):
        differences += first[j] != second[j]
    return differences > 0
