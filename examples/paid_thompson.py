"""Thompson sampling from the first round, which pays the least that gets its arm taken."""

from arena_mechanisms import Thompson
from incentive_arena import Offer, hookimpl


class PaidThompson(Thompson):
    sees_user = True

    def offer(self, round):
        arm = super().offer(round).arm
        return Offer.single(arm, round.shortfall(arm))


@hookimpl
def arena_compensation_policies():
    return {"paid-thompson": PaidThompson()}
