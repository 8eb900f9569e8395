"""After Thompson (1933)."""

import attrs

from arena_mechanisms.advice.advisor import Advisor
from incentive_arena import Offer, Round


@attrs.define
class Thompson(Advisor):
    """Advise the best arm of a posterior draw: the ideal, whose first advice nobody should take."""

    def offer(self, round: Round) -> Offer:
        return Offer.recommend(self.best_by_sample(round))
