"""Plays a results file again. The file only names things: all code comes from installed plugins."""

import math
import random
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import attrs

from incentive_arena.api.contest import Contest, runner, whole
from incentive_arena.errors import InputError
from incentive_arena.files import file_digest
from incentive_arena.protocol.limits import MAX_SEEDS, SCORING_SEEDS
from incentive_arena.registry.kinds import MECHANISM, SCENARIO, SUITE, Kind
from incentive_arena.registry.registry import Named, Plugins, Registry, StrPath
from incentive_arena.registry.specs import format_spec, parse_spec, without_folders
from incentive_arena.results.assembly import assemble
from incentive_arena.results.document import Results, load_with_claims
from incentive_arena.results.records import Entry, MechanismInfo, ScenarioInfo, Standing
from incentive_arena.running.fingerprint import data_files

TOLERANCE = 1e-6
"""Relative, and absolute near zero: room for another BLAS, but not for another choice of arm."""


@attrs.frozen
class Verification:
    differences: tuple[str, ...]
    """What differs or could not be checked. Empty if the file is honest."""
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
    claimed, ranking = load_with_claims(Path(path))
    setup = claimed.setup
    if len(setup.seeds) > MAX_SEEDS or max(setup.seeds) >= SCORING_SEEDS:
        raise InputError(f"{path}: its seeds are not ones that compare could have scored")
    entries = [entry for entry in claimed.entries if entry.status == "ok"]
    if not entries:
        raise InputError(f"{path}: every entry failed, so there is nothing to verify")
    if sample is not None:
        count = min(whole("sample", sample, 1, 10**9), len(entries))
        # Unseeded, so that a forger cannot know which entries will be looked at.
        entries = random.SystemRandom().sample(entries, count)

    registry = Registry.load(plugins)
    builder = _Builder(registry, Path(path).parent, {file_digest(Path(f)): Path(f) for f in data})
    wanted = {entry.mechanism for entry in entries}, {entry.scenario for entry in entries}
    mechanisms = builder.all(MECHANISM, [m for m in claimed.mechanisms if m.name in wanted[0]])
    scenarios = builder.all(SCENARIO, [s for s in claimed.scenarios if s.name in wanted[1]])
    differences = [
        *_ranking_differences(ranking, claimed.ranking),
        *_suite_differences(registry, claimed),
        *builder.problems,
    ]
    chosen = {(e.mechanism, e.scenario) for e in entries}
    rerun: Sequence[Entry] = ()
    if mechanisms and scenarios:
        contest = Contest.of(
            registry,
            scenarios={each.name: each.instance for each in scenarios},
            horizon=setup.horizon,
            budget=setup.budget,
        ).on_seeds(setup.seeds)
        matches = [match for match in contest.matches(mechanisms) if match.names in chosen]
        with runner(jobs, scheduler, timeout, cache=False, progress=progress) as workers:
            found = assemble(setup, workers.run(matches), registry)
        differences += _run_differences(claimed, found)
        rerun = found.entries
    pairs = tuple((entry.mechanism, entry.scenario) for entry in rerun)
    return Verification(tuple(differences), pairs, len(claimed.entries))


@attrs.frozen
class _Builder:
    """Makes a file's mechanisms and scenarios again from what is registered here."""

    registry: Registry
    folder: Path
    given: dict[str, Path]
    problems: list[str] = attrs.Factory(list)

    def all(
        self, kind: Kind[Any], infos: Sequence[MechanismInfo | ScenarioInfo]
    ) -> list[Named[Any]]:
        built = []
        for info in infos:
            try:
                built.append(attrs.evolve(self._one(kind, info), name=info.name))
            except InputError as error:
                self.problems.append(f"{kind.noun} {info.name} cannot be verified: {error}")
        return built

    def _one(self, kind: Kind[Any], info: MechanismInfo | ScenarioInfo) -> Named[Any]:
        if info.spec is None:
            raise InputError("it was defined in a script, and no plugin provides it")
        name, settings = parse_spec(info.spec)
        registered = {entry.name for entry in self.registry.entries(kind)}
        if (qualified := f"{info.origin.distribution}/{name}") in registered:
            name = qualified
        elif name.rpartition("/")[2] not in {known.rpartition("/")[2] for known in registered}:
            raise InputError(f"install {info.origin.distribution}, or name its file with --plugin")
        files = {
            k: self._file(settings[k], d) for k, d in info.origin.data.items() if k in settings
        }
        named = self.registry.resolve(kind, format_spec(name, settings | files))
        defaults = data_files(self.registry.resolve(kind, name).instance).values()
        for key, file in data_files(named.instance).items():
            if key not in files and file not in defaults:
                raise InputError(f"the results hold no fingerprint of its {key}")
        # A label is free text, but it may not pass one thing off as another that is registered.
        if info.name in registered and info.name.rpartition("/")[2] != info.spec.rpartition("/")[2]:
            raise InputError(
                f"that name is registered here, yet the results made it as {info.spec}"
            )
        return named

    def _file(self, recorded: str, digest: str) -> Path:
        if digest in self.given:
            return self.given[digest].absolute()
        nearby = Path(without_folders(recorded))
        for path in (nearby, self.folder / nearby, self.folder / nearby.name):
            if path.is_file() and file_digest(path) == digest:
                return path.absolute()
        raise InputError(f"no file here has the content of {nearby.name}; name it with --data")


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


def _suite_differences(registry: Registry, claimed: Results) -> Iterator[str]:
    setup = claimed.setup
    for suite in registry.entries(SUITE):
        if suite.name != setup.suite:
            continue
        if (version := suite.instance.version) != setup.suite_version:
            yield f"{suite.name} is version {version} here, not {setup.suite_version}"
        else:
            members = [registry.resolve(SCENARIO, spec) for spec in suite.instance.scenarios]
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
        if difference := _first_difference(
            {"parameters": said.parameters} | {field: getattr(said, field) for field in fields},
            {"parameters": shared} | {field: getattr(info, field) for field in fields},
        ):
            yield f"{info.name}: {difference}"
    entries = {(entry.mechanism, entry.scenario): entry for entry in claimed.entries}
    for entry in found.entries:
        where = f"{entry.mechanism} in {entry.scenario}"
        if entry.status != "ok":
            yield f"{where} failed here: {entry.error}"
        elif difference := _first_difference(entries[entry.mechanism, entry.scenario], entry):
            yield f"{where}: {difference}"


def _infos(results: Results) -> list[MechanismInfo | ScenarioInfo]:
    return [*results.mechanisms, *results.scenarios]


def _first_difference(said: Any, found: Any, where: str = "") -> str | None:
    if attrs.has(type(said)):
        said, found = attrs.asdict(said), attrs.asdict(found)
    if isinstance(said, dict) and said.keys() == found.keys():
        pairs = [(f"{where}.{key}".lstrip("."), said[key], found[key]) for key in said]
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
