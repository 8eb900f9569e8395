"""A matrix that takes rank-one updates at the speed of a matrix product."""

from typing import Any

import numpy as np

from incentive_arena.toolkit.arrays import Floats, Mask, PerRun

_TOO_SMALL_TO_DELAY = 100
"""With at most this many entries, an update at once is cheaper than corrections later."""
_FOLD_ENTRIES = 50_000
"""Runs are folded a few at a time, so that the product stays in the processor's cache."""


class DelayedMatrix:
    """M - sum of outer(left, right), with the latest terms held back and folded in together.

    Subtracting one term reads and writes all of M. Holding 32 does that once, in BLAS, for the
    price of a thin correction on each read.
    """

    def __init__(self, matrix: Floats, *, symmetric: bool) -> None:
        *runs, rows, columns = matrix.shape
        self._depth = 0 if rows * columns <= _TOO_SMALL_TO_DELAY else min(32, max(8, rows // 4))
        self._runs: tuple[Any, ...] = tuple(np.arange(count) for count in runs)
        self._matrix = matrix
        self._left = np.zeros((*runs, self._depth, rows))
        self._right = self._left if symmetric else np.zeros((*runs, self._depth, columns))
        self._held = 0
        few = max(1, _FOLD_ENTRIES // (rows * columns))
        self._groups = (
            [slice(i, i + few) for i in range(0, runs[0], few)] if runs else [slice(None)]
        )

    def row(self, index: PerRun) -> Floats:
        # Contiguous, since BLAS rounds a strided vector differently, and both forms must agree.
        weights = np.ascontiguousarray(self._left[(*self._runs, slice(self._held), index)])
        correction = np.vecmat(weights, self._right[..., : self._held, :])
        row: Floats = self._matrix[(*self._runs, index)] - correction
        return row

    def times(self, vector: Floats) -> Floats:
        product: Floats = np.matvec(self._matrix, vector)
        if self._held:
            weights = np.matvec(self._right[..., : self._held, :], vector)
            product -= np.vecmat(weights, self._left[..., : self._held, :])
        return product

    def subtract(self, left: Floats, right: Floats | None = None) -> None:
        """Take away outer(left, right), or outer(left, left) from a symmetric matrix."""
        if not self._depth:
            self._matrix -= left[..., None] * (left if right is None else right)[..., None, :]
            return
        self._left[..., self._held, :] = left
        if right is not None:
            self._right[..., self._held, :] = right
        self._held += 1
        if self._held == self._depth:
            for group in self._groups:
                self._matrix[group] -= self._left[group].mT @ self._right[group]
            self._held = 0

    def replace(self, runs: Mask, matrix: Floats) -> None:
        # Folding here would change the other runs' rounding, so drop these runs' terms instead.
        self._matrix[runs] = matrix
        self._left[runs] = 0.0
