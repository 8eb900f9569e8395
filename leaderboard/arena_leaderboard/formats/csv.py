"""One row for each mechanism, with every digit, for a spreadsheet or a script."""

import csv
import io
from collections.abc import Collection

from arena_leaderboard.board import detail_fields
from arena_leaderboard.wording import failure, provider, visible
from incentive_arena import Results

_FIELDS = ("score", "low", "high", "regret", "compensation", "pareto", "tied_with")


def render(results: Results, show: Collection[str] = ()) -> str:
    fields = [*_FIELDS, *detail_fields(show)]
    scenarios = [s.name for s in results.scenarios if "scenarios" in show]
    ranked = {standing.mechanism: standing for standing in results.ranking}
    infos = {info.name: info for info in results.mechanisms}
    titles = ["track", "rank", "mechanism", *fields, *(f"scenario:{name}" for name in scenarios)]
    rows: list[list[object]] = [[*titles, "status", "error", "from"]]
    for name in [*ranked, *sorted(infos.keys() - ranked.keys())]:
        standing, info = ranked.get(name), infos[name]
        rank, *figures = (getattr(standing, field, None) for field in ["rank", *fields])
        figures += [standing and standing.by_scenario[scenario] for scenario in scenarios]
        outcome = ["ok" if standing else "failed", failure(results, name), provider(info.origin)]
        rows.append([info.track, rank, name, *figures, *outcome])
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
    text = "\n".join(map(visible, value.split("\n")))
    # A spreadsheet would run these as formulas. The apostrophe is its own mark for text.
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
