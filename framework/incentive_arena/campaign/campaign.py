"""A live campaign. Each call checks its arguments and appends to the log; the policy follows."""

import contextlib
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Self

import attrs
from numpy.typing import ArrayLike

from incentive_arena import kernels
from incentive_arena.api.experiment import whole
from incentive_arena.campaign import inputs
from incentive_arena.campaign.arms import Arms, packed
from incentive_arena.campaign.balance import Balance
from incentive_arena.campaign.log import Log, decoded, encoded
from incentive_arena.campaign.mechanisms import Mechanism, Mechanisms
from incentive_arena.campaign.replay import Replay, Start, Terms
from incentive_arena.campaign.tickets import (
    Ticket,
    promised,
    record_cancel,
    record_offer,
    record_report,
)
from incentive_arena.errors import ArenaWarning, InputError
from incentive_arena.protocol.limits import MAX_ARMS, MAX_HORIZON, SCORING_SEEDS
from incentive_arena.protocol.players import CompensationPolicy
from incentive_arena.registry.registry import Plugins, StrPath


class Campaign:
    """A mechanism that makes real offers under a budget. Get one from `create` or `open`.

    A call that returns is on disk, and one that raises has changed nothing. Threads may share a
    campaign, and processes may share its file.
    """

    __slots__ = ("__weakref__", "_lock", "_log", "_mechanisms", "_names", "_replay", "_terms")

    def __init__(self, log: Log, mechanisms: Mechanisms) -> None:
        self._log, self._mechanisms, self._lock = log, mechanisms, log.lock
        self._terms = Terms(**decoded(log.first().details))
        self._names: list[str] | None = decoded(log.first_arm().details).get("names")
        self._replay: Replay | None = None

    @classmethod
    def create(
        cls,
        path: StrPath,
        mechanism: str | CompensationPolicy,
        *,
        arms: Mapping[str, inputs.Features] | Iterable[str],
        noise: float = 0.1,
        horizon: int = 10_000,
        budget: float | None = None,
        price: float = 1.0,
        seed: int = 0,
        changes: Collection[str] = (),
        public: Mapping[str, ArrayLike | Mapping[str, ArrayLike]] | None = None,
        plugins: Plugins = (),
    ) -> Self:
        """Start a campaign in a new file. `arms` maps ids to features, or lists the ids alone."""
        (given, names), pool = inputs.first_arms(arms), Arms()
        for arm, features in given:
            if pool.ids:
                pool.require_addable(arm, features)
            pool.add(arm, features)
        terms = Terms(
            len(given),
            inputs.real("noise", noise, 0),
            whole("horizon", horizon, 1, MAX_HORIZON),
            inputs.real("price", price, 0),
            whole("seed", seed, 0, SCORING_SEEDS - 1),
            {name: inputs.public_array(name, v, pool.ids) for name, v in (public or {}).items()},
            None if budget is None else inputs.real("budget", budget, 0),
        )
        mechanisms = Mechanisms(plugins)
        chosen = mechanisms.choose(mechanism)
        start = chosen.start(
            terms, terms.arms, inputs.kinds_of_change(changes, bool(pool.features))
        )
        chosen.require_startable(terms, start, pool.features)
        kernels.load()  # now, so that no customer waits for it
        with Log.creating(Path(path)) as log:
            log.append("create", Balance.of(terms.budget), details=encoded(**attrs.asdict(terms)))
            log.append("start", details=encoded(**attrs.asdict(start)))
            for place, (arm, features) in enumerate(given):
                details = encoded(features=features, names=None if place else names)
                log.append("add", arm=arm, details=details)
            return cls(log, mechanisms)

    @classmethod
    def open(
        cls,
        path: StrPath,
        *,
        mechanism: str | CompensationPolicy | None = None,
        plugins: Plugins = (),
    ) -> Self:
        """Go on with a campaign. A `mechanism` takes over, and learns from the whole log."""
        log = Log.open(Path(path))
        try:
            kernels.load()
            campaign = cls(log, Mechanisms(plugins))
            if mechanism is not None:
                campaign._hand_to(campaign._mechanisms.choose(mechanism))
            if complaint := _complaint(campaign._follow()):
                warnings.warn(complaint, ArenaWarning, stacklevel=2)
        except BaseException:
            log.close()
            raise
        return campaign

    def close(self) -> None:
        with self._lock:
            self._log.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def budget(self) -> float | None:
        """The most that is ever paid, or None without a limit."""
        return self._terms.budget

    @budget.setter
    def budget(self, _: object) -> None:
        raise AttributeError("a campaign's budget is fixed by Campaign.create, and cannot be set")

    @property
    def spent(self) -> float:
        """The payments of all reports."""
        return self._balance().spent

    @property
    def held(self) -> float:
        """The most that the open offers can cost."""
        return self._balance().held

    @property
    def left(self) -> float:
        """What is neither spent nor held; infinity without a budget."""
        return self._balance().left

    @property
    def arms(self) -> list[str]:
        """The ids of the arms that are not withdrawn."""
        with self._lock:
            arms = self._follow().arms
            return [arm for place, arm in enumerate(arms.ids) if place not in arms.withdrawn]

    def open_tickets(self) -> list[Ticket]:
        """The offers that are neither reported nor cancelled, oldest first."""
        with self._lock:
            offers = self._log.open_offers()
            arms = self._follow().arms
            return [Ticket.of(offer, arms, promised(self._log, arms, offer)) for offer in offers]

    def offer(
        self,
        available: Iterable[str] | Mapping[str, bool] | None = None,
        *,
        person: int | None = None,
        signal: ArrayLike | None = None,
    ) -> Ticket:
        """Ask what to offer for these arms, or for all, and hold the most that it can cost."""
        person = None if person is None else whole("person", person, 0, inputs.LARGEST_ID)
        details = encoded(person=person, signal=inputs.optional_reals("the signal", signal))
        with self._changing() as replay:
            if complaint := _complaint(replay):
                raise InputError(complaint)
            log, bits = self._log, packed(replay.arms.on_offer(available))
            ticket, balance = log.next_ticket(), log.balance()
            changes = set() if person is None else {"people"}
            if replay.in_turn and (balance.open or self._may_skip(replay, ticket - 1)):
                changes.add("delay")
            replay = self._adapted(replay, replay.start.pool, changes)
            if not replay.can_offer(bits, balance.left, details):
                self._replay = None
                replay = self._follow()
            amounts, checksum = replay.offer(bits, balance.left, details)
            asked = {"available": bits, "budget": balance.left, "details": details}
            offer = record_offer(
                log, replay.arms, amounts, ticket=ticket, checksum=checksum, **asked
            )
            replay.seq = offer.seq
            return Ticket.of(offer, replay.arms, amounts)

    def report(
        self, id: int, arm: str, reward: float, *, feedback: ArrayLike | None = None
    ) -> float:
        """Record the arm taken and its reward, and return the payment. A repeat counts once."""
        arm, reward = inputs.arm_id(arm), inputs.real("the reward", reward)
        details = encoded(feedback=inputs.optional_reals("the feedback", feedback))
        with self._changing() as replay:
            return record_report(self._log, replay.arms, id, arm, reward, details)

    def cancel(self, id: int) -> None:
        """Close an offer that nobody will answer, and free its money. A repeat does nothing."""
        with self._changing():
            record_cancel(self._log, id)

    def add_arm(self, id: str, features: inputs.Features | None = None) -> None:
        """Put a new arm on offer, or a withdrawn one again."""
        arm = inputs.arm_id(id)
        row = inputs.arm_features(arm, features, self._names)
        with self._changing() as replay:
            arms, pool = replay.arms, replay.start.pool
            arms.require_addable(arm, row)
            if arm not in arms.places:
                if len(arms.ids) == MAX_ARMS:
                    raise InputError(f"a campaign has at most {MAX_ARMS:,} arms")
                # Each new size costs a replay, so it doubles.
                pool = pool if len(arms.ids) < pool else min(2 * pool, MAX_ARMS)
                if row is not None:
                    start = attrs.evolve(replay.start, pool=pool)
                    mechanism = self._mechanisms.of(start)
                    mechanism.require_startable(self._terms, start, [*arms.features, row])
                self._adapted(replay, pool, set() if row is None else {"arrivals"})
            self._log.append("add", arm=arm, details=encoded(features=row))

    def withdraw_arm(self, id: str) -> None:
        """Offer an arm no more. Open tickets keep their promises. A repeat does nothing."""
        with self._changing() as replay:
            if replay.arms.place(id) not in replay.arms.withdrawn:
                self._log.append("withdraw", arm=inputs.arm_id(id))

    @contextlib.contextmanager
    def _changing(self) -> Iterator[Replay]:
        """A transaction that is kept only if the policy can follow it."""
        with self._lock:
            self._follow()  # any long replay happens before other processes are made to wait
            try:
                with self._log.transaction():
                    yield self._follow()
                    self._follow()
            except InputError:  # raised before anything has changed
                raise
            except BaseException:
                self._replay = None
                raise

    def _follow(self) -> Replay:
        """The policy, having met every event in the log, whichever process wrote it."""
        replay, self._replay = self._replay, None
        while replay is None or not replay.catch_up(self._log):
            event = self._log.last_start()
            replay = Replay(self._terms, event, self._mechanisms.of(Start.of(event)).policy)
        self._replay = replay
        return replay

    def _adapted(self, replay: Replay, pool: int, changes: set[str]) -> Replay:
        """A replay whose policy knows of this many places and these kinds of change."""
        start = replay.start
        if pool == start.pool and changes.issubset(start.changes):
            return replay
        if complaint := _complaint(replay):
            raise InputError(complaint)
        return self._restarted(self._mechanisms.of(start), pool, changes.union(start.changes))

    def _restarted(self, mechanism: Mechanism, pool: int, changes: Collection[str]) -> Replay:
        start = mechanism.start(self._terms, pool, changes)
        self._log.append("start", details=encoded(**attrs.asdict(start)))
        return self._follow()

    def _hand_to(self, mechanism: Mechanism) -> None:
        start = Start.of(self._log.last_start())
        if start.mechanism == mechanism.name and self._follow().differs_at is None:
            return
        with self._log.transaction():
            start = Start.of(self._log.last_start())
            replay = self._restarted(mechanism, start.pool, start.changes)
            mechanism.require_startable(self._terms, replay.start, replay.arms.features)

    def _may_skip(self, replay: Replay, ticket: int) -> bool:
        """Whether this ticket was cancelled, and the policy can do without its outcome."""
        cancelled = self._log.cancelled_among(ticket, ticket)
        return bool(cancelled) and self._mechanisms.of(replay.start).handles_delay

    def _balance(self) -> Balance:
        with self._lock:
            return self._log.balance()


def _complaint(replay: Replay) -> str | None:
    if replay.differs_at is None:
        return None
    name = replay.start.mechanism
    return (
        f"{name} no longer makes the offer of ticket {replay.differs_at}: its code has changed, or "
        "it draws random numbers outside setting.rng. Tickets can still be answered. For new "
        f"offers, restore it, or accept it with Campaign.open(path, mechanism={name!r})"
    )
