"""Whether two sets of results say the same thing. `verify` and `publish` both ask here."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import attrs

from incentive_arena.errors import InputError
from incentive_arena.registry.digests import same_value
from incentive_arena.registry.kinds import SCENARIO, SUITE
from incentive_arena.registry.registry import Plugins, Registry
from incentive_arena.registry.specs import canonical_spec
from incentive_arena.results.document import Results
from incentive_arena.results.records import (
    PER_SEED,
    AuditRecord,
    Entry,
    MechanismInfo,
    ScenarioInfo,
)
from incentive_arena.results.replaying import spelt_today, suite_spec
from incentive_arena.results.statistics import LEAST_BASELINE

TOLERANCE = 1e-6
"""Relative: far above what another BLAS changes, or the eight digits of a curve; below one pull."""
_ROUNDING = 1e-9
"""A total this small beside the scenario's own scale is zero, as rounding left it."""


@attrs.frozen
class Difference:
    what: str
    ours: object
    theirs: object
    in_terms: bool = False
    """Whether the two played different games, rather than disagreeing about one."""


def differences(ours: Results, theirs: Results) -> Iterator[Difference]:
    """The first difference in the setup, and in each scenario, mechanism and entry that both hold.

    A parameter or a total that one side gained in a later release is no difference.
    """
    scenarios = {scenario.name: scenario for scenario in theirs.scenarios}
    mechanisms = {mechanism.name: mechanism for mechanism in theirs.mechanisms}
    entries = {(entry.mechanism, entry.scenario): entry for entry in theirs.entries}
    seeds = ours.setup.seeds
    terms = [_setup(ours, theirs)]
    terms += [_scenario(s, scenarios[s.name], seeds) for s in ours.scenarios if s.name in scenarios]
    yield from (attrs.evolve(found, in_terms=True) for found in _firsts(terms))
    yield from _firsts(
        _mechanism(m, mechanisms[m.name]) for m in ours.mechanisms if m.name in mechanisms
    )
    for entry in ours.entries:
        if twin := entries.get((entry.mechanism, entry.scenario)):
            yield from _firsts([_entry(entry, twin, scenarios[entry.scenario])])


def suite_differences(results: Results, plugins: Plugins = ()) -> list[str] | None:
    """How results depart from the registered suite whose name they bear; None if there is none."""
    if results.setup.suite is None:
        return None
    name, colon, settings = results.setup.suite.partition(":")
    registry = Registry.load(plugins)
    # A name that only looks like a registered one is held to that one's terms.
    found = (
        _departures(results, registry, each + colon + settings)
        for each in (entry.name for entry in registry.entries(SUITE))
        if _looks_like(name, each) or _looks_like(name, each.rpartition("/")[2])
    )
    return min(found, key=len, default=None)


def _departures(results: Results, registry: Registry, spec: str) -> list[str]:
    setup = results.setup
    try:
        played = suite_spec(attrs.evolve(setup, suite=spec), registry)
        suite = registry.resolve(SUITE, played).instance
        members = [registry.resolve(SCENARIO, member) for member in suite.members]
    except InputError as error:
        return [f"the suite {spec} cannot be made here: {error}"]
    terms = {"version": setup.suite_version, "draw": setup.draw, "floor": setup.floor}
    found = [
        f"the {term} of the suite {spec} is {getattr(suite, term)}, not {value}"
        for term, value in terms.items()
        if getattr(suite, term) != value
    ]

    def meaning(name: str, spec: str | None) -> tuple[object, object]:
        return _meaning(name, registry), _meaning(spec or "", registry)

    today = spelt_today(results.scenarios, registry)
    same = {meaning(s.name, s.spec) for s in today} == {meaning(s.name, s.spec) for s in members}
    return found + [f"the scenarios are not those of the suite {spec}"] * (not same)


def _meaning(spec: str, registry: Registry) -> object:
    """Equal for two texts that make the same scenario."""
    try:
        scenario = registry.resolve(SCENARIO, spec).instance
    except InputError:
        return canonical_spec(spec)
    return spec.partition(":")[0].strip(), frozenset(registry.parameters(scenario).items())


def _looks_like(name: str, registered: str) -> bool:
    """Up to half of its letters may be of another alphabet, since those can look like any."""
    ours, theirs = _as_seen(name), _as_seen(registered)
    if not ours or len(ours) != len(theirs):
        return name == registered
    unlike = [one for one, other in zip(ours, theirs, strict=True) if one != other]
    return 2 * len(unlike) <= len(ours) and not any(map(str.isascii, unlike))


def _as_seen(name: str) -> str:
    """Only its letters and digits, without case, style or accents, and with look-alikes as one."""
    letters = unicodedata.normalize("NFKD", name).casefold()
    return "".join(filter(str.isalnum, letters)).translate(str.maketrans("i10", "llo"))


def _firsts(parts: Iterable[Iterator[Difference]]) -> Iterator[Difference]:
    return filter(None, (next(part, None) for part in parts))


def _setup(a: Results, b: Results) -> Iterator[Difference]:
    for name in ("suite", "suite_version", "draw", "floor", "budget", "seeds"):
        yield from _unequal(name.replace("_", " "), getattr(a.setup, name), getattr(b.setup, name))


def _scenario(a: ScenarioInfo, b: ScenarioInfo, seeds: Sequence[int]) -> Iterator[Difference]:
    # The rounds really played, whether --horizon or the scenario itself set them.
    yield from _unequal(f"the horizon of {a.name}", a.checkpoints[-1], b.checkpoints[-1])
    yield from _unequal(f"the checkpoints of {a.name}", a.checkpoints, b.checkpoints)
    yield from _definition(a, b)
    if a.axes and b.axes:
        yield from _unequal(f"the axes of {a.name}", a.axes, b.axes)
    if max(a.random_regret + b.random_regret, default=0) >= LEAST_BASELINE:
        what = f"the worlds of {a.name}: random_regret for seed"
        yield from _apart(what, seeds, a.random_regret, b.random_regret, _size(b.random_regret))


def _mechanism(a: MechanismInfo, b: MechanismInfo) -> Iterator[Difference]:
    yield from _unequal(f"the version of {a.name}", a.version, b.version)
    yield from _unequal(f"the track of {a.name}", a.track, b.track)
    yield from _definition(a, b)
    yield from _unequal(f"the price shown to {a.name}", a.shown_price, b.shown_price)
    if a.tuning and b.tuning:
        yield from _unequal(f"the tuning of {a.name}", a.tuning, b.tuning)


def _definition(
    a: MechanismInfo | ScenarioInfo, b: MechanismInfo | ScenarioInfo
) -> Iterator[Difference]:
    files = a.origin.data.keys() | b.origin.data.keys()
    for key in sorted(files):
        what = f"the data behind {key} of {a.name}"
        yield from _unequal(what, a.origin.data.get(key), b.origin.data.get(key))
    # A data file counts by its content, whatever it is called.
    for key in sorted((a.parameters.keys() | b.parameters.keys()) - files):
        if not (_gained(key, a, b) or _gained(key, b, a)):
            ours, theirs = (info.parameters.get(key, "missing") for info in (a, b))
            if not same_value(ours, theirs):
                yield Difference(f"the parameter {key} of {a.name}", ours, theirs)


def _gained(key: str, old: MechanismInfo | ScenarioInfo, new: MechanismInfo | ScenarioInfo) -> bool:
    """Whether a parameter that `old` lacks can have been added since, and left at its default."""
    if key in old.parameters or old.origin.sources == new.origin.sources:
        return False
    if not old.parameters and len(new.parameters) > 1:
        return False
    if old.spec is None or new.spec is None:
        return not new.parameters[key]  # nothing says what the default is, but "off" is harmless
    return not re.search(rf"[:,]\s*{re.escape(key)}\s*=", f"{old.spec},{new.spec}")


def _entry(a: Entry, b: Entry, scenario: ScenarioInfo) -> Iterator[Difference]:
    where = f"{a.mechanism} in {a.scenario}"
    if a.status != b.status:
        one, other = (f"{e.status}: {e.error}" if e.error else e.status for e in (a, b))
        yield Difference(f"the status of {where}", one, other)
    # Rewards come in any unit, so what counts as rounding is set by the scenario's own scale.
    rewards = _size(scenario.random_regret)
    money = rewards + _size(b.compensation)
    scales = {"regret": rewards, "compensation": money, "overpayment": money}
    for total in PER_SEED:
        what = f"the {total} of {where} for seed"
        yield from _apart(what, a.seeds, getattr(a, total), getattr(b, total), scales.get(total, 0))
    for total in sorted(a.own_totals.keys() & b.own_totals.keys()):
        ours, theirs = a.own_totals[total], b.own_totals[total]
        yield from _apart(f"the {total} of {where} for seed", a.seeds, ours, theirs, _size(theirs))
    for total in ("regret", "compensation"):
        what = f"the {total}_curve of {where} at round"
        curves = (attrs.astuple(getattr(e, f"{total}_curve"), recurse=False) for e in (a, b))
        for ours, theirs in zip(*curves, strict=True):
            yield from _apart(what, scenario.checkpoints, ours, theirs, scales[total])
    if a.audit and b.audit:
        yield from _audit(f"the audit of {where}", a.audit, b.audit)


def _audit(what: str, a: AuditRecord, b: AuditRecord) -> Iterator[Difference]:
    def parts(audit: AuditRecord) -> dict[str, Any]:
        fields = attrs.asdict(audit)
        worst = {f"worst.{name}": value for name, value in (fields.pop("worst") or {}).items()}
        return fields | {"worst": bool(worst)} | worst

    ours, theirs, rounding = parts(a), parts(b), _ROUNDING * b.tolerance
    for name, one in ours.items():
        other = theirs.get(name, "missing")
        floats = isinstance(one, float) and isinstance(other, float)
        if not (floats and math.isclose(one, other, rel_tol=TOLERANCE, abs_tol=rounding)):
            yield from _unequal(f"{name} in {what}", one, other)


def _size(values: Sequence[float]) -> float:
    return max(map(abs, values), default=0.0)


def _unequal(what: str, ours: object, theirs: object) -> Iterator[Difference]:
    if ours != theirs:
        yield Difference(what, ours, theirs)


def _apart(
    what: str, labels: Sequence[int], ours: Sequence[float], theirs: Sequence[float], scale: float
) -> Iterator[Difference]:
    """Numbers that differ by more than rounding. A side on which nothing ran has none."""
    for label, one, other in zip(labels, ours, theirs, strict=False):
        if not math.isclose(one, other, rel_tol=TOLERANCE, abs_tol=_ROUNDING * scale):
            yield Difference(f"{what} {label}", f"{one:.9g}", f"{other:.9g}")
