"""The bonus menu and the rivals, against direct solves, closed forms and hand-computed cases."""

import math
from statistics import NormalDist

import attrs
import numpy as np
import pytest

from arena_mechanisms import arena_compensation_policies
from arena_mechanisms.rivals.lints import LinTSInfoGap, LinTSNoGap
from arena_mechanisms.rivals.wang_huang import (
    WangHuangEpsilonGreedy,
    WangHuangThompson,
    WangHuangUCB,
)
from helpers import round_at
from incentive_arena import Outcome, Rng, Setting, compare, trace

BUILT_IN = {name: p for name, p in arena_compensation_policies().items() if not p.needs}
SMALL = "paper:arms=12,system_dim=8,user_dim=3,horizon=200"
POOLS = [SMALL, f"{SMALL},offered=4"]


def solves(features, run, penalty=0.1):
    """The ridge's means and widths before each round, from a fresh inverse."""
    for t in range(len(run.arm)):
        pulled = features[run.arm[:t]]
        inverse = np.linalg.inv(penalty * np.eye(features.shape[1]) + pulled.T @ pulled)
        means = features @ inverse @ pulled.T @ run.reward[:t]
        yield means, np.sqrt(np.diag(features @ inverse @ features.T))


def paper_alpha(t, dim, noise):
    return noise * math.sqrt(dim * math.log((1 + t / 0.1) / 0.01)) + math.sqrt(0.1)


def taught(policy, features, history, noise, runs=1):
    """A batch of identical runs that differ only in their random numbers."""
    policy.start(
        Setting(np.tile(features, (runs, 1, 1)), 1000, noise, Rng.seeded("test", range(runs)))
    )
    for arm, reward in history:
        policy.observe(Outcome(np.full(runs, arm), np.full(runs, reward), np.zeros(runs)))
    return policy


def test_a_run_does_not_depend_on_its_batch():
    results = compare(list(BUILT_IN), scenarios=POOLS, seeds=5, jobs=1)
    assert len(results.entries) == 2 * len(BUILT_IN)
    for entry in results.entries:
        assert BUILT_IN[entry.mechanism].batched
        alone = trace(entry.mechanism, entry.scenario, seed=3)
        assert entry.regret[3] == pytest.approx(alone.regret.sum(), rel=1e-12)
        assert entry.compensation[3] == pytest.approx(alone.payment.sum(), rel=1e-12)


@pytest.mark.parametrize("scenario", [*POOLS, f"{SMALL},features=indices,noise=0"])
@pytest.mark.parametrize("name", BUILT_IN)
def test_plays_the_same_unbatched(name, scenario):
    policy = BUILT_IN[name]
    alone = type("Alone", (type(policy),), {"batched": False})(**attrs.asdict(policy))
    batched, unbatched = trace(policy, scenario, seed=3), trace(alone, scenario, seed=3)
    assert batched.arm.tolist() == unbatched.arm.tolist()
    assert batched.payment == pytest.approx(unbatched.payment, abs=1e-12)


def test_only_the_rules_that_pay_exactly_see_the_user():
    shown = {name for name, policy in BUILT_IN.items() if policy.sees_user}
    exact = ("nogap", "wang-huang", "discounted-ucb", "sliding-window-ucb")
    assert shown == {name for name in BUILT_IN if any(word in name for word in exact)}


@pytest.mark.parametrize("scenario", POOLS)
def test_bonus_menu_matches_a_direct_solve(scenario):
    run = trace("bonus-menu", scenario, seed=1)
    both = zip(solves(run.system_features, run), solves(run.user_features, run), strict=True)
    for t, ((_, widths), (estimates, _)) in enumerate(both):
        offered, arm = run.available[t], run.arm[t]
        menu = paper_alpha(t, 8, 0.1) * (widths - widths[offered].min())
        assert run.payment[t] == pytest.approx(menu[arm], abs=1e-9)
        assert (estimates + menu)[arm] == pytest.approx((estimates + menu)[offered].max())
    assert run.payment.sum() > 1


@pytest.mark.parametrize("offered", [0, 4])
def test_bonus_menu_keeps_its_guarantee_where_paying_nothing_does_not(offered):
    # Little noise and few dimensions make the bounds tight enough to be broken.
    scenario = (
        "paper:arms=12,system_dim=4,user_dim=3,noise=0.01,horizon=300,"
        f"features.rescale=true,offered={offered}"
    )

    def bounds(run):
        widths = [w[a] for a, (_, w) in zip(run.arm, solves(run.system_features, run), strict=True)]
        return np.array([paper_alpha(t, 4, 0.01) * width for t, width in enumerate(widths)])

    for seed in range(6):
        run = trace("bonus-menu", scenario, seed=seed)
        bound = bounds(run)
        assert (run.regret <= 2 * bound).all()
        assert (run.payment <= bound).all()
    if not offered:
        unpaid = (trace("no-compensation", scenario, seed=seed) for seed in range(6))
        assert any((run.regret > 2 * bounds(run)).any() for run in unpaid)


def test_explore_then_commit_pays_for_each_arm_in_turn_and_then_stops():
    run = trace("explore-then-commit:rounds=36,payment=5", SMALL)
    assert np.sort(run.arm[:36].reshape(3, 12)).tolist() == [list(range(12))] * 3
    assert run.payment.tolist() == [5.0] * 36 + [0.0] * 164


def test_explore_then_commit_moves_on_from_an_arm_that_is_refused_or_absent():
    policy = taught(attrs.evolve(BUILT_IN["explore-then-commit"]), np.eye(3), [], noise=0.1)
    named = [
        policy.offer(round_at(t, [0, 0, 0], absent=absent)).arm.item()
        for t, absent in enumerate([(), (1,), (), (), ()])
    ]
    assert named == [0, 2, 1, 0, 1]


@pytest.mark.parametrize("scenario", POOLS)
@pytest.mark.parametrize("name", [name for name in BUILT_IN if "wang" in name] + ["lints-nogap"])
def test_exact_pay_is_the_users_shortfall(name, scenario):
    run = trace(name, scenario, seed=2)
    shortfalls = [
        estimates[run.available[t]].max() - estimates[run.arm[t]]
        for t, (estimates, _) in enumerate(solves(run.user_features, run))
    ]
    assert run.payment == pytest.approx(shortfalls, abs=1e-9)
    assert run.payment.sum() > 0
    assert not run.refused.any()


@pytest.mark.parametrize("name", [name for name in BUILT_IN if "wang" in name])
def test_wang_huang_rules_try_every_arm_first(name):
    assert sorted(trace(name, SMALL).arm[:12]) == list(range(12))
    run = trace(name, POOLS[1])
    for t, arm in enumerate(run.arm):
        untried = set(np.flatnonzero(run.available[t])) - set(run.arm[:t])
        assert not untried or arm in untried


@pytest.mark.parametrize(("t", "arm", "amount"), [(6, 0, 0.0), (7, 1, 0.3)])
def test_wang_huang_ucb_by_hand(t, arm, amount):
    # Means 0.6 from four pulls and 0.5 from one: arm 1 leads once
    # 0.1 sqrt(2 ln(t + 1)) (1 - 1/2) > 0.1, that is once t + 1 > e^2 = 7.39.
    history = [(0, 0.3), (0, 0.9), (0, 0.5), (0, 0.7), (1, 0.5)]
    offer = taught(WangHuangUCB(), np.eye(2), history, noise=0.1).offer(round_at(t, [0.7, 0.4]))
    assert (offer.arm.item(), offer.amount.item()) == (arm, pytest.approx(amount))


def test_wang_huang_epsilon_greedy_explores_in_turn_with_chance_epsilon_over_t():
    history, runs = [(0, 0.0), (1, 0.0), (2, 1.0)], 2000
    policy = taught(WangHuangEpsilonGreedy(epsilon=2), np.eye(3), history, 0.1, runs)
    first, second = (policy.offer(round_at(t, [0, 0, 1], runs)).arm for t in (3, 4))
    assert set(first) == {0, 2}
    assert np.mean(first == 0) == pytest.approx(2 / 4, abs=0.035)
    assert np.mean(second != 2) == pytest.approx(2 / 5, abs=0.035)
    assert set(second[first == 0]) == {1, 2}
    assert set(second[first == 2]) == {0, 2}


def test_wang_huang_thompson_samples_on_every_other_round():
    history, runs = [(0, 0.6)] * 4 + [(1, 0.5)], 2000
    policy = taught(WangHuangThompson(), np.eye(2), history, 0.1, runs)
    chance = NormalDist().cdf(-0.1 / (0.1 * math.sqrt(1 / 4 + 1)))
    assert policy.offer(round_at(5, [1, 0], runs)).arm.mean() == pytest.approx(chance, abs=0.03)
    assert not policy.offer(round_at(6, [1, 0], runs)).amount.any()


@pytest.mark.parametrize("policy", [LinTSNoGap(), LinTSInfoGap(margin=2)])
def test_lints_draws_the_arms_jointly(policy):
    # So alike that independent draws would choose the worse arm about 40% of the time, not 23%.
    features, runs = np.array([[1.0, 0.0], [0.8, 0.05]]), 2000
    offer = taught(policy, features, [(0, 1.0)], 1.0, runs).offer(
        round_at(1, [1, 0], runs, features=np.tile(features, (runs, 1, 1)))
    )
    inverse, difference = np.diag([1 / 1.1, 1 / 0.1]), features[1] - features[0]
    chance = NormalDist().cdf(-0.2 / 1.1 / math.sqrt(difference @ inverse @ difference))
    assert offer.arm.mean() == pytest.approx(chance, abs=0.03)
    if not policy.sees_user:
        pay = np.array([2 * math.sqrt(1 / 1.1), 0.2 / 1.1 + 2 * math.sqrt(0.64 / 1.1 + 0.025)])
        assert offer.amount == pytest.approx(pay[offer.arm])
