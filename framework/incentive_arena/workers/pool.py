"""Worker processes, watched from outside so that a hang or a crash fails one job alone.

The same functions serve on this machine and inside each Dask worker.
"""

import contextlib
import os
import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import attrs
import psutil

from incentive_arena.engine.players import ROUND
from incentive_arena.engine.playing import whereabouts
from incentive_arena.workers import processes
from incentive_arena.workers.job import Job, Report
from incentive_arena.workers.status import LOADING, STARTING, Status
from incentive_arena.workers.worker import IDLE_SECONDS, Surroundings

_LOADING_SECONDS = 60
_POLL_SECONDS = 0.05


@attrs.frozen
class Activity:
    """A job under way."""

    names: tuple[str, str]
    round: int
    where: str
    rounds_played: int
    """Over all its runs."""
    still_seconds: float
    """How long it has been where it is."""
    printed: bytes


class _Stopped(Exception):
    """Why a job is given up."""


class _Worker:
    """One process, which starts with its first job."""

    def __init__(self, conditions: object, *, replays: bool) -> None:
        self.replays = replays
        self.clock: _Clock | None = None
        """Set while it has a job."""
        self.alive = True
        self.used = time.monotonic()
        self._conditions = conditions
        self._status = Status()
        self._scratch: Path | None = None
        self._connection: Connection | None = None
        self._process: psutil.Process | None = None

    def take(self, job: Job) -> _Clock:
        self._status.reset()
        self.clock = _Clock(job)
        return self.clock

    def run(self, clock: _Clock, abandoned: Callable[[], bool]) -> Report:
        try:
            connection = self._connection or self._start(clock, abandoned)
            connection.send(clock.job)
            report: Report = self._receive(connection, clock, abandoned)
            return attrs.evolve(report, printed=self._status.printed)
        except EOFError, ConnectionError, psutil.NoSuchProcess:
            fault = "its process died (a crash, an exit, or too little memory)"
        except _Stopped as reason:
            fault = str(reason)
        where = whereabouts(self._status.position, clock.job.seeds)
        return Report(error=f"{where}: {fault}", printed=self._status.printed)

    def _start(self, clock: _Clock, abandoned: Callable[[], bool], *, again: bool = True) -> Any:
        connection, self._scratch = processes.start(self._conditions, replays=self.replays)
        if clock.job.payload.third_party:
            processes.prepare_replays(self._conditions)
        try:
            self._process = psutil.Process(self._receive(connection, clock, abandoned))
        except EOFError, ConnectionError:
            if not again:
                raise
            return self._start(clock, abandoned, again=False)  # its template had just ended
        self._connection, folder = connection, None
        with contextlib.suppress(FileNotFoundError):
            folder = str(Path.cwd())
        inherited = processes.environment(), folder, sys.path, sys.argv
        connection.send(Surroundings(self._status.memory.name, self._scratch, *inherited))
        return connection

    def _receive(self, connection: Connection, clock: _Clock, abandoned: Callable[[], bool]) -> Any:
        while not connection.poll(_POLL_SECONDS):
            if abandoned() or not self.alive:
                raise _Stopped("stopped")
            if clock.has_run_out(self._status.position):
                raise _Stopped(f"timed out: a run may take {clock.job.timeout:g} s")
            # A process that the policy forked would hold the connection open.
            if self._process and self._process.status() == psutil.STATUS_ZOMBIE:
                raise EOFError
        return connection.recv()

    def activity(self, clock: _Clock) -> Activity:
        position, job = self._status.position, clock.job
        return Activity(
            names=job.names,
            round=position[ROUND],
            where=whereabouts(position, job.seeds),
            rounds_played=len(job.seeds) * max(position[ROUND], 0),
            still_seconds=clock.still_seconds(position),
            printed=self._status.printed,
        )

    def stop(self) -> None:
        """Any thread may call it, and more than once."""
        self.alive = False
        with contextlib.suppress(psutil.NoSuchProcess, ProcessLookupError, PermissionError):
            if self._process and self._process.is_running():
                if sys.platform == "win32":
                    for each in [*self._process.children(recursive=True), self._process]:
                        each.kill()
                else:
                    os.killpg(self._process.pid, signal.SIGKILL)
        self._status.unlink()
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)


class _Clock:
    """A batch gets the time of all its runs together, but no single step gets more than one's."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self._seen = [STARTING, -1]
        self._started = self._moved = time.monotonic()

    def still_seconds(self, position: list[int]) -> float:
        # It may have moved since the last look, and the wait before that is not this step's.
        return time.monotonic() - self._moved if position == self._seen else 0.0

    def has_run_out(self, position: list[int]) -> bool:
        now = time.monotonic()
        if position != self._seen:
            self._moved, self._seen = now, position
        if (limit := self.job.timeout) is None:
            return False
        if position[ROUND] in (STARTING, LOADING):
            self._started = now
            return position[ROUND] == LOADING and now - self._moved > max(limit, _LOADING_SECONDS)
        return now - self._moved > limit or now - self._started > limit * self.job.timed_runs


@attrs.define
class _Pool:
    conditions: object = attrs.Factory(processes.conditions)
    workers: list[_Worker] = attrs.Factory(list)

    def idle_worker(self, *, replays: bool) -> _Worker:
        for each in self.workers:
            if each.clock is None and time.monotonic() - each.used > IDLE_SECONDS - 10:
                each.stop()  # or it might end by itself just as a job is sent
        self.workers = [each for each in self.workers if each.alive]
        idle = (each for each in self.workers if each.clock is None and each.replays == replays)
        if not (process := next(idle, None)):
            self.workers.append(process := _Worker(self.conditions, replays=replays))
        return process


_lock = threading.Lock()
_pools: dict[str, _Pool] = {}
_closed: set[str] = set()


def run_job(job: Job, abandoned: Callable[[], bool] = lambda: False) -> Report:
    """Play `job` in an idle worker process of its pool, or in a new one."""
    with _lock:
        if job.pool in _closed:
            return Report(error="stopped")
        if job.pool not in _pools:
            _pools[job.pool] = _Pool()
        process = _pools[job.pool].idle_worker(replays=job.replay)
        clock = process.take(job)
    sound = False
    try:
        report = process.run(clock, abandoned)
        sound = not report.error
        return report
    finally:
        if not (sound and process.alive):
            process.stop()  # failed code may have left the process in any state
        process.used, process.clock = time.monotonic(), None


def activities(pool: str) -> list[Activity]:
    with _lock:
        workers = _pools[pool].workers if pool in _pools else []
        return [each.activity(clock) for each in workers if (clock := each.clock)]


def close(pool: str) -> None:
    """End a pool's processes, busy or not."""
    with _lock:
        _closed.add(pool)
        workers = _pools.pop(pool).workers if pool in _pools else []
    for process in workers:
        process.stop()


def _disown_pools() -> None:
    """A forked copy of the caller has none of the threads that drive them, or hold the lock."""
    global _lock
    _lock = threading.Lock()
    _pools.clear()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_disown_pools)
