"""The files that the site offers, at every price.

A page opened from disk may load a script, but can neither fetch a file nor save one by a link. So
they are packed in a script, which the page loads at the first download.
"""

import base64
import itertools
import json
import zlib
from collections.abc import Mapping, Sequence

from arena_leaderboard.figures.overview import overview
from arena_leaderboard.formats import csv, latex, markdown
from arena_leaderboard.links import Link
from incentive_arena import Results
from incentive_arena.support import DETAILS

ARCHIVE = "downloads.js"
_FIGURE = "leaderboard.svg"


def files(results: Results, links: Sequence[Link], *, with_figure: bool) -> dict[str, str]:
    """The figure takes longer than all the rest, and is drawn at one price only."""
    found = {
        "leaderboard.json": results.to_json(),
        "leaderboard.csv": csv.render(results, DETAILS),
        "leaderboard.md": markdown.page(results, DETAILS, _FIGURE if with_figure else None, links),
        "leaderboard.tex": latex.render(results, DETAILS),
    }
    if with_figure:
        found[_FIGURE] = overview(results, by_scenario=False).to_bytes("svg").decode()
    return found


def archive(at_prices: Mapping[str, Mapping[str, str]]) -> str:
    """For each file, its start at each price, and the ending that all prices share."""
    packed = {}
    for name in sorted({name for found in at_prices.values() for name in found}):
        texts = {price: found[name] for price, found in at_prices.items() if name in found}
        ending = _common_ending(list(texts.values()))
        starts = {price: _packed(text.removesuffix(ending)) for price, text in texts.items()}
        packed[name] = {"starts": starts, "ending": _packed(ending)}
    return f"window.arenaDownloads = {json.dumps(packed, indent=0)};\n"


def _common_ending(texts: Sequence[str]) -> str:
    backwards = zip(*(reversed(text.splitlines(keepends=True)) for text in texts), strict=False)
    shared = list(itertools.takewhile(lambda lines: len(set(lines)) == 1, backwards))
    return "".join(lines[0] for lines in reversed(shared))


def _packed(text: str) -> str:
    return base64.b64encode(zlib.compress(text.encode())).decode()
