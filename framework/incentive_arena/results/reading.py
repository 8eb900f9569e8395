"""Reads a results file strictly, since it may come from anyone."""

import json
import math
from collections import Counter
from typing import Any

import attrs
lazy import cattrs

from incentive_arena.errors import InputError
from incentive_arena.registry.specs import Plain
from incentive_arena.results.gains import verdict
from incentive_arena.results.records import (
    PER_SEED,
    Entry,
    MechanismInfo,
    ScenarioInfo,
    Setup,
    Standing,
)
from incentive_arena.results.statistics import BAND_METHODS

FORMAT_VERSION = 3


@attrs.frozen
class ResultsFile:
    format_version: int
    setup: Setup
    ranking_method: int
    """How the intervals and ties of `ranking` were computed."""
    ranking: tuple[Standing, ...]
    mechanisms: tuple[MechanismInfo, ...]
    scenarios: tuple[ScenarioInfo, ...]
    results: tuple[Entry, ...]


def read_results(text: str) -> ResultsFile:
    document = versioned(text, "results", FORMAT_VERSION)
    if document["format_version"] == 1:
        # All else that later versions add has a default which means what version 1 meant.
        document["ranking_method"] = 1
    file = structured(document, ResultsFile, "results")
    _require_consistent(file)
    # A band needs each run's curve, so it cannot be made anew.
    if file.ranking_method not in BAND_METHODS:
        file = attrs.evolve(file, results=tuple(map(_without_bands, file.results)))
    return file


def _without_bands(entry: Entry) -> Entry:
    curves = entry.regret_curve, entry.compensation_curve
    regret, paid = (attrs.evolve(curve, mean_low=(), mean_high=()) for curve in curves)
    return attrs.evolve(entry, regret_curve=regret, compensation_curve=paid)


def versioned(text: str, noun: str, newest: int) -> dict[str, Any]:
    """A JSON document whose `format_version` this release can read."""
    try:
        document: dict[str, Any] = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not a {noun} file: invalid JSON ({error})") from None
    version = document.get("format_version") if isinstance(document, dict) else None
    if type(version) is not int or version < 1:
        raise InputError(f"not a {noun} file: it has no format_version")
    if version > newest:
        raise InputError(
            f"format_version {version} is newer than the {newest} that this release reads; "
            "upgrade incentive-arena"
        )
    return document


def structured[Shape](
    document: dict[str, Any], shape: type[Shape], noun: str, *, forbid_extra_keys: bool = False
) -> Shape:

    # cattrs would coerce "3" to 3 and 3 to "3". Here a wrong type is a malformed file.
    converter = cattrs.Converter(forbid_extra_keys=forbid_extra_keys)
    for kind in (str, int, float, bool):
        converter.register_structure_hook(kind, _exactly)
    converter.register_structure_hook_func(lambda kind: kind == Plain, _exactly)
    try:
        return converter.structure(document, shape)
    except cattrs.BaseValidationError as error:
        raise InputError(f"malformed {noun}: {cattrs.transform_error(error)[0]}") from None


def _exactly(value: Any, kind: Any) -> Any:
    if kind is float and type(value) is int and abs(value) < 1e300:
        return float(value)
    wrong = not isinstance(value, kind) or (kind is int and isinstance(value, bool))
    if wrong or (isinstance(value, float) and not math.isfinite(value)):
        raise ValueError(value)
    if isinstance(value, str):
        value.encode()  # JSON can spell half a surrogate pair, which no output can hold
    return value


def _require_consistent(file: ResultsFile) -> None:
    setup = file.setup
    tracks = {mechanism.name: mechanism.track for mechanism in file.mechanisms}
    scenarios = {scenario.name: scenario for scenario in file.scenarios}
    _require(bool(tracks and scenarios and setup.seeds), "it has no mechanism, scenario or seed")
    _require(len(tracks) == len(file.mechanisms), "two mechanisms share a name")
    _require(len(scenarios) == len(file.scenarios), "two scenarios share a name")
    _require(len(set(setup.seeds)) == len(setup.seeds), "a seed is repeated")
    _require(
        _sane((setup.price, setup.budget or 0, setup.draw or 0, *setup.seeds))
        and 0 <= setup.floor <= 1,
        "a number in setup is out of range",
    )
    _require(_sane(m.shown_price or 0 for m in file.mechanisms), "a shown_price is out of range")
    _require(all(m.version >= 1 for m in file.mechanisms), "a mechanism's version is below 1")
    for scenario in file.scenarios:
        marks = list(scenario.checkpoints)
        rising = bool(marks) and marks == sorted(set(marks)) and marks[0] > 0 and _sane(marks)
        _require(rising, f"the checkpoints of {scenario.name} must rise from 1")
        _require(_sane(scenario.random_regret), f"random_regret of {scenario.name} is out of range")

    counts = Counter((entry.mechanism, entry.scenario) for entry in file.results)
    for pair in sorted({(m, s) for m in tracks for s in scenarios} | counts.keys()):
        _require(
            pair[0] in tracks and pair[1] in scenarios, f"{' in '.join(pair)} is not described"
        )
        _require(counts[pair] == 1, f"{' in '.join(pair)} has {counts[pair]} entries, not 1")
    for entry in file.results:
        where, scenario = f"{entry.mechanism} in {entry.scenario}", scenarios[entry.scenario]
        _require(entry.track == tracks[entry.mechanism], f"{where} is on another track")
        _require(entry.seeds == setup.seeds, f"{where} has other seeds than the setup")
        if entry.status != "ok":
            continue
        audited = (entry.audit is not None) == (entry.track == "advice")
        _require(audited, f"{where} needs an audit if, and only if, it is on the advice track")
        if audit := entry.audit:
            follows = audit.passed is verdict(audit.worst, audit.detectable_loss, audit.tolerance)
            _require(follows, f"the verdict on {where} is not what its audit's numbers give")
        totals = {name: getattr(entry, name) for name in PER_SEED}
        for name, values in (totals | {"random_regret": scenario.random_regret}).items():
            whole = len(values) == len(setup.seeds) and _sane(values)
            _require(whole, f"{name} of {where} needs one number, at least 0, for each seed")
        for name, values in entry.own_totals.items():
            whole = len(values) == len(setup.seeds) and _sane(map(abs, values))
            _require(whole, f"{name} of {where} needs one number for each seed")
        for curve in (entry.regret_curve, entry.compensation_curve):
            band = (curve.mean_low, curve.mean_high) if curve.mean_low or curve.mean_high else ()
            for values in (curve.mean, curve.low, curve.high, *band):
                whole = len(values) == len(scenario.checkpoints) and _sane(values)
                _require(whole, f"the curves of {where} need one number for each checkpoint")
            _require(list(curve.mean) == sorted(curve.mean), f"a curve of {where} falls")


def _sane(values: Any) -> bool:
    return all(0 <= value < 1e100 for value in values)


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise InputError(f"malformed results: {otherwise}")
