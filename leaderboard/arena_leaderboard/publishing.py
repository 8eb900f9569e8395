"""`publish`: from results files to a folder that holds the board in every format."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from arena_leaderboard import site
from arena_leaderboard.folder import write_files
from arena_leaderboard.links import links_from
from arena_leaderboard.merging import merge
from arena_leaderboard.site import parts
from incentive_arena import InputError, Results

ResultsOrPath = Results | str | os.PathLike[str]


def publish(
    results: ResultsOrPath | Iterable[ResultsOrPath],
    to: str | os.PathLike[str],
    *,
    price: float | None = None,
    links: Mapping[str, str | os.PathLike[str]] | None = None,
    manual: str | None = None,
    front: str | None = None,
) -> Results:
    """Merge results, or results files, write the board into the folder `to`, and return it.

    `price` rescores them all. `links` maps a label to the folder of each board of a family, which
    may include this one; readers are led to the first. Results that are not comparable, or a file
    in the way that publishing did not write, raise `InputError` before anything is written.
    `manual` and `front` are the addresses of a manual and of a front page, for the page to link to.
    """
    boards = links_from(Path(to), links or {})
    given = [results] if isinstance(results, Results | str | os.PathLike) else results
    merged = merge(dict(_named(source, i) for i, source in enumerate(given, start=1)), price)
    finished = any(entry.status == "ok" for entry in merged.entries)
    if not finished and Path(to, "leaderboard.json").exists():
        raise InputError(f"every run in these results failed, so the board in {to} is as it was")
    files = site.files(merged, boards, manual, front)
    write_files(Path(to), {name: text.encode() for name, text in files.items()}, parts.FOLDER)
    return merged


def publish_front_page(
    boards: Mapping[str, Results],
    to: Path,
    links: Mapping[str, str | os.PathLike[str]],
    manual: str | None = None,
) -> None:
    """A page with each link's question, and the answer of the board that has the link's name."""
    page = site.front_page(links_from(to, links), boards, manual)
    write_files(to, {"index.html": page.encode()})


def _named(source: ResultsOrPath, place: int) -> tuple[str, Results]:
    if isinstance(source, Results):
        return f"input {place}", source
    return os.fspath(source), Results.load(source)
