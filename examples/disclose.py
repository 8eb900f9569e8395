"""A rule that shows the record but hides the first arm's clicks, and people who believe it.

arena audit slanted --plugin examples/disclose.py --scenario recommendations:user=reader,horizon=30
"""

import numpy as np

from incentive_arena import CompensationPolicy, Offer, UserModel, hookimpl


class Slanted(CompensationPolicy):
    def start(self, setting):
        self.record = setting.public["prior"].copy()

    def offer(self, round):
        return Offer.none(message=self.record)

    def observe(self, outcome):
        self.record[outcome.arm] += outcome.reward * (outcome.arm > 0), 1 - outcome.reward


class Reader(UserModel):
    def start(self, setting):
        self.arms = len(setting.features)

    def estimates(self):
        return np.zeros(self.arms)

    def choose(self, round, offer):
        return round.best(offer.message[:, 0] / offer.message.sum(axis=1))


@hookimpl
def arena_compensation_policies():
    return {"slanted": Slanted()}


@hookimpl
def arena_user_models():
    return {"reader": Reader()}
