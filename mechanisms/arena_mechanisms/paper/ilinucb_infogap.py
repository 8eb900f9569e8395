import attrs

from arena_mechanisms.paper.confidence import ConfidencePolicy
from incentive_arena import Offer, Round, pick


@attrs.define
class ILinUCBInfoGap(ConfidencePolicy):
    """Algorithm 1: pay enough for the optimistic arm to cover what the user might believe."""

    def offer(self, round: Round) -> Offer:
        self.ridge.set_features(round.features)
        alpha, means, widths = self.alpha(), self.ridge.means, self.ridge.widths
        arm = round.best(means + 2 * alpha * widths)  # Eq. 8
        return Offer.single(arm, 4 * alpha * pick(widths, arm))  # Eq. 7
