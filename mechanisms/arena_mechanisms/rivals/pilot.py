from typing import ClassVar

import attrs

from incentive_arena import CompensationPolicy, Offer, Outcome, Round, Setting, parameter, place


@attrs.define
class Pilot(CompensationPolicy):
    """Offer random amounts for items with few ratings, to measure how customers respond."""

    batched = True
    handles = ("all", "walk-aways", "unrated")
    needs: ClassVar = {"raters": ("arms",)}

    payment: float = parameter(1.0, "The largest amount.", at_least=0)
    ratings: int = parameter(20, "The ratings that end an item's offers.", at_least=1)

    def start(self, setting: Setting) -> None:
        self.raters, self.rng = setting.public["raters"].astype(float), setting.rng

    def offer(self, round: Round) -> Offer:
        amounts = self.payment * self.rng.random(self.raters.shape[-1])
        return Offer.menu(amounts * (self.raters < self.ratings))

    def observe(self, outcome: Outcome) -> None:
        self.raters[place(outcome.arm, outcome.rated)] += 1
