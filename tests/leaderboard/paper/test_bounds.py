import itertools
import json
import math
import time

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize

from arena_leaderboard.paper import assumptions
from arena_leaderboard.paper import lower_bound as program
from arena_leaderboard.paper.bounds import bounds
from arena_leaderboard.paper.lower_bound import lower_bound
from arena_leaderboard.paper.theorems import THEOREMS, Learner
from helpers import arena
from incentive_arena import InputError, RunError, World, index_features, trace, worlds

MEANS = np.array([0.2, 0.9, 0.89999, -0.5, 0.6])
GAPS = np.array([0.7, 0.00001, 1.4, 0.3])


def correlated(seed, arms, dim):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(arms, dim)) + rng.normal(size=dim)
    return features, features @ rng.normal(size=dim)


def by_cutting_planes(features, means, noise):
    """Eq. 12 in its semidefinite form, H >= 2 noise^2 x x' / gap^2 for each arm, cut by cut.

    The best arm's weight is merely large. This shares no step with the solver under test.
    """
    gaps = means.max() - means
    needs = [
        np.outer(x, x) * 2 * (noise / g) ** 2 for x, g in zip(features, gaps, strict=True) if g
    ]
    limits = [(0, None) if gap else (1e6, 1e6) for gap in gaps]
    cuts, floors = [np.zeros(len(gaps))], [0.0]
    for _ in range(200):
        found = optimize.linprog(gaps / 3, -np.array(cuts), -np.array(floors), bounds=limits)
        information = features.T * found.x @ features
        spectra = [np.linalg.eigh(information - need) for need in needs]
        if min(values[0] for values, _ in spectra) > -1e-6:
            return found.fun
        for need, (values, vectors) in zip(needs, spectra, strict=True):
            if values[0] < 0:
                cuts.append((features @ vectors[:, 0]) ** 2)
                floors.append(vectors[:, 0] @ need @ vectors[:, 0])
    raise AssertionError("the reference did not converge")


def worst_constraint(features, means, noise, pulls):
    """The largest left side of Eq. 12 over its right side, with the best arm known exactly."""
    best = means.argmax()
    others = np.arange(len(means)) != best
    information = features[others].T * pulls[others] @ features[others]
    # Infinite weight on an arm is a linear constraint on theta: the bordered matrix imposes it.
    bordered = np.block([[information, features[best][:, None]], [features[best], 0]])
    covariance = np.linalg.inv(bordered)[:-1, :-1]
    variances = noise**2 * np.vecdot(features @ covariance, features)
    return (variances[others] / ((means[best] - means[others]) ** 2 / 2)).max()


@pytest.mark.parametrize("features", [np.eye(5), index_features(5)], ids=["dense", "indices"])
def test_basis_vectors_give_the_closed_form(features):
    found = lower_bound(features, MEANS)
    assert found.value == pytest.approx(sum(2 / (3 * GAPS)))
    assert found.pulls == pytest.approx(np.insert(2 / GAPS**2, 1, np.inf))
    assert lower_bound(features, MEANS, noise=0.1).value == pytest.approx(found.value / 100)


def test_the_solver_finds_the_closed_form_when_every_basis_vector_is_listed_twice():
    found = lower_bound(np.tile(np.eye(5), (2, 1)), np.tile(MEANS, 2))
    assert found.value == pytest.approx(sum(2 / (3 * GAPS)), rel=1e-6)


def test_a_poor_arm_is_pulled_to_learn_about_a_close_one():
    # Beyond the best arm, the close one is 0.02 long and 0.01 behind, so H must reach
    # 2 x 0.02^2 / 0.01^2 = 8. A unit of H costs 1/3 from the poor arm and 25/3 from the close one.
    found = lower_bound([[1, 0], [0, 1], [0.99, 0.02]], [1, 0, 0.99])
    assert found.pulls == pytest.approx([np.inf, 8, 0], abs=1e-4)
    assert found.value == pytest.approx(8 / 3)


@pytest.mark.parametrize(("seed", "arms", "dim"), [(0, 4, 3), (1, 6, 3), (2, 8, 4), (3, 7, 2)])
def test_correlated_arms_agree_with_an_independent_solution(seed, arms, dim):
    features, means = correlated(seed, arms, dim)
    expected = by_cutting_planes(features, means, 0.7)
    assert lower_bound(features, means, 0.7).value == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("scenario", "seeds"),
    [("paper", 12), ("paper:system_dim=50", 4), ("paper:arms=2000,system_dim=10", 1)],
)
def test_paper_worlds_are_solved_feasibly_optimally_and_quickly(scenario, seeds):
    for world in worlds(scenario, range(seeds))[1]:
        started = time.process_time()
        sides = [world.user_features, world.system_features]
        user, system = (lower_bound(features, world.means, 0.1) for features in sides)
        assert time.process_time() - started < 10
        for features, found in zip(sides, [user, system], strict=True):
            assert worst_constraint(features, world.means, 0.1, found.pulls) == pytest.approx(1)
            assert found.value * (1 - 1e-4) <= found.at_least <= found.value * (1 + 1e-9)
        assert user.value < system.value


def test_the_proven_floor_stays_below_the_optimum_when_the_solver_does_badly(monkeypatch):
    features, means = correlated(2, 8, 4)
    optimum = lower_bound(features, means).value
    monkeypatch.setattr(program, "_improved", lambda directions, costs, efforts: efforts)
    with pytest.raises(RunError, match="duality gap"):
        lower_bound(features, means)
    monkeypatch.setattr(program, "TOLERANCE", 1.0)
    crude = lower_bound(features, means)
    assert 0 < crude.at_least < optimum < 0.99 * crude.value


@given(st.integers(0, 10**6), st.integers(3, 14), st.integers(2, 5))
def test_the_answer_ignores_the_basis_redundant_columns_and_the_order_of_arms(seed, arms, dim):
    features, means = correlated(seed, arms, dim)
    rng = np.random.default_rng(seed + 1)
    mixing = rng.normal(size=(dim, dim + 3)) * np.geomspace(1e-8, 1e8, dim + 3)
    order = rng.permutation(arms)
    found = lower_bound((features @ mixing)[order], means[order])
    assert found.value == pytest.approx(lower_bound(features, means).value, rel=2e-4)
    assert found.rank == min(arms, dim)


def test_tied_best_arms_are_all_free():
    features = [[1, 0, 0], [0, 1, 0], [0.3, 0.2, 0], [0.5, 0.1, 1]]
    found = lower_bound(features, [0.1 + 0.2, 0.3, 0.15, 0.05])
    assert found.pulls == pytest.approx([np.inf, np.inf, 0, 2 / 0.25**2])
    assert found.value == pytest.approx(2 / (3 * 0.25))


@pytest.mark.parametrize(
    ("features", "means", "noise"),
    [
        (np.eye(3), [0, 0, 0], 1),
        ([[1], [0.5], [-1]], [1, 0.5, -1], 1),
        (np.zeros((3, 2)), [0, 0, 0], 1),
        (np.eye(5), MEANS, 0),
    ],
    ids=["all tied", "one dimension", "no features", "no noise"],
)
def test_nothing_to_learn_costs_nothing(features, means, noise):
    assert lower_bound(features, means, noise).value == 0


@pytest.mark.parametrize(
    ("features", "means", "noise", "message"),
    [
        (np.eye(3), [1, 2], 1, "one row for each"),
        (np.eye(2), [1, np.nan], 1, "finite"),
        (np.eye(2), [1, 2], -1, "noise"),
        (*correlated(0, 210, 205), 1, "limited to 200 dimensions"),
    ],
)
def test_bad_programs_are_refused(features, means, noise, message):
    with pytest.raises(InputError, match=message):
        lower_bound(features, means, noise)


def test_the_upper_bounds_match_a_case_worked_by_hand():
    # With these, ln((1 + T / lambda) / delta) = 9, so the noise term of alpha is 0.5 x 2 x 3.
    learner = Learner(dim=4, longest=2, noise=0.5, regularization=4, delta=26 / math.e**9)
    printed_root = math.sqrt(100 * 4 * math.log(29))
    valid_root = math.sqrt(100 * 4 * math.log2(26))
    assert [t.printed(learner, 100) / printed_root for t in THEOREMS] == pytest.approx([5, 8, 14])
    assert [t.valid(learner, 100) / valid_root for t in THEOREMS] == pytest.approx([5, 15, 20])
    assert THEOREMS[2].printed(attrs.evolve(learner, regularization=0.1), 3) is None


@pytest.mark.parametrize("longest", [0.1, 1, 5])
def test_no_sequence_of_pulls_exceeds_the_sum_of_squared_widths(longest):
    arms = longest * np.array([[1, 0], [0, 1], [0.6, 0.8]])
    for pulls in itertools.product(arms, repeat=4):
        gram, total = 0.1 * np.eye(2), 0.0
        for rounds, arm in enumerate(pulls, 1):
            total += arm @ np.linalg.solve(gram, arm)
            gram += np.outer(arm, arm)
            assert total <= Learner(2, longest, 0.1).squared_widths(rounds)


def test_algorithm_1_breaks_the_printed_theorem_3_and_keeps_the_valid_one():
    scenario = "paper:features.rescale=true"
    found = bounds(scenario, seeds=2, first_seed=3, horizon=300, jobs=1)
    assert found.caveats == ()
    assert [(row.theorem[-1], row.rounds) for row in found.upper] == [
        (theorem, rounds) for theorem in "123" for rounds in (100, 300)
    ]
    assert [row.above_printed for row in found.upper] == [0, 0, 0, 0, 2, 2]
    assert all(row.above_valid == 0 for row in found.upper)
    paid = trace("ilinucb-infogap", scenario, seed=4, horizon=100).payment.sum()
    assert found.upper[4].measured[1] == pytest.approx(paid)
    # A hundred arms in a hundred dimensions are as unrelated as basis vectors.
    (world,) = worlds(scenario, [4])[1]
    gaps = world.means.max() - np.sort(world.means)[:-1]
    assert (found.lower[-1].theorem, found.lower[-1].seed) == ("Corollary 1", 4)
    assert found.lower[-1].constant == pytest.approx(sum(0.02 / (3 * gaps)))


SHORT, PLANE = np.array([[0.5], [0.2], [0.1]]), np.array([[0.6, 0], [0, 0.6], [0.3, 0.3]])


@pytest.mark.parametrize(
    ("world", "expected"),
    [
        (World(np.eye(3), SHORT, SHORT[:, 0]), []),
        (World(index_features(3), SHORT, SHORT[:, 0]), []),
        (World(SHORT, 1.5 * SHORT, SHORT[:, 0]), ["singular value above 1"]),
        (World(SHORT, SHORT / 2, SHORT[:, 0]), ["user's theta is longer"]),
        (World(3 * SHORT, SHORT, SHORT[:, 0]), ["system's features are longer"]),
        (World(np.eye(3), SHORT, [0.1, 0.5, 0.2]), ["not linear in the user's"]),
        (World(PLANE, SHORT, SHORT[:, 0]), ["not linear in the system's", "no P"]),
        (World(PLANE, PLANE, [0.3, 0.3, 0.3]), ["tie for best"]),
        (World(SHORT, np.tile(SHORT, 2) / 2, SHORT[:, 0] / 2), ["more dimensions"]),
    ],
)
def test_each_broken_assumption_of_a_world_is_named_alone(world, expected):
    found = [breach.what for breach in assumptions.of_world(world)]
    assert len(found) == len(expected), found
    assert all(part in what for part, what in zip(expected, found, strict=True)), found


def test_the_command_names_what_a_scenario_breaks():
    scenario = "paper:arms=6,system_dim=9,user=logit,offered=3,rewards=clicks"
    text = arena("bounds", "--scenario", scenario, "--seeds", 2, "--horizon", 5, "--jobs", 1).stdout
    for part in [
        "the user is logit, not myopic (in 2 of 2 worlds)",
        "the arms on offer change",
        "not Gaussian",
        "6 of 10 dimensions",
        "no floor at any finite T",
    ]:
        assert part in text


def test_a_program_past_the_limit_costs_only_its_own_answer():
    scenario = "paper:arms=210,system_dim=205,user.regularization=1"
    options = ["--seeds", 1, "--horizon", 5, "--jobs", 1, "--format", "json"]
    found = json.loads(arena("bounds", "--scenario", scenario, *options, expect=1).stdout)
    user, system = found["lower"]
    assert user["constant"] > 0
    assert system["constant"] is None
    assert "limited to 200 dimensions" in system["error"]
    assert len(found["upper"]) == 3
    assert "ridge penalty" in found["caveats"][0]["what"]


def test_an_unknown_scenario_is_one_line_and_exit_2():
    assert "did you mean 'paper'" in arena("bounds", "--scenario", "papre", expect=2).stderr


@pytest.mark.parametrize("scenario", ["contexts", "drift", "launches", "crowd", "principal-agent"])
def test_no_bound_is_given_for_a_world_other_than_the_one_played(scenario):
    with pytest.raises(InputError, match="the world changes or interests differ"):
        bounds(scenario, seeds=1, horizon=10, jobs=1)


def test_late_rewards_are_named_as_outside_the_upper_bounds():
    found = bounds("paper:arms=4,system_dim=3,user_dim=2,delay=5", seeds=1, horizon=20, jobs=1)
    theorems = {caveat.what: caveat.theorems for caveat in found.caveats}
    assert theorems["rewards come 5 rounds late"] == ("Theorem 1", "Theorem 2", "Theorem 3")
