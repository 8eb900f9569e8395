import attrs

from arena_mechanisms.outside import offer_if_better
from arena_mechanisms.paper.confidence import ConfidencePolicy
from incentive_arena import Offer, Round, pick


@attrs.define
class ILinUCBInfoGap(ConfidencePolicy):
    """Algorithm 1: pay enough for the optimistic arm to cover what the user might believe."""

    def offer(self, round: Round) -> Offer:
        self.ridge.set_features(round.features)
        scores, lengths = self.ridge.intervals(2 * self.alpha())  # mean + 2 CB, and 4 CB
        arm = round.best(scores)  # Eq. 8
        return offer_if_better(arm, pick(lengths, arm), scores, self.outside)  # Eq. 7
