"""The round loop, with the policy outside it."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any, NoReturn, Protocol

import attrs
import numpy as np

from incentive_arena import kernels
from incentive_arena.engine.accounts import Accounts, Stretch
from incentive_arena.engine.chance import Chance
from incentive_arena.engine.nature import Moves, Nature, draw_ties
from incentive_arena.engine.offers import InvalidOffer, Offers
from incentive_arena.engine.players import ROUND, RUN, Policies, Position, Users
from incentive_arena.engine.sides import Side, follow_up, of_arm, purchase, rated_only
from incentive_arena.errors import RunError, explain
from incentive_arena.protocol.changes import objection
from incentive_arena.protocol.rounds import Offer, Outcome, Round, Setting, Visit
from incentive_arena.protocol.worlds import Scenario
from incentive_arena.toolkit.arrays import Floats, Ints, Mask
from incentive_arena.toolkit.streams import Rng

RESERVE = 1e-10
"""The share of a spending cap that is held back, so that rounding in a sum cannot pass it."""
_INT = np.dtype(np.int64)
_SCENARIO, _USER = "the scenario", "the user model"


class Recorder(Protocol):
    """Sees more of each round than the accounts need."""

    def offered(self, moves: Moves, round: Round, offers: Offers, estimates: Floats) -> None: ...

    def reported(self, outcome: Outcome) -> None: ...


class BatchGame:
    """One run for each seed, in lockstep. Call `round` and then `step`, until it is `over`.

    Both sides get copies of everything, so that nothing they do to them reaches the record.
    """

    setting: Setting
    """The policy's."""
    accounts: Accounts
    """The stretch under way, which is all that is kept so that memory stays flat."""
    ended: Stretch | None
    """The stretch that the last step ended, if it ended one."""
    t: int
    over: bool

    def __init__(
        self,
        scenario: Scenario,
        seeds: Sequence[int],
        position: Position,
        *,
        sees_user: bool,
        budget: float | None,
        price: float | None,
        recorder: Recorder | None = None,
    ) -> None:
        kernels.load()
        self.t, self.over, self.ended = 0, False, None
        position[ROUND] = position[RUN] = -1
        self._scenario, self._position, self._recorder = scenario, position, recorder
        self._sees_user = sees_user
        try:
            self._make_world(seeds)
        except Exception as error:
            self._blame(_SCENARIO, error)
        try:
            self._make_user(seeds)
        except Exception as error:
            self._blame(_USER, error)
        self.setting = self._setting(self._system, Rng.seeded(Policies.purpose, seeds), price)

        runs, arms = self._nature.shape
        cap = math.inf if budget is None else float(budget)  # as the kernels take it
        self._budget = np.full(runs, cap * (1 - RESERVE) if scenario.allows_pay else 0.0)
        self._offers = Offers(runs, arms, may_leave=scenario.outside is not None)
        self._scratch = np.empty(arms)
        extras = self._nature.dynamic, self._system.changes, scenario.offered, recorder
        self._is_plain = not any(extras)
        """Whether it is the paper's game, whose rounds can skip all that the others need."""
        self._clicks = scenario.rewards == "clicks"
        self._pending: deque[tuple[Outcome, Outcome, Mask | None]] = deque()
        self._counts: dict[str, Floats] = {}

    def round(self) -> Round:
        """Let the next person arrive, and say what the policy may see."""
        self._position[ROUND], moves = self.t, self.accounts.moves
        i = self.t - moves.rounds.start
        if i == 0 or not self._is_plain:
            self._arms = moves.available[i], moves.means[i]
        try:
            if self._nature.dynamic or self.t == 0:
                self._arrive(moves, i)
            estimates = self._user.estimates(self._nature.shape)
            if moves.money_value is not None:
                estimates = estimates / moves.money_value[i, :, None]
                self._away = self._outside / moves.money_value[i]
            shown = self._system.round(self.t, self._arms[0], self._budget)
            if self._sees_user or self._nature.dynamic or self._recorder:
                self._show_more(shown, moves, i, estimates)
        except Exception as error:
            self._blame(_USER, error)
        self._estimates, self._shown = estimates, shown
        return shown

    def step(self, offer: Offer | list[Offer]) -> list[Outcome]:
        """Play the round, and return the outcomes now due. An invalid offer changes nothing."""
        accounts, offers, budget = self.accounts, self._offers, self._budget
        moves, estimates, runs = accounts.moves, self._estimates, len(budget)
        i, (available, means) = self.t - moves.rounds.start, self._arms
        arm, reward, payment = np.empty(runs, _INT), np.empty(runs), np.empty(runs)
        offers.take(offer, available, budget)
        if self._recorder:
            self._recorder.offered(moves, self._shown, offers, estimates)
        try:
            if self._own_choice:
                seen = self._users_side.round(self.t, available, budget)
                seen._user_estimates, seen._user_outside = estimates, self._shown_outside()
                arm[:] = self._user.choose(seen, offers)
            fault = kernels.settle(
                estimates, self._away, available, self._ties, offers.named, offers.amount,
                offers.menu, means, moves.outside, self._clicks, self._own_choice,
                arm, reward, payment, budget, self._scratch,
                i, moves.noise, accounts.arm, accounts.record,
            )  # fmt: skip
            if fault >= 0:
                self._position[RUN] = fault
                raise RunError(
                    "it chose an arm that is not on offer, or its estimates are not finite"
                )
            due = self._outcomes(moves, i, arm, reward, payment)
        except InvalidOffer:
            raise
        except Exception as error:
            self._blame(_USER, error)
        self.t += 1
        self.ended = self._end_stretch() if self.t == moves.rounds.stop else None
        return due

    @property
    def _side(self) -> str:
        return "user_features" if self._sees_user else "system_features"

    def _make_world(self, seeds: Sequence[int]) -> None:
        self._nature = nature = Nature(self._scenario, seeds)
        self._chance = Chance(self._scenario, seeds) if nature.reacts else None
        self._ties, self.accounts = draw_ties(nature.shape[1], seeds), Accounts(nature.moves)
        self._system = Side(nature.pool(self._side), nature.changes(self._side), self._ties)
        self._users_side = Side(nature.pool("user_features"), nature.user_changes(), self._ties)
        self._turn(nature.moves, 0)

    def _make_user(self, seeds: Sequence[int]) -> None:
        model, nature = self._scenario.user, self._nature
        if reason := objection(model, self._users_side.changes, nature.worlds[0].public):
            raise RunError(reason)
        setting = self._setting(self._users_side, Rng.seeded(Users.purpose, seeds))
        self._user = Users(model, setting, seeds, self._position)
        self._own_choice = self._user.choose_for_themselves
        self._outside = np.full(len(seeds), -math.inf)
        if nature.outside > -math.inf:
            self._outside = self._user.in_money(nature.outside, len(seeds))
        self._away = self._outside

    def _setting(self, side: Side, rng: Rng, price: float | None = None) -> Setting:
        worlds, scenario, outside = self._nature.worlds, self._scenario, self._nature.outside
        public = {name: np.array([w.public[name] for w in worlds]) for name in worlds[0].public}
        return side.setting(scenario.horizon, scenario.noise_scale, rng, public, price, outside)

    def _turn(self, moves: Moves, i: int) -> None:
        for side, name in ((self._system, self._side), (self._users_side, "user_features")):
            if side.changing:
                side.turn(moves.available[i], moves.features_of(name, i))

    def _arrive(self, moves: Moves, i: int) -> None:
        self._turn(moves, i)
        means = moves.means if moves.user_means is None else moves.user_means
        who = _copy(moves.person, i), _copy(moves.traits, i), _copy(moves.shelf, i)
        self._user.arrive(Visit(self.t, self._users_side.features, means[i].copy(), *who))

    def _show_more(self, round: Round, moves: Moves, i: int, estimates: Floats) -> None:
        round.person, round.signal = _copy(moves.person, i), _copy(moves.signal, i)
        round.person_features = _copy(moves.person_features, i)
        round._log = {} if self._recorder else None
        if self._sees_user:
            round._user_estimates, round._user_outside = estimates.copy(), self._shown_outside()
            if moves.arrival is not None:  # an informed user knows the arms to come
                round._user_estimates[moves.arrival > round.t] = 0.0
            # The policy would trip over them first, and take the blame.
            if not estimates.item(estimates.argmax()) < math.inf:
                raise RunError("its estimates are not finite")

    def _shown_outside(self) -> Floats | None:
        return self._away.copy() if self._nature.outside > -math.inf else None

    def _outcomes(
        self, moves: Moves, i: int, arm: Ints, reward: Floats, payment: Floats
    ) -> list[Outcome]:
        t = self.t
        if self._is_plain:
            system = Outcome(arm.copy(), reward.copy(), payment.copy(), t)
            if (reported := self._user.observe(Outcome(arm, reward, payment, t))) is not None:
                system.reward = reported
            return [system]
        system = self._system.outcome(t, arm, reward, payment)
        own = self._users_side.outcome(t, arm, reward, payment)
        if self._nature.dynamic:
            system.person_features = _copy(moves.person_features, i)
            for outcome in (system, own):
                outcome.person = _copy(moves.person, i)
                if moves.feedback is not None:
                    outcome.feedback = of_arm(moves.feedback[i], outcome)
        if moves.user_means is not None and moves.user_noise is not None:
            mean = of_arm(moves.user_means[i], own)
            own.reward = self._nature.reward(mean, moves.user_noise[i]) + 0 * reward  # keeps NaN
        rates = None if moves.rates is None else moves.rates[i].copy()
        if not (delay := self._scenario.delay):
            return [self._reported(system, own, rates)]

        # Where ratings are optional, a purchase is known at once and only its rating is late.
        due = [] if rates is None else [purchase(system)]
        if t + delay < self._scenario.horizon:
            self._pending.append((system, own, rates))
        if t < delay:
            return due
        late = self._reported(*self._pending.popleft())
        return [late] if rates is None else [follow_up(late), *due]

    def _reported(self, system: Outcome, own: Outcome, rates: Mask | None) -> Outcome:
        """Let the user learn, and return what the system then does."""
        if rates is not None and "unrated" in self._users_side.changes:
            own = rated_only(own, rates)
        felt = own.reward.copy() if self.accounts.moves.user_means is not None else None
        if (reported := self._user.observe(own)) is not None:
            # Where interests differ, a false report distorts the system's reward by as much.
            system.reward = reported if felt is None else system.reward + (reported - felt)
        if self._recorder:
            self._recorder.reported(system)
        return system if rates is None else rated_only(system, rates)

    def _end_stretch(self) -> Stretch:
        nature, stretch = self._nature, self.accounts.stretch()
        # Compensation leaves the tolls out, so money is counted apart where there are any.
        kinds = {"interests": "money_paid", "walk-aways": "purchases", "unrated": "ratings"}
        for kind, rounds in zip(
            kinds, (stretch.payment, stretch.bought, stretch.rated), strict=True
        ):
            if kind in self._system.changes:
                more = np.ascontiguousarray(rounds.T, np.float64).sum(axis=1)
                self._counts[kinds[kind]] = self._counts.get(kinds[kind], 0.0) + more
        try:
            if self._chance:
                stretch = attrs.evolve(stretch, random_regret=self._chance.play())
            nature.advance(stretch.arm, stretch.reward, stretch.payment, stretch.mean)
            if self.t < self._scenario.horizon:
                self.accounts = Accounts(nature.moves)
                return stretch
            totals = nature.totals()
        except Exception as error:
            self._blame(_SCENARIO, error)
        self.over = True
        for run, own in enumerate(totals):
            own |= {name: counts.item(run) for name, counts in self._counts.items()}
        return attrs.evolve(stretch, own_totals=totals)

    def _blame(self, who: str, error: Exception) -> NoReturn:
        self.over = True
        blamed = RunError(f"{who} is at fault: {explain(error)}")
        raise blamed.with_traceback(error.__traceback__) from error


def _copy(values: Any, i: int) -> Any:
    return None if values is None else values[i].copy()
