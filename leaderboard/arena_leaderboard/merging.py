"""Joins results into one board, if they were played on the same terms."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs

from arena_leaderboard.spellings import spelt_alike
from arena_leaderboard.wording import seeds_played, visible
from incentive_arena import Entry, InputError, MechanismInfo, Results, ScenarioInfo

_Difference = tuple[str, Any, Any]
"""What differs, and its value on each side."""

# Far above what another BLAS changes, and the eight digits that curves keep; far below one pull.
_RELATIVE, _ABSOLUTE = 1e-6, 1e-9


def merge(sources: Mapping[str, Results], price: float | None = None) -> Results:
    """One document from several, whose keys name them in errors. Their order does not matter."""
    if not sources:
        raise InputError("there are no results to merge")
    sources = spelt_alike(sources)
    for (first, a), (second, b) in itertools.combinations(sources.items(), 2):
        for what, ours, theirs in _other_terms(a, b):
            raise _refusal(f"{first} and {second} are not comparable", what, ours, theirs)
        for what, ours, theirs in _conflicts(a, b):
            raise _refusal(f"{first} and {second} conflict", what, ours, theirs)
        if price is None and a.setup.price != b.setup.price:
            raise InputError(
                f"{first} is scored at price {a.setup.price:g} and {second} at price "
                f"{b.setup.price:g}; choose one with --price"
            )

    # Where two say the same within rounding, the content decides whose digits are kept.
    parts = sorted(
        (part.at_price(part.setup.price if price is None else price) for part in sources.values()),
        key=lambda part: [repr(field) for field in attrs.astuple(part, recurse=False)],
    )
    mechanisms = {info.name: info for part in reversed(parts) for info in part.mechanisms}
    entries = {(e.mechanism, e.scenario): e for part in reversed(parts) for e in part.entries}
    played = {s.name: s for part in reversed(parts) for s in part.scenarios if s.random_regret}
    scenarios = tuple(played.get(scenario.name, scenario) for scenario in parts[0].scenarios)
    names = sorted(mechanisms)
    return Results(
        parts[0].setup,
        tuple(mechanisms[name] for name in names),
        scenarios,
        tuple(entries[name, scenario.name] for name in names for scenario in scenarios),
    )


def _refusal(verdict: str, what: str, ours: object, theirs: object) -> InputError:
    ours, theirs = ("none" if value is None else value for value in (ours, theirs))
    return InputError(visible(f"{verdict}: they differ in {what} ({ours} against {theirs})"))


def _other_terms(a: Results, b: Results) -> Iterator[_Difference]:
    ours, theirs = a.setup, b.setup
    for name in ("suite", "suite_version", "draw", "floor", "budget"):
        yield from _unequal(name.replace("_", " "), getattr(ours, name), getattr(theirs, name))
    if ours.seeds != theirs.seeds:
        yield "seeds", seeds_played(ours.seeds), seeds_played(theirs.seeds)
    left, right = ({s.name: s for s in each.scenarios} for each in (a, b))
    yield from _unequal("scenarios", sorted(left), sorted(right))
    for name, one in left.items():
        other = right[name]
        # The rounds really played, whether --horizon or the scenario itself set them.
        yield from _unequal(f"the horizon of {name}", one.checkpoints[-1], other.checkpoints[-1])
        yield from _unequal(f"the checkpoints of {name}", one.checkpoints, other.checkpoints)
        yield from _other_definition(one, other)
        worlds = f"the worlds of {name}: random_regret for seed"
        yield from _apart(worlds, ours.seeds, one.random_regret, other.random_regret)


def _conflicts(a: Results, b: Results) -> Iterator[_Difference]:
    infos = {info.name: info for info in b.mechanisms}
    for info in a.mechanisms:
        if other := infos.get(info.name):
            yield from _unequal(f"the track of {info.name}", info.track, other.track)
            yield from _other_definition(info, other)
    entries = {(entry.mechanism, entry.scenario): entry for entry in b.entries}
    marks = {scenario.name: scenario.checkpoints for scenario in a.scenarios}
    for entry in a.entries:
        if twin := entries.get((entry.mechanism, entry.scenario)):
            yield from _other_outcome(entry, twin, marks[entry.scenario])


def _other_definition(
    a: MechanismInfo | ScenarioInfo, b: MechanismInfo | ScenarioInfo
) -> Iterator[_Difference]:
    files = a.origin.data.keys() | b.origin.data.keys()
    for key in sorted(files):
        what = f"the data behind {key} of {a.name}"
        yield from _unequal(what, a.origin.data.get(key), b.origin.data.get(key))
    # A data file counts by its content, whatever it is called.
    for key in sorted((a.parameters.keys() | b.parameters.keys()) - files):
        what = f"the parameter {key} of {a.name}"
        yield from _unequal(what, a.parameters.get(key), b.parameters.get(key))


def _other_outcome(a: Entry, b: Entry, checkpoints: Sequence[int]) -> Iterator[_Difference]:
    where = f"{a.mechanism} in {a.scenario}"
    yield from _unequal(f"the status of {where}", a.status, b.status)
    for total in ("regret", "compensation", "overpayment", "paid_rounds", "refusals"):
        what = f"the {total} of {where} for seed"
        yield from _apart(what, a.seeds, getattr(a, total), getattr(b, total))
    for curve in ("regret_curve", "compensation_curve"):
        for lines in zip(*(attrs.astuple(getattr(e, curve)) for e in (a, b)), strict=True):
            yield from _apart(f"the {curve} of {where} at round", checkpoints, *lines)


def _unequal(what: str, ours: object, theirs: object) -> Iterator[_Difference]:
    if ours != theirs:
        yield what, ours, theirs


def _apart(
    what: str, labels: Sequence[int], ours: Sequence[float], theirs: Sequence[float]
) -> Iterator[_Difference]:
    """Numbers that differ by more than rounding. A side on which nothing ran has none."""
    for label, one, other in zip(labels, ours, theirs, strict=False):
        if not math.isclose(one, other, rel_tol=_RELATIVE, abs_tol=_ABSOLUTE):
            yield f"{what} {label}", f"{one:.9g}", f"{other:.9g}"
