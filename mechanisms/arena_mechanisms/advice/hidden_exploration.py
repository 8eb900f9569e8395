"""After Mansour, Slivkins and Syrgkanis (2015): a little exploring hides among much exploiting."""

from typing import ClassVar

import attrs
import numpy as np

from arena_mechanisms.advice.advisor import Advisor
from arena_mechanisms.advice.planning import MOST_STEPS, plan
from incentive_arena import Offer, Outcome, PerRun, Round, Search, Setting, parameter


@attrs.define
class HiddenExploration(Advisor):
    """Advise the best posterior mean, but at first sometimes any arm, as the prior allows."""

    warm_start: ClassVar[bool] = False

    boldness: float = parameter(
        0.8,
        "Odds of exploring, over the highest at which advice is worth following.",
        at_least=0,
        at_most=1000,
        search=Search(0.05, 1),
    )
    rounds: int = parameter(
        50, "Rounds of exploring.", at_least=0, search=Search(1, MOST_STEPS, log=True)
    )

    def start(self, setting: Setting) -> None:
        super().start(setting)
        runs = self.clicks.shape[:-1]
        each = setting.public["prior"].reshape(-1, 2 * self.arms)
        priors, which = np.unique(each, axis=0, return_inverse=True)
        terms = self.outside, self.boldness, self.rounds
        plans = [plan(tuple(prior), *terms, warm_start=self.warm_start) for prior in priors]
        self.odds, ends = map(np.array, zip(*plans, strict=True))
        self.which, self.end = which.reshape(runs), ends[which].reshape(runs)
        self.step = np.zeros(runs, np.int64)

    def offer(self, round: Round) -> Offer:
        return Offer.recommend(self.hidden(round))

    def hidden(self, round: Round) -> PerRun:
        best, exploring = self.best_by_mean(round), self.step < self.end
        if not exploring.any():  # for good, so no run's later draws depend on its batch
            return best
        # Each arm arrives at the rate of its odds, the best at rate 1, and the first is advised.
        times = self.rng.exponential(size=1 + self.arms)
        speeds = self.odds[self.which, np.minimum(self.step, MOST_STEPS - 1)] / times[..., 1:]
        blind = exploring & (round.highest(speeds) * times[..., 0] > 1)
        return np.where(blind, round.best(speeds), best)

    def observe(self, outcome: Outcome) -> None:
        super().observe(outcome)
        # A purchase that nobody rated teaches nothing, so the plan waits for the next.
        self.step += outcome.rated | (~outcome.bought & (not outcome.follow_up))
