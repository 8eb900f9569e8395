import itertools

import numpy as np
import pytest

from helpers import SMALL, play, ridge_solution
from incentive_arena import CompensationPolicy, Offer, trace, worlds
from incentive_arena.registry.kinds import FEATURE_MAP, SCENARIO, SUITE, USER_MODEL
from incentive_arena.registry.registry import Registry

REGISTRY = Registry.load(third_party=False)
USERS = [entry.name for entry in REGISTRY.entries(USER_MODEL) if not entry.instance.needs]
MAPS = [entry.name for entry in REGISTRY.entries(FEATURE_MAP)]


def world_of(spec, seed=0):
    return next(worlds(spec, [seed])[1])


def residual(features, target):
    return np.abs(features @ np.linalg.lstsq(features, target)[0] - target).max()


def test_the_papers_recipe():
    world = world_of("paper:arms=2000")
    v, x = world.system_features, world.user_features
    assert (v.shape, x.shape) == ((2000, 100), (2000, 5))
    assert np.linalg.norm(v, axis=1) == pytest.approx(1)
    assert np.linalg.norm(np.linalg.lstsq(v, x)[0], axis=0) == pytest.approx(1)  # the rows of P
    assert np.linalg.norm(np.linalg.lstsq(x, world.means)[0]) == pytest.approx(1)
    # One variance for each dimension, uniform on (0, 1): their spread is 0.58 of their mean.
    assert v.var(axis=0).std() / v.var(axis=0).mean() == pytest.approx(0.58, abs=0.12)


def test_figure_2_has_figure_1s_worlds_without_the_features():
    figure_1, figure_2 = world_of("paper"), world_of("paper-indices")
    np.testing.assert_array_equal(figure_2.system_features, np.eye(100))
    np.testing.assert_array_equal(figure_2.means, figure_1.means)


@pytest.mark.parametrize("rewards", ["gaussian", "clicks"])
@pytest.mark.parametrize("features", MAPS)
def test_assumption_1_and_linear_rewards_hold(features, rewards):
    world = world_of(
        f"paper:arms=80,system_dim=14,user_dim=3,features={features},rewards={rewards}"
    )
    assert residual(world.system_features, world.user_features) < 1e-12
    assert residual(world.user_features, world.means) < 1e-12
    assert np.linalg.norm(world.system_features, axis=1) == pytest.approx(1)


def test_useless_features_are_zero_columns_of_p():
    world = world_of("useless-features")
    projection = np.linalg.lstsq(world.system_features, world.user_features)[0]
    assert (np.abs(projection).sum(axis=1) > 1e-9).sum() == 4


def test_private_attributes_scale_each_categorys_properties():
    world = world_of("paper:system_dim=12,user_dim=3,features=private-attributes")
    blocks = np.linalg.lstsq(world.system_features, world.user_features)[0].reshape(4, 3, 3)
    np.testing.assert_allclose(blocks, blocks[:, :1, :1] * np.eye(3), atol=1e-12)
    assert np.linalg.norm(blocks[:, 0, 0]) == pytest.approx(1)


@pytest.mark.parametrize(("user", "features"), list(itertools.product(USERS, MAPS)))
def test_any_user_plays_with_any_feature_map_in_lockstep(user, features):
    assert REGISTRY.resolve(USER_MODEL, user).instance.batched
    scenario = f"{SMALL},user={user},features={features},offered=6"
    together, alone = (
        play("ilinucb-infogap", scenario, [3, 4]),
        play("ilinucb-infogap", scenario, [4]),
    )
    np.testing.assert_array_equal(together.reward[:, 1:], alone.reward)


def test_arms_on_offer_are_a_uniform_subset():
    runs = play("no-compensation", "paper:arms=10,offered=3,horizon=3000", [0])
    available, means = runs.available[:, 0], world_of("paper:arms=10").means
    assert (available.sum(axis=1) == 3).all()
    assert available.mean(axis=0) == pytest.approx(0.3, abs=0.03)
    expected = [means[mask].max() - means[mask].mean() for mask in available]
    assert runs.random_regret[:, 0] == pytest.approx(expected)


def test_clicks_come_at_the_arms_rate():
    run = trace("no-compensation", "clicks", horizon=4000)
    assert set(run.reward) == {0, 1}
    assert run.reward.mean() == pytest.approx(run.means[run.arm].mean(), abs=0.025)


class Menu(CompensationPolicy):
    """Pays at random, and lets the test see what it offered and what the user thought."""

    sees_user = True

    def start(self, setting):
        self.rng = setting.rng

    def offer(self, round):
        LOG.append((round.user_estimates, self.rng.random(12) / 10))
        return Offer.menu(LOG[-1][1])


LOG = []


def watched(user, horizon=120):
    LOG.clear()
    run = trace(Menu(), f"{SMALL},user={user}", horizon=horizon)
    return run, *map(np.array, zip(*LOG, strict=True))


def ridge_means(run, weights=lambda t: 1.0):
    return np.array(
        [
            ridge_solution(run.user_features, run.arm[:t], run.reward[:t], 0.1, weights(t))[0]
            for t in range(len(run.arm))
        ]
    )


def test_the_logit_user_chooses_by_softmax():
    run, estimates, payments = watched("logit,user.temperature=0.2", horizon=5000)
    odds = np.exp((estimates + payments) / 0.2)
    expected = (odds / odds.sum(axis=1, keepdims=True)).sum(axis=0)
    assert (abs(np.bincount(run.arm, minlength=12) - expected) < 4 * np.sqrt(expected) + 1).all()


def test_the_forgetful_user_discounts_each_period():
    run, estimates, _ = watched("forgetful,user.period=25,user.keep=0.3")
    expected = ridge_means(run, lambda t: 0.3 ** (t // 25 - np.arange(t) // 25))
    np.testing.assert_allclose(estimates, expected, atol=1e-10)


def test_the_biased_users_tastes_last_and_leave_rewards_alone():
    run, estimates, payments = watched("biased,user.taste=0.3")
    tastes = estimates - ridge_means(run)
    np.testing.assert_allclose(tastes, np.broadcast_to(tastes[0], tastes.shape), atol=1e-10)
    assert 0.15 < tastes[0].std() < 0.5
    np.testing.assert_array_equal(run.arm, (estimates + payments).argmax(axis=1))


def test_the_money_scaled_user_weighs_payments():
    run, _, payments = watched("money-scaled,user.value=3")
    np.testing.assert_array_equal(run.arm, (ridge_means(run) + 3 * payments).argmax(axis=1))


def test_the_inflating_user_reports_more_but_regret_stays_true():
    run, estimates, _ = watched("inflating,user.inflation=2,noise=0")
    assert run.reward == pytest.approx(run.means[run.arm] + 2 * run.payment)
    assert run.regret == pytest.approx(run.means.max() - run.means[run.arm])
    np.testing.assert_allclose(estimates, ridge_means(run), atol=1e-10)


def signature(spec):
    """A number that moves if the features, means, user, noise, arms on offer or horizon do."""
    scenario, (world,) = worlds(spec, [1])
    run = trace("ilinucb-infogap:width=0.1", scenario, seed=1, horizon=300)
    parts = world.system_features, world.user_features, world.means, run.reward, run.available
    return scenario.horizon + sum(np.cos(np.arange(p.size)) @ np.ravel(p) for p in parts)


# Not expected values but a lock: if this fails, restore the worlds or raise the suite's version.
FROZEN = {
    ("standard", 1): {
        "paper": 9990.295642432,
        "paper-indices": 10003.593278734,
        "useless-features": 9994.017570846,
        "changing-arms": 10005.483245243,
        "clicks": 9999.224101659,
        "noisy-choice": 10001.61587126,
        "forgetful-user": 10003.592987209,
        "private-tastes": 9995.536154331,
        "dear-money": 9999.354715012,
        "inflated-rewards": 10001.411181306,
    },
    ("persuasion", 1): {
        "recommendations": 998.466656158,
        "recommendations:horizon=100": 98.466656158,
        "recommendations:lead=0.05,horizon=500": 498.023934335,
        "recommendations:lead=0.35,horizon=500": 502.545074954,
        "recommendations:lead=0.1,firmness=20,horizon=500": 496.457687427,
        "recommendations:arms=4,horizon=300": 294.878832356,
    },
    ("quick", 1): {
        "paper:horizon=1000": 990.295642432,
        "changing-arms:horizon=1000": 1005.483245243,
        "private-tastes:horizon=1000": 995.536154331,
    },
}


# test_wild.py and test_field_games.py lock the first two, and nothing is ranked on the third.
@pytest.mark.parametrize(
    "suite",
    [s for s in REGISTRY.entries(SUITE) if s.name not in ("wild", "field", "conformance")],
    ids=lambda suite: suite.name,
)
def test_a_suites_worlds_never_change_under_one_version(suite):
    found = {spec: signature(spec) for spec in suite.instance.scenarios}
    assert found == pytest.approx(FROZEN[suite.name, suite.instance.version], abs=1e-7)


def test_the_standard_suite_uses_six_users_and_every_feature_map():
    suite = REGISTRY.resolve(SUITE, "standard").instance
    used = [REGISTRY.parameters(REGISTRY.resolve(SCENARIO, s).instance) for s in suite.scenarios]
    quirks = {"logit", "forgetful", "biased", "money-scaled", "inflating"}
    assert {each["user"] for each in used} == {"myopic", *quirks}
    assert {each["features"] for each in used} == set(MAPS)
    assert ({each["horizon"] for each in used}, suite.seeds) == ({10_000}, 32)
