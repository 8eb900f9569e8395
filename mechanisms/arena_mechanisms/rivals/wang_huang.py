"""Three rules after Wang and Huang (2018). They ignore features and pay exactly (Eq. 11)."""

import math
from abc import abstractmethod

import attrs
import numpy as np

from arena_mechanisms.rivals.rotation import Rotation
from incentive_arena import (
    CompensationPolicy,
    Offer,
    Outcome,
    PerRun,
    Round,
    Search,
    Setting,
    parameter,
    place,
)


@attrs.define
class SampleMeans(CompensationPolicy):
    """Keeps each arm's sample mean, and asks for any untried arm before all else."""

    batched = True
    sees_user = True
    handles = ("drift", "people", "interests", "arrivals", "delay")

    def start(self, setting: Setting) -> None:
        self.noise, self.rng = setting.noise, setting.rng
        self.pulls, self.means, self.errors = np.zeros((3, *setting.features.shape[:-1]))
        self.all_tried = False

    @abstractmethod
    def target(self, round: Round) -> PerRun:
        """The arm to pay for once every available arm has been tried."""

    def offer(self, round: Round) -> Offer:
        arm = self.target(round)
        if not self.all_tried:
            self.all_tried = bool(self.pulls.all())
            untried = (self.pulls == 0) & round.available
            arm = np.where(untried.any(axis=-1), round.best(untried), arm)
        return Offer.single(arm, round.shortfall(arm))

    def observe(self, outcome: Outcome) -> None:
        at = place(outcome.arm)
        self.pulls[at] = pulls = self.pulls[at] + 1
        self.means[at] += (outcome.reward - self.means[at]) / pulls
        self.errors[at] = self.noise / np.sqrt(pulls)


@attrs.define
class WangHuangUCB(SampleMeans):
    """After Wang and Huang: UCB on arm indices, with exact pay."""

    width: float = parameter(
        1.0, "Multiplies the bonus.", at_least=0, search=Search(0.03, 3, log=True)
    )

    def target(self, round: Round) -> PerRun:
        radius = self.width * math.sqrt(2 * math.log(round.t + 1))
        return round.best(self.means + radius * self.errors)


@attrs.define
class WangHuangEpsilonGreedy(SampleMeans):
    """After Wang and Huang: pay for each arm in turn, with probability epsilon / t."""

    epsilon: float = parameter(
        20.0,
        "Round t explores with chance epsilon / t.",
        at_least=0,
        search=Search(0.3, 1000, log=True),
    )

    def start(self, setting: Setting) -> None:
        super().start(setting)
        self.rotation = Rotation(setting)

    def target(self, round: Round) -> PerRun:
        explores = self.rng.random() < self.epsilon / (round.t + 1)
        turn = self.rotation.next(round, counted=explores)
        return np.where(explores, turn, round.best(round.user_estimates))


@attrs.define
class WangHuangThompson(SampleMeans):
    """After Wang and Huang: Thompson sampling on arm indices, on every other round."""

    width: float = parameter(
        1.0, "Multiplies the posterior's spread.", at_least=0, search=Search(0.03, 3, log=True)
    )

    def target(self, round: Round) -> PerRun:
        if round.t % 2 == 0:
            return round.best(round.user_estimates)
        return round.best(self.rng.normal(self.means, self.width * self.errors))
