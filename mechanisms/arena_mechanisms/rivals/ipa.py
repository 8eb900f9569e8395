import math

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
    pick,
    place,
)


@attrs.define
class IPA(CompensationPolicy):
    """After Scheid et al.: find each arm's price by bisection, then UCB on reward less price."""

    batched = True

    ceiling: float = parameter(
        1.0, "A payment that buys any arm.", above=0, search=Search(0.03, 10, log=True)
    )
    patience: float = parameter(
        1.0, "Bisections of a price, per log2(horizon).", above=0, search=Search(0.05, 2, log=True)
    )
    width: float = parameter(
        1.0, "Multiplies the bonus.", at_least=0, search=Search(0.01, 3, log=True)
    )

    def start(self, setting: Setting) -> None:
        self.noise = setting.noise
        self.steps = math.ceil(self.patience * math.log2(setting.horizon + 1))
        self.low, self.asked, self.pulls, self.totals = np.zeros((4, *setting.features.shape[:-1]))
        self.high = self.low + self.ceiling

    def offer(self, round: Round) -> Offer:
        pulls = np.maximum(self.pulls, 1)
        radius = self.width * self.noise * math.sqrt(2 * math.log(round.t + 1))
        bounds = self.totals / pulls - self.high + radius / np.sqrt(pulls)
        unpriced = self.asked < self.steps
        self.arm = round.best(np.where(unpriced, np.inf, bounds))
        self.bisecting = pick(unpriced, self.arm)
        low, high = pick(self.low, self.arm), pick(self.high, self.arm)
        self.amount = np.where(self.bisecting, (low + high) / 2, high)
        return Offer.single(self.arm, self.amount)

    def observe(self, outcome: Outcome) -> None:
        named, taken = place(self.arm), outcome.arm == self.arm
        self.high[named] = np.where(self.bisecting & taken, self.amount, self.high[named])
        self.low[named] = np.where(self.bisecting & ~taken, self.amount, self.low[named])
        self.asked[named] += self.bisecting
        self.pulls[place(outcome.arm)] += 1
        self.totals[place(outcome.arm)] += outcome.reward
