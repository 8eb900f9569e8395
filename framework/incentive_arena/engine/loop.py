"""The round loop."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

import attrs
import numpy as np

from incentive_arena import kernels
from incentive_arena.engine.accounts import Stretch, accounts
from incentive_arena.engine.chance import Chance
from incentive_arena.engine.nature import Moves, Nature, draw_ties, side_of
from incentive_arena.engine.offers import InvalidOffer, Offers
from incentive_arena.engine.players import ROUND, RUN, Policies, Position, Users
from incentive_arena.engine.views import View
from incentive_arena.errors import RunError, explain
from incentive_arena.protocol.changes import objection
from incentive_arena.protocol.players import CompensationPolicy
from incentive_arena.protocol.rounds import Outcome, Round, Setting, Visit
from incentive_arena.protocol.worlds import Scenario
from incentive_arena.toolkit.arrays import Floats, Ints, pick, read_only
from incentive_arena.toolkit.streams import Rng

RESERVE = 1e-10
"""The share of a spending cap that is held back, so that rounding in a sum cannot pass it."""
_SCENARIO, _USER = "the scenario", "the user model"


class Recorder(Protocol):
    """Sees more of each round than the accounts need."""

    def offered(self, moves: Moves, round: Round, offers: Offers, estimates: Floats) -> None: ...

    def reported(self, outcome: Outcome) -> None: ...


def play(
    policy: CompensationPolicy,
    scenario: Scenario,
    seeds: Sequence[int],
    budget: float | None,
    position: Position,
    price: float = 1.0,
    recorder: Recorder | None = None,
) -> Iterator[Stretch]:
    """Play one run for each seed, a stretch at a time so that memory stays flat."""
    kernels.load()
    position[ROUND] = position[RUN] = -1
    game = _Game(scenario, seeds, budget, position, recorder)
    try:
        game.start(policy, price)
        while position[ROUND] < scenario.horizon - 1:
            yield game.play()
    except InvalidOffer as invalid:
        if invalid.run is not None:
            position[RUN] = invalid.run
        raise
    except Exception as error:
        if game.turn is None:
            raise
        blamed = RunError(f"{game.turn} is at fault: {explain(error)}")
        raise blamed.with_traceback(error.__traceback__) from error


def whereabouts(position: Position, seeds: Sequence[int]) -> str:
    """`position` in words, such as "seed 3, round 17"."""
    if position[RUN] >= 0 or len(seeds) == 1:
        who = f"seed {seeds[position[RUN]]}"
    else:
        who = f"seeds {seeds[0]} to {seeds[-1]}"
    return f"{who}, round {position[ROUND]}" if position[ROUND] >= 0 else f"{who}, at the start"


@attrs.define(slots=False)
class _Game:
    """The players get copies of everything, so that nothing they do to them reaches the record."""

    scenario: Scenario
    seeds: Sequence[int]
    cap: float | None
    position: Position
    recorder: Recorder | None
    turn: str | None = _SCENARIO
    """Whose code is running, if not the policy's."""

    def start(self, policy: CompensationPolicy, price: float) -> None:
        self.nature = nature = Nature(self.scenario, self.seeds)
        self.chance = Chance(self.scenario, self.seeds) if nature.watches else None
        self.user_view, self.view = View(nature, "user_features"), View(nature, side_of(policy))
        self.turn = _USER
        if reason := objection(self.scenario.user, self.user_view.changes, nature.worlds[0].public):
            raise RunError(reason)
        self.user = Users(
            self.scenario.user, self._setting(self.user_view), self.seeds, self.position
        )
        self.turn = None
        if reason := objection(policy, self.view.changes, nature.worlds[0].public):
            raise RunError(f"the mechanism is not applicable: {reason}")
        setting = self._setting(self.view, price if policy.sees_price else None)
        self.policy = Policies(policy, setting, self.seeds, self.position)
        self.sees_user = policy.sees_user

        runs, arms = nature.shape
        cap = math.inf if self.cap is None else float(self.cap)  # as the kernels take it
        self.budget = np.full(runs, cap * (1 - RESERVE))
        self.offers, self.ties = Offers(runs, arms), draw_ties(arms, self.seeds)
        self.shown_ties = read_only(self.ties.copy())
        self.pending: deque[tuple[Outcome, Outcome]] = deque()
        self.paid = np.zeros(runs)

    def play(self) -> Stretch:
        nature, policy, user, offers = self.nature, self.policy, self.user, self.offers
        moves, budget, ties, view = nature.moves, self.budget, self.ties, self.view
        arms = np.empty(moves.noise.shape, np.int64)
        record, scratch = np.empty((len(arms), 5, nature.shape[0])), np.empty(nature.shape[1])
        clicks, own_choice = self.scenario.rewards == "clicks", user.choose_for_themselves

        for i, t in enumerate(moves.rounds):
            self.position[ROUND], self.turn = t, _USER
            available, arm = moves.available[i], arms[i]
            if nature.dynamic or t == 0:
                self._arrive(moves, i)
            estimates = user.estimates(nature.shape)
            if moves.money_value is not None:
                estimates = estimates / moves.money_value[i, :, None]

            shown = Round(t, available.copy(), budget.copy(), view.features, self.shown_ties)
            if self.sees_user or nature.dynamic or self.recorder:
                self._show_more(shown, moves, i, estimates)
            self.turn = None
            policy.offer(shown, offers, available, budget)
            if self.recorder:
                self.recorder.offered(moves, shown, offers, estimates)

            self.turn = _USER
            if own_choice:
                seen = available.copy(), budget.copy(), self.user_view.features, ties, estimates
                arm[:] = user.choose(Round(t, *seen), offers)
            fault = kernels.settle(
                estimates, available, ties, offers.named, offers.amount, offers.menu,
                moves.means[i], moves.noise[i], clicks, own_choice, arm, budget, scratch, record[i],
            )  # fmt: skip
            if fault >= 0:
                self.position[RUN] = fault
                raise RunError(
                    "it chose an arm that is not on offer, or its estimates are not finite"
                )
            self._observe(moves, i, arm, record[i, 0], record[i, 1])

        self.turn = _SCENARIO
        return self._close(accounts(moves, arms, record))

    def _setting(self, view: View, price: float | None = None) -> Setting:
        worlds, scenario = self.nature.worlds, self.scenario
        public = {name: np.array([w.public[name] for w in worlds]) for name in worlds[0].public}
        facts = scenario.horizon, scenario.noise_scale, Rng.seeded("", ()), view.changes
        return Setting(view.features, *facts, public, price)

    def _arrive(self, moves: Moves, i: int) -> None:
        for view in (self.view, self.user_view):
            if view.changing:
                view.turn(moves, i)
        means = moves.means if moves.user_means is None else moves.user_means
        who = _copy(moves.person, i), _copy(moves.traits, i)
        self.user.arrive(Visit(moves.rounds[i], self.user_view.features, means[i].copy(), *who))

    def _show_more(self, round: Round, moves: Moves, i: int, estimates: Floats) -> None:
        round.person, round.signal = _copy(moves.person, i), _copy(moves.signal, i)
        round._log = {} if self.recorder else None
        if self.sees_user:
            round._user_estimates = estimates.copy()
            if moves.arrival is not None:  # an informed user knows the arms to come
                round._user_estimates[moves.arrival > round.t] = 0.0
            # The policy would trip over them first, and take the blame.
            if not estimates.item(estimates.argmax()) < math.inf:
                raise RunError("its estimates are not finite")

    def _observe(self, moves: Moves, i: int, arm: Ints, reward: Floats, payment: Floats) -> None:
        t = moves.rounds[i]
        system = Outcome(arm.copy(), reward.copy(), payment.copy(), t)
        own = Outcome(arm.copy(), reward.copy(), payment.copy(), t)
        if self.nature.dynamic:
            for outcome, view in ((system, self.view), (own, self.user_view)):
                outcome.features = view.of_arm(arm)
                outcome.feedback = None if moves.feedback is None else pick(moves.feedback[i], arm)
        if moves.user_means is not None and moves.user_noise is not None:
            own.reward = self.nature.reward(pick(moves.user_means[i], arm), moves.user_noise[i])
        if delay := self.scenario.delay:
            if t + delay < self.scenario.horizon:
                self.pending.append((system, own))
            if t < delay:
                return
            system, own = self.pending.popleft()

        felt = own.reward.copy() if moves.user_means is not None else None
        if (reported := self.user.observe(own)) is not None:
            # Where interests differ, a false report distorts the system's reward by as much.
            system.reward = reported if felt is None else system.reward + (reported - felt)
        if self.recorder:
            self.recorder.reported(system)
        self.turn = None
        self.policy.observe(system)

    def _close(self, stretch: Stretch) -> Stretch:
        if self.chance:
            stretch = attrs.evolve(stretch, random_regret=self.chance.play())
        differ = self.nature.moves.user_means is not None
        if differ:
            self.paid += np.ascontiguousarray(stretch.payment.T).sum(axis=1)
        self.nature.advance(stretch.arm, stretch.reward, stretch.payment, stretch.mean)
        if self.position[ROUND] < self.scenario.horizon - 1:
            return stretch
        totals = self.nature.totals()
        for own, paid in zip(totals, self.paid.tolist(), strict=True) if differ else ():
            own["money_paid"] = paid  # compensation leaves the tolls out
        return attrs.evolve(stretch, own_totals=totals)


def _copy(values: Any, i: int) -> Any:
    return None if values is None else values[i].copy()
