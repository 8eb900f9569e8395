"""What the advice rules share: a Beta posterior for each arm's click rate."""

import math

import numpy as np

from incentive_arena import (
    CompensationPolicy,
    Floats,
    Outcome,
    PerRun,
    Round,
    Setting,
    pick,
    place,
)


class Advisor(CompensationPolicy):
    batched = True
    advises = True
    handles = ("all", "walk-aways", "unrated")
    needs = ("prior",)

    def start(self, setting: Setting) -> None:
        prior = setting.public["prior"]
        self.clicks, self.misses = prior[..., 0].astype(float), prior[..., 1].astype(float)
        self.rng, self.outside, self.arms = setting.rng, setting.outside, prior.shape[-2]

    def observe(self, outcome: Outcome) -> None:
        at = place(outcome.arm, outcome.rated)
        self.clicks[at] += at.of(outcome.reward)
        self.misses[at] += 1 - at.of(outcome.reward)

    def best_by_mean(self, round: Round) -> PerRun:
        return self._best(round, self.clicks / (self.clicks + self.misses))

    def best_by_sample(self, round: Round) -> PerRun:
        return self._best(round, self.rng.beta(self.clicks, self.misses))

    def _best(self, round: Round, rates: Floats) -> PerRun:
        """One past the last arm, which is the advice to walk away, if that is worth more."""
        arm = round.best(rates)
        if self.outside > -math.inf:
            return np.where(pick(rates, arm) < self.outside, self.arms, arm)
        return arm
