"""One row for each mechanism, with every digit, for a spreadsheet or a script."""

import csv
import io
from collections.abc import Collection, Iterable, Mapping

from arena_leaderboard.board import axis_values, detail_fields, own_totals
from arena_leaderboard.wording import provider, visible
from incentive_arena import Results
from incentive_arena.support import spreadsheet_text

_FIELDS = ("score", "low", "high", "regret", "compensation", "pareto", "tied_with")
_RATIO_COLUMNS = [
    ("scenarios", "scenario", "value"),
    ("intervals", "low", "low"),
    ("intervals", "high", "high"),
]


def render(results: Results, show: Collection[str] = ()) -> str:
    ranked = {standing.mechanism: standing for standing in results.ranking}
    infos = {info.name: info for info in results.mechanisms}
    why = results.unranked
    names = [*ranked, *why]

    def field(name: str) -> dict[str, object]:
        return {mechanism: getattr(standing, name) for mechanism, standing in ranked.items()}

    # Each column maps a mechanism to its value, and lacks those that have none.
    columns: dict[str, Mapping[str, object]] = {
        "track": {name: infos[name].track for name in names}
    }
    columns |= {"rank": field("rank"), "mechanism": {name: name for name in names}}
    columns |= {name: field(name) for name in [*_FIELDS, *detail_fields(show)]}
    for detail, prefix, part in _RATIO_COLUMNS:
        for s in (scenario.name for scenario in results.scenarios if detail in show):
            played = {name: row[s] for name, row in results.comparable_ratios.items() if s in row}
            columns[f"{prefix}:{s}"] = {name: getattr(r, part) for name, r in played.items()}
    for axis, value in axis_values(results) if "axes" in show else ():
        columns[f"axis:{axis}={value}"] = {n: s.by_axis[axis][value] for n, s in ranked.items()}
    for (s, total), means in own_totals(results).items() if "totals" in show else ():
        columns[f"total:{total} in {s}"] = means
    columns["status"] = dict.fromkeys(ranked, "ok") | {n: u.status for n, u in why.items()}
    columns["error"] = {name: each.reason for name, each in why.items()}
    columns["from"] = {name: provider(infos[name].origin) for name in names}
    columns["tuning_trials"] = {n: m.tuning.trials if m.tuning else 0 for n, m in infos.items()}
    columns["tuned_on"] = {n: m.tuning.on for n, m in infos.items() if m.tuning}
    columns["version"] = {name: info.version for name, info in infos.items()}
    columns["money_paid"] = field("money_paid")
    worst = {name: s.worst_scenario for name, s in ranked.items() if s.worst_scenario}
    for part in ("times", "scenario", "rival"):
        columns[f"worst_{part}"] = {name: getattr(each, part) for name, each in worst.items()}

    rows = ([column.get(name) for column in columns.values()] for name in names)
    return from_rows([columns, *rows])


def from_rows(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, tuple):
        value = " | ".join(value)
    if not isinstance(value, str):
        return value
    return spreadsheet_text("\n".join(map(visible, value.split("\n"))))
