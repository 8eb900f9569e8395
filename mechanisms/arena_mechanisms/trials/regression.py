"""A reward is a level, plus a linear part, plus a part of the arm's own, plus noise.

This is the nested-error model of Battese, Harter and Fuller. The sizes of its parts are learnt by
MacKay's rule, so there is no penalty to choose. Every array here has a leading run axis.
"""

import numpy as np

from incentive_arena import Floats, Ints, Mask

OWN = 0.1
"""The first guess at the variance of an arm's own part, as a share of the linear part's."""


class Regression:
    """It learns from each arm's average features and reward, and from the scatter around those."""

    def __init__(self, runs: int, dim: int) -> None:
        self.linear, self.own = np.zeros((2, runs, 1))
        """The variance between arms that each part makes."""
        self._theta = np.zeros((runs, dim))
        self._own, self._ratio = np.zeros((2, runs, 1))  # as the last fit took them
        self._covariance = np.zeros((runs, dim, dim))

    def fit(
        self,
        runs: Mask,
        size: Floats,
        centres: Floats,
        averages: Floats,
        pulls: Floats,
        scatter: Floats,
        noise: Floats,
        guess: Floats,
    ) -> Floats:
        """Fit these runs, and return the squares that are left within arms.

        The arguments hold those runs alone. `size` (runs, 1) is the variance of the features, of
        which the last is 1. `centres` are each arm's average features. `scatter` is the sum of z z'
        over all ratings, where z is (features, reward) less the arm's average. `guess` is a
        variance between arms that counts as one degree of freedom.
        """
        first, has_features = self.own[runs] == 0, size > 0
        linear = np.where(first, noise * has_features, self.linear[runs])
        own = np.where(first, np.where(has_features, OWN * noise, noise), self.own[runs])
        weights = pulls / (noise + pulls * own)
        slopes, penalty = np.arange(centres.shape[-1] - 1), size / np.where(has_features, linear, 1)
        within = scatter / noise[..., None]

        information = (centres.mT * weights[:, None]) @ centres + within[:, :-1, :-1]
        information[:, slopes, slopes] += penalty + ~has_features  # the level has no prior
        covariance = np.linalg.inv(information)
        evidence = np.matvec(centres.mT, weights * averages) + within[:, :-1, -1]
        theta = np.matvec(covariance, evidence)
        self._theta[runs], self._covariance[runs] = theta, covariance
        self._own[runs], self._ratio[runs] = own, own / noise

        # Each variance becomes its part's squares over its degrees of freedom, plus a guess.
        owned = weights * own
        squares = np.square(theta[:, :-1]).sum(axis=1, keepdims=True) * size
        freedom = (1 - penalty * covariance[:, slopes, slopes]).sum(axis=1, keepdims=True)
        self.linear[runs] = linear = has_features * (squares + guess) / (freedom + 1)
        squares = np.square(owned * (averages - np.matvec(centres, theta)))
        freedom = owned * (1 - weights * np.vecdot(centres @ covariance, centres))
        guess = np.where(has_features, OWN * linear, guess)
        self.own[runs] = (squares.sum(axis=1)[:, None] + guess) / (freedom.sum(axis=1)[:, None] + 1)

        residual = np.append(-theta, np.ones((len(theta), 1)), axis=1)
        doubt = (covariance * scatter[:, :-1, :-1]).sum(axis=(1, 2))
        left: Floats = np.vecdot(residual, np.matvec(scatter, residual)) + doubt
        return left

    def predict(
        self,
        runs: Mask | Ints,
        features: Floats,
        centres: Floats,
        averages: Floats,
        pulls: Floats,
    ) -> tuple[Floats, Floats]:
        """The mean and the variance of each arm's reward, if it has these features."""
        own = self._own[runs]
        owned = 1 - 1 / (1 + pulls * self._ratio[runs])  # how far the arm's own average counts
        rest = features - owned[..., None] * centres
        means = owned * averages + np.matvec(rest, self._theta[runs])
        return means, (1 - owned) * own + np.abs(np.vecdot(rest @ self._covariance[runs], rest))
