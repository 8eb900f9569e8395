"""Takes a policy through a log, as the engine takes it through a run, in a batch of one."""

import contextlib
import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from typing import Any

import attrs
import numpy as np

from incentive_arena.campaign.arms import Arms, unpacked
from incentive_arena.campaign.log import Event, Log, decoded
from incentive_arena.engine.nature import draw_ties
from incentive_arena.engine.offers import Offers
from incentive_arena.engine.players import Policies
from incentive_arena.engine.sides import Side
from incentive_arena.errors import InputError, RunError, explain
from incentive_arena.protocol.players import CompensationPolicy
from incentive_arena.protocol.rounds import tie_order
from incentive_arena.toolkit.arrays import Floats, Ints, index_features
from incentive_arena.toolkit.streams import Rng


@attrs.frozen
class Terms:
    """What is fixed when a campaign is created."""

    arms: int
    noise: float
    horizon: int
    price: float
    seed: int
    public: dict[str, Any]
    budget: float | None = None

    def side(self, rows: Sequence[Floats], start: Start) -> Side:
        """With zeros as the features of the places that no arm has yet."""
        pool = np.zeros((start.pool, len(rows[0]))) if rows else index_features(start.pool)
        if rows:
            pool[: len(rows)] = rows
        # The first arms keep their order as the pool grows, so that old ties fall as they did.
        ties: Ints = tie_order(np.arange(1, start.pool + 1)[None])
        ties[:, : self.arms] = draw_ties(self.arms, [self.seed])
        return Side([pool], frozenset(start.changes), ties)

    def started(self, policy: CompensationPolicy, side: Side) -> Policies:
        public = {name: np.array([values]) for name, values in self.public.items()}
        for name, axes in policy.needs.items() if isinstance(policy.needs, Mapping) else ():
            public[name] = self._fitted(name, axes, len(side.pool[0]))[None]
        rng, price = Rng.seeded(Policies.purpose, [self.seed]), self.price
        setting = side.setting(
            self.horizon, self.noise, rng, public, price if policy.sees_price else None
        )
        return Policies(policy, setting, [self.seed], [-1, -1])

    def _fitted(self, name: str, axes: Sequence[str], pool: int) -> Floats:
        """A public array of the shape that a policy declares, with zeros for arms added since."""
        shape, by_arm = np.shape(self.public[name]), [axis == "arms" for axis in axes]
        if len(shape) != len(axes) or 0 in shape or set(compress(shape, by_arm)) - {self.arms}:
            wanted = " x ".join(f"{self.arms} arms" if axis == "arms" else axis for axis in axes)
            raise InputError(f"public {name} must hold numbers for {wanted}, got shape {shape}")
        return np.pad(self.public[name], [(0, each * (pool - self.arms)) for each in by_arm])


@attrs.frozen
class Start:
    """What a policy must know before its first round. To change it, the log is played again."""

    mechanism: str
    parameters: dict[str, Any]
    pool: int
    changes: list[str]

    @classmethod
    def of(cls, event: Event) -> Start:
        return cls(**decoded(event.details))


class Replay:
    """A policy that has met the events up to `seq`. After any error it must be thrown away."""

    def __init__(self, terms: Terms, start: Event, policy: CompensationPolicy) -> None:
        self.terms, self.start, self.policy = terms, Start.of(start), policy
        self.arms, self.seq, self._since = Arms(), 0, start.seq
        self.differs_at: int | None = None
        """The first ticket since the start for which the policy now makes another offer."""
        self.in_turn = "delay" not in self.start.changes
        """Whether each offer is answered before the next, so that cancelled ones go unseen."""
        self._t = 0
        self._players: Policies | None = None
        self._unanswered: tuple[bytes, float, str | None] | None = None
        self._bits = b""

        pool = self.start.pool
        self._offers = Offers(1, pool)
        self._roots = np.sqrt(np.arange(1, pool + 1))

    def catch_up(self, log: Log) -> bool:
        """Meet the rest of the log. False if only a new replay can."""
        while events := log.after(self.seq):
            offers = [event.ticket for event in events if event.kind == "offer"]
            unseen = log.cancelled_among(offers[0], offers[-1]) if offers and self.in_turn else ()
            with self._blaming():
                for event in events:
                    if event.ticket not in unseen and not self._meet(event):
                        return False
            self.seq = events[-1].seq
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

    def _meet(self, event: Event) -> bool:
        match event.kind:
            case "offer":
                if not self.can_offer(event.available, event.budget, event.details):
                    return False
                self._ask(event.available, event.budget, event.details)
                if event.seq > self._since and self.differs_at is None:
                    same = math.isclose(
                        self._checksum(), event.checksum, rel_tol=1e-7, abs_tol=1e-9
                    )
                    self.differs_at = None if same else event.ticket
            case "report":
                self._tell(event)
            case "add":
                features = decoded(event.details).get("features")
                self.arms.add(event.arm, features)
                if features is not None and self._players:
                    self._side.pool[0][self.arms.places[event.arm]] = features
            case "withdraw":
                self.arms.withdrawn.add(self.arms.places[event.arm])
            case "start":
                return bool(event.seq <= self._since)
        return True

    def _ask(self, available: bytes, budget: float, details: str | None) -> None:
        if self._unanswered:
            return
        if self._players is None:
            self._side = self.terms.side(self.arms.features, self.start)
        if available != self._bits:
            self._show(available)
        self._players = self._players or self.terms.started(self.policy, self._side)
        left = np.array([budget], np.float64)
        shown = self._side.round(self._t, self._available, left)
        if details:
            shown.person, shown.signal = _for_one_run(details, "person", "signal")
        self._offers.take(self._players.offer(shown), self._available, left)
        if self.in_turn:
            self._unanswered = available, budget, details
        else:
            self._t += 1

    def _show(self, available: bytes) -> None:
        self._bits, self._available = available, unpacked(available, self.start.pool)[None]
        self._weights = self._roots * self._available[0]
        if self._side.changing:
            self._side.turn(self._available)

    def _tell(self, report: Event) -> None:
        assert self._players is not None
        place, t = self.arms.places[report.arm], self._t if self.in_turn else report.ticket
        told = np.array([place]), np.array([report.reward]), np.array([report.amount])
        outcome = self._side.outcome(t, *told)
        if report.details:
            (outcome.feedback,) = _for_one_run(report.details, "feedback")
        self._players.observe(outcome)
        self._t, self._unanswered = self._t + self.in_turn, None

    def _checksum(self) -> float:
        """A weighted sum, which bears rounding as a hash would not, and saves reading the menus."""
        offers = self._offers
        named = offers.amount.item() * self._weights.item(offers.named.item())
        return float(named + offers.menu[0].dot(self._weights) if offers.menu.size else named)


def _for_one_run(details: str, *names: str) -> list[Any]:
    values = decoded(details)
    return [np.array([values[name]]) if name in values else None for name in names]
