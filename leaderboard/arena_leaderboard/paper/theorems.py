"""Theorems 1 to 3: the upper bounds as printed, and in a form that is valid at every horizon."""

import math
from typing import Literal

import attrs

from arena_leaderboard.paper.runs import ALGORITHM_1, ALGORITHM_2
from incentive_arena import World
from incentive_arena.support import largest_norm


@attrs.frozen
class Learner:
    """What a bound knows of one side."""

    dim: int
    longest: float
    """L, the largest norm of an arm's features."""
    noise: float
    regularization: float = 0.1
    delta: float = 0.01

    def noise_radius(self, rounds: int) -> float:
        """Lemma 1's alpha, less its term for the ridge penalty."""
        growth = 1 + rounds / self.regularization
        return self.noise * math.sqrt(self.dim * math.log(growth / self.delta))

    def squared_widths(self, rounds: int) -> float:
        """The most that the squared widths of the pulled arms can sum to.

        None exceeds c, where w <= c ln(1 + w) / ln(1 + c), and the logarithms sum to ln det A.
        """
        c = self.longest**2 / self.regularization
        return c / math.log1p(c) * self.dim * math.log1p(c * rounds / self.dim) if c else 0.0


@attrs.frozen
class Theorem:
    name: str
    mechanism: str
    total: Literal["regret", "compensation"]
    printed_widths: int
    valid_widths: int
    """How many confidence bounds one round can cost."""

    def learner(self, world: World, noise: float, regularization: float, delta: float) -> Learner:
        features = world.user_features if self.mechanism == ALGORITHM_2 else world.system_features
        return Learner(features.shape[1], largest_norm(features), noise, regularization, delta)

    def printed(self, learner: Learner, rounds: int) -> float | None:
        """None in the first rounds, where it is the root of a negative number."""
        squares = learner.dim * math.log(learner.regularization + rounds / learner.dim)
        noise_term = self.printed_widths * learner.noise_radius(rounds)
        radius = noise_term + math.sqrt(learner.regularization)
        return radius * math.sqrt(rounds * squares) if squares >= 0 else None

    def valid(self, learner: Learner, rounds: int) -> float:
        alpha = learner.noise_radius(rounds) + math.sqrt(learner.regularization)
        return self.valid_widths * alpha * math.sqrt(rounds * learner.squared_widths(rounds))


THEOREMS = (
    Theorem("Theorem 1", ALGORITHM_2, "compensation", printed_widths=1, valid_widths=1),
    # The proof drops the width between the pulled arm's estimate and its mean.
    Theorem("Theorem 2", ALGORITHM_1, "regret", printed_widths=2, valid_widths=3),
    Theorem("Theorem 3", ALGORITHM_1, "compensation", printed_widths=4, valid_widths=4),
)
