"""Where jobs go: to this machine's cores, or to a Dask cluster."""

import contextlib
import importlib.util
import logging
import os
import time
import warnings
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

lazy import loky
lazy from distributed import Client, get_worker

from incentive_arena.errors import ArenaWarning, InputError, explain
from incentive_arena.store.sources import HOST
from incentive_arena.workers import pool
from incentive_arena.workers.job import Job, Report

_ANSWER_SECONDS = 5
_ASKING_SECONDS = 2


class Local:
    remote = False

    def __init__(self, jobs: int | None) -> None:
        self.pool = os.urandom(8).hex()
        self.workers: int = jobs or loky.cpu_count()
        # Each thread only waits on one worker process.
        self._executor = ThreadPoolExecutor(self.workers)

    def submit(self, job: Job) -> Future[Report]:
        return self._executor.submit(pool.run_job, job)

    def activities(self, *, latest: bool = False) -> list[pool.Activity]:
        return pool.activities(self.pool)

    def fault(self, error: Exception) -> str:
        return f"the worker failed: {explain(error)}"

    def close(self) -> None:
        self._executor.shutdown(wait=False, cancel_futures=True)
        pool.close(self.pool)
        self._executor.shutdown()  # the caller may want to fork, which threads make unsafe


class Cluster:
    remote = True

    def __init__(self, address: str) -> None:
        if importlib.util.find_spec("distributed") is None:
            raise InputError(
                "--scheduler needs Dask; install incentive-arena with the extra [dask]"
            )

        try:
            self._client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a scheduler at {address}: {explain(error)}") from None
        workers = self._client.run(importlib.util.find_spec, HOST)
        found = {f"the worker {worker}": spec for worker, spec in workers.items()}
        # The scheduler unpickles each job on its way.
        found["the scheduler"] = self._client.run_on_scheduler(importlib.util.find_spec, HOST)
        if lacking := [place for place, spec in found.items() if spec is None]:
            self._client.close()
            raise InputError(
                f"incentive-arena is missing on {lacking[0]}; "
                "install it for the scheduler and for every worker"
            )
        if not workers:
            warnings.warn(f"waiting for workers to join {address}", ArenaWarning, stacklevel=2)
        self.pool = os.urandom(8).hex()
        self.workers = max(1, sum(self._client.nthreads().values()))
        self._executor = self._client.get_executor(pure=False)
        self._activities: list[pool.Activity] = []
        self._asked = time.monotonic()

    def submit(self, job: Job) -> Future[Report]:
        if self._is_lost:
            raise ConnectionError
        future: Future[Report] = self._executor.submit(_run_while_wanted, job)
        return future

    def activities(self, *, latest: bool = False) -> list[pool.Activity]:
        if latest or time.monotonic() - self._asked > _ASKING_SECONDS:
            self._activities = [each for some in self._ask(pool.activities) for each in some]
            self._asked = time.monotonic()
        return self._activities

    def fault(self, error: Exception) -> str:
        if self._is_lost:
            return "the connection to the scheduler was lost; the same command resumes"
        return f"the worker failed: {explain(error)}"

    def close(self) -> None:
        """Never raises, since the results in hand must outlast a cluster that has gone."""
        with contextlib.suppress(Exception):
            self._executor.shutdown(wait=False)
        self._ask(pool.close)
        # Dask logs a traceback when closing cuts short its attempts to reconnect.
        log = logging.getLogger("distributed.client")
        log.disabled, before = True, log.disabled
        with contextlib.suppress(Exception):
            self._client.close(timeout=_ANSWER_SECONDS)
        log.disabled = before

    @property
    def _is_lost(self) -> bool:
        return bool(self._client.status != "running")

    def _ask(self, function: Callable[[str], Any]) -> list[Any]:
        """Call `function` with this pool's name on each worker, and return what answers come."""
        with contextlib.suppress(Exception):
            if not self._is_lost:
                options: Any = {"on_error": "ignore", "callback_timeout": _ANSWER_SECONDS}
                return list(self._client.run(function, self.pool, **options).values())
        return []


def _run_while_wanted(job: Job) -> Report:
    """Dask cannot stop a task whose client has gone: it only marks it, for the task to see."""

    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    return pool.run_job(job, abandoned=lambda: task.state == "cancelled")
