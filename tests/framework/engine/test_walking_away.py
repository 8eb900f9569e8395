"""People who buy nothing or say nothing, and offers that carry more than money."""

import csv
import math

import attrs
import numpy as np
import pytest

from arena_mechanisms import arena_compensation_policies
from arena_worlds import arena_scenarios, arena_user_models
from arena_worlds.users import Informed, Logit, MoneyScaled, Myopic, SampleMean
from helpers import SMALL, play, ridge_solution
from incentive_arena import (
    CompensationPolicy,
    Conditions,
    Dynamics,
    Game,
    InputError,
    Offer,
    RunError,
    Scenario,
    UserModel,
    World,
    compare,
    trace,
)

POLICIES = arena_compensation_policies()
FOLLOWERS = [
    "no-compensation",
    "ilinucb-infogap",
    "ilinucb-nogap",
    "bonus-menu",
    "lints-infogap",
    "lints-nogap",
]


@attrs.frozen(kw_only=True)
class Shelf(Scenario):
    """Arms worth 1, 2 and 3, with no noise."""

    user: UserModel = attrs.Factory(Informed)
    noise: float = 0.0
    horizon: int = 6
    user_means: tuple | None = None
    dynamics: Dynamics | None = None

    def world(self, rng):
        extras = {"user_means": self.user_means, "dynamics": self.dynamics}
        return World(np.eye(3), np.eye(3), [1.0, 2.0, 3.0], **extras)


class Queue(Dynamics):
    def conditions(self, t, rng):
        return Conditions(person=t % 2, person_features=np.column_stack([t, -t]))


@pytest.mark.parametrize(
    ("outside", "offer", "expected"),
    [
        (4, Offer.none(), (3, 0, 0)),
        (4, Offer.single(1, 1.9), (3, 0, 0)),
        (4, Offer.single(1, 2.0), (1, 2, 2)),
        (4, Offer.menu([3.5, 0, 0.9]), (0, 3.5, 3)),
        (3, Offer.none(), (2, 0, 0)),
        (2.5, Offer.single(0, 2.0), (0, 2, 2)),
        (None, Offer(0, 1.0, [1.0, 0.5, 0]), (0, 2, 2)),
    ],
)
def test_the_choice_and_its_regret_are_as_worked_out_by_hand(outside, offer, expected):
    game = Game(Shelf(outside=outside))
    (outcome,) = game.step(offer)
    assert (outcome.arm, outcome.payment, game.regret) == expected
    assert outcome.bought == outcome.rated == (outcome.arm < 3) == (not math.isnan(outcome.reward))


def test_an_arm_on_top_of_a_menu_stays_within_the_budget():
    (outcome,) = Game(Shelf(), budget=5).step(Offer(0, 4.0, [4.0, 0, 0]))
    assert outcome.payment == pytest.approx(5)
    assert outcome.payment <= 5
    with pytest.raises(RunError, match="no arm to pay it for"):
        Game(Shelf()).step(Offer(amount=1.0))


def test_a_toll_must_also_beat_walking_away():
    game = Game(Shelf(user_means=(1, 0, 0.5), outside=2), sees_user=True)
    assert game.round.shortfall(2) == 1.5
    game.step(Offer.single(2, 1.75))  # worth 3 - 1.5 to the system, against 2
    game.step(Offer.none())
    assert (game.regret, game.compensation) == (0.5, 0.25)


def test_a_walk_away_that_no_payment_could_bring_about_is_not_the_best():
    keen = Shelf(user_means=(5, 0, 4.5), outside=4)  # the system would rather that they left
    game = Game(keen)
    game.step(Offer.single(2, 0.5))
    assert (game.regret, game.compensation) == (0, 0)
    assert trace("no-compensation", keen).best_arm.tolist() == [2] * 6
    mistaken = trace("no-compensation", attrs.evolve(keen, user=Myopic()))
    assert not mistaken.bought.any()
    assert not mistaken.regret.any()


def test_walking_away_is_valued_in_the_users_own_money():
    game = Game(Shelf(user=MoneyScaled(value=0.25), outside=1), sees_user=True)
    assert game.round.shortfall(0) == 4
    assert [game.step(Offer.single(0, pay))[0].bought for pay in (3.9, 4)] == [False, True]


def test_a_logit_user_walks_away_with_logit_odds():
    game = Game(Shelf(user=Logit(temperature=1), outside=math.log(6)), range(2000))
    (outcome,) = game.step(Offer.single(0, math.log(4)))
    assert np.bincount(outcome.arm) / 2000 == pytest.approx(np.array([4, 1, 1, 6]) / 12, abs=0.03)


def test_only_a_share_of_rewards_is_told_but_the_buyer_knows_them_all():
    spec = f"{SMALL},rated=0.25".replace("horizon=60", "horizon=400")
    game, heard = Game(spec, range(8)), []
    while not game.over:
        heard += game.step(Offer.none())
    rated, rewards = (np.array([getattr(o, name) for o in heard]) for name in ("rated", "reward"))
    tidy = play("no-compensation", spec.replace("rated=0.25", "rated=1"), range(8))
    assert rated.mean() == pytest.approx(0.25, abs=0.03)
    np.testing.assert_array_equal([o.arm for o in heard], tidy.arm)
    np.testing.assert_array_equal(rewards, np.where(rated, tidy.reward, np.nan))
    assert game.totals["ratings"].tolist() == rated.sum(axis=0).tolist()


@pytest.mark.parametrize("user", [Myopic(), SampleMean()])
def test_a_crowd_learns_only_from_ratings(user):
    run = trace("explore-then-commit:payment=9", Shelf(user=user, dynamics=Queue(), rated=0))
    assert run.bought.all()
    assert not run.user_estimates.any()


def test_a_crowd_is_not_shown_a_reward_that_nobody_rated():
    class Tally(Informed):
        handles = ("people", "unrated")

        def observe(self, outcome):
            assert (np.isnan(outcome.reward) == ~outcome.rated).all()
            return outcome.reward + 1

    run = trace("no-compensation", Shelf(user=Tally(), dynamics=Queue(), rated=0.5, horizon=20))
    assert 0 < run.rated.sum() < 20
    assert run.reward.tolist() == (3 + run.rated).tolist()


def test_a_subclass_with_methods_of_its_own_does_not_inherit_the_claim():
    class Stubborn(Myopic):
        def choose(self, round, offer):
            return round.best(round.user_estimates)  # so it could never leave

    class Counting(type(POLICIES["bonus-menu"])):
        def observe(self, outcome):
            self.ridge.update(outcome.arm % 3, np.nan_to_num(outcome.reward))

    with pytest.raises(InputError, match="Stubborn has methods of its own, so it must name walk-"):
        Game(Shelf(user=Stubborn(), outside=1))
    with pytest.raises(InputError, match="must name unrated in a `handles` of its own"):
        trace(Counting(), Shelf(rated=0.5))
    assert trace(Counting(), Shelf(user=Stubborn(), delay=1)).bought.all()


def test_a_purchase_is_told_at_once_and_its_rating_late():
    game = Game(Shelf(dynamics=Queue(), rated=1 - 1e-12, delay=2, horizon=4))
    heard = [game.step(Offer.single(t % 3, 5.0)) for t in range(4)]
    told = [[(o.t, o.arm, o.bought, o.payment, o.follow_up) for o in each] for each in heard]
    assert told == [
        [(0, 0, True, 5, False)],
        [(1, 1, True, 5, False)],
        [(0, 0, False, 0, True), (2, 2, True, 5, False)],
        [(1, 1, False, 0, True), (3, 0, True, 5, False)],
    ]
    rating, purchase = heard[3]
    assert (rating.rated, rating.reward, purchase.rated) == (True, 2, False)
    assert math.isnan(purchase.reward)
    assert (rating.person, rating.person_features.tolist()) == (1, [1, -1])
    silent = Game(Shelf(rated=0, delay=1))
    assert [len(silent.step(Offer.none())) for _ in range(6)] == [1] * 6


@pytest.mark.parametrize("name", ["ilinucb-infogap", "ilinucb-nogap", "bonus-menu"])
def test_the_confidence_rules_agree_with_a_direct_solve_on_the_rated_pulls(name):
    outside, spec = 0.1, f"{SMALL},offered=2,outside=0.1,rated=0.5"
    run = trace(f"{name}:width=0.2", spec, seed=1, horizon=120)
    features = run.user_features if name == "ilinucb-nogap" else run.system_features
    assert 2 < run.rated.sum() < run.bought.sum() < 120
    for t in range(120):
        (seen,) = np.nonzero(run.rated[:t])
        means, widths = ridge_solution(features, run.arm[seen], run.reward[seen], 0.1)
        log_term = math.log((1 + len(seen) / 0.1) / 0.01)
        bounds = 0.2 * (0.1 * math.sqrt(features.shape[1] * log_term) + 0.1**0.5) * widths
        scores = means + bounds * (2 if name == "ilinucb-infogap" else 1)
        here = run.available[t]
        arm, own, expected = run.offered_arm[t], run.user_estimates[t], bounds * here
        if name != "bonus-menu":
            assert scores[arm] == pytest.approx(scores[here].max())
            pay = (
                4 * bounds[arm]
                if name == "ilinucb-infogap"
                else max(*own[here], outside) - own[arm]
            )
            expected = pay * (np.arange(12) == arm) * (scores[arm] >= outside)
        np.testing.assert_allclose(run.offers[t], expected, atol=1e-9)


@pytest.mark.parametrize("name", FOLLOWERS)
def test_a_run_is_the_same_alone_and_in_either_form(name):
    spec = "contexts:arms=5,system_dim=6,horizon=90,outside=0.3,rated=0.6,delay=2"
    kind, narrow = type(POLICIES[name]), {} if name == "no-compensation" else {"width": 0.1}
    name, one_run = kind(**narrow), type("OneRun", (kind,), {"batched": False})(**narrow)
    together = play(name, spec, range(3))
    assert not together.bought.all()
    for other in (play(name, spec, [2]), play(one_run, spec, [1, 2])):
        np.testing.assert_array_equal(other.arm[:, -1], together.arm[:, 2])
        np.testing.assert_allclose(other.payment[:, -1], together.payment[:, 2], atol=1e-12)


WITHOUT_FILES = [name for name, each in arena_scenarios().items() if not hasattr(each, "file")]
ANYWHERE = [name for name, user in arena_user_models().items() if not user.needs]


@pytest.mark.parametrize("spec", [*WITHOUT_FILES, *(f"drift:user={name}" for name in ANYWHERE)])
def test_both_work_in_every_scenario_and_with_every_user(spec):
    spec += ("," if ":" in spec else ":") + "horizon=30,rated=0.5,outside="
    stays, leaves = (play("no-compensation", spec + far, [0, 1]) for far in ("-1e9", "1e9"))
    assert stays.bought.all()
    assert 0 < stays.rated.mean() < 1
    assert leaves.bought.mean() < 0.2  # a whim buys whatever it costs
    assert not leaves.regret[~leaves.bought].any()


def test_a_policy_that_says_only_all_is_not_applicable():
    class Released(CompensationPolicy):
        handles = "all"

        def offer(self, round):
            return Offer.none()

    results = compare(Released(), scenarios=[f"{SMALL},outside=0", f"{SMALL},rated=0.9"], seeds=1)
    assert [entry.error for entry in results.not_applicable] == [
        "it does not handle people who buy nothing (walk-aways)",
        "it does not handle purchases that are not rated (unrated)",
    ]


def test_a_world_that_counts_pulls_must_say_that_it_expects_walk_aways():
    class Counting(Dynamics):
        def observe(self, pulls):
            pass

    with pytest.raises(InputError, match="walk-aways"):
        Game(Shelf(dynamics=Counting(), outside=0))


def test_a_trace_leaves_the_cells_of_a_walk_away_empty(tmp_path):
    run = trace("explore-then-commit:rounds=1,payment=9", Shelf(outside=4, horizon=2))
    run.save(tmp_path / "run.csv")
    bought, left = csv.DictReader((tmp_path / "run.csv").read_text().splitlines())
    assert (bought["arm"], bought["bought"]) == (str(run.arm[0]), "True")
    assert [left[n] for n in ("arm", "best_arm", "reward", "bought")] == ["", "", "", "False"]


@pytest.mark.parametrize("user_is_batched", [False, True])
def test_a_message_reaches_the_user_model(user_is_batched):
    class Reader(Informed):
        batched = user_is_batched

        def choose(self, round, offer):
            return round.choice(offer.message, offer)

    game = Game(Shelf(user=Reader()), [0, 1])
    whole = Offer.none(message=[[9, 0, 0], [0, 9, 0]])
    each = [Offer.recommend(1, message=[0, 0, 0]), Offer.recommend(1, message=[0, 0, 1])]
    assert [game.step(offer)[0].arm.tolist() for offer in (whole, each)] == [[0, 1], [1, 2]]
    with pytest.raises(RunError, match="run axis"):
        game.step(Offer.none(message=[1, 2, 3]))
