"""The built-in games that change, against slow textbook code and known results."""

import math
import runpy
import tracemalloc

import attrs
import numpy as np
import pytest

from helpers import ROOT, play
from incentive_arena import CompensationPolicy, Offer, compare, trace, worlds
from incentive_arena.engine.ledger import tally
from incentive_arena.engine.playing import play as stretches
from incentive_arena.registry.kinds import MECHANISM, SUITE
from incentive_arena.registry.registry import Registry

REGISTRY = Registry.load(third_party=False)
FIELD = REGISTRY.resolve(SUITE, "field").instance
SIZES = "arms=9,system_dim=6,user_dim=3"
GAMES = [
    f"contexts:{SIZES}",
    f"contexts:{SIZES},diversity=0.3,delay=4,rewards=clicks,offered=4",
    "crowd:arms=5,attributes=3,money_spread=1,delay=2",
    "crowd:arms=5,attributes=2,user=myopic",
    f"drift:{SIZES}",
    f"drift:{SIZES},change=gradual,user=informed",
    f"launches:{SIZES},user=myopic,delay=3",
    f"launches:{SIZES},retire=false,offered=3",
    "principal-agent",
    "principal-learner:noise=0",
    f"paper:{SIZES},delay=7",
]


def at(values, t, axes):
    return values[t] if values.ndim > axes else values


def solved(features, pulled, rewards):
    pulled = np.reshape(pulled, (-1, features.shape[1]))
    inverse = np.linalg.inv(0.1 * np.eye(features.shape[1]) + pulled.T @ pulled)
    means = features @ inverse @ pulled.T @ np.array(rewards)
    return means, np.sqrt(np.diag(features @ inverse @ features.T))


def textbook_estimates(run, scenario, t, known):
    """The user's, in reward units, from the rounds in `known`."""
    x, arms = at(run.user_features, t, 2), run.available.shape[1]
    own = run.means if run.user_means is None else run.user_means
    pulls = [[s for s in known if run.arm[s] == a] for a in range(arms)]
    match type(scenario.user).__name__:
        case "Informed":
            return at(own, t, 1)
        case "SampleMean":
            felt = run.reward if run.user_means is None else own[run.arm]  # there, without noise
            return np.array([felt[p].mean() if p else scenario.user.prior for p in pulls])
        case "PublicRecord":
            tastes = x[0, : scenario.attributes]
            return np.array([run.feedback[p].mean(axis=0) @ tastes if p else 0 for p in pulls])
    pulled = [at(run.user_features, s, 2)[run.arm[s]] for s in known]
    return solved(x, pulled, run.reward[known])[0]


@pytest.mark.parametrize("spec", GAMES)
def test_a_textbook_replay_agrees_with_every_round(spec):
    run = trace("ilinucb-infogap:width=0.05", spec, horizon=150, seed=3)
    scenario, (world,) = worlds(spec, [3])
    assert run.payment.any()
    for t in range(150):
        known, on_offer = list(range(t - scenario.delay)), run.available[t]
        v = at(run.system_features, t, 2)
        pulled = [at(run.system_features, s, 2)[run.arm[s]] for s in known]
        means, widths = solved(v, pulled, run.reward[known])
        log_term = math.log((1 + len(known) / 0.1) / 0.01)
        alpha = 0.05 * (scenario.noise_scale * math.sqrt(v.shape[1] * log_term) + math.sqrt(0.1))
        bounds, named = means + 2 * alpha * widths, run.offered_arm[t]
        assert on_offer[named]
        assert bounds[named] == pytest.approx(bounds[on_offer].max(), abs=1e-9)
        assert run.offered_amount[t] == pytest.approx(4 * alpha * widths[named])

        estimates = textbook_estimates(run, scenario, t, known)
        if getattr(scenario, "money_spread", 0):
            estimates = estimates / np.exp(world.dynamics.log_values[run.person[t]])
        np.testing.assert_allclose(run.user_estimates[t], estimates, atol=1e-9)
        pay = run.offered_amount[t] * (np.arange(len(v)) == named)
        arm = run.arm[t]
        assert on_offer[arm]
        assert (estimates + pay)[arm] == pytest.approx((estimates + pay)[on_offer].max(), abs=1e-9)
        assert run.payment[t] == pay[arm]

        tolls = 0 * pay if run.user_means is None else run.user_means.max() - run.user_means
        net = at(run.means, t, 1) - tolls
        assert run.regret[t] == pytest.approx(net[on_offer].max() - net[arm], abs=1e-12)
        assert net[run.best_arm[t]] == net[on_offer].max()
        assert run.compensation[t] == pytest.approx(max(0, pay[arm] - tolls[arm]), abs=1e-12)


@pytest.mark.parametrize("spec", GAMES)
@pytest.mark.parametrize("mechanism", ["lints-infogap", "ilinucb-nogap", "bonus-menu"])
def test_a_run_is_the_same_alone_in_a_batch_and_unbatched(mechanism, spec):
    scenario = attrs.evolve(worlds(spec, [])[0], horizon=140)
    policy = REGISTRY.resolve(MECHANISM, mechanism).instance
    unbatched = type("Unbatched", (type(policy),), {"batched": False})()
    alone = play(policy, scenario, [2])
    for other in (play(policy, scenario, [0, 1, 2]), play(unbatched, scenario, [1, 2])):
        for name, values in vars(alone).items():
            np.testing.assert_array_equal(values[:, 0], getattr(other, name)[:, -1], err_msg=name)


def test_the_papers_algorithms_and_both_samplers_play_every_game():
    names = "no-compensation ilinucb-infogap ilinucb-nogap bonus-menu lints-infogap lints-nogap"
    results = compare([*names.split(), "bonus-menu-tuned"], suite="field", horizon=60, seeds=2)
    assert {standing.mechanism for standing in results.ranking} == set(names.split())
    assert not results.failures
    assert {e.scenario for e in results.not_applicable} == {
        "contexts",
        "launches",
        "late-rewards",
        "shop",
    }


def test_contexts_follow_the_papers_recipe_in_every_round():
    run = trace("no-compensation", "contexts:arms=50", horizon=200)
    v, x, means = (
        a.reshape(10_000, -1) for a in (run.system_features, run.user_features, run.means)
    )
    assert len(np.unique(v, axis=0)) == 10_000
    assert np.linalg.norm(v, axis=1) == pytest.approx(1)
    projection, theta = np.linalg.lstsq(v, x)[0], np.linalg.lstsq(x, means)[0]
    np.testing.assert_allclose(v @ projection @ theta, means, atol=1e-12)
    assert np.linalg.norm(projection, axis=0) == pytest.approx(1)
    assert np.linalg.norm(theta) == pytest.approx(1)
    # The ratio of two independent centred normals, scaled alike, is Cauchy: quartiles at -1 and 1.
    ratio = (v[:, 0] / v[:, 1]) / np.median(np.abs(v[:, 0] / v[:, 1]))
    assert np.quantile(ratio, [0.1, 0.25, 0.5]) == pytest.approx([-3.08, -1, 0], abs=0.2)


def test_drift_and_launches_keep_their_calendars():
    means = trace("no-compensation", "drift", horizon=100).means
    assert np.flatnonzero(np.diff(means, axis=0).any(axis=1)).tolist() == [24, 49, 74]
    gradual = trace("no-compensation", "drift:change=gradual", horizon=90).means
    np.testing.assert_allclose(gradual[[0, 15, 30]], [means[0], means[:50].mean(axis=0), means[25]])
    run = trace("no-compensation", "launches", horizon=300)
    assert (run.available.sum(axis=1) == 15).all()
    arrived = np.logical_or.accumulate(run.available)
    assert arrived[-1].sum() > 55
    np.testing.assert_array_equal(run.system_features.any(axis=2), arrived)


def test_an_informed_crowd_has_no_regret():
    assert not play("no-compensation", "crowd:user=informed,horizon=500", range(4)).regret.any()


def test_diverse_contexts_are_explored_for_free():
    def second_half_share(spec):
        regret = play("no-compensation", f"{spec},horizon=2000", range(8)).regret
        return regret[1000:].sum() / regret.sum()

    assert second_half_share("contexts:arms=20") < 0.15
    assert second_half_share("paper:arms=20,system_dim=20") > 0.4


def test_chens_pay_levels_off_where_every_arm_is_someones_favourite():
    paid, unpaid = (play(m, "crowd", range(8)) for m in ("chen-frazier-kempe", "no-compensation"))
    assert paid.payment[2500:].sum() < 0.03 * paid.payment.sum()
    assert paid.regret.sum() < 0.1 * unpaid.regret.sum()


def cost(mechanism, scenario, seeds=range(16)):
    runs = play(mechanism, scenario, seeds)
    return (runs.regret + runs.compensation).sum(axis=0).mean()


def test_ipa_comes_within_a_quarter_of_ucb_that_is_told_the_prices():
    scenario = "principal-agent:noise=1,horizon=10000"
    told = runpy.run_path(str(ROOT / "benchmarks" / "known_results.py"))["ToldThePrices"]
    assert cost("ipa", scenario) < 1.25 * cost(told(memory=10**15), scenario)


def test_ipa_finds_each_price_by_bisection():
    run = trace("ipa", "principal-agent", horizon=1000)
    above_toll = run.offered_amount - (run.user_means.max() - run.user_means)[run.offered_arm]
    assert run.offered_amount[0] == 0.5
    assert ((above_toll[80:] >= 0) & (above_toll[80:] <= 2**-10)).all()  # 8 arms x 10 halvings


@pytest.mark.parametrize("forgetting", ["discounted-ucb", "sliding-window-ucb"])
def test_forgetting_beats_remembering_after_an_abrupt_change(forgetting):
    scenario = "drift:user=forgetful"
    assert cost(forgetting, scenario) < 0.8 * cost(f"{forgetting}:memory=1000000000", scenario)


@pytest.mark.parametrize("rule", ["discounted-ucb", "sliding-window-ucb"])
def test_forgetting_ucb_by_its_formula(rule):
    run = trace(f"{rule}:memory=30", "drift:arms=5", horizon=120)
    for t in range(120):
        age = t - 1 - np.arange(t)
        weights = (1 - 1 / 30) ** age if rule == "discounted-ucb" else 1.0 * (age < 30)
        pulls, totals = (np.bincount(run.arm[:t], weights * w, 5) for w in (1, run.reward[:t]))
        with np.errstate(all="ignore"):
            bounds = totals / pulls + 0.1 * np.sqrt(2 * math.log(min(t, 30) + 1) / pulls)
        bounds[pulls == 0] = np.inf
        assert bounds[run.arm[t]] == pytest.approx(bounds.max())
        assert run.overpayment[t] < 1e-12


def test_chens_rule_by_its_formula():
    run = trace("chen-frazier-kempe", "crowd-money", horizon=200)
    tastes = next(worlds("crowd-money", [0])[1]).public["tastes"]
    assert 10 < (run.offered_arm >= 0).sum() < 200
    for t, arm in enumerate(run.offered_arm):
        shown = [run.feedback[:t][run.arm[:t] == a] for a in range(14)]
        values = np.array([s.mean(axis=0) if len(s) else np.zeros(3) for s in shown]) @ tastes.T
        shares = (values == values.max(axis=0)).mean(axis=1)
        eligible = {a: len(shown[a]) for a in range(14) if shares[a] < 0.05}
        eligible = {a: pulls for a, pulls in eligible.items() if pulls < math.log(t + 2)}
        assert (arm >= 0) == bool(eligible)
        if eligible:
            assert eligible[arm] == min(eligible.values())
            enough = (values.max(axis=0) - values[arm]).max()
            assert run.offered_amount[t] == pytest.approx(enough, abs=2e-6)


def test_the_cost_is_scheids_regret_and_an_all_knowing_system_pays_nothing_beyond_it():
    run = trace("bonus-menu", "principal-agent", horizon=300, seed=1)
    tolls = run.user_means.max() - run.user_means
    scheid = 300 * (run.means - tolls).max() - (run.means[run.arm] - run.payment).sum()
    assert run.regret.sum() + run.compensation.sum() == pytest.approx(scheid)
    assert run.totals == {"money_paid": pytest.approx(run.payment.sum())}

    class AllKnowing(CompensationPolicy):
        def offer(self, round):
            return Offer.single(run.best_arm[0], tolls[run.best_arm[0]])

    best = trace(AllKnowing(), "principal-agent", horizon=300, seed=1)
    assert best.payment.sum() > 1
    assert best.regret.sum() + best.compensation.sum() == 0


def peak_bytes(spec, horizon):
    scenario = attrs.evolve(worlds(spec, [])[0], horizon=horizon)
    policy = REGISTRY.resolve(MECHANISM, "ilinucb-infogap").instance
    tracemalloc.start()
    tally(stretches(policy, scenario, range(4), None, [0, 0]), 4, horizon)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


@pytest.mark.parametrize("spec", ["contexts:delay=20", "crowd", "drift", "launches"])
def test_memory_is_flat_in_the_horizon(spec):
    assert peak_bytes(spec, 2000) < 1.05 * peak_bytes(spec, 500)


def test_memory_is_linear_in_the_people():
    small, medium, large = (peak_bytes(f"crowd:people={n}00000", 10) for n in (1, 2, 4))
    assert large - medium < 2.2 * (medium - small)


def test_the_field_suite_is_frozen():
    found = [
        play("ilinucb-infogap:width=0.05", f"{name}:horizon=200", [0]).regret.sum()
        for name in FIELD.scenarios
    ]
    frozen = [7.36611535, 26.5725788, 59.3687832, 12.7040302, 41.8052318]
    frozen += [5.13055384, 8.88121111, 8.7674028, 63.1875015]
    frozen += [111.594249]
    assert (FIELD.version, found) == (2, pytest.approx(frozen, rel=1e-7))
    assert FIELD.at_version(1).scenarios == FIELD.scenarios[:-1]
