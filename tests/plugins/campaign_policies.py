"""A stranger's policies, for one run at a time."""

import attrs
import numpy as np

from incentive_arena import CompensationPolicy, Offer, Ridge, hookimpl


@attrs.define
class Gambler(CompensationPolicy):
    """Uses its random numbers, the ties, the price and the budget, and sizes an array at start."""

    handles = "all"
    sees_price = True

    def start(self, setting):
        self.ridge, self.rng, self.price = Ridge(setting.features), setting.rng, setting.price
        self.pulls, self.offered = np.zeros(len(setting.features)), set()

    def offer(self, round):
        self.ridge.set_features(round.features)
        self.offered.add(round.t)
        scores = self.ridge.means + self.ridge.widths if round.t % 2 else -self.pulls
        amount = (self.rng.random() + np.abs(round.features).mean()) / self.price
        return Offer.single(round.best(scores), min(amount, 0.7 * round.budget + 0.01))

    def observe(self, outcome):
        self.offered.remove(outcome.t)
        self.pulls[outcome.arm] += 1
        self.ridge.update(outcome.arm, outcome.reward, outcome.features)


@attrs.define
class InTurn(CompensationPolicy):
    """Relies on one outcome for each offer, as it may. It pays t + 1 for the last arm on offer."""

    def start(self, setting):
        self.offers = self.outcomes = 0

    def offer(self, round):
        assert self.offers == self.outcomes == round.t
        self.offers += 1
        return Offer.single(np.flatnonzero(round.available)[-1], float(self.offers))

    def observe(self, outcome):
        assert outcome.t == self.outcomes
        self.outcomes += 1


@attrs.define
class Fragile(CompensationPolicy):
    """Pays its count of calls for arm 0, and fails halfway through some calls."""

    handles = "all"

    def start(self, setting):
        self.calls = 0

    def offer(self, round):
        self.calls += 1
        if not round.available[1]:
            raise KeyboardInterrupt if round.available[2] else ZeroDivisionError("no arm 1")
        return Offer.single(0, float(self.calls))

    def observe(self, outcome):
        self.calls += 1
        if outcome.reward < 0:
            raise SystemExit("a loss")


@hookimpl
def arena_compensation_policies():
    return {"gambler": Gambler(), "in-turn": InTurn(), "fragile": Fragile()}
