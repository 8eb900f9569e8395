"""The protocol for worlds that change, as a stranger's plugin meets it."""

import csv

import attrs
import numpy as np
import pytest

from arena_worlds.users import Inflating, Informed, Myopic
from helpers import PLUGINS, SMALL, play, reachable
from incentive_arena import (
    CompensationPolicy,
    Conditions,
    Dynamics,
    InputError,
    Offer,
    RunError,
    Scenario,
    UserModel,
    World,
    compare,
    trace,
    worlds,
)
from incentive_arena.api.experiment import Experiment
from incentive_arena.registry.kinds import MECHANISM
from incentive_arena.registry.registry import Registry

MEANS = np.array([0.0, 1.0, 4.0])


def scenario_of(conditions=None, user=None, world=None, horizon=6, delay=0, **members):
    if conditions:
        members["conditions"] = lambda self, t, rng: conditions(t)
    kind = type("Scripted", (Dynamics,), {"stretch": 2, **members})

    @attrs.frozen(kw_only=True)
    class Made(Scenario):
        def world(self, rng):
            return World(np.eye(3), np.eye(3), MEANS, **{"dynamics": kind()} | (world or {}))

    return Made(user=user or Informed(), horizon=horizon, noise=0, delay=delay)


def spy(heard, offer=lambda round: Offer.none(), **members):
    members |= {
        "start": lambda self, setting: heard.append(setting),
        "offer": lambda self, round: heard.append(round) or offer(round),
        "observe": lambda self, outcome: heard.append(outcome),
    }
    return type("Spy", (CompensationPolicy,), {"handles": "all", **members})()


def test_outcomes_come_late_with_their_round_and_what_it_showed():
    def conditions(t):
        return Conditions(
            system_features=(1.0 + t)[:, None, None] * np.eye(3),
            person=t % 2,
            signal=10.0 * t,
            feedback=t[:, None] + np.array([0.1, 0.2, 0.3]),
        )

    heard = []
    trace(spy(heard, lambda r: Offer.single(r.t % 3, 9)), scenario_of(conditions, delay=2))
    assert heard[0].changes == {"features", "people", "delay"}
    assert "".join(f"{type(each).__name__[0]}{each.t} " for each in heard[1:]) == (
        "R0 R1 R2 O0 R3 O1 R4 O2 R5 O3 "
    )
    round, outcome = heard[-4:-2]
    assert (round.person, round.signal, round.features[0, 0]) == (0, 40, 5)
    assert (outcome.arm, outcome.reward, outcome.payment, outcome.feedback) == (2, 4, 9, 2.3)
    assert outcome.features.tolist() == [0, 0, 3]


def test_differing_interests_by_hand():
    # The tolls are 0, 0.5 and 1, so the arms are worth 0, 0.5 and 3 to the system.
    scenario = scenario_of(world={"user_means": [1.0, 0.5, 0.0]}, horizon=3)
    offers = [Offer.none(), Offer.single(1, 0.75), Offer.single(2, 1)]
    run = trace(spy([], lambda round: offers[round.t]), scenario)
    assert (run.regret.tolist(), run.compensation.tolist()) == ([3, 2.5, 0], [0, 0.25, 0])
    assert (run.reward.tolist(), run.totals) == ([0, 1, 4], {"money_paid": 1.75})
    inflated = trace(
        spy([], lambda round: Offer.single(2, 7)), attrs.evolve(scenario, user=Inflating())
    )
    assert inflated.reward.tolist() == [11, 11, 11]


def test_a_world_can_answer_each_pull_and_count_for_itself():
    def observe(self, pulls):
        self.means = self.means - np.eye(3)[pulls.arm[0]] * 2

    scenario = scenario_of(
        stretch=1,
        means=MEANS,
        observe=observe,
        totals=lambda self: {"left": self.means.sum()},
        horizon=4,
    )
    type(scenario.world(None).dynamics).conditions = lambda self, t, rng: Conditions(
        means=self.means[None]
    )
    assert trace("no-compensation", scenario).reward.tolist() == [4, 2, 1, 0]
    results = compare("no-compensation", scenarios=scenario, seeds=2, jobs=1)
    assert [record["left"] for record in results.to_records()] == [-3, -3]


def test_no_mechanism_moves_the_regret_of_random_choice():
    # Arm 0 is never on offer, and arm 2 is worth 4 until its first pull and 1 ever after, as
    # arm 1 is. So random choice loses 1.5 in each round up to that pull: 1.5 * (2 - 2**-5) in all.
    def observe(self, pulls):
        self.spent |= pulls.arm[0] == 2
        assert pulls.arm[0] != 0

    scenario = scenario_of(stretch=1, spent=False, observe=observe)
    type(scenario.world(None).dynamics).conditions = lambda self, t, rng: Conditions(
        means=[[0, 1, 1 if self.spent else 4]], available=[[False, True, True]]
    )
    sparing, spending = (
        play(spy([], lambda r, arm=arm: Offer.single(arm, 9)), scenario, range(300))
        for arm in (1, 2)
    )
    assert (sparing.regret.sum(axis=0).min(), spending.regret.max()) == (18, 0)
    assert np.array_equal(sparing.random_regret, spending.random_regret)
    assert sparing.random_regret.sum(axis=0).mean() == pytest.approx(1.5 * (2 - 2**-5), abs=0.35)
    alone = play(spy([]), scenario, [7])
    assert np.array_equal(alone.random_regret[:, 0], sparing.random_regret[:, 7])


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize(
    "spec", ["contexts", "crowd-money", "drift", "launches", "principal-agent"]
)
def test_no_secret_and_no_future_is_reachable_on_the_gap_track(spec, batched):
    heard, whole = [], trace("no-compensation", spec, horizon=40, seed=5)
    scenario, (world,) = worlds(f"{spec}:horizon=40,delay=2", [5])
    play(spy(heard, batched=batched), scenario, [5])
    early = heard[:10]
    t = max(each.t for each in early[1:])
    numbers = np.concatenate([a.ravel() for a in reachable(early) if isinstance(a, np.ndarray)])
    shown = whole.system_features
    past, future = (shown[: t + 1], shown[t + 1 :]) if shown.ndim == 3 else (shown, [])
    assert np.isin(past, numbers).all()  # so this search would find a leak
    secrets = [whole.means, world.means, whole.user_features, np.setdiff1d(future, past)]
    secrets += [] if whole.user_means is None else [whole.user_means]
    for secret in secrets:
        assert not np.isin(np.setdiff1d(secret, [0, 1]), numbers).any()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        (lambda n: {"means": np.zeros((n, 2))}, r"Conditions.means needs shape \(2, 3\)"),
        (lambda n: {"means": np.zeros(3)}, "Conditions.means needs shape"),
        (lambda n: {"means": np.full((n, 3), np.nan)}, "means is not finite in round"),
        (lambda n: {"means": [["a"] * 3] * n}, "means must hold numbers"),
        (lambda n: {"available": np.zeros((n, 3), bool)}, "no arm is on offer in round"),
        (lambda n: {"available": np.ones((n, 3))}, "must hold True or False"),
        (lambda n: {"system_features": np.ones((n, 3, 4))}, "system_features needs shape"),
        (lambda n: {"user_features": np.full((n, 3, 3), np.inf)}, "user_features is not finite"),
        (lambda n: {"person": np.ones(n)}, "person must hold whole numbers"),
        (lambda n: {"money_value": np.zeros(n)}, "money_value is not above 0"),
        (lambda n: {"feedback": np.zeros((n, 2, 5))}, r"feedback needs shape \(2, 3, ...\)"),
    ],
)
def test_bad_conditions_blame_the_scenario_early_or_late(fields, message):
    with pytest.raises(InputError, match=message):
        compare("no-compensation", scenarios=scenario_of(lambda t: Conditions(**fields(len(t)))))
    late = scenario_of(lambda t: Conditions(**fields(len(t))) if t[0] else Conditions())
    with pytest.raises(RunError, match=f"the scenario is at fault: .*{message}"):
        trace("no-compensation", late)


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"conditions": lambda t: Conditions(person=t if t[0] else None)}, "the same fields"),
        ({"observe": lambda self, pulls: 1 / 0}, "ZeroDivisionError"),
        ({"totals": lambda self: {"fairness": np.nan}}, "finite numbers, got 'fairness'"),
    ],
)
def test_other_faults_of_the_dynamics_blame_the_scenario(members, message):
    with pytest.raises(RunError, match=f"the scenario is at fault: .*{message}"):
        trace("no-compensation", scenario_of(**members))


@pytest.mark.parametrize("mechanism", ["ilinucb-infogap", "ilinucb-nogap", "bonus-menu"])
@pytest.mark.parametrize(
    "members",
    [
        {"estimates": lambda self: np.array([0, np.nan, 0])},
        {"estimates": lambda self: np.array([0, np.inf, 0])},
        {"estimates": lambda self: np.zeros(4)},
        {"estimates": lambda self: None},
        {"arrive": lambda self, visit: 1 / 0},
        {"choose": lambda self, round, offer: 3},
        {"choose": lambda self, round, offer: 0.5},
        {"observe": lambda self, outcome: [1, 2]},
    ],
)
def test_a_faulty_user_model_takes_the_blame(members, mechanism):
    user = type("User", (UserModel,), {"estimates": lambda self: MEANS} | members)()
    with pytest.raises(RunError, match="the user model is at fault"):
        trace(mechanism, scenario_of(user=user))


def test_what_cannot_follow_a_change_is_told_apart_before_anything_runs():
    games = ["contexts", "launches", "drift", "crowd", "principal-agent", f"{SMALL},delay=1"]
    plugin = PLUGINS / "pay_the_width.py"
    results = compare("pay-the-width", scenarios=games, plugins=plugin, horizon=20, seeds=1, jobs=1)
    statuses = [entry.status for entry in results.entries]
    assert statuses == [*["not-applicable"] * 2, *["ok"] * 3, "not-applicable"]
    with pytest.raises(InputError, match=r"not applicable in .*late outcomes"):
        trace("bonus-menu-tuned", "paper:delay=1")
    with pytest.raises(InputError, match=r"user model cannot play here: .*new features"):
        trace("no-compensation", attrs.evolve(worlds("contexts", [])[0], user=released_user()))
    with pytest.raises(InputError, match="did you mean 'delay'"):
        trace(spy([], handles=("delays",)))


def released_user():
    return type("Released", (Myopic,), {"handles": UserModel.handles})()


class PaysByThePrice(CompensationPolicy):
    sees_price = True

    def start(self, setting):
        self.pay = 1 / setting.price

    def offer(self, round):
        return Offer.menu(self.pay * round.available)


@pytest.mark.parametrize("user", ["myopic", Myopic])
def test_a_user_model_given_as_a_name_or_a_class_is_refused_at_once(user):
    with pytest.raises(InputError, match="must be a UserModel instance"):
        scenario_of(user=user)


def test_a_parameter_of_an_undecorated_scenario_is_explained():
    class Plain(type(scenario_of())):
        arms: int = 3

    with pytest.raises(InputError, match="arms is no parameter until its class is decorated"):
        Registry().configure(Plain(user=Myopic()), {"arms": "4"})


def test_only_a_policy_that_asks_is_shown_the_price():
    assert trace(PaysByThePrice(), SMALL, price=4).payment.sum() == 15
    with pytest.raises(RunError, match="sees_price"):
        trace(type("Blind", (PaysByThePrice,), {"sees_price": False})(), SMALL)


@pytest.mark.parametrize("batched", [False, True])
def test_a_trace_explains_and_saves(batched, tmp_path):
    def offer(round):
        round.log(double=2 * round.t, budget=round.budget, pair=np.ones((*round.budget.shape, 2)))
        if round.t == 1:
            round.log(**{"arm": "=late"})
        return Offer.menu(round.available * [0.5, 5.0 * round.t, 0])

    scenario = scenario_of(horizon=2, world={"arm_ids": ["tea", "=jam", "nuts"]})
    run = trace(spy([], offer, batched=batched), scenario)
    assert run.offers.tolist() == [[0.5, 0, 0], [0.5, 5, 0]]
    assert run.user_estimates.tolist() == [[0, 1, 4]] * 2
    run.save(tmp_path / "run.csv")
    run.save(tmp_path / "run.npz")
    assert np.load(tmp_path / "run.npz")["log_double"].tolist() == [0, 2]
    first, second = csv.DictReader((tmp_path / "run.csv").read_text().splitlines())
    assert (
        first.items() >= {"offered_arm": "0", "arm": "2", "payment": "0.0", "log_arm": ""}.items()
    )
    expected = {"t": "1", "offered_amount": "5.0", "arm_id": "'=jam", "best_arm_id": "nuts"}
    assert (
        second.items() >= {**expected, "double": "2", "pair_1": "1.0", "log_arm": "'=late"}.items()
    )
    with pytest.raises(InputError, match=r"\.npz or \.csv"):
        run.save(tmp_path / "run.txt")


def test_one_dynamics_for_all_worlds_carries_nothing_from_run_to_run():
    @attrs.define
    class Climbing(Dynamics):
        def __attrs_post_init__(self):
            self.stretch, self.level = 1, 0.0  # no fields, so attrs would leave them out of a copy

        def conditions(self, t, rng):
            self.level += 1
            return Conditions(means=self.level * MEANS[None])

    scenario = scenario_of(world={"dynamics": Climbing()}, horizon=3)
    assert play("no-compensation", scenario, [0, 1]).reward.T.tolist() == [[4, 8, 12]] * 2
    for _ in range(2):
        assert trace("no-compensation", scenario).reward.tolist() == [4, 8, 12]


def test_means_that_follow_features_which_a_side_cannot_see_are_drift_to_it():
    def conditions(t):
        scale = (1.0 + t)[:, None]
        return Conditions(user_features=scale[..., None] * np.eye(3), means=scale * MEANS)

    for sees_user, changes in [(False, {"drift"}), (True, {"features"})]:
        heard = []
        trace(spy(heard, sees_user=sees_user), scenario_of(conditions))
        assert heard[0].changes == changes


def test_an_informed_user_does_not_give_away_the_arms_to_come():
    heard = []
    scenario = scenario_of(lambda t: Conditions(available=t[:, None] == np.arange(3)), horizon=3)
    trace(spy(heard, sees_user=True), scenario)
    shown = [round.user_estimates.tolist() for round in heard[1::2]]
    assert shown == [[0, 0, 0], [0, 1, 0], [0, 1, 4]]


def test_a_large_crowd_is_played_in_small_batches():
    experiment = Experiment.of(Registry.load(third_party=False), scenarios="crowd:people=500000")
    (match,) = experiment.matches([experiment.registry.resolve(MECHANISM, "no-compensation")])
    assert match.largest_batch * 500_000 * 5 * 8 < 250e6  # four tastes and a value of money each
