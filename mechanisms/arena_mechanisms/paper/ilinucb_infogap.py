import attrs

from arena_mechanisms.outside import offer_if_better
from arena_mechanisms.paper.confidence import ConfidencePolicy
from incentive_arena import Offer, Round


@attrs.define
class ILinUCBInfoGap(ConfidencePolicy):
    """Algorithm 1: pay enough for the optimistic arm to cover what the user might believe."""

    def offer(self, round: Round) -> Offer:
        self.ridge.set_features(round.features)
        arm, score, length = round.optimistic(self.ridge, 2 * self.alpha())  # Eq. 8
        return offer_if_better(arm, length, score, self.outside)  # Eq. 7: the length is 4 CB
