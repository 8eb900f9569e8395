"""Walking away, for a rule that pays for one arm: it is an option whose worth is known."""

import math

from incentive_arena import Offer, PerRun


def offer_if_better(arm: PerRun, amount: PerRun, score: PerRun, outside: float) -> Offer:
    """Pay for `arm`, unless walking away is worth more than its `score`."""
    if outside > -math.inf:
        amount = amount * (score >= outside)
    return Offer.single(arm, amount)
