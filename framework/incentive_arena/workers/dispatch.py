"""Keeps the workers busy with batches, and hands back each report as it comes."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import cached_property
from weakref import WeakKeyDictionary

from incentive_arena.errors import explain
from incentive_arena.plan import Batch, Match
from incentive_arena.protocol.limits import usable_memory
from incentive_arena.workers.backends import Cluster, Local
from incentive_arena.workers.job import Job, Payload, Report
from incentive_arena.workers.notices import Bar, Notices

_PROCESS_BYTES = 100e6
_QUICK_SECONDS = 0.03  # about what another worker costs
_paces: dict[tuple[str, ...], float] = {}
"""Seconds for a round of one run, as last seen. It decides only how many workers are used."""


class Dispatcher:
    def __init__(
        self, jobs: int | None, scheduler: str | None, timeout: float | None, progress: bool
    ) -> None:
        self._jobs, self._scheduler, self._timeout = jobs, scheduler, timeout
        self._progress = progress
        self._notices = Notices()
        self._payloads: WeakKeyDictionary[Match, Payload] = WeakKeyDictionary()

    @cached_property
    def backend(self) -> Local | Cluster:
        return Cluster(self._scheduler) if self._scheduler else Local(self._jobs)

    def close(self, *, interrupted: bool) -> None:
        if "backend" in vars(self):
            try:
                if interrupted:
                    self._notices.interrupted(self.backend.activities(latest=True))
            finally:
                self.backend.close()

    def workers_for(self, batches: Iterable[Batch]) -> int:
        """One, if the choice is ours and such runs have been quicker than a worker's start."""
        if not (self._jobs or self._scheduler):
            seconds = (_paces.get(_kind(each[0]), math.inf) * _rounds(each) for each in batches)
            if sum(seconds) < _QUICK_SECONDS:
                return 1
        return self.backend.workers

    def reports(
        self, batches: Sequence[Batch], *, replay: bool = False
    ) -> Iterator[tuple[Batch, Report]]:
        """Each batch's report as it ends. Once a match fails, its other batches are not started."""
        if not batches:
            return
        backend, waiting = self.backend, deque(batches)
        workers = self.workers_for(batches)
        at_once = max(256, 4 * workers) if backend.remote else _fitting(waiting, workers)
        running: dict[Future[Report], Batch] = {}
        ended: list[tuple[Batch, Report]] = []
        played = 0
        with _bar(sum(map(_rounds, waiting)), replay=replay, shown=self._progress) as bar:
            while waiting or running or ended:
                while waiting and len(running) < at_once:
                    batch = waiting.popleft()
                    running[self._submit(batch, replay)] = batch
                for batch, report in ended:
                    self._notices.printed(batch[0].names, report.printed)
                    if not replay:
                        _paces[_kind(batch[0])] = (report.seconds or math.inf) / _rounds(batch)
                yield from ended  # only now, so that no worker waits for the store
                done = wait(running, 0.1, FIRST_COMPLETED).done
                ended = [(running.pop(future), self._report(future)) for future in done]
                failed = {match for (match, _), report in ended if report.error}
                played += sum(_rounds(batch) for batch, _ in ended)
                if failed:
                    played += sum(_rounds(batch) for batch in waiting if batch[0] in failed)
                    waiting = deque(batch for batch in waiting if batch[0] not in failed)
                activities = backend.activities()
                self._notices.stalls(activities)
                reached = played + sum(each.rounds_played for each in activities)
                bar.update(max(0, min(reached, bar.total or 0) - bar.n))

    def _submit(self, batch: Batch, replay: bool) -> Future[Report]:
        match, seeds = batch
        unsent: Future[Report] = Future()
        try:
            if match not in self._payloads:
                self._payloads[match] = Payload.pack(match, remote=self.backend.remote)
        except Exception as error:
            unsent.set_result(Report(error=f"could not be sent to a worker: {explain(error)}"))
            return unsent
        job = Job(
            pool=self.backend.pool,
            replay=replay,
            names=match.names,
            payload=self._payloads[match],
            seeds=seeds,
            budget=match.budget,
            price=match.price,
            timeout=self._timeout,
            # A run alone may take nearly as long as the batch in which it was first played.
            timed_runs=max(len(seeds), len(match.seeds) if replay else 0),
            is_audit=match.is_audit,
        )
        try:
            return self.backend.submit(job)
        except Exception as error:
            unsent.set_exception(error)
            return unsent

    def _report(self, future: Future[Report]) -> Report:
        try:
            return future.result()
        except Exception as error:
            return Report(error=self.backend.fault(error))


def _bar(rounds: int, *, replay: bool, shown: bool) -> Bar:
    title = "replaying" if replay else None
    return Bar(
        desc=title, total=rounds, unit=" rounds", unit_scale=True, leave=False, disable=not shown
    )


def _kind(match: Match) -> tuple[str, ...]:
    return type(match.mechanism.named.instance).__qualname__, match.names[1]


def _rounds(batch: Batch) -> int:
    return len(batch[1]) * batch[0].scenario.named.instance.horizon


def _fitting(waiting: Sequence[Batch], workers: int) -> int:
    """How many batches this machine's memory can hold at once."""
    if min(len(waiting), workers) == 1:
        return 1
    largest = max(len(seeds) * match.scenario.run_bytes for match, seeds in waiting)
    return max(1, min(workers, int(usable_memory() // (largest + _PROCESS_BYTES))))
