import attrs

from incentive_arena import CompensationPolicy, Offer, Round


@attrs.define
class NoCompensation(CompensationPolicy):
    """Never pay: the myopic user is left alone."""

    batched = True
    handles = ("all", "walk-aways", "unrated")

    def offer(self, round: Round) -> Offer:
        return Offer.none()
