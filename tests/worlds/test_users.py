"""The user's prior, and the users with habits, whims and feelings about money."""

import attrs
import numpy as np
import pytest

from arena_worlds import arena_user_models, users
from incentive_arena import CompensationPolicy, Offer, Scenario, World, trace

LEARNERS = {name: user for name, user in arena_user_models().items() if hasattr(user, "prior")}


@attrs.frozen(kw_only=True)
class Shelf(Scenario):
    means: tuple = (0.0, 0.0)

    def world(self, rng):
        features = rng.standard_normal((len(self.means), 2))
        return World(features, features, self.means)


@attrs.frozen(kw_only=True)
class Pair(Shelf):
    noise: float = 0.0

    def world(self, rng):
        return World(np.eye(2), np.eye(2), self.means)


@attrs.define
class Script(CompensationPolicy):
    """Pays well for arm 0 at first, and then offers `amounts` for arm 1."""

    amounts: tuple = ()
    menu: bool = False

    def offer(self, round):
        arm, amount = (1, self.amounts[round.t - 1]) if round.t else (0, 100.0)
        return Offer.menu(amount * np.eye(2)[arm]) if self.menu else Offer.single(arm, amount)


@pytest.mark.parametrize("name", LEARNERS)
def test_raising_every_reward_and_the_prior_changes_no_choice(name):
    def run(level):
        means = tuple(level + np.linspace(-0.3, 0.3, 6))
        user = attrs.evolve(LEARNERS[name], prior=level)
        return trace("bonus-menu:width=0.1", Shelf(user=user, means=means, horizon=120), seed=2)

    plain, raised = run(0), run(1000)
    assert len(set(plain.arm)) > 1
    assert list(raised.arm) == list(plain.arm)
    rise = 1000 / getattr(LEARNERS[name], "value", 1)
    assert raised.user_estimates == pytest.approx(plain.user_estimates + rise, abs=1e-8)


def test_the_prior_counts_as_many_pulls_as_the_ridge_penalty():
    world = Pair(user=users.Myopic(3, prior=10), means=(2, 0), horizon=2)
    assert trace(Script((0,)), world).user_estimates[1] == pytest.approx([(3 * 10 + 2) / 4, 10])


def test_the_prior_leaves_positional_parameters_where_they_were():
    assert users.Logit(0.2, 0.5) == users.Logit(regularization=0.2, temperature=0.5)


def test_a_habit_forms_and_fades():
    world = Pair(user=users.HabitForming(habit=8, memory=2), horizon=4)
    run = trace(Script((3.9, 6.1, 0)), world)
    assert list(run.arm) == [0, 0, 1, 1]
    assert run.user_estimates.tolist() == [[0, 0], [4, 0], [6, 0], [3, 4]]


def test_whims_ignore_payments_and_keep_to_the_arms_on_offer():
    run = trace(Script((9.0,) * 2000), Pair(user=users.Whimsical(whims=0.4), horizon=2000))
    assert np.mean(run.arm == 0) == pytest.approx(0.4 / 2, abs=0.03)
    world = Shelf(user=users.Whimsical(whims=1), means=(0,) * 6, offered=2, horizon=60)
    run = trace("no-compensation", world)
    assert run.available[np.arange(60), run.arm].all()


@pytest.mark.parametrize("menu", [False, True])
@pytest.mark.parametrize(
    ("user", "refused", "taken"),
    [
        (users.Myopic(1), 0.99, 1.01),
        (users.SmallSumBlind(1, threshold=3), 2.99, 3.0),
        (users.SmallSumBlind(1, threshold=0.5), 0.99, 1.01),
        (users.DealLoving(1, thrill=0.7), 0.29, 0.31),
        (users.DealLoving(1, thrill=50), 0.09, 0.092),
    ],
)
def test_the_least_payment_that_closes_a_gap_of_one(user, refused, taken, menu):
    for amount, arm in [(refused, 0), (taken, 1)]:
        run = trace(Script((amount,), menu), Pair(user=user, means=(2, 0), horizon=2))
        assert (run.arm[1], run.payment[1]) == (arm, amount * arm)
