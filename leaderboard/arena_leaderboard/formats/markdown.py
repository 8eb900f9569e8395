"""GitHub's Markdown."""

import html
import re
from collections.abc import Collection, Sequence

from tabulate import tabulate

from arena_leaderboard.board import board
from arena_leaderboard.links import Link
from arena_leaderboard.tables import Table
from arena_leaderboard.wording import provider, settings, visible
from incentive_arena import Results

# An underscore inside a word is no markup, and `system_dim` reads better left alone.
_MARKUP = re.compile(r"[\\`*\[\]|$~#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def escape(text: str) -> str:
    return html.escape(_MARKUP.sub(r"\\\g<0>", visible(text)), quote=False)


def render(results: Results, show: Collection[str] = ()) -> str:
    sheet = board(results, show)
    blocks = [escape(sheet.summary)]
    for table in sheet.printed:
        blocks += [f"### {escape(table.title)}", *map(_table, table.in_pages())]
    if sheet.notes:
        blocks.append("\n".join(f"- {escape(note)}" for note in sheet.notes))
    return "\n\n".join(blocks) + "\n"


def page(results: Results, show: Collection[str], figure: str | None, links: Sequence[Link]) -> str:
    """The tables as a document of their own, with the figure and what each mechanism is."""
    rows = [
        [escape(x) for x in (m.name, m.description, ", ".join(settings(m)), provider(m.origin))]
        for m in results.mechanisms
    ]
    blocks = [
        "# Incentive Arena leaderboard",
        "\n".join(map(_link, links)),
        figure and f"![Scores with their intervals, and regret against compensation]({figure})",
        "## Ranking",
        render(results, show).rstrip(),
        "## Mechanisms",
        _pipes(["mechanism", "description", "parameters", "from"], rows, ["left"] * 4),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _link(link: Link) -> str:
    name = escape(link.name)
    target = f"[{name}]({link.folder}leaderboard.md)" if link.folder else f"**{name}** (this board)"
    return f"- {target}: {escape(link.about)}" if link.about else f"- {target}"


def _table(table: Table) -> str:
    titles, rows = table.texts(escape)
    if not table.unranked:
        return _pipes(titles, rows, table.alignments())
    blanks = [""] * len(table.columns)
    rows = [[*row, ""] for row in rows]
    rows += [["-", escape(name), *blanks, escape(reason)] for name, reason in table.unranked]
    return _pipes([*titles, "note"], rows, [*table.alignments(), "left"])


def _pipes(titles: list[str], rows: list[list[str]], alignments: Sequence[str]) -> str:
    return tabulate(rows, titles, "pipe", colalign=alignments, disable_numparse=True)
