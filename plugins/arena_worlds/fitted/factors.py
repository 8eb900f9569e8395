"""From a sparse matrix of ratings (people, arms) to the arms' factors and people's tastes."""

import itertools

import numpy as np
from scipy.sparse import csr_array

from arena_worlds.fitted.ordering import scrambled
from incentive_arena import Floats

_BLOCK_CELLS = 2_000_000
# Shares of the largest eigenvalue. Rounding moves an eigenvector by about 1e-16 over the gap to
# the next eigenvalue, so nearer ones count as equal.
_NEGLIGIBLE = 1e-10
_EQUAL = 1e-9


def centred(ratings: csr_array[np.int64]) -> csr_array[np.float64]:
    """Each rating less its person's mean. Every person must have one."""
    counts = np.diff(ratings.indptr)
    means = np.add.reduceat(ratings.data, ratings.indptr[:-1]) / counts
    residuals = ratings.data - np.repeat(means, counts)
    return csr_array((residuals, ratings.indices, ratings.indptr), shape=ratings.shape)


def item_factors(residuals: csr_array[np.float64]) -> Floats:
    """V S / s_1 from the SVD U S V', as (arms, rank). Its largest singular value is 1."""
    people, arms = residuals.shape
    gram = np.zeros((arms, arms))
    step = _BLOCK_CELLS // arms
    for start in range(0, people, step):
        block = residuals[start : start + step].toarray()
        gram += block.T @ block
    values, vectors = np.linalg.eigh(gram)
    values, vectors = values[::-1] / values[-1], vectors[:, ::-1]
    values = values[values > _NEGLIGIBLE]
    edges = [0, *np.flatnonzero(-np.diff(values) > _EQUAL) + 1, len(values)]
    bases = [_fixed_basis(vectors[:, first:last]) for first, last in itertools.pairwise(edges)]
    factors: Floats = np.hstack(bases) * np.sqrt(values)
    return factors


def _fixed_basis(vectors: Floats) -> Floats:
    """The same basis of their span, whichever signs and rotation LAPACK happened to return."""
    probes = scrambled(np.arange(vectors.size)).reshape(vectors.shape) / 2.0**64 - 0.5
    rotation, triangle = np.linalg.qr(vectors.T @ probes)
    basis: Floats = vectors @ (rotation * np.copysign(1.0, np.diag(triangle)))
    return basis


def fit_tastes(residuals: csr_array[np.float64], features: Floats) -> tuple[Floats, Floats]:
    """Each person's ridge regression, with an intercept, over the arms that they rated.

    Returns the coefficients (people, d) and the share of each person's variance that they explain.
    """
    people, dim = residuals.shape[0], features.shape[1]
    penalty = np.square(features).sum(axis=1).mean()
    ridge, tastes, moments = penalty * np.eye(dim), np.empty((people, dim)), np.empty((people, dim))
    for person, (first, last) in enumerate(itertools.pairwise(residuals.indptr.tolist())):
        rated = features.take(residuals.indices[first:last], axis=0)
        rated -= rated.sum(axis=0) / (last - first)
        moments[person] = moment = rated.T @ residuals.data[first:last]
        tastes[person] = np.linalg.solve(rated.T @ rated + ridge, moment)
    # By the normal equations, this is how much smaller the squared misses are than the ratings'.
    fitted = (tastes * (moments + penalty * tastes)).sum(axis=1)
    return tastes, fitted / np.add.reduceat(np.square(residuals.data), residuals.indptr[:-1])
