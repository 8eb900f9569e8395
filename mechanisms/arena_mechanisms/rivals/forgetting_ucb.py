"""Two rules for drifting means, after Chakraborty and Chen (2024). Both pay exactly (Eq. 11)."""

import math
from collections import deque

import attrs
import numpy as np

from incentive_arena import (
    CompensationPolicy,
    Offer,
    Outcome,
    Round,
    Search,
    Setting,
    parameter,
    place,
)

_UNTRIED = 1e-100  # stands for no pulls, and makes the bonus dwarf any mean


@attrs.define
class ForgettingUCB(CompensationPolicy):
    """UCB on each arm's remembered pulls and rewards."""

    batched = True
    sees_user = True
    handles = ("drift", "people", "interests", "arrivals", "delay")

    memory: int = parameter(
        500, "Rounds that it remembers.", at_least=1, search=Search(10, 30_000, log=True)
    )
    width: float = parameter(
        1.0, "Multiplies the bonus.", at_least=0, search=Search(0.01, 3, log=True)
    )

    def start(self, setting: Setting) -> None:
        self.noise = setting.noise
        self.pulls, self.totals = np.zeros((2, *setting.features.shape[:-1]))

    def offer(self, round: Round) -> Offer:
        radius = self.width * self.noise * math.sqrt(2 * math.log(min(round.t, self.memory) + 1))
        pulls = np.maximum(self.pulls, _UNTRIED)
        bounds = self.totals / pulls + radius / np.sqrt(pulls)
        arm = round.best(np.where(self.pulls > _UNTRIED, bounds, np.inf))
        return Offer.single(arm, round.shortfall(arm))

    def count(self, outcome: Outcome, weight: float) -> None:
        at = place(outcome.arm)
        self.pulls[at] += weight
        self.totals[at] += weight * outcome.reward


@attrs.define
class DiscountedUCB(ForgettingUCB):
    """After Chakraborty and Chen: UCB on rewards that fade with age, with exact pay."""

    def observe(self, outcome: Outcome) -> None:
        self.pulls *= 1 - 1 / self.memory
        self.totals *= 1 - 1 / self.memory
        self.count(outcome, 1.0)


@attrs.define
class SlidingWindowUCB(ForgettingUCB):
    """After Chakraborty and Chen: UCB on the latest rewards only, with exact pay."""

    def start(self, setting: Setting) -> None:
        super().start(setting)
        self.window: deque[Outcome] = deque()

    def observe(self, outcome: Outcome) -> None:
        self.window.append(outcome)
        self.count(outcome, 1.0)
        if len(self.window) > self.memory:
            self.count(self.window.popleft(), -1.0)
