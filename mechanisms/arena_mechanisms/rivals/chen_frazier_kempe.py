import math
from typing import ClassVar

import attrs
import numpy as np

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

_NUDGE = 1e-6  # breaks the tie of someone who is paid exactly


@attrs.define
class ChenFrazierKempe(CompensationPolicy):
    """After Chen, Frazier and Kempe: pay for an arm with few pulls that few would take unpaid."""

    batched = True
    handles = ("people", "delay")
    needs: ClassVar = {"tastes": ("people", "attributes")}

    trials: float = parameter(
        1.0, "Few pulls is under this times ln(t + 2).", above=0, search=Search(0.03, 10, log=True)
    )
    share: float = parameter(
        0.05, "Few people is under this share.", above=0, search=Search(0.003, 1, log=True)
    )

    def start(self, setting: Setting) -> None:
        self.tastes = setting.public["tastes"]
        self.pulls = np.zeros(setting.features.shape[:-1])
        self.record = np.zeros((*self.pulls.shape, self.tastes.shape[-1]))

    def offer(self, round: Round) -> Offer:
        young = round.available & (self.pulls < self.trials * math.log(round.t + 2))
        if not young.any():
            return Offer.none()  # the same as the menu of zeros below, but quicker
        values = np.where(round.available[..., None], self.record @ self.tastes.mT, -np.inf)
        shortfalls = values.max(axis=-2, keepdims=True) - values  # arms x people
        eligible = young & ((shortfalls == 0).mean(axis=-1) < self.share)
        at = place(round.best(np.where(eligible, -self.pulls, -np.inf)))
        menu = np.zeros(self.pulls.shape)
        menu[at] = eligible[at] * (shortfalls[at].max(axis=-1) + _NUDGE)  # enough for anyone
        return Offer.menu(menu)

    def observe(self, outcome: Outcome) -> None:
        if np.shape(outcome.feedback)[self.pulls.ndim - 1 :] != self.tastes.shape[-1:]:
            raise ValueError(f"feedback must hold {self.tastes.shape[-1]} numbers, as a taste does")
        at = place(outcome.arm)
        self.pulls[at] = pulls = self.pulls[at] + 1
        self.record[at] += (outcome.feedback - self.record[at]) / pulls[..., None]
