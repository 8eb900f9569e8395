import attrs

from arena_mechanisms.outside import offer_if_better
from arena_mechanisms.paper.confidence import ConfidencePolicy
from incentive_arena import Offer, Round, pick


@attrs.define
class ILinUCBInfoGap(ConfidencePolicy):
    """Algorithm 1: pay enough for the optimistic arm to cover what the user might believe."""

    def offer(self, round: Round) -> Offer:
        self.ridge.set_features(round.features)
        bonus = 2 * self.alpha() * self.ridge.widths
        scores = self.ridge.means + bonus
        arm = round.best(scores)  # Eq. 8
        return offer_if_better(arm, 2 * pick(bonus, arm), scores, self.outside)  # Eq. 7
