"""Keeps a policy in step with the log, and starts it again when it must know more at the start."""

import contextlib
from collections.abc import Collection, Iterator

import attrs

from incentive_arena.campaign.log import Log, encoded
from incentive_arena.campaign.mechanisms import Mechanism, Mechanisms
from incentive_arena.campaign.replay import Replay
from incentive_arena.campaign.terms import Start, Terms
from incentive_arena.errors import InputError

_SHORT = 2000
"""The most tickets that are played again for each corrected rating."""


class Driver:
    """Threads that share it must hold the log's `lock`."""

    def __init__(self, log: Log, terms: Terms, mechanisms: Mechanisms) -> None:
        self._log, self._terms, self._mechanisms = log, terms, mechanisms
        self._replay: Replay | None = None

    def follow(self, *, afresh: bool = False) -> Replay:
        """The policy, having met every event in the log, whichever process wrote it."""
        replay, self._replay = None if afresh else self._replay, None
        while replay is None or not replay.catch_up():
            event = self._log.last_start()
            replay = Replay(self._log, self._terms, event, self._mechanisms.of(Start.of(event)))
        self._replay = replay
        return replay

    @contextlib.contextmanager
    def changing(self) -> Iterator[Replay]:
        """A transaction that is kept only if the policy can follow it."""
        self.follow()  # any long replay happens before other processes are made to wait
        seq = None
        try:
            with self._log.transaction():
                seq = (replay := self.follow()).seq
                yield replay
                if not (replay := self.follow()).complaint:
                    self.adapted(replay, replay.start.pool, ())
        except BaseException as error:
            # Bad input costs no replay, unless the policy has met rows that are now undone.
            if not (isinstance(error, InputError) and self._replay and self._replay.seq == seq):
                self._replay = None
            raise

    def adapted(self, replay: Replay, pool: int, changes: Collection[str]) -> Replay:
        """A replay whose policy knows of this many places, these changes and those in the log."""
        start = replay.start
        wanted = {*start.changes, *changes}
        if not replay.complaint:
            wanted |= replay.mechanism.changes_for(replay.met)
        if pool == start.pool and len(wanted) == len(start.changes) and not self._corrects(replay):
            return replay
        if replay.complaint:
            raise InputError(replay.complaint)
        return self._restarted(replay.mechanism, pool, wanted)

    def hand_to(self, mechanism: Mechanism) -> None:
        if Start.of(self._log.last_start()).mechanism == mechanism.name:
            replay = self.follow()
            if not replay.complaint and "correct" not in replay.met:
                return
        with self._log.transaction():
            start = Start.of(self._log.last_start())
            # A mechanism can do without these two, since the campaign can keep them from it.
            optional = {"walk-aways", "unrated"}.intersection(start.changes)
            changes = set(start.changes) - optional | mechanism.handled(*optional)
            changes |= mechanism.changes_for(self._log.kinds())
            replay = self._restarted(mechanism, start.pool, changes)
            mechanism.require_startable(self._terms, replay.start, replay.arms.features)

    def _corrects(self, replay: Replay) -> bool:
        """A policy cannot unlearn, so a correction needs a replay. A long log must double first."""
        if "correct" not in replay.met or replay.complaint:
            return False
        return not _SHORT < self._log.next_ticket() < 2 * replay.tickets_before

    def _restarted(self, mechanism: Mechanism, pool: int, changes: Collection[str]) -> Replay:
        start = mechanism.start(self._terms, pool, changes)
        self._log.append("start", details=encoded(**attrs.asdict(start)))
        return self.follow()
