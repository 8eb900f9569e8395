"""A matrix that takes rank-one updates at the speed of a matrix product."""

from typing import Any

import numpy as np

from incentive_arena.toolkit.arrays import Floats, Mask, PerRun


class DelayedMatrix:
    """M - sum of outer(left, right), with the latest terms held back and folded in together.

    Subtracting one term reads and writes all of M. Holding 32 does that once, in BLAS, for the
    price of a thin correction on each read.
    """

    def __init__(self, matrix: Floats, *, symmetric: bool) -> None:
        *runs, rows, columns = matrix.shape
        self._depth = min(32, max(8, rows // 4))
        self._runs: tuple[Any, ...] = tuple(np.arange(count) for count in runs)
        self._matrix = matrix
        self._left = np.zeros((*runs, self._depth, rows))
        self._right = self._left if symmetric else np.zeros((*runs, self._depth, columns))
        self._held = 0

    def row(self, index: PerRun) -> Floats:
        # Contiguous, since BLAS rounds a strided vector differently, and both forms must agree.
        weights = np.ascontiguousarray(self._left[(*self._runs, slice(self._held), index)])
        correction: Floats = np.vecmat(weights, self._right[..., : self._held, :])
        row: Floats = self._matrix[(*self._runs, index)] - correction
        return row

    def times(self, vector: Floats) -> Floats:
        weights = np.matvec(self._right[..., : self._held, :], vector)
        correction: Floats = np.vecmat(weights, self._left[..., : self._held, :])
        product: Floats = np.matvec(self._matrix, vector) - correction
        return product

    def subtract(self, left: Floats, right: Floats | None = None) -> None:
        """Take away outer(left, right), or outer(left, left) from a symmetric matrix."""
        self._left[..., self._held, :] = left
        if right is not None:
            self._right[..., self._held, :] = right
        self._held += 1
        if self._held == self._depth:
            self._matrix -= self._left.mT @ self._right
            self._held = 0

    def replace(self, runs: Mask, matrix: Floats) -> None:
        # Folding here would change the other runs' rounding, so drop these runs' terms instead.
        self._matrix[runs] = matrix
        self._left[runs] = 0.0
