"""`publish`: from results files to a folder that holds the board in every format."""

import os
from collections.abc import Iterable
from pathlib import Path

from arena_leaderboard import site
from arena_leaderboard.figures.overview import overview
from arena_leaderboard.folder import write_files
from arena_leaderboard.formats import csv, latex, markdown
from arena_leaderboard.merging import merge
from incentive_arena import DETAILS, InputError, Results

ResultsOrPath = Results | str | os.PathLike[str]

_FIGURE = "leaderboard.svg"


def publish(
    results: ResultsOrPath | Iterable[ResultsOrPath],
    to: str | os.PathLike[str],
    *,
    price: float | None = None,
) -> Results:
    """Merge results, or results files, write the board into the folder `to`, and return it.

    `price` rescores them all. Results that are not comparable, or a file in the way that publishing
    did not write, raise `InputError` before anything is written.
    """
    given = [results] if isinstance(results, Results | str | os.PathLike) else results
    merged = merge(dict(_named(source, i) for i, source in enumerate(given, start=1)), price)
    finished = any(entry.status == "ok" for entry in merged.entries)
    if not finished and Path(to, "leaderboard.json").exists():
        raise InputError(f"every run in these results failed, so the board in {to} is as it was")
    downloads = {
        "leaderboard.json": merged.to_json(),
        "leaderboard.csv": csv.render(merged, DETAILS),
        "leaderboard.md": markdown.page(merged, DETAILS, _FIGURE),
        "leaderboard.tex": latex.render(merged, DETAILS),
        _FIGURE: overview(merged, by_scenario=False).to_bytes("svg").decode(),
    }
    files = downloads | {"index.html": site.page(merged, list(downloads))}
    write_files(Path(to), {name: text.encode() for name, text in files.items()})
    return merged


def _named(source: ResultsOrPath, place: int) -> tuple[str, Results]:
    if isinstance(source, Results):
        return f"input {place}", source
    return os.fspath(source), Results.load(source)
