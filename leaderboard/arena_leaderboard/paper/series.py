"""The numbers in each figure. The drawing and the CSV file are both made from them."""

from collections.abc import Iterator, Sequence

import attrs

from arena_leaderboard.paper.experiments import (
    FEATURES,
    INDICES,
    NARROW,
    PRINTED,
    TOTALS,
    UCB1,
    WIDTHS,
    Runs,
    Widths,
)
from arena_leaderboard.paper.runs import NO_COMPENSATION

FIRST, SECOND, UNPAID = "Algorithm 1 (gap)", "Algorithm 2 (no gap)", "No compensation"
FIRST_ON_INDICES, UCB1_ON_INDICES = "Algorithm 1, indices only", "UCB1, indices only"


@attrs.frozen
class Series:
    """One line of one panel: a mean, and a band that holds 80% of the runs."""

    widths: Widths
    total: str
    label: str
    seeds: int
    x: Sequence[int]
    mean: Sequence[float]
    low: Sequence[float]
    high: Sequence[float]


def figure_1(runs: Runs, total: str) -> list[Series]:
    return [line for widths in WIDTHS for line in _three_lines(runs, widths, total)]


def figure_2(runs: Runs) -> list[Series]:
    lines = []
    for total in TOTALS:
        for widths in WIDTHS:
            lines += [
                _curve(
                    runs, widths, total, FIRST_ON_INDICES, "indices", widths.algorithm_1, INDICES
                ),
                *_three_lines(runs, widths, total),
            ]
            if widths is PRINTED and total == "regret":
                lines.append(_curve(runs, widths, total, UCB1_ON_INDICES, "indices", UCB1, INDICES))
    return lines


def race(runs: Runs, widths: Widths) -> tuple[Series, Series]:
    """The regret of Algorithm 1 and of paying nothing. Only the printed widths need a long run."""
    experiment = "features" if widths is NARROW else "long"
    return (
        _curve(runs, widths, "regret", FIRST, experiment, widths.algorithm_1),
        _curve(runs, widths, "regret", UNPAID, experiment, NO_COMPENSATION),
    )


def rows(lines: Sequence[Series]) -> Iterator[list[object]]:
    yield ["widths", "total", "line", "seeds", "rounds", "mean", "low", "high"]
    for line in lines:
        for point in zip(line.x, line.mean, line.low, line.high, strict=True):
            yield [line.widths.name, line.total, line.label, line.seeds, *point]


def _three_lines(runs: Runs, widths: Widths, total: str) -> Iterator[Series]:
    yield _curve(runs, widths, total, FIRST, "features", widths.algorithm_1)
    yield _curve(runs, widths, total, SECOND, "features", widths.algorithm_2)
    if total == "regret":
        yield _curve(runs, widths, total, UNPAID, "features", NO_COMPENSATION)


def _curve(
    runs: Runs,
    widths: Widths,
    total: str,
    label: str,
    experiment: str,
    mechanism: str,
    scenario: str = FEATURES,
) -> Series:
    entry = runs.entry(experiment, mechanism, scenario)
    curve, rounds = getattr(entry, f"{total}_curve"), runs.checkpoints(experiment)
    return Series(widths, total, label, len(entry.seeds), rounds, curve.mean, curve.low, curve.high)
