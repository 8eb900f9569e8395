import numpy as np
import pytest
from scipy import stats

from incentive_arena import Curve, Entry, Origin, Results, ScenarioInfo, Setup
from incentive_arena.results.statistics import distinguishable, growth, interval, score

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
    results = Results(
        Setup(None, None, seeds, None, None, price, floor=floor), (), scenarios, entries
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


def test_on_well_behaved_costs_the_interval_is_students():
    cost = np.random.default_rng(2).normal(100, 5, size=(1, 200))
    low, high = stats.ttest_1samp(cost[0], 0).confidence_interval()
    assert interval(cost, np.ones_like(cost)) == pytest.approx((low, high), abs=0.1 * (high - low))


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
