"""A fragment that needs no style sheet or script, for a notebook or any page."""

from collections.abc import Collection
from html import escape

from arena_leaderboard.board import board
from arena_leaderboard.tables import Table
from incentive_arena import Results


def render(results: Results, show: Collection[str] = ()) -> str:
    sheet = board(results, show)
    lines = [
        # The classes keep a notebook from reading a name's $...$ as mathematics.
        '<div class="incentive-arena tex2jax_ignore mathjax_ignore">',
        f"<p>{escape(sheet.summary)}</p>",
        *(_table(part) for table in sheet.printed for part in table.in_pages()),
        f"<p><small>{'<br>'.join(map(escape, sheet.notes))}</small></p>",
        "</div>",
    ]
    # Character references, since a fragment cannot declare its encoding.
    return "\n".join(lines).encode("ascii", "xmlcharrefreplace").decode() + "\n"


def _table(table: Table) -> str:
    def cells(tag: str, texts: list[str]) -> str:
        return "".join(
            f'<{tag} style="text-align:{side};padding:.2em .6em">{text}</{tag}>'
            for text, side in zip(texts, table.alignments(), strict=False)
        )

    titles, rows = table.texts(escape)
    wide = f'<td colspan="{len(table.columns)}" style="text-align:left;padding:.2em .6em">'
    lines = [
        '<table style="margin-bottom:1em">',
        f'<caption style="caption-side:top;text-align:left"><b>{escape(table.title)}</b></caption>',
        f"<thead><tr>{cells('th', titles)}</tr></thead>",
        "<tbody>",
        *(f"<tr>{cells('td', row)}</tr>" for row in rows),
        *(
            f"<tr>{cells('td', ['-', escape(name)])}{wide}{escape(reason)}</td></tr>"
            for name, reason in table.unranked
        ),
        "</tbody>",
        "</table>",
    ]
    return "\n".join(lines)
