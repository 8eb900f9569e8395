"""Walking away, for a rule that pays for one arm: it is an option whose worth is known."""

import math

from incentive_arena import Floats, Offer, PerRun, pick


def offer_if_better(arm: PerRun, amount: PerRun, scores: Floats, outside: float) -> Offer:
    """Pay for `arm`, unless walking away scores higher."""
    if outside > -math.inf:
        amount = amount * (pick(scores, arm) >= outside)
    return Offer.single(arm, amount)
