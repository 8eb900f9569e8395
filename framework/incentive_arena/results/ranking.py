"""Turns entries into standings, one track at a time."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from incentive_arena.results import statistics
from incentive_arena.results.records import TRACKS, Entry, Ratio, ScenarioInfo, Setup, Standing
from incentive_arena.toolkit.arrays import Floats

Ratios = Mapping[str, Mapping[str, Ratio]]


def scenario_ratios(
    entries: Sequence[Entry], scenarios: Sequence[ScenarioInfo], price: float
) -> dict[str, dict[str, Ratio]]:
    baselines = {scenario.name: scenario.random_regret for scenario in scenarios}
    rows: dict[str, list[Entry]] = {}
    for entry in sorted(entries, key=lambda entry: entry.scenario):
        if entry.status == "ok":
            rows.setdefault(entry.mechanism, []).append(entry)

    def ratios(row: list[Entry]) -> dict[str, Ratio]:
        cost = np.array([entry.costs(price) for entry in row])
        baseline = np.array([baselines[entry.scenario] for entry in row])
        values = statistics.ratios(cost, baseline).tolist()
        if (spans := statistics.ratio_intervals(cost, baseline)) is None:
            return {e.scenario: Ratio(v, None, None) for e, v in zip(row, values, strict=True)}
        return {e.scenario: Ratio(v, *span) for e, v, span in zip(row, values, spans, strict=True)}

    return {mechanism: ratios(row) for mechanism, row in rows.items()}


def standings(
    entries: Sequence[Entry], scenarios: Sequence[ScenarioInfo], setup: Setup, ratios: Ratios
) -> tuple[Standing, ...]:
    """Best first within each track, from the entries of the rows that get a rank."""
    found = {(entry.mechanism, entry.scenario): entry for entry in entries}
    # Sorted, so that not even rounding depends on the order in which things were named.
    scenarios = sorted(scenarios, key=lambda scenario: scenario.name)
    rows = [[found[name, s.name] for s in scenarios] for name in sorted({m for m, _ in found})]
    by_track = ([row for row in rows if row[0].track == track] for track in TRACKS)
    return tuple(
        s for rivals in by_track if rivals for s in _track(rivals, scenarios, setup, ratios)
    )


def _track(
    rows: list[list[Entry]], scenarios: list[ScenarioInfo], setup: Setup, ratios: Ratios
) -> list[Standing]:
    def totals(name: str) -> Floats:
        return np.array([[getattr(entry, name) for entry in row] for row in rows], dtype=float)

    baseline = np.array([scenario.random_regret for scenario in scenarios])
    regrets, payments = totals("regret"), totals("compensation")
    costs = np.array([[entry.costs(setup.price) for entry in row] for row in rows])
    scores = [statistics.score(cost, baseline, setup.floor) for cost in costs]
    seeds = baseline.shape[1]
    if seeds >= statistics.MIN_SEEDS:
        different = statistics.distinguishable(costs, baseline, setup.floor)
    else:
        different = ~np.isclose(scores, np.array(scores)[:, None], rtol=1e-9, atol=0)
    points = np.column_stack([regrets.mean(axis=(1, 2)), payments.mean(axis=(1, 2))])
    refusals, overpayments = totals("refusals"), totals("overpayment")

    order = sorted(range(len(rows)), key=lambda i: (float(f"{scores[i]:.9g}"), i))
    table, leader, rank = [], order[0], 1
    for place, i in enumerate(order, start=1):
        if different[leader, i]:
            leader, rank = i, place
        row, cost, own = rows[i], costs[i], ratios[rows[i][0].mechanism]
        spans = {
            name: (ratio.low, ratio.high)
            for name, ratio in own.items()
            if ratio.low is not None and ratio.high is not None
        }
        span = statistics.interval(cost, baseline, setup.floor, list(spans.values()))
        low, high = span or (None, None)
        worst = np.sort(cost, axis=1)[:, -math.ceil(seeds / 10) :]
        dominated = (points <= points[i]).all(axis=1) & (points < points[i]).any(axis=1)
        table.append(
            Standing(
                mechanism=row[0].mechanism,
                track=row[0].track,
                rank=rank,
                score=scores[i],
                low=low,
                high=high,
                regret=float(points[i, 0]),
                compensation=float(points[i, 1]),
                pareto=not dominated.any(),
                tied_with=tuple(
                    rows[j][0].mechanism for j in order if j != i and not different[i, j]
                ),
                worst_tenth=statistics.score(worst, baseline, setup.floor),
                refusals=float(refusals[i].mean()),
                overpayment=float(overpayments[i].mean()),
                regret_growth=_growth(scenarios, [e.regret_curve.mean for e in row]),
                compensation_growth=_growth(scenarios, [e.compensation_curve.mean for e in row]),
                by_scenario={name: ratio.value for name, ratio in own.items()},
                scenario_intervals=spans,
                money_paid=float(np.mean([entry.money_paid for entry in row])),
                by_axis=_by_axis(scenarios, own, setup.floor),
            )
        )
    return table


def _by_axis(
    scenarios: list[ScenarioInfo], ratios: Mapping[str, Ratio], floor: float
) -> dict[str, dict[str, float]]:
    groups: dict[str, dict[str, list[float]]] = {}
    for scenario in scenarios:
        for axis, value in scenario.axes.items():
            groups.setdefault(axis, {}).setdefault(value, []).append(ratios[scenario.name].value)
    return {
        axis: {v: float(statistics.combined(np.array(each), floor)) for v, each in values.items()}
        for axis, values in groups.items()
    }


def _growth(scenarios: list[ScenarioInfo], curves: list[tuple[float, ...]]) -> float | None:
    """The mean exponent over the scenarios in which the curve has one."""
    each = (
        statistics.growth(np.array(scenario.checkpoints), np.array(curve))
        for scenario, curve in zip(scenarios, curves, strict=True)
    )
    exponents = [exponent for exponent in each if exponent is not None]
    return sum(exponents) / len(exponents) if exponents else None
