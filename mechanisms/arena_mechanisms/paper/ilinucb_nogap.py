import attrs

from arena_mechanisms.paper.confidence import ConfidencePolicy
from incentive_arena import Offer, Round


@attrs.define
class ILinUCBNoGap(ConfidencePolicy):
    """Algorithm 2: pay exactly what the user gives up by taking the optimistic arm."""

    sees_user = True

    def offer(self, round: Round) -> Offer:
        self.ridge.set_features(round.features)
        arm = round.best(self.ridge.means + self.alpha() * self.ridge.widths)
        return Offer.single(arm, round.shortfall(arm))  # Eq. 11
