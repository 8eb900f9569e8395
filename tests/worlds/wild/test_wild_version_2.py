"""What version 2 of the wild suite added. Nothing here plays draw 0."""

import collections

import attrs
import numpy as np
import pytest

from arena_worlds.users import Informed, SampleMean
from arena_worlds.wild import Wild
from arena_worlds.wild.people import InCrowd, Misreporting
from incentive_arena import Scenario, World, compare, trace
from incentive_arena.engine.nature import SIDES, Nature, draw_world
from incentive_arena.protocol.changes import HANDLED_BY_DEFAULT

DRAWS = [[Wild(draw=draw, number=n).prepare() for n in range(40)] for draw in (1, 2, 10**12)]
SCENARIOS = [scenario for draw in DRAWS for scenario in draw]


def those(**wanted):
    found = [s for s in SCENARIOS if all(getattr(s.recipe, k) == v for k, v in wanted.items())]
    assert found
    return found


def whole_run(scenario):
    world = draw_world(scenario, seed=3)
    return world.dynamics.conditions(np.arange(scenario.horizon), np.random.default_rng(0))


@pytest.mark.parametrize("draw", DRAWS)
def test_every_draw_has_every_kind_in_the_same_shares(draw):
    found = collections.Counter(
        pair for scenario in draw for pair in scenario.axis_values().items()
    )
    shares = {
        "arms": {"two": 4},
        "means": {"needle": 4},
        "link to features": {"linear": 32, "curved": 4, "unrelated": 4},
        "drift": {"none": 33, "abrupt": 3, "gradual": 2, "single arms": 2},
        "people": {"one user": 31, "a crowd": 3, "one user with other interests": 3},
        "shared shocks": {"none": 31, "weekends": 3, "bursts": 2, "trend": 2, "wander": 2},
        "wild rewards": {"none": 33, "typos": 4, "freaks": 3},
        "stated noise": {"right": 32, "too low": 4, "too high": 4},
        "user": {"habit-forming": 3, "whimsical": 3, "small-sum-blind": 3, "deal-loving": 3},
    }
    assert {axis: {kind: found[axis, kind] for kind in shares[axis]} for axis in shares} == shares
    heights = [(abs(s.recipe.level) / s.recipe.spread, s.recipe.prior) for s in draw]
    assert 700 < max(heights)[0] < 1010
    assert {"near", "zero"} <= {prior for height, prior in heights if height >= 9.9}
    assert found["horizon", "very short"] >= 9
    assert 60_000 < sum(scenario.horizon for scenario in draw) < 70_000


def test_both_tracks_meet_only_what_policies_handle_by_default():
    met = set()
    for scenario in SCENARIOS:
        nature = Nature(scenario, [0])
        met |= {kind for side in SIDES for kind in nature.changes(side)}
        assert not nature.watches
    assert met == set(HANDLED_BY_DEFAULT)


def test_a_shock_moves_all_arms_alike_and_weekends_are_two_days_in_seven():
    for scenario in those(shocks="weekends", game="steady", rewards="gaussian"):
        scenario = attrs.evolve(scenario, horizon=7 * 840)
        rise = whole_run(scenario).means - draw_world(scenario, seed=3).means
        size = scenario.recipe.shock_size * scenario.recipe.spread
        assert np.ptp(rise, axis=1).max() < 1e-9
        assert (rise.max(), rise.mean()) == pytest.approx((size, size * 2 / 7))


@pytest.mark.parametrize("game", ["jumps", "glide", "upsets"])
def test_drift_moves_the_arms_against_each_other(game):
    for scenario in those(game=game):
        if scenario.recipe.arms > 2:
            means = whole_run(scenario).means
            assert np.ptp(means - means[0], axis=1).max() > 0.1 * means[0].std()


def test_a_needle_stands_far_above_arms_that_are_alike():
    for scenario in those(shape="needle"):
        *hay, needle = np.sort(draw_world(scenario, seed=3).means)
        if scenario.recipe.user_features != "partial":
            assert needle - max(hay) > 10 * np.ptp(hay)


@pytest.mark.parametrize("link", ["linear", "curved", "unrelated"])
def test_features_explain_the_means_only_where_the_link_is_linear(link):
    for scenario in those(link=link, user_features="complete"):
        world = draw_world(scenario, seed=3)
        fitted = world.user_features @ np.linalg.lstsq(world.user_features, world.means)[0]
        unexplained = (world.means - fitted).std() / world.means.std()
        assert unexplained < 1e-6 if link == "linear" else unexplained > 0.3


@attrs.frozen(kw_only=True)
class Pair(Scenario):
    def world(self, rng):
        return World(np.eye(2), np.eye(2), [1.0, 1.0])


@pytest.mark.parametrize("believed", [False, True])
def test_wild_rewards_are_few_and_mislead_only_a_user_who_believes_them(believed):
    user = Misreporting(SampleMean(prior=1), count=3, size=500, believed=believed)
    run = trace("no-compensation", Pair(user=user, noise=0, horizon=400), seed=1)
    assert sorted(np.abs(run.reward - 1)) == [0] * 397 + [500] * 3
    assert run.regret.sum() == 0
    assert (run.user_estimates != 1).any() == believed


def test_a_crowd_that_knows_the_common_means_makes_no_mistake():
    @attrs.frozen(kw_only=True)
    class Knowing(Scenario):
        def world(self, rng):
            return world

    class Told(Informed):
        def estimates(self):
            return world.means[None]

    world = draw_world(those(game="crowd", shocks="none", rewards="gaussian")[0], seed=3)
    regret = [
        trace("no-compensation", Knowing(user=user, horizon=50)).regret.sum()
        for user in (InCrowd(Told()), Told())
    ]
    assert regret[0] == 0 < regret[1]


# Not an expected value but a lock on the users' behaviour, which draw 0's worlds do not show.
def test_a_design_draw_always_plays_the_same():
    results = compare("bonus-menu", suite="wild:draw=1", seeds=2, horizon=60, jobs=1)
    assert (len(results.entries), results.failures) == (40, ())
    assert results.ranking[0].score == pytest.approx(6.2243445, rel=1e-6)
