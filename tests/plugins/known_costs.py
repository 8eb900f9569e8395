"""Policies for the tuner. Each pays every arm alike, so its cost is whatever it says."""

import math

import attrs
import numpy as np

from arena_worlds.users import Myopic
from incentive_arena import (
    CompensationPolicy,
    Conditions,
    Dynamics,
    Offer,
    Scenario,
    Search,
    World,
    hookimpl,
    index_features,
    parameter,
)


def pay_all(round, amount):
    return Offer.menu(np.full(round.available.shape, 1000.0 * amount))  # dwarfs the regret


@attrs.define
class Bowl(CompensationPolicy):
    """Cheapest at -3, 0.01 and 7."""

    linear: float = parameter(0.0, "", search=Search(-5, 5))
    logarithmic: float = parameter(1.0, "", search=Search(1e-4, 10, log=True))
    whole: int = parameter(1, "", search=Search(1, 20))

    def offer(self, round):
        misses = (self.linear + 3) / 2, math.log10(self.logarithmic / 0.01), (self.whole - 7) / 4
        return pay_all(round, 1 + math.hypot(*misses))


@attrs.define
class Gamble(CompensationPolicy):
    """Saves its risk in most runs, but pays 100 more with chance 0.06 risk^3."""

    risk: float = parameter(0.0, "", search=Search(0, 1))

    def start(self, setting):
        # As with lock-ins, each setting has its own unlucky seeds.
        luck = setting.rng.random() * (1 + self.risk) * 1e6 % 1
        self.cost = 2 - self.risk + 100 * (luck < 0.06 * self.risk**3)

    def offer(self, round):
        return pay_all(round, self.cost)


@attrs.define
class Brittle(CompensationPolicy):
    """Cheapest at the bottom of its range, and broken above its limit."""

    pay: float = parameter(1.0, "", search=Search(1, 2))
    limit: float = 1.5

    def offer(self, round):
        if self.pay > self.limit:
            raise ValueError("too generous")
        return pay_all(round, self.pay)


@attrs.define
class Needle(CompensationPolicy):
    """Cheap at one place alone, which is outside the range and known to a preset."""

    place: float = parameter(5.0, "", search=Search(0, 10))
    extra: float = parameter(0.0, "", search=Search(0, 1))

    def offer(self, round):
        return pay_all(round, 1 + self.extra + (self.place != 12.345))


@attrs.define
class OneArm(CompensationPolicy):
    """Buys one arm."""

    arm: int = parameter(0, "", search=Search(0, 29))

    def offer(self, round):
        return Offer.single(self.arm, 0.001)


class Distance(Dynamics):
    def conditions(self, t, rng):
        return Conditions()

    def observe(self, pulls):
        self.last = pulls.arm[-1]

    def totals(self):
        return {"distance": abs(self.last - 12) - 5}


@attrs.frozen(kw_only=True)
class Ladder(Scenario):
    """Each arm is better than the one before."""

    def world(self, rng):
        arms = index_features(30)
        return World(arms, arms, np.arange(30.0), dynamics=Distance())


@hookimpl
def arena_scenarios():
    return {"ladder": Ladder(user=Myopic())}


@hookimpl
def arena_compensation_policies():
    return {
        "bowl": Bowl(),
        "gamble": Gamble(),
        "brittle": Brittle(),
        "needle": Needle(),
        "needle-found": Needle(12.345),
        "one-arm": OneArm(),
    }
