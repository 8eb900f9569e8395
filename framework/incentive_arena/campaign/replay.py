"""Takes a policy through a log, as the engine takes it through a run, in a batch of one."""

import contextlib
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from incentive_arena.campaign.arms import Arms, unpacked
from incentive_arena.campaign.log import Event, Log, Step, decoded
from incentive_arena.campaign.mechanisms import Mechanism
from incentive_arena.campaign.terms import Start, Terms
from incentive_arena.engine.offers import Offers
from incentive_arena.engine.players import Policy
from incentive_arena.engine.sides import follow_up
from incentive_arena.errors import RunError, explain
from incentive_arena.toolkit.arrays import Floats


class Replay:
    """A policy that has met the events up to `seq`. After any error it must be thrown away."""

    def __init__(self, log: Log, terms: Terms, start: Event, mechanism: Mechanism) -> None:
        self.terms, self.start, self.mechanism = terms, Start.of(start), mechanism
        self.arms, self.seq, self._since = Arms(), 0, start.seq
        self.met: set[str] = set()
        """The kinds of answer since the start, with "unrated" for a report with no reward."""
        self.tickets_before = 0
        """How many offers were made before the start."""
        self.in_turn = "delay" not in self.start.changes
        """Whether each offer is answered before the next."""
        self._replaced = mechanism.succeeds(self.start)
        self.complaint = _new_version(self.start, mechanism) if self._replaced else None
        """Why the policy cannot make new offers, if it cannot."""
        self._log, self._corrected = log, log.corrections(before=start.seq)
        self._walk_aways, self._unrated, self._people = (
            kind in self.start.changes for kind in ("walk-aways", "unrated", "people")
        )
        self._t = 0
        self._players: Policy | None = None
        self._unanswered: tuple[bytes, float, str | None] | None = None
        self._bits = b""

        pool = self.start.pool
        self._offers = Offers(1, pool)
        # These are filled anew for each event, since the policy is handed copies.
        self._arm, (self._reward, self._payment, self._left) = np.zeros(1, int), np.zeros((3, 1))
        self._roots = np.sqrt(np.arange(1, pool + 1))

    def catch_up(self) -> bool:
        """Meet the rest of the log. False if only a new replay can."""
        while steps := self._log.after(self.seq, self._people):
            unseen = self._unseen(steps)
            with self._blaming():
                for step in steps:
                    if step.ticket is None:
                        if not self._arrange(step):
                            return False
                        continue
                    if step.seq < self._since:
                        self.tickets_before += step.kind == "offer"
                    else:
                        bare = step.kind == "report" and step.reward is None
                        self.met.add("unrated" if bare else step.kind)
                    if not (self._replaced or step.ticket in unseen or self._meet(step)):
                        return False
            self.seq = steps[-1].seq
        return True

    def can_offer(self, available: bytes, budget: float, details: str | None) -> bool:
        """A policy cannot take back a cancelled offer, but that serves again in the same round."""
        return self._unanswered in (None, (available, budget, details))

    def offer(self, available: bytes, budget: float, details: str | None) -> tuple[Floats, float]:
        """What each place would be paid, and the checksum of that."""
        with self._blaming():
            self._ask(available, budget, details)
        return self._offers.payments()[0] * self._available[0], self._checksum()

    @contextlib.contextmanager
    def _blaming(self) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            where = f"{self.start.mechanism} failed in round {self._t}"
            raise RunError(f"{where}: {explain(error)}") from error

    def _unseen(self, steps: list[Step]) -> set[int]:
        """The offers that are kept from a policy which needs a purchase after each."""
        if self._walk_aways or not self.in_turn:
            return set()
        offers = [step.ticket for step in steps if step.kind == "offer"]
        return self._log.unbought_among(offers[0], offers[-1]) if offers else set()

    def _arrange(self, step: Step) -> bool:
        match step.kind:
            case "add":
                details = decoded(step.details)
                features = details.get("features")
                self.arms.add(step.arm, features, details.get("max_payment"))
                if features is not None and self._players is not None:
                    self._side.pool[0][self.arms.places[step.arm]] = features
            case "withdraw":
                self.arms.withdrawn.add(self.arms.places[step.arm])
            case "start":
                return bool(step.seq <= self._since)
        return True

    def _meet(self, step: Step) -> bool:
        match step.kind:
            case "offer":
                if not self.can_offer(step.available, step.budget, step.details):
                    return False
                self._ask(step.available, step.budget, step.details)
                checked = step.seq > self._since and not self.complaint
                if checked and not math.isclose(
                    self._checksum(), step.checksum, rel_tol=1e-7, abs_tol=1e-9
                ):
                    self.complaint = _other_offer(self.start.mechanism, step.ticket)
            case "report" if self._unrated or step.reward is not None:
                self._tell(step)
            case "rate" if step.payment is not None:
                self._tell(step)
            case "cancel" | "expire" if self._walk_aways:
                self._tell(step)
        return True

    def _ask(self, available: bytes, budget: float, details: str | None) -> None:
        if self._unanswered:
            return
        if self._players is None:
            self._side = self.terms.side(self.arms.features, self.start)
        if available != self._bits:
            self._show(available)
        if self._players is None:
            self._players = self.terms.started(self.mechanism.policy, self._side)
        self._left[0] = budget
        shown = self._side.round(self._t, self._available, self._left)
        if details:
            told = _for_one_run(details, "person", "person_features", "signal")
            shown.person, shown.person_features, shown.signal = told
        self._offers.take(self._players.offer(shown), self._available, self._left)
        if self.in_turn:
            self._unanswered = available, budget, details
        else:
            self._t += 1

    def _show(self, available: bytes) -> None:
        self._bits, self._available = available, unpacked(available, self.start.pool)[None]
        self._weights = self._roots * self._available[0]
        if self._side.changing:
            self._side.turn(self._available)

    def _tell(self, step: Step) -> None:
        assert self._players is not None
        self._arm[0] = self.start.pool if step.arm is None else self.arms.places[step.arm]
        rated, follows = step.reward is not None, self._unrated and step.kind == "rate"
        self._reward[0] = self._corrected.get(step.ticket, step.reward) if rated else math.nan
        self._payment[0], t = step.payment or 0.0, self._t if self.in_turn else step.ticket
        outcome = self._side.outcome(t, self._arm, self._reward, self._payment)
        if self._unrated:
            outcome.rated = np.array([rated])
        if step.details:
            (outcome.feedback,) = _for_one_run(step.details, "feedback")
        if step.asked:
            who = _for_one_run(step.asked, "person", "person_features")
            outcome.person, outcome.person_features = who
        self._players.observe(follow_up(outcome) if follows else outcome)
        if not follows:
            self._t, self._unanswered = self._t + self.in_turn, None

    def _checksum(self) -> float:
        """A weighted sum, which bears rounding as a hash would not, and saves reading the menus."""
        offers, weights = self._offers, self._weights
        total: float = offers.menu.dot(weights).item() if offers.menu.size else 0.0
        if amount := offers.amount.item():
            total += amount * weights.item(offers.named.item())
        return total


def _for_one_run(details: str, *names: str) -> list[Any]:
    values = decoded(details)
    return [np.array([values[name]]) if name in values else None for name in names]


def _other_offer(name: str, ticket: int) -> str:
    return (
        f"{name} no longer makes the offer of ticket {ticket}: its code has changed, or "
        "it draws random numbers outside setting.rng. Tickets can still be answered. For new "
        f"offers, restore it, or accept it with Campaign.open(path, mechanism={name!r})"
    )


def _new_version(start: Start, mechanism: Mechanism) -> str:
    return (
        f"this campaign ran version {start.version or 1} of {start.mechanism}, and this is version "
        f"{mechanism.version}. Tickets can still be answered. For new offers, hand the campaign "
        f"over with Campaign.open(path, mechanism={mechanism.name!r})"
    )
