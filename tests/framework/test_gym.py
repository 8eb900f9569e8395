"""The Gymnasium environments keep Gymnasium's rules, and play the arena's own runs."""

import copy

import attrs
import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.wrappers.vector import DictInfoToList, RecordEpisodeStatistics

from arena_worlds import arena_scenarios
from arena_worlds.synthetic.scenario import Synthetic
from arena_worlds.users import Informed, Myopic
from helpers import SMALL, own_imports, reachable, ridge_solution
from incentive_arena import (
    ArenaWarning,
    Conditions,
    Dynamics,
    Game,
    InputError,
    Observer,
    RunError,
    Scenario,
    World,
    compare,
    index_features,
    worlds,
)

ID = "incentive_arena.gym:Arena-v0"
FROM_FILES = {"market", "ratings", "arms"}
GAMES = [
    f"{SMALL},offered=4,user=logit",
    "contexts:arms=5,system_dim=6,delay=3",
    "crowd-money:outside=0.3,rated=0.4,delay=7",
    "launches:arms=12,outside=0,delay=2",
    "principal-learner:rated=0.5",
]
MENU_FROM_OBSERVATION = """
import attrs
from incentive_arena import CompensationPolicy, Observer, Offer, hookimpl

@attrs.define
class Curious(CompensationPolicy):
    handles = ("all", "walk-aways", "unrated")

    def start(self, setting):
        self.observer = Observer(setting)

    def offer(self, round):
        arms = len(round.available)
        return Offer.menu(1.5 * self.observer.observation(round)[2 * arms : 3 * arms])

    def observe(self, outcome):
        self.observer.observe(outcome)

@hookimpl
def arena_compensation_policies():
    return {"curious": Curious()}
"""


class Shoppers(Dynamics):
    def conditions(self, t, rng):
        return Conditions(person_features=np.column_stack([t, -t]), signal=t + 0.5)


@attrs.frozen(kw_only=True)
class Shelf(Scenario):
    """Three arms worth 1, 2 and 3, to someone who knows it."""

    user: Informed = Informed()
    noise: float = 0.0
    horizon: int = 4

    def world(self, rng):
        public = {"raters": np.sinh([0.0, 1.0, 2.0]), "level": np.zeros(2)}
        arms = index_features(3)
        return World(arms, arms, [1, 2, 3], dynamics=Shoppers(), public=public)


@attrs.frozen(kw_only=True)
class NoMoney(Synthetic):
    allows_pay = False


@attrs.define
class Follower(Myopic):
    def choose(self, round, offer):
        return offer.arm


def passes_the_checker(scenario):
    env = gymnasium.make(ID, scenario=scenario, horizon=5).unwrapped
    check_env(env, skip_close_check=True)
    batch = gymnasium.make_vec(ID, 2, scenario=env.game.scenario)
    assert batch.reset()[0] in batch.observation_space
    for _ in range(7):
        seen, reward, *_ = batch.step(batch.action_space.sample())
        assert seen in batch.observation_space
        assert np.isfinite(reward).all()


@pytest.mark.filterwarnings("error", "ignore:this scenario scores a board")
@pytest.mark.parametrize("scenario", [*sorted(arena_scenarios().keys() - FROM_FILES), *GAMES])
def test_every_scenario_passes_gymnasiums_checker(scenario):
    passes_the_checker(scenario)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("name", ["market", "ratings"])
def test_so_do_those_made_from_a_file(name, tmp_path):
    rng = np.random.default_rng(0)
    rows = [f"u{u},i{i},{1 + i // 4 + rng.integers(3)}" for u in range(40) for i in range(12)]
    (tmp_path / "shop.csv").write_text("\n".join(["user,item,rating", *rows]))
    passes_the_checker(f"{name}:file={tmp_path / 'shop.csv'}")


def episode(env, seed):
    """Pays 1.5 times each arm's width, and returns the summed regret and compensation."""
    (seen, _), arms, over, total = env.reset(seed=seed), env.action_space.shape[-1], False, 0
    while not np.all(over):
        seen, _, over, _, info = env.step(1.5 * seen[..., 2 * arms : 3 * arms])
        total += np.array([info["regret"], info["compensation"]])
    return total


def test_an_episode_is_the_run_that_compare_scores(tmp_path):
    (plugin := tmp_path / "curious.py").write_text(MENU_FROM_OBSERVATION)
    rules = {"horizon": 40, "budget": 9}
    with own_imports():
        results = compare(
            "curious", scenarios=GAMES, seeds=3, first_seed=4, plugins=plugin, jobs=1, **rules
        )
    for scenario, entry in zip(GAMES, results.entries, strict=True):
        scored = np.array([entry.regret, entry.compensation])
        assert scored[1].min() > 0
        batch = gymnasium.make_vec(ID, 3, scenario=scenario, **rules)
        assert episode(batch, 4) == pytest.approx(scored)
        one = gymnasium.make(ID, scenario=scenario, **rules)
        assert episode(one, 5) == pytest.approx(scored[:, 1])


@pytest.mark.parametrize("scenario", GAMES[1:3])
def test_the_batch_is_gymnasiums_own_vector_of_single_runs_through_resets(scenario):
    ours, theirs = (
        gymnasium.make_vec(ID, 3, mode, scenario=scenario, horizon=10, budget=2)
        for mode in ("vector_entry_point", "sync")
    )
    assert ours.metadata["autoreset_mode"] == theirs.metadata["autoreset_mode"]
    assert data_equivalence(ours.reset(seed=7), theirs.reset(seed=7))
    for _ in range(25):
        action = ours.action_space.sample()
        assert data_equivalence(ours.step(action), theirs.step(action))
    assert data_equivalence(ours.reset(seed=[9, None, 2]), theirs.reset(seed=[9, None, 2]))


def test_gymnasiums_vector_wrappers_work():
    env = DictInfoToList(RecordEpisodeStatistics(gymnasium.make_vec(ID, 2, scenario=Shelf())))
    env.reset(seed=0)
    for _ in range(9):
        *_, infos = env.step(np.array([[0, 0, 0], [2.5, 0, 0]]))
    assert [info["episode"]["r"] for info in infos] == [4 * 3, 4 * (1 - 2.5)]


def test_unseeded_resets_play_new_design_seeds_and_repeat_after_a_seed():
    def seeds(first):
        env = gymnasium.make(ID, scenario=SMALL)
        return [env.reset(seed=seed)[1]["seed"] for seed in (first, None, None)]

    assert seeds(3) == seeds(3)
    assert seeds(3)[0] == 3
    drawn = seeds(3)[1:] + seeds(4)[1:] + seeds(None) + seeds(None)
    assert len(set(drawn)) == 10
    assert min(drawn) >= 2**32


def test_training_on_a_boards_own_draw_is_warned_of():
    with pytest.warns(ArenaWarning, match="another draw"):
        gymnasium.make(ID, scenario="wild", horizon=2).reset()


def test_an_observation_by_hand():
    env = gymnasium.make(ID, scenario=Shelf(outside=0), budget=10)
    env.reset(seed=0)
    for menu in ([2.5, 0, 0], [0, 0, 0.5], [0, 0, 1]):
        seen, *_ = env.step(np.array(menu))
    rows = {
        "available": [1, 1, 1],
        "mean": [1 / 1.1, 0, 6 / 2.1],
        "width": np.sqrt([0.1 / 1.1, 1, 0.1 / 2.1]),
        "novelty": [1 / 2, 1, 1 / 3],
        "recency": [1 / 3, 0, 1],
        "payment": [2.5, 0, 1],
        "reward": [1, 0, 3],
    }
    assert tuple(rows) == Observer.ROWS
    others = [3 / 4, 0.6, 0, 3, -3, 3.5, 0, 1, 2]
    assert seen == pytest.approx(np.concatenate([*rows.values(), others]), rel=1e-6)
    assert env.step(np.array([0, 0, 1]))[0][21:23] == pytest.approx([1, 0.5])


def test_the_means_are_those_of_a_direct_solve():
    env = gymnasium.make(ID, scenario=SMALL, price=0)
    env.reset(seed=1)
    steps = [env.step(env.action_space.sample()) for _ in range(30)]
    arms, rewards = [step[4]["arm"] for step in steps], [step[1] for step in steps]
    (world,) = worlds(SMALL, [1])[1]
    means, _ = ridge_solution(world.system_features, arms, np.array(rewards), 0.1)
    assert steps[-1][0][12:24] == pytest.approx(means, abs=1e-6)


def test_an_observation_does_not_depend_on_what_a_gap_policy_cannot_see():
    # Both users take the arm that is paid so well, whatever they believe.
    def seen(user):
        env = gymnasium.make(ID, scenario=f"{SMALL},user={user}")
        env.reset(seed=2)
        return [env.step(100 * np.eye(12)[t % 5])[0] for t in range(9)]

    assert np.array_equal(seen("myopic"), seen("biased"))
    game, (world,) = Game(SMALL, 2), worlds(SMALL, [2])[1]
    arrays = [a for a in reachable(Observer(game.setting)) if isinstance(a, np.ndarray)]
    assert arrays
    assert not any(np.isin(world.means, array).any() for array in arrays)


@pytest.mark.parametrize(
    ("changes", "rewards"),
    [
        ({}, [1 - 6, 3, 3, 3 - 2]),
        ({"delay": 2}, [-6, 0, 1, 3 - 2]),
        ({"rated": 0}, [-6, 0, 0, -2]),
        ({"outside": 3.5}, [1 - 6, 3.5, 3.5, 3 - 2]),
        ({"outside": 3.5, "delay": 1}, [-6, 1, 3.5, 3.5 - 2]),
        ({"outside": 3.5, "rated": 1e-9, "delay": 1}, [-6, 3.5e-9, 3.5e-9, -2]),
    ],
)
def test_a_reward_is_what_is_observed_less_the_price_of_the_payment(changes, rewards):
    env = gymnasium.make(ID, scenario=Shelf(**changes), price=2)
    env.reset(seed=0)
    steps = [env.step(np.array(menu)) for menu in ([3, 0, 0], [0, 0, 0], [0, 0, 0], [0, 0, 1])]
    assert [step[1] for step in steps] == pytest.approx(rewards)
    assert [step[2] for step in steps] == [False, False, False, True]


def test_without_money_the_best_paid_arm_is_recommended():
    scenario = NoMoney(user=Follower(), arms=3, system_dim=5)
    env = gymnasium.make_vec(ID, 2, scenario=scenario)
    env.reset(seed=0)
    info = env.step(np.array([[0.1, 0.2, 0.9], [0.3, 0.2, 0]]))[4]
    assert (info["arm"].tolist(), info["payment"].tolist()) == ([2, 0], [0, 0])


def test_a_copy_plays_on_alike():
    env = gymnasium.make(ID, scenario=GAMES[2]).unwrapped
    env.reset(seed=0)
    env.step(action := env.action_space.sample())
    assert data_equivalence(copy.deepcopy(env).step(action), env.step(action))


def test_bad_input_is_named_and_loses_nothing():
    env = gymnasium.make_vec(ID, 2, scenario=Shelf())
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(np.zeros((2, 3)))
    env.reset(seed=0)
    for action, words in [(-np.ones((2, 3)), "at least 0"), (np.zeros(3), r"shape \(2, 3\)")]:
        with pytest.raises(RunError, match=words):
            env.step(action)
    for bad, words in [
        ({"seed": [1]}, "2 seeds"),
        ({"seed": -1}, "a seed"),
        ({"options": {"reset_mask": np.array([True, False])}}, "lockstep"),
    ]:
        with pytest.raises(InputError, match=words):
            env.reset(**bad)
    assert env.step(np.zeros((2, 3)))[0][0, 21] == 1 / 4
    with pytest.raises(InputError, match="max_payment"):
        gymnasium.make(ID, max_payment=0)
