"""Plays a results file again. The file only names things: all code comes from installed plugins."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

import attrs

from incentive_arena.api.experiment import Experiment, runner, whole
from incentive_arena.api.fresh import CHANCE, FreshCheck
from incentive_arena.api.rebuild import Info, Rebuilder, as_played
from incentive_arena.errors import InputError
from incentive_arena.files import file_digest
from incentive_arena.plan import Match
from incentive_arena.protocol.limits import MAX_SEEDS
from incentive_arena.registry.kinds import MECHANISM, SCENARIO
from incentive_arena.registry.registry import Plugins, Registry, StrPath
from incentive_arena.results.assembly import assemble
from incentive_arena.results.claims import ranking_differences
from incentive_arena.results.comparing import differences, suite_differences
from incentive_arena.results.document import Results, load_with_claims
from incentive_arena.results.statistics import METHOD
from incentive_arena.workers.runner import MatchResult

_FAILED_ENTRY_SECONDS = 60
"""The time limit for a run that is said to have failed, since it may have hung."""


@attrs.frozen
class Verification:
    """What `verify` found when it played a results file again."""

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
    fresh: bool = False,
    data: Iterable[StrPath] = (),
    plugins: Plugins = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    progress: bool = False,
) -> Verification:
    """Recompute the scores, and rerun the entries without the store: all, or `sample` at random.

    With `fresh`, every mechanism also plays newly drawn seeds, and a new draw of a generated suite,
    and must not have scored far better in the file.

    Data files are recognised by content, among `data` and where the results say that they were.
    """
    claimed, file = load_with_claims(Path(path))
    setup = claimed.setup
    if len(setup.seeds) > MAX_SEEDS or setup.is_design:
        why = ", since they are design seeds" * setup.is_design
        raise InputError(f"{path}: its seeds are not ones that compare could have scored{why}")
    if fresh and len(setup.seeds) < 2:
        raise InputError(
            f"{path}: one seed is too few to tell from luck, so fresh ones say nothing"
        )
    entries = list(claimed.entries)
    if sample is not None:
        entries = CHANCE.sample(entries, min(whole("sample", sample, 1, 10**9), len(entries)))
    statuses = {(entry.mechanism, entry.scenario): entry.status for entry in entries}

    registry = Registry.load(plugins)
    given = {file_digest(Path(each)): Path(each) for each in data}
    builder = Rebuilder(registry, Path(path).parent, given, file.format_version >= 3)
    needed = claimed.entries if fresh else entries
    wanted = {entry.mechanism for entry in needed}, {entry.scenario for entry in needed}
    mechanisms = builder.all(MECHANISM, [m for m in claimed.mechanisms if m.name in wanted[0]])
    scenarios = builder.all(SCENARIO, [s for s in claimed.scenarios if s.name in wanted[1]])
    suite = suite_differences(claimed, registry)
    found = [*ranking_differences(file, claimed), *(suite or ()), *builder.problems]
    if any(after != before + 1 for before, after in itertools.pairwise(setup.seeds)):
        found.insert(0, "the seeds are not consecutive, so they may have been picked")
    remarks = builder.remarks
    if setup.suite is not None and suite is None:
        remarks.append(f"no suite {setup.suite!r} is registered, so its scenarios may be any")
    if file.ranking_method != METHOD:
        remarks.append("another release computed its intervals and ties; tables recompute them")
    for name in sorted(claimed.unranked.keys() & {row.mechanism for row in file.ranking}):
        remarks.append(f"{name} is no longer ranked. {claimed.unranked[name].reason}")
    if any(mechanism.tuning for mechanism in claimed.mechanisms):
        remarks.append("a tuning record is its author's word, which no rerun can check")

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
        matches = as_played(experiment.on_seeds(setup.seeds).matches(mechanisms), claimed)
        matches = [m for m in matches if not _plays_only_now(m, claimed, remarks)]
        limits = dict.fromkeys(statuses.values(), timeout) | {
            "failed": timeout or _FAILED_ENTRY_SECONDS
        }
        for status, limit in limits.items():
            with runner(jobs, scheduler, limit, cache=False, progress=progress) as workers:
                played |= workers.run([m for m in matches if statuses.get(m.names) == status])
        again = _with_specs_of(claimed, assemble(setup, played, registry))
        found += _run_differences(claimed, again)
        remarks += _other_descriptions(claimed.mechanisms, again.mechanisms)
        remarks += _other_descriptions(claimed.scenarios, again.scenarios)
        if fresh and found:
            remarks.append("no fresh seeds were played, since the file itself differs")
        elif fresh:
            with runner(jobs, scheduler, timeout, cache=False, progress=progress) as workers:
                check = FreshCheck(claimed, mechanisms, workers, found, remarks)
                check.on_new_seeds(attrs.evolve(experiment, setup=setup))
                if setup.draw is not None and suite is not None:
                    check.on_new_draw(experiment)
    rerun = tuple(match.names for match in played)
    return Verification((*found, *builder.outdated), tuple(remarks), rerun, len(claimed.entries))


def _plays_only_now(match: Match, claimed: Results, remarks: list[str]) -> bool:
    """Whether later code has learnt a game in which the file has it as not applicable."""
    excused = any((e.mechanism, e.scenario) == match.names for e in claimed.not_applicable)
    if not excused or match.unhandled or not (code := match.mechanism.fingerprint.code):
        return False
    origin = next(m.origin for m in claimed.mechanisms if m.name == match.names[0])
    if set(origin.sources.values()) == {source.digest for source in code.sources}:
        return False
    remarks.append(f"{' was not applicable in '.join(match.names)}, but its code here is")
    return True


def _with_specs_of(claimed: Results, rerun: Results) -> Results:
    """The scenarios were handed over as instances, which forget the text that made them.

    The mechanisms' versions were checked as they were made.
    """
    versions = {mechanism.name: mechanism.version for mechanism in claimed.mechanisms}
    mechanisms = tuple(attrs.evolve(m, version=versions[m.name]) for m in rerun.mechanisms)
    specs = {scenario.name: scenario.spec for scenario in claimed.scenarios}
    scenarios = tuple(attrs.evolve(s, spec=specs[s.name]) for s in rerun.scenarios)
    return attrs.evolve(rerun, mechanisms=mechanisms, scenarios=scenarios)


def _other_descriptions(claimed: Iterable[Info], rerun: Iterable[Info]) -> Iterator[str]:
    said = {info.name: info.description for info in claimed if info.name == info.spec}
    for info in rerun:
        if said.get(info.name, info.description) != info.description:
            yield f"{info.name} has another description here"


def _run_differences(claimed: Results, rerun: Results) -> Iterator[str]:
    for each in differences(claimed, rerun):
        yield f"{each.what} is {each.ours} in the file, but {each.theirs} here"
    # What a release may gain, a file may not invent.
    mechanisms = {info.name: info for info in claimed.mechanisms}
    for m in rerun.mechanisms:
        # Its class decides who its rivals are. Another release may have renamed that.
        said = mechanisms[m.name]
        if said.rule not in (None, m.rule) and said.origin.sources == m.origin.sources:
            yield f"the rule of {m.name} is {said.rule} in the file, but {m.rule} here"
        yield from _invented("parameter", m.name, mechanisms[m.name].parameters, m.parameters)
    scenarios = {info.name: info for info in claimed.scenarios}
    for s in rerun.scenarios:
        yield from _invented("parameter", s.name, scenarios[s.name].parameters, s.parameters)
        yield from _invented("axis", s.name, scenarios[s.name].axes, s.axes)
    totals = {(entry.mechanism, entry.scenario): entry.own_totals for entry in claimed.entries}
    for e in (entry for entry in rerun.entries if entry.status == "ok"):
        where = f"{e.mechanism} in {e.scenario}"
        yield from _invented("total", where, totals[e.mechanism, e.scenario], e.own_totals)


def _invented(noun: str, owner: str, said: Iterable[str], real: Iterable[str]) -> Iterator[str]:
    for name in sorted(set(said) - set(real)):
        yield f"{owner} has the {noun} {name} in the file, but not here"
