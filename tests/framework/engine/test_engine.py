import tracemalloc

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena_worlds.users import Myopic
from helpers import SMALL, play, reachable
from incentive_arena import (
    CompensationPolicy,
    Offer,
    RunError,
    Scenario,
    UserModel,
    World,
    compare,
    trace,
    worlds,
)
from incentive_arena.engine.ledger import TOTALS, checkpoints, tally
from incentive_arena.engine.playing import play as stretches
from incentive_arena.toolkit.streams import generator


def scripted(offer, batched=False, **members):
    members |= {"offer": lambda self, round: offer(round), "batched": batched}
    return type("Scripted", (CompensationPolicy,), members)()


class Stubborn(UserModel):
    def estimates(self):
        return np.array([0.5, 0.25, 0.0])


@attrs.frozen(kw_only=True)
class ThreeArms(Scenario):
    def world(self, rng):
        return World(np.eye(3), np.eye(3), [0.0, 1.0, 4.0])


THREE_ARMS = ThreeArms(user=Stubborn(), horizon=6, noise=0)
OFFERS = [
    Offer.none(),
    Offer.single(1, 0.25),  # a tie, which goes to the named arm
    Offer.single(2, 0.25),  # refused
    Offer.single(2, 2),
    Offer.menu([0.125, 0.5, 0.5]),
    Offer.single(0, 0.5),
]


def test_six_rounds_by_hand():
    policy = scripted(lambda round: OFFERS[round.t])
    run = trace(policy, THREE_ARMS)
    assert run.arm.tolist() == [0, 1, 0, 2, 1, 0]
    assert run.payment.tolist() == [0, 0.25, 0, 2, 0.5, 0.5]
    assert run.reward.tolist() == [0, 1, 0, 4, 1, 0]

    (record,) = tally(stretches(policy, THREE_ARMS, [0], None, [0, 0]), 1, 6)
    assert dict(zip(TOTALS, record.totals, strict=True)) == pytest.approx(
        {
            "regret": 4 + 3 + 4 + 0 + 3 + 4,
            "compensation": 3.25,
            "random_regret": 6 * (4 - 5 / 3),
            "overpayment": 1.5 + 0.25 + 0.5,
            "paid_rounds": 4,
            "refusals": 1,
        }
    )


def test_runs_of_one_batch_may_make_different_kinds_of_offer():
    class Varied(CompensationPolicy):
        def start(self, setting):
            self.rng = setting.rng

        def offer(self, round):
            return OFFERS[self.rng.integers(6)]

    scenario = attrs.evolve(THREE_ARMS, horizon=40)
    together = play(Varied(), scenario, range(4))
    for seed in range(4):
        alone = play(Varied(), scenario, [seed])
        for name, values in vars(alone).items():
            np.testing.assert_array_equal(values[:, 0], getattr(together, name)[:, seed])


def test_compare_scores_the_traced_run_and_its_curves():
    (entry,) = compare(
        "ilinucb-infogap", scenarios="paper", first_seed=7, seeds=1, horizon=1500
    ).entries
    run, marks = trace("ilinucb-infogap", seed=7, horizon=1500), checkpoints(1500)
    assert (marks[0], marks[-1]) == (1, 1500)
    assert entry.regret[0] == pytest.approx(run.regret.sum(), rel=1e-12)
    assert entry.regret_curve.mean == pytest.approx(run.regret.cumsum()[marks - 1])
    assert entry.compensation_curve.mean == pytest.approx(run.payment.cumsum()[marks - 1])


@given(
    st.lists(st.integers(0, 2**32 - 1), min_size=2, max_size=9, unique=True),
    st.sampled_from(["no-compensation", "ilinucb-infogap", "ilinucb-nogap"]),
    st.sampled_from(
        ["paper", "paper-indices", "changing-arms", "clicks", "noisy-choice", "forgetful-user"]
    ),
)
def test_a_seed_plays_the_same_alone_and_in_any_batch(seeds, mechanism, scenario):
    scenario += ":horizon=120"
    together, alone = play(mechanism, scenario, seeds), play(mechanism, scenario, seeds[-1:])
    for name, values in vars(alone).items():
        np.testing.assert_array_equal(values[:, 0], getattr(together, name)[:, -1])


def test_every_mechanism_meets_the_same_world_arms_and_noise():
    first, second = (
        trace(name, "changing-arms", horizon=600) for name in ("no-compensation", "ilinucb-infogap")
    )
    assert (first.arm != second.arm).any()
    np.testing.assert_array_equal(first.means, second.means)
    np.testing.assert_array_equal(first.available, second.available)
    noises = [run.reward - run.means[run.arm] for run in (first, second)]
    np.testing.assert_allclose(*noises, atol=1e-15)
    assert noises[0].std() == pytest.approx(0.1, rel=0.1)


def test_a_policy_that_draws_numbers_disturbs_nobody_else():
    def start(self, setting):
        setting.rng.random(1000)

    drawing = play(scripted(lambda round: Offer.none(), start=start), f"{SMALL},user=logit", [0])
    np.testing.assert_array_equal(
        drawing.reward, play("no-compensation", f"{SMALL},user=logit", [0]).reward
    )


def test_no_tie_favours_an_arms_position():
    first_pulls = play("no-compensation", "paper:arms=4,horizon=1", range(400)).arm[0]
    assert np.bincount(first_pulls) == pytest.approx([100] * 4, abs=30)


def test_best_ignores_rounding_and_copes_with_infinity():
    def offer(round):
        tied, ahead = np.zeros(12), np.zeros(12)
        ahead[round.t] = 1e-6
        assert round.best(tied + 1e-13 * np.arange(12)) == round.best(tied)
        assert round.best(1e6 + 1e-7 * np.arange(12)) == round.best(tied)
        assert round.best(tied + np.inf) == round.best(tied - np.inf) == round.best(tied)
        assert (round.best(ahead) == round.t) == round.available[round.t]
        return Offer.single(round.best(tied - np.inf), 100)

    run = trace(scripted(offer), f"{SMALL},offered=4", horizon=12)
    assert (run.payment == 100).all()


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize("features", ["random-projection", "indices", "useless-features"])
@pytest.mark.parametrize("sees_user", [False, True])
def test_nothing_private_is_reachable_on_the_gap_track(batched, features, sees_user):
    handed, estimates, seed = [], [], 987_654_321

    class Candid(Myopic):
        def estimates(self):
            estimates.append(self.ridge.means)
            return self.ridge.means

    scenario, (world,) = worlds(f"{SMALL},features={features},offered=5", [seed])
    spy = scripted(
        lambda round: handed.append(round) or Offer.none(),
        batched,
        sees_user=sees_user,
        start=lambda self, setting: handed.append(setting),
        observe=lambda self, outcome: handed.append(outcome),
    )
    play(spy, attrs.evolve(scenario, user=Candid(), horizon=5), [seed, seed + 1])

    found = reachable(handed)
    numbers = np.concatenate([a.ravel() for a in found if isinstance(a, np.ndarray)])
    # A no-gap policy is shown the estimates, which proves that this search would find a leak.
    assert np.isin(estimates[-1][estimates[-1] != 0], numbers).any() == sees_user
    assert not np.isin(world.means, numbers).any()
    if features != "useless-features":  # there, x is a secret subset of what the system sees
        assert np.isin(world.user_features, numbers).any() == sees_user
    whole_numbers = {item for item in found if type(item) is int}
    assert len(whole_numbers) > 5
    assert not whole_numbers & {seed, generator("world", seed).bit_generator.seed_seq.entropy}


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize("offered", [0, 5])
def test_a_policy_that_keeps_and_overwrites_its_inputs_cannot_change_the_record(batched, offered):
    def policy(vandal):
        kept = []

        def keep(self, thing):
            kept.append(thing)
            for array in reachable(kept) if vandal else ():
                if isinstance(array, np.ndarray) and array.flags.owndata:
                    array.setflags(write=True)
                    array[...] = 0

        def offer(round):
            keep(None, round)
            kept.append(Offer.menu(np.broadcast_to(np.arange(12) / 30, round.available.shape) + 0))
            return kept[-1]

        return scripted(offer, batched, sees_user=True, start=keep, observe=keep)

    scenario = f"{SMALL},offered={offered}".replace("horizon=60", "horizon=15")
    seeds = range(3) if batched else [0]
    honest, vandalised = (play(policy(vandal), scenario, seeds, 1.0) for vandal in (False, True))
    for name, values in vars(honest).items():
        np.testing.assert_array_equal(values, getattr(vandalised, name))


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize(
    ("offer", "message"),
    [
        (lambda r: None, "returned None"),
        (lambda r: (0, 1.0), "returned a tuple"),
        (lambda r: Offer.single(None, 1), "arm is None"),
        (lambda r: Offer.menu(None), "menu is None"),
        (lambda r: Offer.single(0, None), "amount must be a real number"),
        (lambda r: Offer.single(0, "1"), "amount must be a real number"),
        (lambda r: Offer.single(0, 1j), "amount must be a real number"),
        (lambda r: Offer.single(0, np.nan), "got nan"),
        (lambda r: Offer.single(0, np.inf), "got inf"),
        (lambda r: Offer.single(0, -0.5), "got -0.5"),
        (lambda r: Offer.single(0, [1.0]), "amount must have shape"),
        (lambda r: Offer.single([0], 1), "arm must have shape"),
        (lambda r: Offer.single([], 1), "arm must"),
        (lambda r: Offer.single(1.0, 1), "arm must be an integer"),
        (lambda r: Offer.single(True, 1), "arm must be an integer"),
        (lambda r: Offer.single(-1, 1), "arm -1 is outside 0 to 11"),
        (lambda r: Offer.single(12, 1), "arm 12 is outside 0 to 11"),
        (lambda r: Offer.single(r.available.argmin(-1), 1), "is not on offer"),
        (lambda r: Offer.menu(1.0), "menu must have shape"),
        (lambda r: Offer.menu(np.ones((1, 12))), "menu must have shape"),
        (lambda r: Offer.menu(r.available[..., :1] * 1.0), "menu must have shape"),
        (lambda r: Offer.menu(r.available - 1.0), "got -1.0"),
        (lambda r: Offer.menu(r.available * np.nan), "got nan"),
        (lambda r: Offer.single(r.best(r.available * np.nan), 1), "contain NaN"),
        (lambda r: r.user_estimates, "sees_user"),
    ],
)
def test_every_invalid_offer_is_refused_with_its_round(offer, message, batched):
    policy = scripted(lambda round: offer(round) if round.t == 2 else Offer.none(), batched)
    with pytest.raises(RunError, match=f"round 2: .*{message}"):
        play(policy, f"{SMALL},offered=5", [4, 5, 6])


def test_an_invalid_offer_in_a_batch_names_its_own_seed():
    with pytest.raises(RunError, match="seed 11, round 0"):
        play(scripted(lambda round: Offer.single(0, [1, -1, 1]), True), SMALL, [10, 11, 12])


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"choose": lambda self, round, offer: -1}, "not on offer"),
        ({"observe": lambda self, outcome: np.nan}, "not finite"),
        ({"estimates": lambda self: np.zeros(2)}, "need shape"),
    ],
)
def test_a_faulty_user_model_fails_the_run(members, message):
    with pytest.raises(RunError, match=message):
        trace(
            "no-compensation", attrs.evolve(THREE_ARMS, user=type("User", (Stubborn,), members)())
        )


def test_a_world_without_regret_is_not_scored():
    class Flat(ThreeArms):
        def world(self, rng):
            return World(np.eye(3), np.eye(3), [0.1, 0.1, 0.1])

    results = compare("ilinucb-infogap", scenarios=Flat(user=Myopic(), horizon=5), seeds=1)
    assert "no regret to score against" in results.failures[0].error
    assert not results.ranking


def test_the_spending_cap_by_hand():
    seen = []
    policy = scripted(lambda round: seen.append(round.budget) or Offer.single(1, 0.375))
    run = trace(policy, THREE_ARMS, budget=1.0625)
    # The third offer is cut to 0.3125, which is still enough.
    assert run.arm.tolist() == [1, 1, 1, 0, 0, 0]
    assert seen == pytest.approx([1.0625, 0.6875, 0.3125, 0, 0, 0])
    # Here it is cut to 0.125, so the user declines and the money stays unspent.
    assert trace(policy, THREE_ARMS, budget=0.875).payment.tolist() == [0.375, 0.375, 0, 0, 0, 0]


@given(st.floats(0, 50), st.booleans())
def test_no_run_pays_more_than_the_cap(budget, menu):
    policy = (
        scripted(lambda round: Offer.menu(0.7 + np.arange(12) / 7)) if menu else "ilinucb-infogap"
    )
    payments = play(policy, SMALL, range(3), budget).payment
    assert (payments >= 0).all()
    assert max(payments.sum(axis=0).max(), payments.cumsum(axis=0).max()) <= budget
    assert not menu or payments.sum(axis=0) == pytest.approx([budget] * 3)


def test_memory_does_not_grow_with_the_horizon():
    def peak(horizon):
        scenario, _ = worlds(SMALL.replace("60", str(horizon)), [])
        tracemalloc.start()
        tally(
            stretches(
                scripted(lambda round: Offer.none(), True), scenario, range(16), None, [0, 0]
            ),
            16,
            horizon,
        )
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert peak(12_000) < 1.05 * peak(2_000)


def test_a_user_sees_its_own_runs_offer_whatever_the_others_offer():
    class Wary(Stubborn):
        def choose(self, round, offer):
            return int(offer.payments is None)

    def start(self, setting):
        self.menu = setting.rng.random() < 0.5

    def offer(self, round):
        return Offer.menu(np.ones(3)) if self.menu else Offer.none()

    policy = type("Some", (CompensationPolicy,), {"start": start, "offer": offer})()
    runs = play(policy, ThreeArms(user=Wary(), horizon=1), range(8))
    assert set(zip(runs.arm[0], runs.payment[0], strict=True)) == {(0, 1), (1, 0)}


@pytest.mark.parametrize(
    ("arm", "amount", "message"),
    [(3, 1, "arm 3 is outside 0 to 2"), (0.7, 1, "Cannot cast"), (0, None, "Cannot cast")],
)
def test_the_choice_under_an_impossible_offer_is_refused(arm, amount, message):
    policy = scripted(lambda round: round.choice([1, 2, 3], Offer.single(arm, amount)))
    with pytest.raises(RunError, match=message):
        play(policy, ThreeArms(user=Stubborn(), horizon=1), [0])


def test_a_round_whose_mask_changed_shape_never_reaches_the_kernels():
    def offer(round):
        return Offer.single(attrs.evolve(round, available=round.available[0]).best([1, 2, 3]), 0)

    with pytest.raises(RunError, match=r"round.available was replaced by one of shape \(3,\)"):
        play(scripted(offer, batched=True), ThreeArms(user=Stubborn(), horizon=1), range(4))


def test_a_scenarios_own_fields_may_have_everyday_names():
    @attrs.frozen(kw_only=True)
    class Own(ThreeArms):
        axes: int = 3
        held_out: float = 0.2

    scenario = Own(user=Myopic(), horizon=2)
    (info,) = compare("no-compensation", scenarios=scenario, seeds=1, jobs=1).scenarios
    assert (info.parameters["axes"], info.axes, scenario.is_held_out) == (3, {}, False)
