"""A stranger's advice rules, with no class attribute, and selective disclosure."""

import attrs
import numpy as np

from incentive_arena import CompensationPolicy, Offer, UserModel, hookimpl


class Leader(CompensationPolicy):
    def start(self, setting):
        self.beta = np.array(setting.public["prior"])

    def offer(self, round):
        return Offer.recommend(round.best(self.beta[:, 0] / self.beta.sum(axis=1)))

    def observe(self, outcome):
        self.beta[outcome.arm] += outcome.reward, 1 - outcome.reward


class Underdog(Leader):
    def offer(self, round):
        return Offer.recommend(1)


class Chatty(Leader):
    """Only some runs send a message, which the follower does not read."""

    def offer(self, round):
        arm = super().offer(round).arm
        return Offer.recommend(arm, message="a change" if arm else None)


@attrs.define
class Disclose(Leader):
    """Shows the record, but keeps the first arm's clicks to itself if `slanted`."""

    slanted: bool = False

    def offer(self, round):
        return Offer.none(message=np.where([[self.slanted, False], [False, False]], 1, self.beta))


class Reader(UserModel):
    """Takes the record at face value."""

    def start(self, setting):
        self.nothing = np.zeros(len(setting.features))

    def estimates(self):
        return self.nothing

    def choose(self, round, offer):
        return round.best(offer.message[:, 0] / offer.message.sum(axis=1))


@hookimpl
def arena_compensation_policies():
    return {"leader": Leader(), "underdog": Underdog(), "disclose": Disclose()}


@hookimpl
def arena_user_models():
    return {"reader": Reader()}
