"""Puts finished matches together into a results document."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from incentive_arena.engine.ledger import TOTALS, checkpoints
from incentive_arena.plan import Match
from incentive_arena.protocol.parameters import summary
from incentive_arena.protocol.players import mechanism_version
from incentive_arena.registry.loading import FILE_MODULE
from incentive_arena.registry.registry import Named, Registry
from incentive_arena.registry.specs import without_paths
from incentive_arena.results.document import Results
from incentive_arena.results.gains import judged
from incentive_arena.results.records import (
    PER_SEED,
    Curve,
    Entry,
    MechanismInfo,
    Origin,
    ScenarioInfo,
    Setup,
    Track,
)
from incentive_arena.results.statistics import LEAST_BASELINE, mean_intervals
from incentive_arena.store.fingerprint import Fingerprint
from incentive_arena.toolkit.arrays import Floats
from incentive_arena.workers.runner import MatchResult

_FLAT = "on every seed all arms have the same mean, so there is no regret to score against"


def assemble(setup: Setup, played: Mapping[Match, MatchResult], registry: Registry) -> Results:
    def described(named: Named[Any], fingerprint: Fingerprint) -> dict[str, Any]:
        return {
            "name": named.name,
            "spec": named.spec,
            "description": summary(named.instance),
            "parameters": registry.parameters(named.instance),
            "origin": origin_of(named, fingerprint),
        }

    baselines = {
        match.scenario: tuple(
            run.totals[TOTALS.index("random_regret")].item() for run in result.runs
        )
        for match, result in played.items()
        if result.runs
    }
    prices = {match.mechanism: match.price for match in played}
    tracks = {match.mechanism: _track(match) for match in played}
    mechanisms = (
        MechanismInfo(
            track=tracks[each],
            tuning=each.named.tuning,
            version=mechanism_version(each.named.instance),
            rule=_rule(type(each.named.instance)),
            shown_price=price if each.named.instance.sees_price else None,
            **described(each.named, each.fingerprint),
        )
        for each, price in prices.items()
    )
    scenarios = (
        ScenarioInfo(
            notes=tuple(scenario.named.instance.notes()),
            checkpoints=tuple(checkpoints(scenario.named.instance.horizon).tolist()),
            random_regret=baselines.get(scenario, ()),
            axes={str(k): str(v) for k, v in scenario.named.instance.axis_values().items()},
            **described(scenario.named, scenario.fingerprint),
        )
        for scenario in dict.fromkeys(match.scenario for match in played)
    )
    flat = {scenario for scenario, baseline in baselines.items() if max(baseline) < LEAST_BASELINE}
    entries = (
        _entry(m, MatchResult(error=_FLAT) if m.scenario in flat and result.runs else result)
        for m, result in played.items()
    )
    return Results(setup, tuple(mechanisms), tuple(scenarios), tuple(entries))


def _rule(kind: type) -> str:
    """Without the modules inside its package, which may move."""
    return f"{kind.__module__.partition('.')[0]}.{kind.__qualname__}"


def _track(match: Match) -> Track:
    if not match.scenario.named.instance.allows_pay:
        return "advice"
    return "no-gap" if match.mechanism.named.instance.sees_user else "gap"


def origin_of(named: Named[Any], fingerprint: Fingerprint) -> Origin:
    provider, code = named.provider, fingerprint.code
    sources = code.sources if code else ()
    return Origin(
        distribution=provider.name if provider else None,
        version=provider.version if provider else None,
        sources={
            s.root.name if s.name.startswith(FILE_MODULE) else s.name: s.digest for s in sources
        },
        libraries=code.versions if code else {},
        data={name: digest for name, (_, digest) in fingerprint.files.items()},
    )


def _entry(match: Match, result: MatchResult) -> Entry:
    mechanism, scenario = match.names
    track, seeds = _track(match), tuple(match.seeds)
    if result.not_applicable:
        return Entry(mechanism, scenario, track, "not-applicable", result.not_applicable, seeds)
    if result.error:
        return Entry(mechanism, scenario, track, "failed", without_paths(result.error)[:500], seeds)
    totals = dict(zip(TOTALS, np.array([run.totals for run in result.runs]).T, strict=True))
    for count in ("paid_rounds", "refusals"):
        totals[count] = totals[count].astype(np.int64)
    per_seed: dict[str, Any] = {name: tuple(totals[name].tolist()) for name in PER_SEED}
    curves = np.array([run.curves for run in result.runs])
    own = sorted({name for run in result.runs for name in run.own_totals})
    audit = None
    if result.evidence:
        outside = match.scenario.named.instance.outside
        audit, _ = judged(result.evidence, outside, match.audit_seeds[0])
    return Entry(
        mechanism,
        scenario,
        track,
        "ok",
        None,
        seeds,
        **per_seed,
        regret_curve=_curve(curves[:, 0]),
        compensation_curve=_curve(curves[:, 1]),
        own_totals={
            name: tuple(float(run.own_totals.get(name, 0)) for run in result.runs) for name in own
        },
        audit=audit,
    )


def _curve(runs: Floats) -> Curve:
    """From (seeds, checkpoints), to eight digits: more would only make the file larger."""
    band = np.transpose(mean_intervals(runs.T) or [])
    lines = runs.mean(axis=0), *np.quantile(runs, [0.1, 0.9], axis=0), *band
    return Curve(*(tuple(float(f"{value:.8g}") for value in line.tolist()) for line in lines))
