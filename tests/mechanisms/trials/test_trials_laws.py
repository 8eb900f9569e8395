"""What must not matter to the trial rules: level, unit, shared shocks and typos."""

import attrs
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from arena_mechanisms import arena_compensation_policies
from arena_worlds.synthetic.scenario import Synthetic
from arena_worlds.users import Myopic, SampleMean
from helpers import play
from incentive_arena import Conditions, Dynamics, World

POLICIES = arena_compensation_policies()
both = pytest.mark.parametrize("name", ["trial-auction", "trial-nogap"])
few = settings(max_examples=4)


@attrs.define
class Weekends(Dynamics):
    means: np.ndarray
    size: float
    day: int

    def conditions(self, t, rng):
        return Conditions(means=self.means + self.size * (t[:, None] // self.day % 7 >= 5))


@attrs.frozen(kw_only=True)
class Moved(Synthetic):
    """The paper's world, whose means have a spread of about 0.3, in another unit and level."""

    arms: int = 20
    system_dim: int = 10
    horizon: int = 700
    unit: float = 1.0
    level: float = 0.0
    shock: tuple = ()

    def world(self, rng):
        world = super().world(rng)
        means = self.level + self.unit * world.means
        dynamics = Weekends(means, *self.shock) if self.shock else None
        return World(world.system_features, world.user_features, means, dynamics=dynamics)


@attrs.define
class Typist(Myopic):
    round: int = 0
    typo: float = 0.0

    def observe(self, outcome):
        super().observe(outcome)
        return self.typo if outcome.t == self.round else None


@attrs.define
class KnowsTheWeek(Myopic):
    """Is not misled by the shock, so that any harm is the rule's."""

    size: float = 0.0
    day: int = 1

    def observe(self, outcome):
        self.learn(outcome, outcome.reward - self.size * (outcome.t // self.day % 7 >= 5))


def cost(name, scenario, seeds=48):
    """As a share of the regret of random choice, with the floor of a score."""
    runs = play(name, scenario, range(2**34, 2**34 + seeds))
    return (runs.regret.sum() + runs.payment.sum()) / runs.random_regret.sum() + 0.01


@both
@few
@given(st.integers(-6, 6), st.floats(-1000, 1000), st.sampled_from([Myopic, SampleMean]))
def test_neither_the_level_nor_the_unit_of_rewards_matters(name, power, level, user):
    unit = 10.0**power
    moved = Moved(user=user(prior=level * unit), level=level * unit, unit=unit, noise=0.1 * unit)
    assert cost(name, moved) == pytest.approx(cost(name, Moved(user=user())), rel=0.1)


@both
@few
@given(st.floats(0, 1), st.integers(20, 60))
def test_busy_weekends_move_the_cost_by_under_a_half(name, size, day):
    calm, shaken = (cost(name, Moved(user=Myopic(), shock=shock)) for shock in ((), (size, day)))
    assert shaken == pytest.approx(calm, rel=0.5)


@both
@few
@given(st.floats(-300, 300), st.integers(10, 60))
@example(-6, 10)
@example(6, 3)
def test_a_shared_shock_of_any_size_moves_the_cost_by_under_a_half(name, size, day):
    shaken = Moved(user=KnowsTheWeek(size=size, day=day), shock=(size, day))
    assert cost(name, shaken) == pytest.approx(cost(name, Moved(user=Myopic())), rel=0.5)


@both
@few
@given(st.floats(-3, 3), st.integers(20, 60))
def test_any_shared_shock_costs_under_a_half_more_than_if_the_rule_were_told(name, size, day):
    """Falls and large shocks mislead the user too, which no rule can prevent."""

    class Told(type(POLICIES[name])):
        def observe(self, outcome):
            outcome.reward = outcome.reward - size * (outcome.t // day % 7 >= 5)
            super().observe(outcome)

    world = Moved(user=Myopic(), shock=(size, day))
    assert cost(name, world) < 1.5 * cost(Told(), world)


@both
@few
@given(st.integers(0, 60), st.sampled_from([9999, -9999, 1e100, -1e100]))
@example(0, -1e100)
def test_one_absurd_reward_moves_the_cost_by_under_a_half(name, round, typo):
    # With fewer seeds, one lock-in moves the ratio by a third.
    clean, spoilt = (
        cost(name, Moved(user=user), seeds=192)
        for user in (Myopic(), Typist(round=round, typo=typo))
    )
    assert spoilt == pytest.approx(clean, rel=0.5)
