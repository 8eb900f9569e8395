"""The files that the site offers, at every price."""

import base64
import itertools
import zlib
from collections.abc import Mapping, Sequence

from arena_leaderboard.figures.overview import overview
from arena_leaderboard.formats import csv, latex, markdown
from arena_leaderboard.links import Link
from incentive_arena import Results
from incentive_arena.support import DETAILS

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


def packed(at_prices: Mapping[str, Mapping[str, str]]) -> dict[str, object]:
    """For each file, a part with its start at each price, and one with the ending they share.

    Most of the results file is the same at every price, and is kept once.
    """
    parts: dict[str, object] = {}
    for name in sorted({name for found in at_prices.values() for name in found}):
        texts = {price: found[name] for price, found in at_prices.items() if name in found}
        ending = _common_ending(list(texts.values()))
        parts[f"ending-{name}"] = _packed(ending)
        for price, text in texts.items():
            parts[f"start-{price}-{name}"] = _packed(text.removesuffix(ending))
    return parts


def _common_ending(texts: Sequence[str]) -> str:
    backwards = zip(*(reversed(text.splitlines(keepends=True)) for text in texts), strict=False)
    shared = list(itertools.takewhile(lambda lines: len(set(lines)) == 1, backwards))
    return "".join(lines[0] for lines in reversed(shared))


def _packed(text: str) -> str:
    return base64.b64encode(zlib.compress(text.encode())).decode()
