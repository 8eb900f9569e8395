"""`Sweep`: what `sweep` returns."""

import functools
from collections.abc import Iterator, Mapping
from typing import Any

import attrs
import numpy as np

from incentive_arena.registry.specs import Plain
from incentive_arena.results import statistics
from incentive_arena.results.document import Results

_NUMBERS = (
    "regret", "compensation", "cost", "low", "high",
    "regret_low", "regret_high", "compensation_low", "compensation_high",
    "score", "score_low", "score_high", "money_paid",
)  # fmt: skip


@attrs.frozen
class Point:
    values: Mapping[str, Plain]
    """The value of each key."""
    results: Results
    """What `compare` gives for them."""


@attrs.frozen(repr=False)
class Sweep:
    """Results at every point of a grid. The last key changes fastest."""

    keys: tuple[str, ...]
    mechanisms: tuple[str, ...]
    """Their names without the varied parameters, in the order of each point's results."""
    points: tuple[Point, ...]

    def to_records(self) -> list[dict[str, Any]]:
        """One dict for each mechanism and point, ready for `pandas.DataFrame`.

        Totals are means for a run. `low` and `high` are the 95% interval of the cost.
        """
        return [dict(record) for record in self._records]

    @functools.cached_property
    def _records(self) -> list[dict[str, Any]]:
        by_point = [list(_rows(point, self.mechanisms)) for point in self.points]
        records = [row for rows in zip(*by_point, strict=True) for row in rows]
        blank = dict.fromkeys(column for record in records for column in record)
        return [blank | record for record in records]

    def __repr__(self) -> str:
        grid = " and ".join(self.keys)
        return f"<Sweep of {', '.join(self.mechanisms)} at {len(self.points):,} values of {grid}>"


def _rows(point: Point, names: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    results = point.results
    standings = {standing.mechanism: standing for standing in results.ranking}
    for name, info in zip(names, results.mechanisms, strict=True):
        entries = [entry for entry in results.entries if entry.mechanism == info.name]
        worst = min(entries, key=lambda entry: (entry.status != "failed", entry.status == "ok"))
        row = {"mechanism": name, **point.values, **dict.fromkeys(_NUMBERS), "track": info.track}
        row |= {"status": worst.status, "error": worst.error}
        if worst.status == "ok" and (why := results.unranked.get(info.name)):
            row |= {"status": why.status, "error": why.reason}
        if standing := standings.get(info.name):
            regret = np.mean([entry.regret for entry in entries], axis=0)
            paid = np.mean([entry.compensation for entry in entries], axis=0)
            cost = np.mean([entry.costs(results.setup.price) for entry in entries], axis=0)
            totals = {"regret": regret, "compensation": paid, "cost": cost}
            for own in sorted({own for entry in entries for own in entry.own_totals}):
                counted = [entry.own_totals[own] for entry in entries if own in entry.own_totals]
                totals[f"total.{own}"] = np.mean(counted, axis=0)
            for total, runs in totals.items():
                prefix = "" if total == "cost" else f"{total}_"
                row[total] = float(runs.mean())
                ends = statistics.mean_intervals(runs[None])
                row[f"{prefix}low"], row[f"{prefix}high"] = ends[0] if ends else (None, None)
            row |= {"score": standing.score, "score_low": standing.low, "score_high": standing.high}
            row["money_paid"] = standing.money_paid
        yield row
