"""The plan of runs: which mechanism meets which scenario, and in what batches."""

import contextlib
import hashlib
import math
import sys
from collections.abc import Sequence

import attrs

from incentive_arena.engine.evidence import evidence_bytes
from incentive_arena.engine.nature import SIDES, Nature, side_of
from incentive_arena.engine.sizes import run_sizes
from incentive_arena.errors import InputError, explain
from incentive_arena.protocol.changes import objection
from incentive_arena.protocol.limits import require_memory
from incentive_arena.protocol.players import CompensationPolicy
from incentive_arena.protocol.worlds import Scenario
from incentive_arena.registry.registry import Named
from incentive_arena.store.fingerprint import Fingerprint, fingerprint
from incentive_arena.store.random_streams import changed_streams
from incentive_arena.store.sources import SourceIndex

# A batch is fastest while the arrays that every round touches stay in the processor's cache.
_CACHE_BYTES = 12e6
_BATCH_BYTES = 250e6
_LARGEST_BATCH = 128
_LARGEST_UNBATCHED = 32  # such runs share less, and smaller batches reach the store sooner
_AUDIT_BATCHES = 8  # an audit stores nothing, so its batches may be this many times as large


@attrs.frozen(eq=False)
class PlannedMechanism:
    named: Named[CompensationPolicy]
    fingerprint: Fingerprint

    @classmethod
    def of(cls, mechanism: Named[CompensationPolicy], index: SourceIndex) -> PlannedMechanism:
        return cls(mechanism, fingerprint(mechanism, index))


def prepared(name: str, scenario: Scenario, seed: int) -> tuple[Scenario, Nature]:
    """A scenario that has read its files and is known to make a world, and that world."""
    try:
        with contextlib.redirect_stdout(sys.stderr):
            scenario = scenario.prepare()
            nature = Nature(scenario, [seed])
    except (Exception, SystemExit) as error:
        raise InputError(f"{name}: {explain(error)}") from error
    if reason := objection(scenario.user, nature.user_changes(), nature.worlds[0].public):
        raise InputError(f"{name}: its user model cannot play here: {reason}")
    return scenario, nature


@attrs.frozen(eq=False)
class PlannedScenario:
    """A prepared scenario, known to make a world and to fit in memory."""

    named: Named[Scenario]
    fingerprint: Fingerprint
    run_bytes: float
    hot_bytes: float
    changes: dict[str, frozenset[str]]
    """For each side."""
    public: frozenset[str]
    arms: int

    @classmethod
    def of(cls, scenario: Named[Scenario], seed: int, index: SourceIndex) -> PlannedScenario:
        instance, nature = prepared(scenario.name, scenario.instance, seed)
        scenario = attrs.evolve(scenario, instance=instance)
        changes = {side: nature.changes(side) for side in SIDES}
        public = frozenset(nature.worlds[0].public)
        run_bytes, hot_bytes = run_sizes(nature)
        require_memory(run_bytes, f"one run of {scenario.name}")
        found = fingerprint(scenario, index)
        return cls(scenario, found, run_bytes, hot_bytes, changes, public, nature.shape[1])

    def objection(self, policy: CompensationPolicy) -> str | None:
        return objection(policy, self.changes[side_of(policy)], self.public)


@attrs.frozen(eq=False)
class Match:
    """One mechanism in one scenario, on some seeds."""

    mechanism: PlannedMechanism
    scenario: PlannedScenario
    seeds: Sequence[int]
    budget: float | None
    price: float = 1.0
    is_audit: bool = False
    """Whether its runs are summed as evidence on their advice, in place of being scored."""

    @property
    def audit_seeds(self) -> range:
        """A block for each first seed, so that no two stages of a tuning share an audit's luck."""
        runs = self.scenario.named.instance.audit_runs
        return range(self.seeds[0] * runs, (self.seeds[0] + 1) * runs)

    def as_audit(self, seeds: range | None = None) -> Match:
        scenario, name = self.scenario.named.instance, self.scenario.named.name
        # The sums are held a few times over, and the bounds need several arrays of their size.
        held = 8 * evidence_bytes(scenario.horizon, self.scenario.arms)[0]
        require_memory(held, f"an audit of every round and pair of arms in {name}")
        return attrs.evolve(self, seeds=seeds or self.audit_seeds, is_audit=True)

    @property
    def unhandled(self) -> str | None:
        """Why the mechanism is not applicable in this scenario, if it is not."""
        return self.scenario.objection(self.mechanism.named.instance)

    @property
    def names(self) -> tuple[str, str]:
        return self.mechanism.named.name, self.scenario.named.name

    @property
    def key(self) -> str | None:
        """What its runs are stored under, or None if they may not be stored."""
        digests = self.mechanism.fingerprint.digest, self.scenario.fingerprint.digest
        if None in digests:
            return None
        rules = self.budget, self.price if self.mechanism.named.instance.sees_price else None
        return hashlib.sha256(repr((digests, rules, changed_streams())).encode()).hexdigest()

    @property
    def third_party(self) -> set[PlannedMechanism | PlannedScenario]:
        """Those of its two sides that involve code that is not built in."""
        return {side for side in (self.mechanism, self.scenario) if side.fingerprint.third_party}

    @property
    def largest_batch(self) -> int:
        most = _LARGEST_BATCH if self.mechanism.named.instance.batched else _LARGEST_UNBATCHED
        cached = max(4, _CACHE_BYTES // self.scenario.hot_bytes)
        held = self.scenario.run_bytes
        if self.is_audit:
            most, held = most * _AUDIT_BATCHES, held + evidence_bytes(1, self.scenario.arms)[1]
        return max(1, int(min(most, cached, _BATCH_BYTES // held)))


Batch = tuple[Match, list[int]]


def batches(missing: dict[Match, list[int]], workers: int) -> list[Batch]:
    """Cut the seeds still to run into even batches: as few as fit, yet enough for every worker."""
    pieces = {
        match: math.ceil(len(seeds) / match.largest_batch) for match, seeds in missing.items()
    }
    while 0 < (total := sum(pieces.values())) < 4 * workers and total % workers:
        largest = max(pieces, key=lambda match: len(missing[match]) / pieces[match])
        if pieces[largest] == len(missing[largest]):
            break
        pieces[largest] += 1
    cut = [
        (match, seeds[len(seeds) * i // pieces[match] : len(seeds) * (i + 1) // pieces[match]])
        for match, seeds in missing.items()
        for i in range(pieces[match])
    ]
    # The heaviest go first, so that no worker is left with a long one at the end.
    return sorted(cut, key=lambda batch: -_weight(*batch))


def _weight(match: Match, seeds: list[int]) -> float:
    unbatched = 0 if match.mechanism.named.instance.batched else 1e6
    return (
        match.scenario.named.instance.horizon * len(seeds) * (match.scenario.hot_bytes + unbatched)
    )
