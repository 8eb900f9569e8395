"""Worker processes, watched from outside so that a hang or a crash fails one job alone.

The same functions serve on this machine and inside each Dask worker.
"""

import contextlib
import multiprocessing
import os
import shutil
import struct
import tempfile
import threading
import time
from concurrent.futures import BrokenExecutor, CancelledError
from multiprocessing.shared_memory import SharedMemory
from pathlib import Path
from typing import Any

import loky
from loky.backend import get_context

from incentive_arena.engine.loop import whereabouts
from incentive_arena.engine.players import ROUND
from incentive_arena.workers import worker
from incentive_arena.workers.job import Job, Report

# BLAS threads would fight the other workers for cores, and round differently by their number.
_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)
_POSITION = struct.Struct("2q")
_IDLE_SECONDS = 120
_LOADING_SECONDS = 60
_POLL_SECONDS = 0.05


class _Worker:
    """A pool of one process. In a larger pool, one crash would fail every job under way."""

    def __init__(self) -> None:
        self._shared = SharedMemory(create=True, size=_POSITION.size)
        self._buffer: Any = self._shared.buf
        self.job: Job | None = None
        self._scratch = Path(tempfile.gettempdir(), f"arena-{os.urandom(8).hex()}")
        # loky starts a fresh interpreter as spawn does, but does not run the caller's script again.
        self._pool = loky.ProcessPoolExecutor(
            max_workers=1,
            context=get_context("loky"),
            timeout=_IDLE_SECONDS,
            initializer=worker.start,
            initargs=(self._shared.name, self._scratch, os.getpid()),
            env=_ONE_THREAD,
        )
        self.alive = True
        self._stopping = threading.Lock()

    @property
    def position(self) -> list[int]:
        return list(_POSITION.unpack_from(self._buffer))

    def run(self, job: Job) -> Report:
        _POSITION.pack_into(self._buffer, 0, worker.UNPACKING, -1)
        try:
            future = self._pool.submit(worker.work, job)
            clock = _Clock(job)
            while True:
                with contextlib.suppress(TimeoutError):
                    report: Report = future.result(_POLL_SECONDS)
                    return report
                if clock.has_run_out(*self.position):
                    fault = f"timed out: a run may take {job.timeout:g} s"
                    break
        except BrokenExecutor:
            fault = "its process died (a crash, an exit, or too little memory)"
        except (CancelledError, RuntimeError):
            fault = "stopped"
        where = whereabouts(self.position, job.seeds)
        self.stop()
        return Report(error=f"{where}: {fault}")

    def stop(self) -> None:
        with self._stopping:
            if self.alive:
                self.alive = False
                self._pool.shutdown(kill_workers=True)
                self._shared.unlink()
                shutil.rmtree(self._scratch, ignore_errors=True)


class _Clock:
    """A batch gets the time of all its runs together, but no single step gets more than one's."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._seen = worker.UNPACKING, -1
        self._started = self._moved = time.monotonic()

    def has_run_out(self, round: int, run: int) -> bool:
        if (limit := self._job.timeout) is None:
            return False
        now = time.monotonic()
        if round == worker.UNPACKING:
            self._started = now
            return now - self._moved > max(limit, _LOADING_SECONDS)
        if (round, run) != self._seen:
            self._seen, self._moved = (round, run), now
        return now - self._moved > limit or now - self._started > limit * len(self._job.seeds)


_lock = threading.Lock()
_pools: dict[str, list[_Worker]] = {}
_closed: set[str] = set()


def run_job(job: Job) -> Report:
    """Play `job` in an idle worker process of its pool, or in a new one."""
    # Dask marks its workers as daemons, which Python forbids to start processes.
    multiprocessing.current_process().daemon = False
    with _lock:
        if job.pool in _closed:
            return Report(error="stopped")
        members = _pools.setdefault(job.pool, [])
        members[:] = [process for process in members if process.alive]
        if not (process := next((process for process in members if process.job is None), None)):
            members.append(process := _Worker())
        process.job = job
    try:
        report = process.run(job)
        if report.error:
            process.stop()  # failed code may have left the process in any state
        return report
    finally:
        process.job = None


def rounds_under_way(pool: str) -> int:
    """Rounds played so far in the jobs that have not ended, over all their runs."""
    with _lock:
        busy = [(process.job, process.position[ROUND]) for process in _pools.get(pool, [])]
    return sum(len(job.seeds) * max(round, 0) for job, round in busy if job)


def close(pool: str) -> None:
    """End a pool's processes, busy or not."""
    with _lock:
        _closed.add(pool)
        processes = _pools.pop(pool, [])
    for process in processes:
        process.stop()
