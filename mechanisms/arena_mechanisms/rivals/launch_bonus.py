from typing import ClassVar

import attrs

from incentive_arena import (
    CompensationPolicy,
    Offer,
    Outcome,
    Round,
    Search,
    Setting,
    parameter,
    place,
)


@attrs.define
class LaunchBonus(CompensationPolicy):
    """Offer one flat payment for every item that has few public ratings yet."""

    batched = True
    handles = ("all", "walk-aways", "unrated")
    needs: ClassVar = {"raters": ("arms",)}

    payment: float = parameter(
        0.5, "The flat payment.", at_least=0, search=Search(0.02, 3, log=True)
    )
    ratings: int = parameter(
        10, "The ratings that end an item's bonus.", at_least=1, search=Search(1, 300, log=True)
    )

    def start(self, setting: Setting) -> None:
        self.raters = setting.public["raters"].astype(float)

    def offer(self, round: Round) -> Offer:
        return Offer.menu(self.payment * (self.raters < self.ratings))

    def observe(self, outcome: Outcome) -> None:
        self.raters[place(outcome.arm, outcome.rated)] += 1
