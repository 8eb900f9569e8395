from typing import ClassVar

import attrs
import numpy as np

from arena_mechanisms.rivals.backlog import Backlog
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

    version = 2
    batched = True
    handles = ("all", "walk-aways", "unrated")
    needs: ClassVar = {"raters": ("arms",)}

    payment: float = parameter(
        0.5, "The flat payment.", at_least=0, search=Search(0.02, 3, log=True)
    )
    ratings: int = parameter(
        10, "The ratings that end an item's bonus.", at_least=1, search=Search(1, 300, log=True)
    )
    patience: float = parameter(
        0.1, "The share of the horizon for which an open offer or unrated sale counts.", above=0
    )

    def start(self, setting: Setting) -> None:
        self.raters = setting.public["raters"].astype(float)
        self.backlog = None
        if "delay" in setting.changes:  # otherwise every rating comes at once, or never
            self.backlog = Backlog(self.raters.shape, self.patience * setting.horizon)

    def offer(self, round: Round) -> Offer:
        if self.backlog is None:
            return Offer.menu(self.payment * (self.raters < self.ratings))
        wanted = self.raters + self.backlog.expected(round.t) < self.ratings
        can_pay = np.asarray(round.budget)[..., None] > 0
        self.backlog.offered(round.t, wanted & round.available & can_pay)
        return Offer.menu(self.payment * wanted)

    def observe(self, outcome: Outcome) -> None:
        self.raters[place(outcome.arm, outcome.rated)] += 1
        if self.backlog is not None:
            self.backlog.observe(outcome)
