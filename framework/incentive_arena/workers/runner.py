"""Takes from the store what it can trust, runs the rest, and stores each batch as it ends."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Self

import attrs

from incentive_arena.engine.evidence import Evidence
from incentive_arena.engine.ledger import RunRecord
from incentive_arena.errors import ArenaWarning
from incentive_arena.plan import Batch, Match, batches
from incentive_arena.store.database import Runs, Store
from incentive_arena.store.random_streams import warn_of_changed_streams
from incentive_arena.workers import replays
from incentive_arena.workers.dispatch import Dispatcher
from incentive_arena.workers.notices import say

_UNREPEATABLE = (
    "not repeatable: the same seed gave other numbers when played again; draw only from the rng "
    "that is handed over, and keep state on self, not on the class or the module"
)


@attrs.frozen(eq=False)
class MatchResult:
    """A match's runs in the order of its seeds, or why it has none."""

    runs: Sequence[RunRecord] = ()
    error: str | None = None
    not_applicable: str | None = None
    """Why the mechanism cannot play this scenario, which is no failure."""
    evidence: Evidence | None = None
    """On its advice, in a scenario without money."""


@attrs.define
class _Progress:
    """What is known of one match so far."""

    runs: Runs = attrs.Factory(dict)
    played: list[Runs] = attrs.Factory(list)
    """The batches that this command played."""
    drew_globally: bool = False
    failures: list[tuple[int, str]] = attrs.Factory(list)
    """By seed, so that the earliest stands, whichever worker was first to report."""

    def result(self, seeds: Sequence[int]) -> MatchResult:
        if self.failures:
            return MatchResult(error=min(self.failures)[1])
        return MatchResult([self.runs[seed] for seed in seeds])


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
        self._dispatcher = Dispatcher(jobs, scheduler, timeout, progress)
        self._store = Store() if cache else None
        self._asked = self._reused = 0

    def __enter__(self) -> Self:
        warn_of_changed_streams()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._dispatcher.close(interrupted=kind is KeyboardInterrupt)
        if self._reused and kind is None:
            say(f"note: {self._reused:,} of {self._asked:,} runs came from the store")

    def run(self, matches: Sequence[Match], *, vet: bool = True) -> dict[Match, MatchResult]:
        """With `vet`, third-party code must repeat one of its runs, and advice is audited."""
        state = {match: _Progress() for match in matches if not match.unhandled}
        advice = (match for match in state if not match.scenario.named.instance.allows_pay)
        audits = {match: match.as_audit() for match in advice if vet}
        if self._store:
            self._reuse(self._store, state)
        self._asked += sum(len(match.seeds) for match in state)
        self._reused += sum(len(known.runs) for known in state.values() if not known.failures)
        self._play(state)
        if vet:
            self._require_repeatable(state)
        results = {
            m: state[m].result(m.seeds) if m in state else MatchResult(not_applicable=m.unhandled)
            for m in matches
        }
        audits = {match: audit for match, audit in audits.items() if results[match].runs}
        for match, found in zip(audits, self.gather(list(audits.values())), strict=True):
            if isinstance(found, str):
                results[match] = MatchResult(error=f"in its audit, {found}")
            else:
                results[match] = attrs.evolve(results[match], evidence=found)
        return results

    def gather(self, audits: Sequence[Match]) -> list[Evidence | str]:
        """Each audit's evidence, or else its earliest failure."""
        sums: dict[Match, Evidence] = {}
        failures: dict[Match, list[tuple[int, str]]] = {}
        cut = self._batches({match: list(match.seeds) for match in audits})
        for (match, seeds), report in self._dispatcher.reports(cut):
            if found := report.evidence:
                sums[match] = sums[match] + found if match in sums else found
            else:
                failures.setdefault(match, []).append((seeds[0], str(report.error)))
        return [min(failures[m])[1] if m in failures else sums[m] for m in audits]

    def _reuse(self, store: Store, state: dict[Match, _Progress]) -> None:
        witnesses = {}
        for match, known in state.items():
            groups = store.get(key, match.seeds) if (key := match.key) else []
            known.runs = {seed: run for group in groups for seed, run in group.items()}
            if groups and match.third_party:
                # Each command may have met another environment, so each needs its own witness.
                witnesses[match] = [replays.witness(group) for group in groups]
        differing = [match for match, _ in self._differing(self._batches(witnesses), state)]
        # What changed one of a plugin's matches may change others on seeds that were not replayed.
        changed = {side for match in differing for side in match.third_party}
        for match in witnesses:
            if match.third_party & changed:
                state[match].runs = {}
                store.drop(str(match.key))
        for name in sorted(side.named.name for side in changed):
            say(f"note: {name} no longer plays as it did, so its stored runs are dropped")

    def _play(self, state: dict[Match, _Progress]) -> None:
        missing = {
            match: seeds
            for match, known in state.items()
            if not known.failures and (seeds := [s for s in match.seeds if s not in known.runs])
        }
        for (match, seeds), report in self._dispatcher.reports(self._batches(missing)):
            known = state[match]
            if report.error:
                known.failures.append((seeds[0], report.error))
                continue
            runs = dict(zip(seeds, report.records, strict=True))
            known.runs |= runs
            known.played.append(runs)
            known.drew_globally |= report.drew_globally
            self._keep(match, runs, report.other_version)

    def _keep(self, match: Match, runs: Runs, other_version: str | None) -> None:
        if not (self._store and (key := match.key)):
            return
        if other_version:
            warnings.warn(f"some runs are not stored: {other_version}", ArenaWarning, stacklevel=2)
        else:
            self._store.put(key, *match.names, runs)

    def _require_repeatable(self, state: dict[Match, _Progress]) -> None:
        repeats = [
            batch
            for match, known in reversed(state.items())
            if match.third_party and known.played and not known.failures
            for batch in replays.repeats(match, known.played, drew_globally=known.drew_globally)
        ]
        for match, seed in self._differing(repeats, state):
            state[match].failures.append((seed, f"seed {seed}: {_UNREPEATABLE}"))
            if self._store and (key := match.key):
                self._store.drop(key)

    def _differing(
        self, again: Sequence[Batch], state: dict[Match, _Progress]
    ) -> Iterator[tuple[Match, int]]:
        """Replay batches, and yield the first seed of each that differs from its known run."""
        for (match, seeds), report in self._dispatcher.reports(again, replay=True):
            if report.edited and state[match].played:
                # The runs in hand came from the code as it was, so an edit must not cost them.
                message = f"{match.names[0]} was not checked for repeatability: a file was edited"
                warnings.warn(message, ArenaWarning, stacklevel=2)
                continue
            if report.error:
                state[match].failures.append((seeds[0], report.error))
                continue
            pairs = zip(seeds, report.records, strict=True)
            if other := [s for s, run in pairs if not replays.agree(state[match].runs[s], run)]:
                yield match, min(other)

    def _batches(self, seeds: dict[Match, list[int]]) -> list[Batch]:
        return batches(seeds, self._dispatcher.workers_for(seeds.items())) if seeds else []
