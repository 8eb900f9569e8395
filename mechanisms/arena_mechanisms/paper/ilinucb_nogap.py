import attrs

from arena_mechanisms.outside import offer_if_better
from arena_mechanisms.paper.confidence import ConfidencePolicy
from incentive_arena import Offer, Round


@attrs.define
class ILinUCBNoGap(ConfidencePolicy):
    """Algorithm 2: pay exactly what the user gives up by taking the optimistic arm."""

    sees_user = True

    def offer(self, round: Round) -> Offer:
        self.ridge.set_features(round.features)
        arm, score, _ = round.optimistic(self.ridge, self.alpha())
        return offer_if_better(arm, round.shortfall(arm), score, self.outside)  # Eq. 11
