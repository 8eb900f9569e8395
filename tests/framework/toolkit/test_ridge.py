import copy
import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import ridge_solution, round_at
from incentive_arena import Ridge, Rng, RunError, index_features, pick

SHAPES = {"arm space": (12, 8), "more dimensions than arms": (5, 20), "feature space": (60, 4)}
SHAPES |= {"arm space in several panels": (35, 18), "feature space in several panels": (81, 19)}


def features_for(shape, rng):
    if shape == "indices":
        return index_features(9)
    features = rng.normal(size=SHAPES[shape])
    return features / np.linalg.norm(features, axis=1, keepdims=True)


every_shape = pytest.mark.parametrize("shape", [*SHAPES, "indices"])


@every_shape
@pytest.mark.parametrize("radius", [0.0, 0.3, 2, np.array([[0.1], [1.0], [7.0]])])
def test_the_optimistic_arm_is_numpys_to_the_bit(shape, radius):
    rng = np.random.default_rng(2)
    features = features_for(shape, rng)
    ridge, arms = Ridge(np.broadcast_to(features, (3, *features.shape))), len(features)
    for t in range(30):
        round = round_at(t, np.zeros(arms), runs=3, absent=[t % arms])
        bonus = radius * ridge.widths
        arm = round.best(scores := ridge.means + bonus)
        expected = arm, pick(scores, arm), 2 * pick(bonus, arm)
        np.testing.assert_array_equal(round.optimistic(ridge, radius), expected)
        ridge.update(arm, rng.normal(size=3))


def test_the_optimistic_arm_of_one_run_comes_as_numbers():
    round = round_at(0, [0, 0])
    round.available = round.available[0]
    assert round.optimistic(Ridge([[1.0], [2.0]], 1.0), 0.5) == (1, 1.0, 2.0)


def test_the_optimistic_arm_needs_a_ridge_that_fits_the_round():
    round, ridge = round_at(0, [0, 0], runs=2), Ridge(np.ones((2, 2, 1)))
    with pytest.raises(RunError, match="contain NaN"):
        round.optimistic(ridge, np.nan)
    with pytest.raises(RunError, match="need shape"):
        round.optimistic(Ridge(np.ones((2, 3, 1))), 1.0)
    with pytest.raises(ValueError, match="features for each"):
        round.optimistic(Ridge(np.ones((2, 1))), 1.0)
    ridge.set_features(np.full((2, 2, 1), 1e9))
    with pytest.raises(ValueError, match="scale the features down"):
        round.optimistic(ridge, 1.0)


def test_a_case_by_hand():
    ridge = Ridge([[1.0, 0.0], [1.0, 1.0]], regularization=1.0)
    ridge.update(0, 3.0)  # A = diag(2, 1), b = (3, 0)
    assert (ridge.means, ridge.updates) == (pytest.approx([1.5, 1.5]), 1)
    assert ridge.widths == pytest.approx([0.5**0.5, 1.5**0.5])


@every_shape
@pytest.mark.parametrize("regularization", [1e-6, 1e-3, 0.1, 10, 1e3])
def test_matches_a_direct_solve_at_every_step(shape, regularization):
    rng = np.random.default_rng(1)
    features = features_for(shape, rng)
    arms, rewards = rng.integers(len(features), size=300), rng.normal(size=300)
    ridge = Ridge(features, regularization)
    for t in range(300):
        means, widths = ridge_solution(features, arms[:t], rewards[:t], regularization)
        np.testing.assert_allclose(ridge.means, means, atol=1e-6)
        np.testing.assert_allclose(ridge.widths, widths, rtol=1e-6)
        ridge.update(arms[t], rewards[t])


@pytest.mark.parametrize(("arms", "regularization"), [(8, 1e-6), (40, 1e-6)])
def test_a_million_nearly_collinear_updates(arms, regularization):
    rng = np.random.default_rng(2)
    features = np.full((arms, 4), 0.5) + 1e-4 * rng.normal(size=(arms, 4))
    features[-1] = [1, 0, 0, 0]  # never pulled, and far from those that are
    pulls = rng.integers(arms - 1, size=10**6)
    rewards = features[pulls] @ [0.3, -0.2, 0.5, 0.1] + 0.1 * rng.normal(size=10**6)
    ridge = Ridge(features, regularization)
    for t, (arm, reward) in enumerate(zip(pulls.tolist(), rewards.tolist(), strict=True)):
        ridge.update(arm, reward)
        if t % 997 == 0:
            assert (ridge.widths > 0).all()

    # The normal equations lose too many digits here, so the reference is least squares by SVD.
    design = np.vstack([features[pulls], np.sqrt(regularization) * np.eye(4)])
    theta = np.linalg.lstsq(design, np.r_[rewards, np.zeros(4)])[0]
    _, singular, directions = np.linalg.svd(design, full_matrices=False)
    widths = np.linalg.norm(features @ directions.T / singular, axis=1)
    np.testing.assert_allclose(ridge.widths, widths, rtol=1e-6)
    assert (abs(ridge.means - features @ theta) < 1e-6 * widths).all()


@given(st.integers(0, 10**6), st.floats(-6, 3), st.sampled_from(list(SHAPES)))
def test_widths_are_never_negative_or_nan(seed, exponent, shape):
    rng = np.random.default_rng(seed)
    features = features_for(shape, rng) * rng.choice([0, 1e-8, 1, 100], size=(SHAPES[shape][0], 1))
    features[1] = features[0]
    ridge = Ridge(features, 10**exponent)
    for arm in rng.integers(len(features), size=150):
        ridge.update(arm, rng.normal())
        assert (ridge.widths >= 0).all()
        assert np.isfinite(ridge.means).all()


@pytest.mark.parametrize("shape", SHAPES)
def test_a_batch_equals_its_runs_bit_for_bit(shape):
    rng = np.random.default_rng(3)
    # The scales make the runs fall due for a fresh solve at different times.
    features = np.array([scale * features_for(shape, rng) for scale in (1, 30, 300)])
    batch, alone = Ridge(features, 0.01), [Ridge(each, 0.01) for each in features]
    rngs = Rng.seeded("test", [0, 1, 2]), [Rng.seeded("test", seed) for seed in range(3)]
    for _ in range(300):
        arms, rewards = rng.integers(features.shape[1], size=3), rng.normal(size=3)
        batch.update(arms, rewards)
        for ridge, arm, reward in zip(alone, arms, rewards, strict=True):
            ridge.update(arm, reward)
        draws = [ridge.deviations(own) for ridge, own in zip(alone, rngs[1], strict=True)]
        np.testing.assert_array_equal(batch.deviations(rngs[0]), draws)
    np.testing.assert_array_equal(batch.means, [ridge.means for ridge in alone])
    np.testing.assert_array_equal(batch.widths, [ridge.widths for ridge in alone])


class Basis:
    """Stands in for an rng, returning each basis vector in turn to read off the square root."""

    def __init__(self):
        self.calls = 0

    def normal(self, size):
        self.calls, self.size = self.calls + 1, size
        return np.eye(size)[(self.calls - 1) % size]


@every_shape
@pytest.mark.parametrize("first_draw", [0, 20])
def test_deviations_have_the_posterior_covariance(shape, first_draw):
    rng = np.random.default_rng(4)
    features = features_for(shape, rng)
    ridge, basis = Ridge(features, 0.1), Basis()
    arms = rng.integers(len(features), size=75)
    for t, arm in enumerate(arms):
        if t == first_draw:
            ridge.deviations(basis)
        ridge.update(arm, 0.0)
    root = np.array([ridge.deviations(basis) for _ in range(basis.size)])
    gram = 0.1 * np.eye(features.shape[1]) + features[arms].T @ features[arms]
    np.testing.assert_allclose(
        root.T @ root, features @ np.linalg.solve(gram, features.T), atol=1e-10
    )


@every_shape
def test_discounting_is_weighted_least_squares(shape):
    rng = np.random.default_rng(5)
    features = features_for(shape, rng)
    arms, rewards = rng.integers(len(features), size=100), rng.normal(size=100)
    ridge = Ridge(features, 0.1)
    for t in range(100):
        if t in (30, 70):
            ridge.discount(0.5)
        ridge.update(arms[t], rewards[t])
    weights = np.repeat([0.25, 0.5, 1], [30, 40, 30])
    expected = ridge_solution(features, arms, rewards, 0.1, weights)
    np.testing.assert_allclose([ridge.means, ridge.widths], expected, atol=1e-10)


@every_shape
@pytest.mark.parametrize("delay", [0, 3])
def test_new_features_and_late_pulls_match_a_direct_solve(shape, delay):
    rng = np.random.default_rng(6)
    features = features_for(shape, rng)
    dim = features.shape[1]
    ridge, pulled, rewards = Ridge(features, 0.1), [], []
    for t in range(150):
        if t > 20 and t % 7 < 3:  # sometimes a new pool, of any size, and sometimes the same
            features = rng.normal(size=(rng.integers(2, 9) if t % 2 else len(features), dim))
        ridge.set_features(features)
        known = np.reshape(pulled[: max(0, t - delay)], (-1, dim))
        both = np.vstack([features, known])
        arms = np.arange(len(features), len(both))
        expected = np.array(ridge_solution(both, arms, rewards[: len(known)], 0.1))
        np.testing.assert_allclose(
            [ridge.means, ridge.widths], expected[:, : len(features)], atol=1e-10
        )
        pulled.append(features[arm := t // 4 % len(features)])
        rewards.append(rng.normal())
        if t >= delay:
            ridge.update(arm, rewards[t - delay], pulled[t - delay] if delay else None)


@every_shape
def test_long_streaks_of_one_arm_match_a_direct_solve(shape):
    rng = np.random.default_rng(7)
    features = features_for(shape, rng)
    arms = np.repeat(rng.integers(len(features), size=40), rng.integers(1, 200, size=40))
    rewards, ridge, basis = rng.normal(size=len(arms)), Ridge(features, 0.1), Basis()
    ridge.deviations(basis)
    for arm, reward in zip(arms, rewards, strict=True):
        ridge.update(arm, reward)
    means, widths = ridge_solution(features, arms, rewards, 0.1)
    root = np.array([ridge.deviations(basis) for _ in range(basis.size)])
    found = ridge.means, ridge.widths, np.linalg.norm(root, axis=0)
    np.testing.assert_allclose(found, [means, widths, widths], atol=1e-10)


@every_shape
@pytest.mark.parametrize(
    ("misuse", "error"),
    [
        (lambda ridge: ridge.update(1000, 0.0), IndexError),
        (lambda ridge: ridge.update(-1000, 0.0), IndexError),
        (lambda ridge: ridge.update(1.5, 0.0), IndexError),
        (lambda ridge: ridge.update(0, 0.0, np.ones(99)), ValueError),
        (lambda ridge: ridge.set_features(np.ones((3, 99))), ValueError),
        (lambda ridge: ridge.deviations(Rng.seeded("test", [1, 2])), ValueError),
    ],
)
def test_no_misuse_reaches_outside_the_arrays(shape, misuse, error):
    with pytest.raises(error, match="Ridge"):
        misuse(Ridge(features_for(shape, np.random.default_rng(8))))


@every_shape
@pytest.mark.parametrize(
    ("arm", "reward"),
    [([0, 1000], 1.0), ([0, -1], 1.0), (0, [1.0, np.nan]), (0, [1.0, -np.inf]), (0, None)],
)
def test_a_refused_update_leaves_no_trace(shape, arm, reward):
    features = features_for(shape, np.random.default_rng(8))
    ridge = Ridge(np.broadcast_to(features, (2, *features.shape)))
    with pytest.raises((IndexError, ValueError), match="Ridge was updated with"):
        ridge.update(arm, reward)
    ridge.update(1, 2.0)
    expected = ridge_solution(features, [1], [2.0], 0.1)
    np.testing.assert_allclose([ridge.means[0], ridge.widths[0]], expected, atol=1e-12)


@every_shape
@pytest.mark.parametrize("wrong", [np.nan, np.inf])
def test_features_that_are_not_finite_teach_nothing(shape, wrong):
    features = features_for(shape, np.random.default_rng(8))
    ridge, spoilt = Ridge(features), np.array(features)
    spoilt[0, 0] = wrong
    with pytest.raises(ValueError, match="features that are not finite"):
        ridge.update(0, 1.0, spoilt[0])
    ridge.set_features(spoilt)
    with pytest.raises(ValueError, match="features that are not finite"):
        ridge.update(0, 1.0)
    ridge.set_features(features)
    ridge.update(1, 2.0)
    np.testing.assert_allclose(
        ridge.means, ridge_solution(features, [1], [2.0], 0.1)[0], atol=1e-12
    )


@every_shape
@pytest.mark.parametrize("with_features", [False, True])
def test_a_run_that_is_left_out_learns_nothing(shape, with_features):
    rng = np.random.default_rng(3)
    features = features_for(shape, rng)
    batch, alone = Ridge(np.broadcast_to(features, (3, *features.shape))), Ridge(features)
    learns = rng.random((200, 3)) < 0.5
    arms, rewards = rng.integers(len(features), size=learns.shape), rng.normal(size=learns.shape)
    for arm, reward, where in zip(arms, rewards, learns, strict=True):
        pulled = features[arm] if with_features else [None] * 3
        told = np.where(where, arm, len(features)), np.where(where, reward, np.nan)
        batch.update(*told, pulled if with_features else None, where=where)
        alone.update(told[0][0], told[1][0], pulled[0], where=where[0])
    assert (batch.updates.tolist(), alone.updates) == (learns.sum(0).tolist(), learns[:, 0].sum())
    np.testing.assert_array_equal(batch.means[0], alone.means)
    for run, kept in enumerate(learns.T):
        expected = ridge_solution(features, arms[kept, run], rewards[kept, run], 0.1)
        np.testing.assert_allclose([batch.means[run], batch.widths[run]], expected, atol=1e-10)


def through_read_only_memory(ridge):
    """As joblib sends it: the larger arrays arrive in memory that must not be written."""
    kept = []
    data = pickle.dumps(ridge, 5, buffer_callback=lambda b: b.raw().nbytes < 64 or kept.append(b))
    memory = [bytes(each) for each in kept]
    pickle.loads(data, buffers=memory).update(0, 1.0)
    assert memory == [bytes(each) for each in kept]
    return pickle.loads(data, buffers=memory)


@every_shape
@pytest.mark.parametrize("branch", [copy.deepcopy, through_read_only_memory])
def test_a_copy_goes_on_exactly_as_its_original(shape, branch):
    def went_on(ridge):
        for arm in (3, 3, 1, 0, 2) * 4:
            ridge.update(arm, 0.5)
        return [ridge.means, ridge.widths, ridge.deviations(Rng.seeded("test", 0))]

    ridge = Ridge(features_for(shape, np.random.default_rng(8)))
    went_on(ridge)
    twin = branch(ridge)
    np.testing.assert_array_equal(went_on(twin), went_on(ridge))


def test_index_features_need_no_square_matrix():
    np.testing.assert_array_equal(index_features(4), np.eye(4))
    tracemalloc.start()
    ridge = Ridge(index_features(10_000), 0.1)
    ridge.update(7, 1.0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2e6
    assert ridge.means[7] == pytest.approx(1 / 1.1)


def test_old_estimates_can_be_kept_but_not_changed():
    ridge = Ridge(np.eye(2), 1.0)
    means, widths = ridge.means, ridge.widths
    ridge.update(0, 1.0)
    assert (means.tolist(), widths.tolist()) == ([0, 0], [1, 1])
    with pytest.raises(ValueError, match="read-only"):
        ridge.means[0] = 5


@pytest.mark.parametrize(
    ("features", "regularization", "message"),
    [
        ([1.0, 2.0], 0.1, "shape"),
        ([[1.0]], 0, "above 0"),
        ([[np.nan]], 0.1, "finite"),
        ([[1e9]], 0.1, "scale the features down"),
    ],
)
def test_bad_input_is_refused(features, regularization, message):
    with pytest.raises(ValueError, match=message):
        Ridge(features, regularization)


@pytest.mark.parametrize("arrange", [np.asfortranarray, lambda features: features[:, [4, 0, 2]]])
def test_a_batch_takes_features_in_any_layout(arrange):
    features = arrange(np.random.default_rng(0).normal(size=(3, 6, 4)))
    ridge = Ridge(features)
    ridge.update(np.array([0, 1, 2]), np.array([1.0, 2.0, 3.0]))
    means, widths = ridge_solution(features[2], [2], [3.0], 0.1)
    np.testing.assert_allclose([ridge.means[2], ridge.widths[2]], [means, widths])


def test_features_that_are_overwritten_in_place_do_not_go_unnoticed():
    buffer = np.eye(2)
    ridge = Ridge(buffer, regularization=1.0)
    ridge.set_features(buffer)
    with pytest.raises(ValueError, match="read-only"):
        buffer *= 2
    rows = [[1.0, 0.0]]
    ridge.set_features(rows)
    rows[0][0] = 3.0
    ridge.set_features(rows)
    assert ridge.widths == pytest.approx([3.0])


@pytest.mark.parametrize("given", [lambda same: same, lambda base: np.broadcast_to(base, (2, 2))])
def test_a_buffer_may_be_refilled_between_calls(given):
    buffer = np.eye(2)
    ridge = Ridge(given(buffer), regularization=1.0)
    for width in (2, 4, 8):
        buffer *= 2
        ridge.set_features(given(buffer))
        assert ridge.widths == pytest.approx([width, width])


@pytest.mark.parametrize("given_is_the_view", [False, True])
def test_a_write_through_another_view_is_noticed(given_is_the_view):
    owner = np.eye(2)
    given, other = (owner[:], owner) if given_is_the_view else (owner, owner[:])
    ridge = Ridge(given, regularization=1.0)
    ridge.update(0, 1.0)
    for scale in (1, 2, 4):
        for _ in range(3):
            ridge.set_features(given)
            assert ridge.means == pytest.approx([scale / 2, 0])
        other *= 2


def test_features_that_come_later_may_not_be_too_large_either():
    ridge = Ridge(np.zeros((2, 2)))
    ridge.set_features(1e9 * np.eye(2))
    with pytest.raises(ValueError, match="scale the features down"):
        _ = ridge.widths


@pytest.mark.parametrize("dim", [1, 3, 4, 5, 18])
@pytest.mark.parametrize("arms", [1, 3, 4, 7, 16, 19, 38])
def test_new_features_are_estimated_whatever_is_left_over_from_whole_tiles(arms, dim):
    rng = np.random.default_rng(0)
    first, *later = rng.standard_normal((4, 2, arms, dim))
    ridge = Ridge(first, 0.5)
    ridge.update(0, 1.0)
    inverse = np.linalg.inv(0.5 * np.eye(dim) + first[:, :1].mT @ first[:, :1])
    for features in later:
        ridge.set_features(features)
        np.testing.assert_allclose(ridge.means, np.matvec(features @ inverse, first[:, 0]))
        np.testing.assert_allclose(ridge.widths**2, np.vecdot(features @ inverse, features))
