"""Takes from the store what it has, runs the rest, and stores each batch as it ends."""

import warnings
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import NoReturn, Self

import attrs
from tqdm import tqdm

from incentive_arena.engine.ledger import RunRecord
from incentive_arena.errors import ArenaWarning, explain
from incentive_arena.plan import Match, batches
from incentive_arena.protocol.limits import usable_memory
from incentive_arena.store.database import Store
from incentive_arena.workers import pool
from incentive_arena.workers.backends import Cluster, Local
from incentive_arena.workers.job import Job, Payload, Report

Batch = tuple[Match, list[int]]

_PROCESS_BYTES = 100e6


@attrs.frozen(eq=False)
class MatchResult:
    """A match's runs in the order of its seeds, or why it has none."""

    runs: Sequence[RunRecord] = ()
    error: str | None = None
    not_applicable: str | None = None
    """Why the mechanism cannot play this scenario, which is no failure."""


class Runner:
    """Use it in a `with` block. Workers start when first needed and end with the block."""

    def __init__(
        self,
        *,
        jobs: int | None = None,
        scheduler: str | None = None,
        timeout: float | None = None,
        cache: bool = True,
        progress: bool = False,
    ) -> None:
        self._jobs, self._scheduler, self._timeout = jobs, scheduler, timeout
        self._store = Store() if cache else None
        self._progress = progress
        self._backend: Local | Cluster | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._backend:
            self._backend.close()

    def run(self, matches: Sequence[Match]) -> dict[Match, MatchResult]:
        done = {match: self._stored(match) for match in matches}
        missing = {m: seeds for m in matches if (seeds := [s for s in m.seeds if s not in done[m]])}
        failures: dict[Match, tuple[int, str]] = {}
        for (match, seeds), report in self._reports(missing) if missing else ():
            if report.error:
                # The earliest seed's failure stands, whichever worker was first to report.
                failure = seeds[0], report.error
                failures[match] = min(failure, failures.get(match, failure))
            else:
                done[match] |= (records := dict(zip(seeds, report.records, strict=True)))
                self._keep(match, records, report.uncovered)
        return {
            match: MatchResult(error=failures[match][1])
            if match in failures
            else MatchResult([done[match][s] for s in match.seeds])
            for match in matches
        }

    def _stored(self, match: Match) -> dict[int, RunRecord]:
        return self._store.get(match.key, match.seeds) if self._store and match.key else {}

    def _keep(self, match: Match, records: dict[int, RunRecord], uncovered: str | None) -> None:
        if not (self._store and match.key):
            return
        mechanism, scenario = match.names
        if uncovered:
            message = f"{mechanism} in {scenario} is not stored: {uncovered}"
            warnings.warn(message, ArenaWarning, stacklevel=2)
        else:
            self._store.put(match.key, mechanism, scenario, records)

    def _reports(self, missing: dict[Match, list[int]]) -> Iterator[tuple[Batch, Report]]:
        """Each batch's report as it ends. Once a match fails, its other batches are not started."""
        if self._backend is None:
            self._backend = Cluster(self._scheduler) if self._scheduler else Local(self._jobs)
        backend = self._backend
        waiting = deque(batches(missing, backend.workers))
        at_once = (
            max(256, 4 * backend.workers) if backend.remote else _fitting(waiting, backend.workers)
        )
        running: dict[Future[Report], Batch] = {}
        payloads: dict[Match, Payload] = {}
        ended: list[tuple[Batch, Report]] = []
        played = 0
        with _bar(sum(map(_rounds, waiting)), shown=self._progress) as bar:
            while waiting or running or ended:
                while waiting and len(running) < at_once:
                    batch = waiting.popleft()
                    running[self._submit(backend, batch, payloads)] = batch
                yield from ended  # only now, so that no worker waits for the store
                done = wait(running, 0.1, FIRST_COMPLETED).done
                ended = [(running.pop(future), _report(future)) for future in done]
                failed = {match for (match, _), report in ended if report.error}
                played += sum(_rounds(batch) for batch, _ in ended)
                if failed:
                    played += sum(_rounds(batch) for batch in waiting if batch[0] in failed)
                    waiting = deque(batch for batch in waiting if batch[0] not in failed)
                bar.update(max(0, played + pool.rounds_under_way(backend.pool) - bar.n))

    def _submit(
        self, backend: Local | Cluster, batch: Batch, payloads: dict[Match, Payload]
    ) -> Future[Report]:
        match, seeds = batch
        try:
            if match not in payloads:
                payloads[match] = Payload.pack(match, remote=backend.remote)
        except Exception as error:
            unsent: Future[Report] = Future()
            unsent.set_result(Report(error=f"could not be sent to a worker: {explain(error)}"))
            return unsent
        job = Job(backend.pool, payloads[match], seeds, match.budget, self._timeout)
        return backend.executor.submit(pool.run_job, job)


def _bar(rounds: int, *, shown: bool) -> "tqdm[NoReturn]":
    return tqdm(total=rounds, unit=" rounds", unit_scale=True, leave=False, disable=not shown)


def _report(future: Future[Report]) -> Report:
    try:
        return future.result()
    except Exception as error:  # such as a cluster that went away
        return Report(error=f"the worker failed: {explain(error)}")


def _rounds(batch: Batch) -> int:
    return len(batch[1]) * batch[0].scenario.named.instance.horizon


def _fitting(waiting: Sequence[Batch], workers: int) -> int:
    """How many batches this machine's memory can hold at once."""
    largest = max(len(seeds) * match.scenario.run_bytes for match, seeds in waiting)
    return max(1, min(workers, int(usable_memory() // (largest + _PROCESS_BYTES))))
