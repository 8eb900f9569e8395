"""A game stepped by hand is the run that `compare` scores, and shows no more than a policy sees."""

import copy

import numpy as np
import pytest

from arena_mechanisms import arena_compensation_policies
from helpers import SMALL, reachable
from incentive_arena import Game, InputError, Offer, RunError, compare, trace, worlds

POLICIES = arena_compensation_policies()
SHORT = "horizon=150"
GAMES = [
    f"{SMALL},offered=4,user=logit",
    f"contexts:arms=5,system_dim=6,{SHORT},delay=3",
    f"crowd-money:{SHORT},outside=0.3,rated=0.4,delay=7",
    f"launches:arms=12,{SHORT}",
    f"principal-learner:{SHORT},outside=0.6",
    "drift:arms=6,horizon=600,rated=0.5",
]


def played(name, game):
    policy = copy.deepcopy(POLICIES[name])
    policy.start(game.setting)
    while not game.over:
        for outcome in game.step(policy.offer(game.round)):
            policy.observe(outcome)
    return game


@pytest.mark.parametrize("name", ["lints-infogap", "ilinucb-nogap"])
def test_stepping_gives_exactly_the_runs_that_compare_scores(name):
    results = compare(name, scenarios=GAMES, seeds=3, first_seed=4, budget=20, jobs=1)
    rules = {"budget": 20, "sees_user": POLICIES[name].sees_user}
    for spec, entry in zip(GAMES, results.entries, strict=True):
        batch, one = (played(name, Game(spec, seeds, **rules)) for seeds in (range(4, 7), 5))
        assert tuple(batch.regret) == entry.regret
        assert tuple(batch.compensation) == entry.compensation
        assert {k: tuple(v) for k, v in batch.totals.items()} == entry.own_totals
        assert (one.regret, one.compensation) == pytest.approx(
            (entry.regret[1], entry.compensation[1]), rel=1e-12
        )


@pytest.mark.parametrize("spec", GAMES[-2:])
def test_totals_and_the_last_round_are_known_as_it_goes(spec):
    run, game = trace("explore-then-commit", spec, seed=2), Game(spec, 2)
    assert game.regret == 0
    for t, offered in enumerate(run.offers):
        game.step(
            Offer.single(run.offered_arm[t], offered.max()) if offered.any() else Offer.none()
        )
        last = game.last
        assert (last.arm, last.payment, last.regret) == (run.arm[t], run.payment[t], run.regret[t])
        assert game.regret == pytest.approx(run.regret[: t + 1].sum())
        assert game.compensation == pytest.approx(run.compensation[: t + 1].sum())
    with pytest.raises(RunError, match="over"):
        game.step(Offer.none())


@pytest.mark.parametrize("seeds", [7, [7, 8]])
def test_nothing_private_can_be_reached_from_what_it_shows(seeds):
    game, (world,) = Game(SMALL, seeds), worlds(SMALL, [7])[1]
    shown = [game.setting, game.round, game.step(Offer.none()), game.round]
    numbers = np.concatenate([a.ravel() for a in reachable(shown) if isinstance(a, np.ndarray)])
    assert np.isin(world.system_features, numbers).all()
    assert not np.isin(world.means, numbers).any()
    assert not np.isin(world.user_features, numbers).any()


def test_an_invalid_offer_can_be_made_again_and_each_run_may_have_its_own():
    game = Game(SMALL, [0, 1])
    with pytest.raises(RunError, match="invalid offer"):
        game.step(Offer.single(12, 1.0))
    (outcome,) = game.step([Offer.single(3, 9.0), Offer.menu(8.0 * (np.arange(12) == 5))])
    assert (outcome.t, outcome.arm.tolist(), outcome.payment.tolist()) == (0, [3, 5], [9, 8])


@pytest.mark.parametrize("seeds", [-1, [], 1.5, "3", range(10**9)])
def test_bad_seeds_are_refused(seeds):
    with pytest.raises(InputError, match="seed"):
        Game(SMALL, seeds)
