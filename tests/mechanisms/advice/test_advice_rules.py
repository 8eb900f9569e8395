"""The advice rules, against enumeration of every history."""

import runpy

import numpy as np
import pytest

from arena_mechanisms import HiddenExploration, WarmThompson
from arena_mechanisms.advice.planning import plan
from helpers import ROOT, play

B = runpy.run_path(str(ROOT / "benchmarks" / "advice.py"))


def test_the_planned_odds_are_just_under_the_exact_limit():
    odds, end = plan(B["PRIOR"], -np.inf, 1.0, 20, warm_start=False)
    assert end == 20
    assert not odds[:3].any()
    assert 0.85 / 70 < odds[3, 1] < 1 / 70  # G / D = (4/35 x 1/40) / (1/5)
    least = [np.nanmin(B["enumerated"](B["planned"](b, 20, False), 14)[1]) for b in (1.0, 1.3)]
    assert least[0] > 0 > least[1]


@pytest.mark.parametrize("kind", [HiddenExploration, WarmThompson])
def test_a_rule_plays_what_it_planned(kind):
    chances, truth = B["enumerated"](B["planned"](6.0, 8, kind.warm_start), 14)
    gains = B["audited_here"](kind(boldness=6.0, rounds=8), range(1200), horizon=14)[1]
    assert gains.runs[:, 1, 0] / 1200 == pytest.approx(chances[:, 1], abs=0.04)
    assert gains.gain[:, 1, 0] == pytest.approx(truth[:, 1], abs=0.03, nan_ok=True)


def test_thompson_sampling_is_worth_following_once_the_warm_start_ends():
    _, end = plan(B["PRIOR"], -np.inf, 0.8, 10, warm_start=True)
    assert np.nanmin(B["enumerated"](B["planned"](0.8, 10, True), end + 1)[1]) > 0


def test_full_disclosure_keeps_losing_and_the_warm_start_does_not():
    late = {
        name: play(name, "recommendations:horizon=1500", range(200)).regret[1000:].mean()
        for name in ("full-disclosure", "warm-thompson")
    }
    assert late["full-disclosure"] > B["least_slope"](300) > 2 * late["warm-thompson"]


@pytest.mark.parametrize("name", ["full-disclosure", "hidden-exploration", "warm-thompson"])
def test_no_run_depends_on_its_batch_where_people_leave_or_say_nothing(name):
    scenario = "recommendations:horizon=90,outside=0.45,rated=0.6,delay=2"
    together = play(name, scenario, range(6))
    assert not together.bought.all()
    for seed in (1, 5):
        assert (play(name, scenario, [seed]).arm[:, 0] == together.arm[:, seed]).all()
