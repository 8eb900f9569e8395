"""The round loop."""

import math
from collections.abc import Iterator, Sequence

import attrs
import numpy as np

from incentive_arena.engine.nature import Conditions, Nature, draw_world
from incentive_arena.engine.offers import InvalidOffer, capped
from incentive_arena.engine.players import ROUND, RUN, Policies, Position, Users
from incentive_arena.errors import RunError
from incentive_arena.protocol.players import CompensationPolicy
from incentive_arena.protocol.rounds import Round
from incentive_arena.protocol.worlds import Scenario
from incentive_arena.toolkit.arrays import Floats, Ints, Mask, every_run, pick, read_only

# Held back from a spending cap, so that rounding in a sum of payments cannot pass it.
_RESERVE = 1e-10
LEAST_PAYMENT = 1e-9
"""Less than this is rounding, and does not count as a paid round or a refused offer."""


@attrs.frozen
class Stretch:
    """The record of consecutive rounds. Shapes are (rounds, runs) unless noted."""

    arm: Ints
    reward: Floats
    payment: Floats
    regret: Floats
    random_regret: Floats
    """The expected regret of choosing uniformly among the same arms."""
    overpayment: Floats
    refused: Mask
    available: Mask
    """(rounds, runs, arms)"""


def play(
    policy: CompensationPolicy,
    scenario: Scenario,
    seeds: Sequence[int],
    budget: float | None,
    position: Position,
) -> Iterator[Stretch]:
    """Play one run for each seed, a stretch at a time so that memory stays flat."""
    position[ROUND] = position[RUN] = -1
    game = _Game(policy, scenario, seeds, budget, position)
    try:
        for first in range(0, scenario.horizon, game.stretch):
            yield game.play(range(first, min(first + game.stretch, scenario.horizon)))
    except InvalidOffer as invalid:
        if invalid.run is not None:
            position[RUN] = int(invalid.run)
        raise


def whereabouts(position: Position, seeds: Sequence[int]) -> str:
    """`position` in words, such as "seed 3, round 17"."""
    if position[RUN] >= 0 or len(seeds) == 1:
        who = f"seed {seeds[position[RUN]]}"
    else:
        who = f"seeds {seeds[0]} to {seeds[-1]}"
    return f"{who}, round {position[ROUND]}" if position[ROUND] >= 0 else f"{who}, at the start"


class _Game:
    def __init__(
        self,
        policy: CompensationPolicy,
        scenario: Scenario,
        seeds: Sequence[int],
        budget: float | None,
        position: Position,
    ) -> None:
        worlds = [draw_world(scenario, seed) for seed in seeds]
        private = [world.user_features for world in worlds]
        shown = private if policy.sees_user else [world.system_features for world in worlds]
        self._nature = Nature(scenario, seeds, worlds)
        self._user = Users(scenario.user, "user", private, scenario, seeds, position)
        self._policy = Policies(policy, "policy", shown, scenario, seeds, position)
        self._sees_user = policy.sees_user
        self._position = position
        self._capped = budget is not None
        self._budget = np.full(len(seeds), math.inf if budget is None else budget * (1 - _RESERVE))
        # The policy gets copies of everything, so that nothing it does to them reaches the record.
        self._shown_pool = read_only(np.ones(self._nature.means.shape, dtype=bool))
        self._shown_tie_order = read_only(self._nature.tie_order.copy())
        self.stretch = min(512, max(16, 2**17 // worlds[0].means.size))

    def play(self, rounds: range) -> Stretch:
        nature, policy, user = self._nature, self._policy, self._user
        conditions = nature.conditions(len(rounds))
        arms, named = np.full((2, *conditions.noise.shape), -1)
        rewards, payments, promised, shortfalls = np.zeros((4, *conditions.noise.shape))

        for i, t in enumerate(rounds):
            self._position[ROUND] = t
            available, estimates = conditions.available[i], user.estimates(nature.means.shape)
            round = Round(
                t, available, self._budget, estimates, nature.tie_order, nature.whole_pool
            )

            offer = policy.offer(self._as_shown(round), available, nature.whole_pool)
            if self._capped:
                offer = capped(offer, self._budget)
            if offer.arm is not None:
                named[i], promised[i] = offer.arm, offer.amount

            arms[i] = arm = user.choose(round, offer)
            payments[i] = payment = offer.paid_for(arm)
            shortfalls[i] = round.shortfall(arm)
            if self._capped:
                self._budget = self._budget - payment

            reward = nature.reward(pick(nature.means, arm), conditions.noise[i])
            rewards[i] = reward = user.observe(arm, reward, payment)
            policy.observe(arm, reward, payment)

        self._require_sane_user(rounds, conditions, arms, rewards + shortfalls)
        return Stretch(
            arm=arms,
            reward=rewards,
            payment=payments,
            regret=conditions.best_mean - nature.means[every_run(arms.shape[1]), arms],
            random_regret=conditions.best_mean - conditions.average_mean,
            overpayment=np.maximum(payments - shortfalls, 0.0),
            refused=(promised > LEAST_PAYMENT) & (arms != named),
            available=conditions.available,
        )

    def _as_shown(self, round: Round) -> Round:
        whole_pool = self._nature.whole_pool
        return Round(
            round.t,
            self._shown_pool if whole_pool else read_only(round.available.copy()),
            round.budget.copy(),
            round.user_estimates.copy() if self._sees_user else None,
            self._shown_tie_order,
            whole_pool,
        )

    def _require_sane_user(
        self, rounds: range, conditions: Conditions, arms: Ints, numbers: Floats
    ) -> None:
        """User models are plugins too. Checking a stretch at once costs next to nothing."""
        on_offer = np.take_along_axis(conditions.available, arms[..., None], axis=2)[..., 0] & (
            arms >= 0
        )
        for sane, fault in [
            (on_offer, "chose an arm that is not on offer"),
            (np.isfinite(numbers), "gave an estimate or a reward that is not finite"),
        ]:
            if not sane.all():
                i, run = np.argwhere(~sane)[0].tolist()
                self._position[ROUND], self._position[RUN] = rounds[i], run
                raise RunError(f"the user model {fault}")
