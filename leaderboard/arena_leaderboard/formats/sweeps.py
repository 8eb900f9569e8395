"""A sweep as a table: a row for each mechanism and point."""

import json
from typing import Any

from tabulate import tabulate

from arena_leaderboard.formats import csv, latex, markdown
from arena_leaderboard.wording import count, number, typed, visible, what_is_counted, with_tolls
from incentive_arena import InputError, Sweep
from incentive_arena.support import MIN_SEEDS

FORMATS = ("table", "markdown", "csv", "json", "latex")
_TOTALS = ("regret", "compensation", "cost")


def sweep_table(sweep: Sweep, format: str = "table") -> str:
    """A sweep in one of `FORMATS`. CSV and JSON have every column and every digit."""
    if format not in FORMATS:
        raise InputError(f"a sweep's format is one of {', '.join(FORMATS)}; got {format!r}")
    records = sweep.to_records()
    if format == "json":
        return "[\n" + ",\n".join(map(json.dumps, records)) + "\n]\n"
    if format == "csv":
        rows = [record | _unset(record, sweep) for record in records]
        return csv.from_rows([list(rows[0]), *(list(row.values()) for row in rows)])

    titles = ["mechanism", *map(visible, sweep.keys), *_TOTALS, "95% interval"]
    cells = [[visible(cell) for cell in _cells(record, sweep)] for record in records]
    if _tolled(sweep):
        titles.append("money paid")
        for row, record in zip(cells, records, strict=True):
            row.append(number(record["money_paid"]))
    sides = ["left", *["right"] * (len(titles) - 1)]
    if format == "latex":
        return latex.from_rows(titles, cells, sides, _summary(sweep))
    summary = _summary(sweep)
    if format == "markdown":
        summary = markdown.escape(summary)
        titles, *cells = ([markdown.escape(cell) for cell in row] for row in [titles, *cells])
    kind = "pipe" if format == "markdown" else "simple"
    table = tabulate(cells, titles, kind, colalign=sides, disable_numparse=True)
    return f"{summary}\n\n{table}\n"


def _unset(record: dict[str, Any], sweep: Sweep) -> dict[str, str]:
    return {key: "none" for key in sweep.keys if record[key] is None}


def _cells(record: dict[str, Any], sweep: Sweep) -> list[str]:
    interval = (
        "-" if record["low"] is None else f"{number(record['low'])} to {number(record['high'])}"
    )
    return [
        record["mechanism"],
        *(typed(record[key]) for key in sweep.keys),
        *(number(record[total]) for total in _TOTALS),
        interval if record["status"] == "ok" else record["status"],
    ]


def _tolled(sweep: Sweep) -> list[str]:
    return list(dict.fromkeys(name for point in sweep.points for name in with_tolls(point.results)))


def _summary(sweep: Sweep) -> str:
    setup = sweep.points[0].results.setup
    price = "price" if "price" in sweep.keys else f"{setup.price:g}"
    few = f" Intervals need {MIN_SEEDS} seeds." if len(setup.seeds) < MIN_SEEDS else ""
    reasons = (
        f" {visible(row['mechanism'])} is not applicable where {visible(row['error'])}."
        for row in sweep.to_records()
        if row["status"] == "not-applicable"
    )
    counted = f" {what_is_counted(tolled)}" if (tolled := _tolled(sweep)) else ""
    return (
        f"Means for a run, over {count(len(setup.seeds), 'seed')}. "
        f"Cost is regret + {price} x compensation.{counted}{few}{''.join(dict.fromkeys(reasons))}"
    )
