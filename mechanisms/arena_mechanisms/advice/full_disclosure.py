"""After the baseline of Kremer, Mansour and Perry (2014): what people do if they see everything."""

import attrs

from arena_mechanisms.advice.advisor import Advisor
from incentive_arena import Offer, Round


@attrs.define
class FullDisclosure(Advisor):
    """Advise the best posterior mean: always worth following, but it never explores."""

    def offer(self, round: Round) -> Offer:
        return Offer.recommend(self.best_by_mean(round))
