"""Worker processes, watched from outside so that a hang or a crash fails one job alone.

The same functions serve on this machine and inside each Dask worker.
"""

import contextlib
import multiprocessing
import os
import shutil
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, CancelledError
from pathlib import Path

import attrs
import loky
from loky.backend import get_context

from incentive_arena.engine.loop import whereabouts
from incentive_arena.engine.players import ROUND
from incentive_arena.workers import worker
from incentive_arena.workers.job import Job, Report
from incentive_arena.workers.status import LOADING, STARTING, Status

# BLAS threads would fight the other workers for cores, and round differently by their number.
_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)
_IDLE_SECONDS = 120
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


class _Worker:
    """A pool of one process. In a larger pool, one crash would fail every job under way."""

    def __init__(self, *, replays: bool) -> None:
        self.replays = replays
        self._status = Status()
        self.clock: _Clock | None = None
        """Set while it has a job."""
        self._scratch = Path(tempfile.gettempdir(), f"arena-{os.urandom(8).hex()}")
        # loky starts a fresh interpreter as spawn does, but does not run the caller's script again.
        self._pool = loky.ProcessPoolExecutor(
            max_workers=1,
            context=get_context("loky"),
            timeout=_IDLE_SECONDS,
            initializer=worker.start,
            initargs=(self._status.memory.name, self._scratch, os.getpid()),
            env=_ONE_THREAD,
        )
        self.alive = True
        self._stopping = threading.Lock()

    def take(self, job: Job) -> _Clock:
        self._status.reset()
        self.clock = _Clock(job)
        return self.clock

    def run(self, clock: _Clock, abandoned: Callable[[], bool]) -> Report:
        job, fault = clock.job, "stopped"
        try:
            future = self._pool.submit(worker.work, job)
            while not abandoned():
                with contextlib.suppress(TimeoutError):
                    report: Report = future.result(_POLL_SECONDS)
                    return attrs.evolve(report, printed=self._status.printed)
                if clock.has_run_out(self._status.position):
                    fault = f"timed out: a run may take {job.timeout:g} s"
                    break
        except BrokenExecutor:
            fault = "its process died (a crash, an exit, or too little memory)"
        except CancelledError, RuntimeError:
            pass
        where = whereabouts(self._status.position, job.seeds)
        return Report(error=f"{where}: {fault}", printed=self._status.printed)

    def activity(self, clock: _Clock) -> Activity:
        position, job = self._status.position, clock.job
        return Activity(
            names=job.names,
            round=position[ROUND],
            where=whereabouts(position, job.seeds),
            rounds_played=len(job.seeds) * max(position[ROUND], 0),
            still_seconds=time.monotonic() - clock.moved,
            printed=self._status.printed,
        )

    def stop(self) -> None:
        with self._stopping:
            if self.alive:
                self.alive = False
                self._pool.shutdown(kill_workers=True)
                self._status.memory.unlink()
                shutil.rmtree(self._scratch, ignore_errors=True)


class _Clock:
    """A batch gets the time of all its runs together, but no single step gets more than one's."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self._seen = [STARTING, -1]
        self._started = self.moved = time.monotonic()

    def has_run_out(self, position: list[int]) -> bool:
        now = time.monotonic()
        if position != self._seen:
            self._seen, self.moved = position, now
        if (limit := self.job.timeout) is None:
            return False
        if position[ROUND] in (STARTING, LOADING):
            self._started = now
            return position[ROUND] == LOADING and now - self.moved > max(limit, _LOADING_SECONDS)
        return now - self.moved > limit or now - self._started > limit * self.job.timed_runs


_lock = threading.Lock()
_pools: dict[str, list[_Worker]] = {}
_closed: set[str] = set()


def run_job(job: Job, abandoned: Callable[[], bool] = lambda: False) -> Report:
    """Play `job` in an idle worker process of its pool, or in a new one."""
    # Dask marks its workers as daemons, which Python forbids to start processes.
    multiprocessing.current_process().daemon = False
    with _lock:
        if job.pool in _closed:
            return Report(error="stopped")
        members = _pools.setdefault(job.pool, [])
        members[:] = [process for process in members if process.alive]
        idle = (each for each in members if each.clock is None and each.replays == job.replay)
        if not (process := next(idle, None)):
            members.append(process := _Worker(replays=job.replay))
        clock = process.take(job)
    try:
        report = process.run(clock, abandoned)
        if report.error:
            process.stop()  # failed code may have left the process in any state
        return report
    finally:
        process.clock = None


def activities(pool: str) -> list[Activity]:
    with _lock:
        return [each.activity(clock) for each in _pools.get(pool, []) if (clock := each.clock)]


def close(pool: str) -> None:
    """End a pool's processes, busy or not."""
    with _lock:
        _closed.add(pool)
        processes = _pools.pop(pool, [])
    for process in processes:
        process.stop()
