"""`publish`: from results files to a folder that holds the board in every format."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from arena_leaderboard import site
from arena_leaderboard.folder import write_files
from arena_leaderboard.links import links_from
from arena_leaderboard.merging import merge
from incentive_arena import InputError, Results

ResultsOrPath = Results | str | os.PathLike[str]


def publish(
    results: ResultsOrPath | Iterable[ResultsOrPath],
    to: str | os.PathLike[str],
    *,
    price: float | None = None,
    links: Mapping[str, str | os.PathLike[str]] | None = None,
) -> Results:
    """Merge results, or results files, write the board into the folder `to`, and return it.

    `price` rescores them all. `links` maps a label to the folder of each board of a family, which
    may include this one; readers are led to the first. Results that are not comparable, or a file
    in the way that publishing did not write, raise `InputError` before anything is written.
    """
    boards = links_from(Path(to), links or {})
    given = [results] if isinstance(results, Results | str | os.PathLike) else results
    merged = merge(dict(_named(source, i) for i, source in enumerate(given, start=1)), price)
    finished = any(entry.status == "ok" for entry in merged.entries)
    if not finished and Path(to, "leaderboard.json").exists():
        raise InputError(f"every run in these results failed, so the board in {to} is as it was")
    files = site.files(merged, boards)
    write_files(Path(to), {name: text.encode() for name, text in files.items()})
    return merged


def _named(source: ResultsOrPath, place: int) -> tuple[str, Results]:
    if isinstance(source, Results):
        return f"input {place}", source
    return os.fspath(source), Results.load(source)
