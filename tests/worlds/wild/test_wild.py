"""The generator of the wild suite. Nothing here plays draw 0."""

import collections

import attrs
import numpy as np
import pytest

from arena_worlds.wild import SUITES, Wild
from arena_worlds.wild.recipes import recipes
from incentive_arena import InputError, compare, worlds
from incentive_arena.engine.nature import draw_world
from incentive_arena.toolkit.arrays import are_index_features


def scenarios(draw):
    return [Wild(draw=draw, number=number).prepare() for number in range(40)]


def signature(scenario):
    """A number that moves if the features, means, user, noise, arms on offer or horizon do."""
    world = draw_world(scenario, seed=1)
    user = [getattr(scenario.user, field.name) for field in attrs.fields(type(scenario.user))]
    settings = [scenario.horizon, scenario.noise_scale, scenario.offered, *user]
    parts = world.system_features, world.user_features, world.means, np.array(settings)
    return sum(np.cos(np.arange(part.size)) @ np.ravel(part) for part in parts)


def residual(features, target):
    return np.abs(features @ np.linalg.lstsq(features, target)[0] - target).max()


# Not expected values but a lock: if this fails, restore the worlds or raise the suite's version.
FROZEN = {
    1: [
        503.5856860, 309.0587677, 9023.7003710, 6816.7113065, 336.5189127, 2593.3048414,
        1136.6109550, 3571.7262608, 6661.8023537, 3960.2107001, 525.8713832, 2678.2551810,
        1002.9344062, 892.4244799, 692.7931156, 2389.5974980, 5720.7039740, 247.8466848,
        1996.3148638, 10809.2328915, 1175.3769537, 1778.8804685, 1765.4073448, 5413.9417564,
        972.2894771, 1261.1895726, 3247.6784015, 4741.9672728, 11889.7341518, 430.5997864,
        8123.7027482, 4461.0396536, 399.6181043, 389.0737976, 721.0000004, 1547.3071484,
        611.6846083, 2209.6886998, 7615.4384631, 498.7606454,
    ]
}  # fmt: skip


def test_draw_0_never_changes_under_one_version():
    suite = SUITES["wild"]
    assert suite.members == [f"wild:draw=0,number={number}" for number in range(40)]
    assert list(map(signature, scenarios(0))) == pytest.approx(FROZEN[suite.version], abs=1e-6)


@pytest.mark.parametrize("draw", [1, 2, 10**12])
def test_every_draw_covers_every_band_of_every_axis_in_its_own_combinations(draw):
    bands = collections.defaultdict(set)
    for scenario in scenarios(draw):
        for axis, band in scenario.axis_values().items():
            bands[axis].add(band)
    sizes = {"system features": 6, "user": 6, "structure": 5, "user's quirk": 5}
    sizes |= {"means": 4, "level": 4, "on offer": 2}
    assert {axis: len(found) for axis, found in bands.items()} == dict.fromkeys(bands, 3) | sizes
    assert 115_000 < sum(recipe.horizon for recipe in recipes(draw)) < 128_000
    assert not set(recipes(draw)) & set(recipes(draw + 1))


@pytest.mark.parametrize("draw", [1, 2, 3])
def test_worlds_are_what_their_recipes_say(draw):
    for scenario in scenarios(draw):
        recipe, world = scenario.recipe, draw_world(scenario, seed=5)
        assert world.means.shape == (recipe.arms,)
        assert world.means.mean() == pytest.approx(recipe.level, abs=1e-9)
        if recipe.rewards == "clicks":
            assert 0 < world.means.min() < world.means.max() < 1
        else:
            assert world.means.std() == pytest.approx(recipe.spread)
        assert are_index_features(world.system_features) == (recipe.system_features == "indices")
        assert are_index_features(world.user_features) == (recipe.user_features == "indices")
        if recipe.user_features != "partial":
            assert residual(world.user_features, world.means) < 1e-8
        elif recipe.arms > 2 * recipe.user_dim + 2:
            assert residual(world.user_features, world.means) > 0.02 * world.means.std()
        if recipe.user_features != "indices" and recipe.system_features != "blurred":
            assert residual(world.system_features, world.user_features) < 1e-8  # Assumption 1


def test_only_draw_0_is_held_out():
    assert [Wild(draw=draw).is_held_out for draw in (0, 1, 7)] == [True, False, False]


def test_the_horizon_is_drawn_unless_given():
    drawn = recipes(3)[4].horizon
    assert worlds("wild:draw=3,number=4", [])[0].horizon == drawn
    assert worlds("wild:draw=3,number=4,horizon=77", [])[0].horizon == 77


@pytest.mark.parametrize("settings", ["number=40", "number=-1", "draw=-1", "noise=1"])
def test_refuses_what_is_not_in_a_draw(settings):
    with pytest.raises(InputError, match=settings.split("=")[0]):
        worlds(f"wild:{settings}", [])


def test_a_released_mechanism_plays_a_whole_draw():
    members = attrs.evolve(SUITES["wild"], draw=1).members
    results = compare("bonus-menu-tuned", scenarios=members, seeds=2, horizon=30, jobs=1)
    assert (len(results.entries), results.failures) == (40, ())
