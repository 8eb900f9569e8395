import gzip
import json

import numpy as np
import pytest
from scipy import stats

from helpers import ROOT
from incentive_arena import Results, resampled_means
from incentive_arena.results.reading import read_results
from incentive_arena.results.statistics import distinguishable, growth, interval, score
from incentive_arena.support import Curve, Entry, MechanismInfo, Origin, ScenarioInfo, Setup

ORIGIN = Origin(None, None, {}, {}, {})


def board(baseline, price=1.0, floor=0.0, **mechanisms):
    """Each mechanism is (regret, compensation), shaped like `baseline`: (scenarios, seeds)."""
    scenarios = [
        ScenarioInfo(f"s{i}", None, "", {}, ORIGIN, (), (10, 50, 100), tuple(row))
        for i, row in enumerate(baseline)
    ]
    curves = {"regret_curve": Curve((1, 5, 10)), "compensation_curve": Curve((0, 0, 0))}
    entries = []
    for name, pair in mechanisms.items():
        for i, (regret, paid) in enumerate(
            zip(*np.broadcast_arrays(*pair, baseline)[:2], strict=True)
        ):
            seeds, track = tuple(range(len(regret))), "no-gap" if name == "oracle" else "gap"
            entries.append(
                Entry(
                    name,
                    f"s{i}",
                    track,
                    "ok",
                    None,
                    seeds,
                    regret,
                    paid,
                    paid,
                    seeds,
                    seeds,
                    **curves,
                )
            )
    tracks = {entry.mechanism: entry.track for entry in entries}
    infos = [MechanismInfo(name, name, track, "", {}, ORIGIN) for name, track in tracks.items()]
    results = Results(
        Setup(None, None, seeds, None, None, price, floor=floor), infos, scenarios, entries
    )
    return {standing.mechanism: standing for standing in results.ranking}


def test_a_score_by_hand():
    (row,) = board(
        [[10, 30], [100, 100]], price=2, a=([[1, 3], [10, 50]], [[1, 0], [15, 15]])
    ).values()
    assert row.by_scenario == pytest.approx({"s0": 3 / 20, "s1": 60 / 100})
    assert row.score == pytest.approx(0.3)
    assert row.worst_tenth == pytest.approx((3 / 20 * 80 / 100) ** 0.5)
    assert (row.regret, row.compensation) == (16, 7.75)
    assert (row.low, row.high) == (None, None)
    assert (row.regret_growth, row.compensation_growth) == (pytest.approx(1), None)


def test_a_zero_cost_leaves_the_other_scenarios_counting():
    rows = board(np.ones((2, 8)), a=([[0], [4]], 0), b=([[0], [1]], 0), free=(0, 0))
    assert [rows[name].score for name in ("a", "b", "free")] == pytest.approx([2e-3, 1e-3, 1e-6])
    assert (rows["a"].low, rows["a"].high) == pytest.approx((2e-3, 2e-3))


def test_a_floor_keeps_a_zero_from_swinging_the_score_and_leaves_even_ratios_alone():
    rows = board(
        np.ones((2, 8)), floor=0.01, lucky=([[0], [0.15]], 0), even=(0.02, 0), random=(1, 0)
    )
    assert rows["lucky"].score == pytest.approx((0.01 * 0.16) ** 0.5 - 0.01, rel=1e-4)
    assert [rows["even"].score, rows["random"].score] == pytest.approx([0.02, 1])
    assert [row.rank for row in rows.values()] == [1, 2, 3]


def test_an_interval_stays_within_what_the_runs_allow():
    """Two arms: a run costs nothing or twice what random choice does."""
    baseline = np.array([[3.0, 400, 20, 90, 150, 7, 260, 55]])
    low, high = interval(baseline * [0, 0, 0, 2, 0, 0, 0, 0], baseline)
    assert 0 < low < 180 / baseline.sum() < high < 2


def test_the_weights_are_dirichlet_with_one_phantom_run():
    """With k ones in n seeds, the ends are quantiles of Beta(k, n - k) and Beta(k + 1, n - k)."""
    ones = np.arange(300) % 50 == 49
    ends = stats.beta.ppf([0.025, 0.975], [6, 7], 294)
    assert interval(ones[None] * 1.0, np.ones((1, 300))) == pytest.approx(ends, rel=0.06)
    assert resampled_means(ones)[0] == 0.02


@pytest.fixture(scope="module")
def leader():
    """The costs of the released board's hardest case, whose rare lock-ins decide its score."""
    results = Results.load(ROOT / "leaderboard" / "published" / "standard.json.gz")
    cost = [e.costs(1) for e in results.entries if e.mechanism == "ilinucb-nogap-tuned"]
    return np.array(cost), np.array([scenario.random_regret for scenario in results.scenarios])


def test_a_file_of_method_2_keeps_its_bands():
    path = ROOT / "leaderboard" / "published" / "standard.json.gz"
    saved = json.loads(gzip.decompress(path.read_bytes())) | {"ranking_method": 2}
    band = saved["results"][0]["regret_curve"]["mean_high"]
    assert read_results(json.dumps(saved)).results[0].regret_curve.mean_high == tuple(band) != ()


def test_intervals_hold_the_truth_on_real_costs(leader):
    (cost, baseline), samples = leader, np.random.default_rng(5).integers(256, size=(300, 32))
    low, high = np.array([interval(cost[:, s], baseline[:, s]) for s in samples]).T
    assert np.mean((low <= score(*leader)) & (score(*leader) <= high)) >= 0.93
    assert np.median(high / low) <= 2.2


@pytest.mark.parametrize("seeds", [8, 16, 100])
def test_the_interval_of_many_scenarios_by_hand(seeds):
    cost, baseline = np.random.default_rng(seeds).lognormal(0, 0.5, size=(2, 30, seeds))

    def logs(runs, extra=0):
        rows = zip(cost, baseline, cost.argmax(axis=1), strict=True)
        sums = [(c[runs].sum() + extra * c[i], b[runs].sum() + extra * b[i]) for c, b, i in rows]
        return np.log([c / b + 0.1 for c, b in sums])

    every = np.arange(seeds)
    pseudo = [seeds * logs(every).mean() - (seeds - 1) * logs(every != i).mean() for i in every]
    low, high = stats.ttest_1samp(pseudo, 0).confidence_interval()
    high += np.sqrt(np.sum((logs(every, extra=2) - logs(every)) ** 2)) / 30
    assert interval(cost, baseline, 0.1) == pytest.approx(np.exp([low, high]) - 0.1, rel=1e-4)


def test_forty_scenarios_with_rare_costly_runs_are_covered_without_waste():
    rng, baseline = np.random.default_rng(7), np.ones((40, 16))
    chances = np.geomspace(0.02, 0.5, 40)[:, None]
    truth = stats.gmean(0.1 + chances[:, 0])
    costs = rng.exponential(0.1, (400, 40, 16)) + (rng.random((400, 40, 16)) < chances)
    low, high = np.array([interval(cost, baseline) for cost in costs]).T
    assert 0.93 <= np.mean((low <= truth) & (truth <= high)) <= 0.99


def test_one_run_that_is_all_of_a_scenarios_cost_leaves_the_interval_within_the_runs():
    cost = np.array([[0, 0, 0, 2, 0, 0, 0, 0], [2] * 8])
    low, high = interval(cost, np.ones((2, 8)))
    assert 0.05 < low < 0.5**0.5 < high < 2


def test_ties_keep_their_promise_on_real_costs_and_find_a_twofold_difference(leader):
    (cost, baseline), samples = leader, np.random.default_rng(6).integers(256, size=(400, 2, 32))
    pairs = [(cost[:, s].swapaxes(0, 1), baseline[:, s[0]]) for s in samples]
    assert np.mean([distinguishable(*pair).any() for pair in pairs]) <= 0.065
    assert np.mean([distinguishable(c * [[[1]], [[2]]], b).any() for c, b in pairs[:100]]) >= 0.9


def test_tracks_ties_and_the_pareto_front():
    rng = np.random.default_rng(0)
    luck = rng.lognormal(size=(2, 32))
    rows = board(
        np.full((2, 32), 50),
        best=(luck, 1),
        twin=(luck[:, ::-1], 1),
        worse=(1.05 * luck, 1.05),  # far inside the intervals, but worse on every seed
        thrifty=(10 + luck, 0),
        oracle=(100 * luck, 100),
    )
    assert {name: row.rank for name, row in rows.items()} == {
        "best": 1,
        "twin": 1,
        "worse": 3,
        "thrifty": 4,
        "oracle": 1,
    }
    assert rows["worse"].score < rows["best"].high
    assert rows["best"].tied_with == ("twin",)
    assert [rows[name].pareto for name in ("worse", "thrifty", "oracle")] == [False, True, True]


def test_adding_a_mechanism_changes_no_other_score_or_interval():
    a, b, baseline = np.random.default_rng(1).lognormal(size=(3, 3, 16))
    alone, together = board(baseline, z=(a, 0))["z"], board(baseline, b=(b, 1), z=(a, 0))["z"]
    assert (alone.score, alone.low, alone.high) == (together.score, together.low, together.high)


def test_on_well_behaved_costs_the_interval_is_students_and_the_phantoms_share():
    cost = np.random.default_rng(2).normal(100, 5, size=(1, 200))
    low, high = stats.ttest_1samp(cost[0], 0).confidence_interval()
    ends = low, high + (cost.max() - cost.mean()) / 201
    assert interval(cost, np.ones_like(cost)) == pytest.approx(ends, abs=0.06 * (high - low))


def test_intervals_cover_a_skewed_mean():
    rng, baseline = np.random.default_rng(3), np.ones((1, 32))
    intervals = [interval(rng.exponential(size=(1, 32)), baseline) for _ in range(400)]
    assert 0.92 <= np.mean([low <= 1 <= high for low, high in intervals]) <= 0.98


def test_equal_mechanisms_are_rarely_told_apart_however_many_there_are():
    rng, baseline = np.random.default_rng(4), np.ones((2, 32))
    alarms = [distinguishable(rng.exponential(size=(8, 2, 32)), baseline).any() for _ in range(400)]
    assert 0.015 <= np.mean(alarms) <= 0.08


@pytest.mark.parametrize("exponent", [0, 0.5, 1])
def test_growth_is_the_late_exponent(exponent):
    rounds = np.array([1, 10, 400, 750, 1000.0])
    assert growth(rounds, np.r_[0, 0, 3 * rounds[2:] ** exponent]) == pytest.approx(exponent)


def test_the_score_is_a_ratio_of_means_not_a_mean_of_ratios():
    assert score(np.array([[0.0, 9.0]]), np.array([[2.0, 1.0]])) == pytest.approx(3)
