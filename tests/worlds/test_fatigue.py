"""The example of a third party's changing world."""

import runpy

import numpy as np
import pytest

from arena_worlds.users import Myopic
from helpers import ROOT
from incentive_arena import CompensationPolicy, Offer, Scenario, World, trace

PLUGIN = runpy.run_path(ROOT / "plugins/arena-fatigue/arena_fatigue.py")


class TwoArms(Scenario):
    def world(self, rng):
        rested = np.array([0.8, 0.6])
        dynamics = PLUGIN["Wear"](rested, wear=0.5, recovery=0.25)
        return World(np.eye(2), np.eye(2), rested, dynamics=dynamics)


class Script(CompensationPolicy):
    def offer(self, round):
        return Offer.single([0, 0, 1, 0][round.t], 9)


def test_arms_wear_and_recover_as_computed_by_hand():
    run = trace(Script(), scenario=TwoArms(user=Myopic()), horizon=4)
    assert run.means == pytest.approx(np.array([[0.8, 0.6], [0.4, 0.6], [0.2, 0.6], [0.35, 0.3]]))
    assert run.regret == pytest.approx([0, 0.2, 0, 0])
    assert run.totals == pytest.approx({"earned": 0.8 + 0.4 + 0.6 + 0.35, "top_exposure": 3 / 4})
