import attrs

from arena_mechanisms.rivals.rotation import Rotation
from incentive_arena import CompensationPolicy, Offer, Round, Search, Setting, parameter


@attrs.define
class ExploreThenCommit(CompensationPolicy):
    """A launch campaign: offer one flat payment for each arm in turn, then stop paying."""

    batched = True
    handles = ("all", "walk-aways", "unrated")

    rounds: int = parameter(
        150, "Length of the campaign.", at_least=0, search=Search(10, 3000, log=True)
    )
    payment: float = parameter(
        0.4, "The flat payment, in reward units.", at_least=0, search=Search(0.02, 3, log=True)
    )

    def start(self, setting: Setting) -> None:
        self.rotation = Rotation(setting)

    def offer(self, round: Round) -> Offer:
        if round.t >= self.rounds:
            return Offer.none()
        return Offer.single(self.rotation.next(round), self.payment)
