"""People who know each arm's Beta prior."""

import attrs
import numpy as np

from incentive_arena import Floats, Offer, Outcome, PerRun, Round, Setting, UserModel, place


class _KnowsThePrior(UserModel):
    batched = True
    handles = ("all", "walk-aways", "unrated")
    needs = ("prior",)

    def start(self, setting: Setting) -> None:
        self.counts = setting.public["prior"].sum(axis=-1, dtype=float)
        self.means: Floats = setting.public["prior"][..., 0] / self.counts

    def estimates(self) -> Floats:
        return self.means


@attrs.define
class Follower(_KnowsThePrior):
    """Sees no history and follows any advice. Given none, takes what is best under the prior."""

    def choose(self, round: Round, offer: Offer) -> PerRun:
        if offer.arm is None:
            return round.choice(round.user_estimates, offer)
        if np.min(offer.arm) >= 0:
            return offer.arm
        return np.where(offer.arm < 0, round.choice(round.user_estimates, offer), offer.arm)


@attrs.define
class Bayesian(_KnowsThePrior):
    """Sees every rating so far, and takes the best posterior mean plus payment."""

    def observe(self, outcome: Outcome) -> None:
        at = place(outcome.arm, outcome.rated)
        self.counts[at] += 1
        self.means[at] += (at.of(outcome.reward) - self.means[at]) / self.counts[at]
