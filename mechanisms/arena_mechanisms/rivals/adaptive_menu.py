"""The bonus menu, priced by watching which offers the user takes. It has no proof.

Money and rewards are counted in `unit`s, so that no constant depends on their scale.
"""

import math

import attrs
import numpy as np

from incentive_arena import (
    CompensationPolicy,
    Offer,
    Outcome,
    PerRun,
    Ridge,
    Round,
    Search,
    Setting,
    Tuning,
    parameter,
    place,
)

_FIRST_LEVEL, _LOWEST_LEVEL = 0.15, 0.001
_RECENCY = 0.18  # in the habit, each pull weighs e^0.18 times as much as the one before
_DOUBT = 1.3  # standard errors by which an estimate may be off
_PAY_WEIGHT = 0.16  # of a trial's payment, in its cost
_NOTCH, _NOTCHES_UP = 0.002, 4  # so the subsidy settles where one offer in five is refused
_SLIP = 0.3  # a user who gives up less than this is not worth steering


@attrs.define
class AdaptiveMenu(CompensationPolicy):
    """A bonus menu whose prices rise until they are taken, for as long as trials are worth it."""

    batched = True
    tuning = Tuning(120, "standard, seeds 32")

    regularization: float = parameter(
        0.117, "The ridge penalty lambda.", above=0, search=Search(0.025, 0.3, log=True)
    )
    appetite: float = parameter(
        3.13, "How much to spend on trials.", at_least=0, search=Search(1.2, 5, log=True)
    )
    optimism: float = parameter(
        6.81, "Standard errors behind that end a bonus.", above=0, search=Search(3, 20, log=True)
    )
    cap: float = parameter(
        0.751, "The largest width that earns a bonus.", above=0, search=Search(0.5, 20, log=True)
    )
    rise: float = parameter(
        1.41, "Multiplies prices if there was no trial.", at_least=1, search=Search(1.1, 1.7)
    )
    fall: float = parameter(
        1.53, "Divides prices after a trial.", at_least=1, search=Search(1.05, 1.8)
    )
    steer: bool = parameter(True, "Subsidise the surest arm if the user keeps passing it by.")

    def start(self, setting: Setting) -> None:
        self.ridge = Ridge(setting.features, self.regularization)
        self.horizon, self.noise = setting.horizon, max(setting.noise, 1e-9)
        self.habit = np.zeros(setting.features.shape[:-1])
        runs = self.habit.shape[:-1]
        self.unit: PerRun = np.full(runs, self.noise)
        self.level: PerRun = np.full(runs, _FIRST_LEVEL)
        self.spent: PerRun = np.zeros(runs)
        self.notches: PerRun = np.zeros(runs)

    def offer(self, round: Round) -> Offer:
        means, widths, unit = self.ridge.means, self.ridge.widths, self.unit
        self.t, self.favourite = round.t, round.best(self.habit)
        self.floors = means - (_DOUBT * unit)[..., None] * widths
        self.leader = round.best(self.floors)

        # Trials teach the user too, and far faster than the system's widths show. So what they
        # have cost so far, and the time left to profit from more, set a ceiling on prices.
        left = max(self.horizon - round.t, 1)  # past the horizon, every round may be the last
        worth = self.appetite**2 * math.sqrt(left) * (round.t + 10) ** 0.25
        self.level = np.minimum(self.level, worth / np.square(self.spent / unit + 2))

        menu = widths + means / (self.optimism * unit)[..., None]
        menu -= menu[place(self.favourite)][..., None]
        menu.clip(0.0, self.cap, out=menu)
        menu *= (self.level * unit)[..., None]
        menu[place(self.leader)] += _NOTCH * unit * self.notches
        return Offer.menu(menu)

    def observe(self, outcome: Outcome) -> None:
        means, at = self.ridge.means, place(outcome.arm)
        best_known = means[place(self.floors.argmax(axis=-1))]

        trial = outcome.arm != self.favourite
        cost = best_known - outcome.reward + _PAY_WEIGHT * outcome.payment
        self.spent = np.maximum(self.spent + trial * cost, 0.0)
        step = np.where(trial, 1 / self.fall, self.rise)
        self.level = np.maximum(self.level * step, _LOWEST_LEVEL)
        self.habit[at] = np.logaddexp(self.habit[at], _RECENCY * (self.t + 1))

        if self.steer:
            at_best = 2 * means[at] - self.floors[at]
            lead = (self.floors[place(self.leader)] - at_best) / self.unit
            repays = _NOTCH * self.notches < lead - _SLIP
            followed = outcome.arm == self.leader
            self.notches = np.maximum(self.notches + _NOTCHES_UP * repays - followed, 0)

        # With little noise, the user's prior is what must be outbid, and that goes by the rewards.
        self.unit = np.maximum(np.abs(best_known) / 5, self.noise)
        self.ridge.update(outcome.arm, outcome.reward)
