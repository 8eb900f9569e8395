import math

import attrs
import numpy as np

from arena_mechanisms.paper.confidence import ConfidencePolicy
from incentive_arena import Offer, Round


@attrs.define
class BonusMenu(ConfidencePolicy):
    """Offer every arm its confidence bound, less the smallest one, and let the user choose."""

    def offer(self, round: Round) -> Offer:
        self.ridge.set_features(round.features)
        bounds = self.alpha() * self.ridge.widths
        if self.outside > -math.inf:  # the smallest bound is that of walking away, which is 0
            return Offer.menu(bounds)
        smallest = -round.highest(-bounds)
        return Offer.menu(np.maximum(bounds - smallest[..., None], 0.0))
