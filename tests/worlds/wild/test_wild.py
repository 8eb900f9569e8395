"""The generator of the wild suite. Nothing here plays draw 0."""

import collections

import attrs
import numpy as np
import pytest

from arena_worlds.wild import SUITES, Wild
from arena_worlds.wild.draws import recipes
from incentive_arena import InputError, compare, worlds
from incentive_arena.engine.nature import draw_world
from incentive_arena.registry.kinds import SCENARIO
from incentive_arena.registry.registry import Registry
from incentive_arena.toolkit.arrays import are_index_features


def scenarios(draw, version):
    return [Wild(draw=draw, number=number, version=version).prepare() for number in range(40)]


def numbers(user):
    """The prior comes last, where a 0 leaves the signatures of version 1 as they were."""
    values = attrs.asdict(user, recurse=False)
    inner = numbers(values.pop("user")) if "user" in values else []
    prior = values.pop("prior", 0)
    return [*values.values(), *inner, prior]


def signature(scenario):
    """A number that moves if the features, means, changes, user, noise, shelf or horizon do."""
    world = draw_world(scenario, seed=1)
    settings = [scenario.horizon, scenario.noise_scale, scenario.offered, *numbers(scenario.user)]
    parts = [world.system_features, world.user_features, world.means, settings, world.user_means]
    if world.dynamics:
        rounds = np.arange(0, scenario.horizon, 7)
        parts += attrs.astuple(world.dynamics.conditions(rounds, np.random.default_rng(0)))
    return sum(np.cos(np.arange(np.size(p))) @ np.ravel(p) for p in parts if p is not None)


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
    ],
    2: [
        622.5886412, 1935.8825736, 446.4165139, 336.6718970, 933.4694509,
        97.8312118, 2185.4890839, 211.2875703, 1236.0374713, 5841.0262037,
        153.2603342, 2310.9003506, 118.5829869, 184.2088944, -6352.9593432,
        1520.8566515, 5406.7078236, 7598.2570289, 1105.2263550, 2501.8343352,
        292.4693995, 574.5259326, 2912.1900956, -4514.3864532, 246.8249637,
        353.8596213, 88.4671751, -568.0610466, 550.1294278, 301.4219692,
        3380.7902009, 60.6735246, 110.9735819, 3355.8929996, 805.6220647,
        4049.6431884, 55.8282376, 6553.4593319, 4530.7076007, 81.0812285,
    ],
}  # fmt: skip


@pytest.mark.parametrize("version", FROZEN)
def test_draw_0_never_changes_under_one_version(version):
    assert SUITES["wild"].version == max(FROZEN)
    members = SUITES["wild"].at_version(version).members
    registry = Registry.load(third_party=False)
    found = [registry.resolve(SCENARIO, each).instance for each in members]
    assert [(s.version, s.draw, s.number) for s in found] == [(version, 0, n) for n in range(40)]
    signatures = [signature(scenario.prepare()) for scenario in found]
    assert signatures == pytest.approx(FROZEN[version], abs=1e-6, rel=1e-10)


@pytest.mark.parametrize("draw", [1, 2, 10**12])
def test_every_draw_of_version_1_covers_every_band_of_every_axis_in_its_own_way(draw):
    bands = collections.defaultdict(set)
    for scenario in scenarios(draw, 1):
        for axis, band in scenario.axis_values().items():
            bands[axis].add(band)
    sizes = {"system features": 6, "user": 6, "structure": 5, "user's quirk": 5}
    sizes |= {"means": 4, "level": 4, "on offer": 2}
    assert {axis: len(found) for axis, found in bands.items()} == dict.fromkeys(bands, 3) | sizes
    assert 115_000 < sum(recipe.horizon for recipe in recipes(1, draw)) < 128_000
    assert not set(recipes(1, draw)) & set(recipes(1, draw + 1))


@pytest.mark.parametrize("draw", [1, 2, 3])
def test_worlds_of_version_1_are_what_their_recipes_say(draw):
    for scenario in scenarios(draw, 1):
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
    drawn = recipes(2, 3)[4].horizon
    assert worlds("wild:draw=3,number=4", [])[0].horizon == drawn
    assert worlds("wild:draw=3,number=4,horizon=77", [])[0].horizon == 77


@pytest.mark.parametrize("settings", ["number=40", "number=-1", "draw=-1", "noise=1", "version=3"])
def test_refuses_what_is_not_in_a_draw(settings):
    with pytest.raises(InputError, match=settings.split("=")[0]):
        worlds(f"wild:{settings}", [])


def test_a_released_mechanism_plays_a_whole_draw():
    members = attrs.evolve(SUITES["wild"], draw=1).members
    results = compare("bonus-menu-tuned", scenarios=members, seeds=2, horizon=30, jobs=1)
    assert (len(results.entries), results.failures) == (40, ())
