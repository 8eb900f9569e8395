"""Where jobs go: to this machine's cores, or to a Dask cluster."""

import importlib.util
import os
import warnings
from concurrent.futures import Executor, ThreadPoolExecutor

import loky

from incentive_arena.errors import ArenaWarning, InputError, explain
from incentive_arena.workers import pool


class Local:
    remote = False

    def __init__(self, jobs: int | None) -> None:
        self.pool = os.urandom(8).hex()
        self.workers: int = jobs or loky.cpu_count()
        # Each thread only waits on one worker process.
        self.executor: Executor = ThreadPoolExecutor(self.workers)

    def close(self) -> None:
        self.executor.shutdown(wait=False, cancel_futures=True)
        pool.close(self.pool)


class Cluster:
    remote = True

    def __init__(self, address: str) -> None:
        if importlib.util.find_spec("distributed") is None:
            raise InputError(
                "--scheduler needs Dask; install incentive-arena with the extra [dask]"
            )
        from distributed import Client

        try:
            self._client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a scheduler at {address}: {explain(error)}") from None
        found = self._client.run(importlib.util.find_spec, "incentive_arena")
        if lacking := [worker for worker, spec in found.items() if spec is None]:
            self._client.close()
            raise InputError(
                f"incentive-arena is missing on the worker {lacking[0]}; install it there"
            )
        if not found:
            warnings.warn(f"waiting for workers to join {address}", ArenaWarning, stacklevel=2)
        self.pool = os.urandom(8).hex()
        self.workers = max(1, sum(self._client.nthreads().values()))
        self.executor: Executor = self._client.get_executor(pure=False)

    def close(self) -> None:
        self.executor.shutdown(wait=False)
        try:
            self._client.run(pool.close, self.pool, on_error="ignore")
        finally:
            self._client.close()
