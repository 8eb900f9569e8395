"""Plays a results file again. The file only names things: all code comes from installed plugins."""

import itertools
import math
import random
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import attrs

from incentive_arena.api.experiment import Experiment, runner, whole
from incentive_arena.api.rebuild import Info, Rebuilder
from incentive_arena.errors import InputError
from incentive_arena.files import file_digest
from incentive_arena.plan import Match
from incentive_arena.protocol.limits import MAX_SEEDS, SCORING_SEEDS
from incentive_arena.registry.kinds import MECHANISM, SCENARIO, SUITE
from incentive_arena.registry.registry import Plugins, Registry, StrPath
from incentive_arena.results.assembly import assemble
from incentive_arena.results.document import Results, load_with_claims
from incentive_arena.results.records import MechanismInfo, ScenarioInfo, Standing
from incentive_arena.workers.runner import MatchResult

TOLERANCE = 1e-6
"""Relative, and absolute near zero: room for another BLAS, but not for another choice of arm."""
_FAILED_ENTRY_SECONDS = 60
"""The time limit for a run that is said to have failed, since it may have hung."""


@attrs.frozen
class Verification:
    differences: tuple[str, ...]
    """What differs or could not be checked. Empty if the file is honest."""
    remarks: tuple[str, ...]
    """What the numbers cannot vouch for, such as a label."""
    rerun: tuple[tuple[str, str], ...]
    """The mechanism and scenario of each entry that was played again."""
    entries: int


def verify(
    path: StrPath,
    *,
    sample: int | None = None,
    data: Iterable[StrPath] = (),
    plugins: Plugins = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    progress: bool = False,
) -> Verification:
    """Recompute the scores, and rerun the entries without the store: all, or `sample` at random.

    Data files are recognised by content, among `data` and where the results say that they were.
    """
    claimed, file = load_with_claims(Path(path))
    setup = claimed.setup
    if len(setup.seeds) > MAX_SEEDS or max(setup.seeds) >= SCORING_SEEDS:
        raise InputError(f"{path}: its seeds are not ones that compare could have scored")
    entries = list(claimed.entries)
    if sample is not None:
        # Unseeded, so that a forger cannot know which entries will be looked at.
        count = min(whole("sample", sample, 1, 10**9), len(entries))
        entries = random.SystemRandom().sample(entries, count)
    statuses = {(entry.mechanism, entry.scenario): entry.status for entry in entries}

    registry = Registry.load(plugins)
    builder = Rebuilder(registry, Path(path).parent, {file_digest(Path(f)): Path(f) for f in data})
    wanted = {entry.mechanism for entry in entries}, {entry.scenario for entry in entries}
    mechanisms = builder.all(MECHANISM, [m for m in claimed.mechanisms if m.name in wanted[0]])
    scenarios = builder.all(SCENARIO, [s for s in claimed.scenarios if s.name in wanted[1]])
    differences = [
        *_ranking_differences(
            file.ranking if file.ranking_method == 2 else claimed.ranking, claimed.ranking
        ),
        *_setup_differences(registry, claimed),
        *builder.problems,
    ]
    played: dict[Match, MatchResult] = {}
    if mechanisms and scenarios:
        instances = {each.name: each.instance for each in scenarios}
        experiment = Experiment.of(
            registry,
            scenarios=instances,
            horizon=setup.horizon,
            budget=setup.budget,
            price=setup.price,
        )
        matches = experiment.on_seeds(setup.seeds).matches(mechanisms)
        for status, limit in [
            ("ok", timeout),
            ("not-applicable", timeout),
            ("failed", timeout or _FAILED_ENTRY_SECONDS),
        ]:
            with runner(jobs, scheduler, limit, cache=False, progress=progress) as workers:
                played |= workers.run([m for m in matches if statuses.get(m.names) == status])
        differences += _run_differences(claimed, assemble(setup, played, registry))
    rerun = tuple(match.names for match in played)
    return Verification(tuple(differences), tuple(builder.remarks), rerun, len(claimed.entries))


def _ranking_differences(
    claimed: Sequence[Standing], computed: Sequence[Standing]
) -> Iterator[str]:
    if sorted(s.mechanism for s in claimed) != sorted(s.mechanism for s in computed):
        yield "the ranking does not list exactly the mechanisms that finished"
        return
    said = {standing.mechanism: standing for standing in claimed}
    for standing in computed:
        if difference := _first_difference(said[standing.mechanism], standing):
            yield f"the ranking of {standing.mechanism}: {difference}"


def _setup_differences(registry: Registry, claimed: Results) -> Iterator[str]:
    setup = claimed.setup
    if any(after != before + 1 for before, after in itertools.pairwise(setup.seeds)):
        yield "the seeds are not consecutive, so they may have been picked"
    for suite in registry.entries(SUITE):
        if suite.name != setup.suite:
            continue
        if (version := suite.instance.version) != setup.suite_version:
            yield f"{suite.name} is version {version} here, not {setup.suite_version}"
        else:
            members = [registry.resolve(SCENARIO, spec) for spec in suite.instance.members]
            if {(s.name, s.spec) for s in members} != {(s.name, s.spec) for s in claimed.scenarios}:
                yield f"the scenarios are not those of the suite {suite.name}"


def _run_differences(claimed: Results, found: Results) -> Iterator[str]:
    infos = {(type(info), info.name): info for info in _infos(claimed)}
    for info in _infos(found):
        said = infos[type(info), info.name]
        # Files may be renamed, code rebuilt, and parameters added, if the numbers stay the same.
        shared = {k: v for k, v in info.parameters.items() if k in said.parameters}
        shared |= {k: said.parameters[k] for k in said.origin.data if k in said.parameters}
        fields = ["track"] if isinstance(info, MechanismInfo) else ["checkpoints", "random_regret"]
        if isinstance(info, ScenarioInfo) and not info.random_regret:
            fields.pop()  # nothing ran there, which the entries report
        if difference := _first_difference(
            {"parameters": said.parameters} | {field: getattr(said, field) for field in fields},
            {"parameters": shared} | {field: getattr(info, field) for field in fields},
        ):
            yield f"{info.name}: {difference}"
    entries = {(entry.mechanism, entry.scenario): entry for entry in claimed.entries}
    for entry in found.entries:
        where = f"{entry.mechanism} in {entry.scenario}"
        original = entries[entry.mechanism, entry.scenario]
        if original.status != "ok":
            if entry.status == "ok":
                yield f"{where} failed in the file ({original.error}), but runs here"
        elif entry.status != "ok":
            yield f"{where} failed here: {entry.error}"
        elif difference := _first_difference(original, entry):
            yield f"{where}: {difference}"


def _infos(results: Results) -> list[Info]:
    return [*results.mechanisms, *results.scenarios]


def _first_difference(said: Any, found: Any, where: str = "") -> str | None:
    if attrs.has(type(said)):
        said, found = attrs.asdict(said), attrs.asdict(found)
    if isinstance(said, dict) and said.keys() == found.keys():
        pairs = [(f"{where}.{key}".lstrip("."), said[key], found[key]) for key in said]
        pairs = [
            pair for pair in pairs if pair[1] or not pair[0].endswith(("mean_low", "mean_high"))
        ]
    elif isinstance(said, tuple | list):
        if len(said) != len(found):
            return f"{where} has {len(said)} items in the file, but {len(found)} here"
        pairs = [(f"{where}[{i}]", *pair) for i, pair in enumerate(zip(said, found, strict=True))]
    elif said == found or (
        isinstance(said, float)
        and isinstance(found, float)
        and math.isclose(said, found, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
    ):
        return None
    else:
        return f"{where} is {said!r} in the file, but {found!r} here"
    return next(filter(None, (_first_difference(a, b, name) for name, a, b in pairs)), None)
