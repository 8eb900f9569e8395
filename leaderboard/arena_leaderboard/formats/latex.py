"""Tables to \\input into a paper. They need booktabs, and compile under any engine."""

import re
from collections.abc import Collection, Mapping

import numpy as np
from tabulate import simple_separated_format, tabulate
from wcwidth import wrap

from arena_leaderboard.board import board
from arena_leaderboard.tables import Column, Table, broken
from incentive_arena import Results
from incentive_arena.support import mean_intervals

_SPECIALS = {character: f"\\{character}" for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
}

_FOREIGN = r"""% \arenatext{text}{code points} sets the text, or its code points if the font cannot.
\makeatletter
\DeclareRobustCommand\arenatext[2]{{\gdef\arena@shown{#1}%
  \def\arena@lacks{\gdef\arena@shown{\@for\arena@code:=#2\do{[U+\arena@code]\allowbreak}}}%
  \ifdefined\Umathchar
    \@for\arena@code:=#2\do{\iffontchar\font"\arena@code\relax\else\arena@lacks\fi}%
  \else
    \sbox\z@{\def\UTFviii@undefined@err##1{\arena@lacks}%
      \def\TextSymbolUnavailable##1{\arena@lacks}#1}%
  \fi\arena@shown}}
\makeatother"""

# In characters of the table's type: what a 6.5 inch line holds, and where texts wrap.
_LINE, _NAME, _TITLE, _REASON = 108, 34, 12, 56
_PAGE_LINES = 44  # of a float, with room for its caption
_STRUT = r"\rule[-4pt]{0pt}{12.5pt}"  # keeps the small figures of two rows apart
_TOTALS = ("regret", "compensation")
_MARGINS = "Regret and compensation are means for a run; the small figures give 95% intervals."


def escape(text: str) -> str:
    escaped = "".join(_SPECIALS.get(character, character) for character in text)
    escaped = re.sub(r"-(?=-)", r"-\\kern0pt ", escaped)  # two would join into a dash
    return re.sub(r"[^\x00-\x7f]+", _foreign, escaped)


def _foreign(found: re.Match[str]) -> str:
    codes = ",".join(f"{ord(character):04X}" for character in found[0])
    return rf"\arenatext{{{found[0]}}}{{{codes}}}"


def render(results: Results, show: Collection[str] = ()) -> str:
    sheet = board(results, show)
    blocks = ["\n".join(f"% {escape(note)}" for note in sheet.notes)]
    margins = _margins(results)
    for table in sheet.printed:
        parts = table.split(_LINE - _NAME - 6, _column_width) if table.subject else [table]
        caption, key = [f"{table.title}.", sheet.summary], []
        if not table.subject and table.standings:
            caption.append("Lower is better.")
            key = [_MARGINS] * bool(margins) + list(sheet.key)
        tabulars = [each for part in parts for each in _tabulars(part, margins)]
        for number, page in enumerate(_pages(tabulars)):
            words = [f"{table.title}, continued."] if number else caption
            blocks.append(_float(words, page + [_footnote(key)] * bool(key)))
    return _with_preface("\n\n".join(filter(None, blocks)))


def _pages(blocks: list[str]) -> list[list[str]]:
    """A float cannot run over a page, so rows and tabulars go in groups that fit on one."""
    pages: list[list[str]] = [[]]
    used = 0.0
    for block in blocks:
        height = sum(1 + line.count(r"\\{}") + (_STRUT in line) / 3 for line in block.split("\n"))
        if used and used + height > _PAGE_LINES:
            pages.append([])
            used = 0
        pages[-1].append(block)
        used += height
    return pages


def _margins(results: Results) -> dict[tuple[str, str], str]:
    """By row and total, the way to each end of its 95% interval, set small to keep one line."""
    found = {}
    for standing in results.ranking:
        entries = [entry for entry in results.entries if entry.mechanism == standing.mechanism]
        runs = np.mean([[getattr(entry, total) for total in _TOTALS] for entry in entries], axis=0)
        for total, (low, high) in zip(_TOTALS, mean_intervals(runs) or (), strict=False):
            if mean := getattr(standing, total):
                up, down = (rf"\mbox{{\tiny {_rough(x)}}}" for x in (high - mean, mean - low))
                found[standing.mechanism, total] = rf"$^{{+{up}}}_{{-{down}}}${_STRUT}"
    return found


def _rough(distance: float) -> str:
    rounded = float(f"{max(distance, 0):.2g}")
    return f"{rounded:,.0f}" if 10 <= rounded < 1e7 else f"{rounded:.2g}"


def _footnote(notes: list[str]) -> str:
    return rf"\parbox{{\linewidth}}{{\scriptsize {' '.join(map(escape, notes))}}}"


def from_rows(titles: list[str], rows: list[list[str]], sides: list[str], caption: str) -> str:
    """A table of plain text, whose first column holds names."""
    header = [_stacked(_title_lines(title), "b", "r") for title in titles]
    cells = [[_name(name), *map(escape, rest)] for name, *rest in rows]
    floats = (_float([caption], [each]) for each in _booktabs(header, cells, sides))
    return _with_preface("\n\n".join(floats))


def _with_preface(body: str) -> str:
    preface = [r"% Needs \usepackage{booktabs}."] + [_FOREIGN] * (not body.isascii())
    return "\n".join([*preface, body]) + "\n"


def _float(caption: list[str], tabulars: list[str]) -> str:
    lines = [
        r"\begin{table}[htbp]",
        rf"\caption{{{' '.join(map(escape, caption))}}}",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}\medskip",
        "\n\\par\\medskip\n".join(tabulars),
        r"\end{table}",
    ]
    return "\n".join(lines)


def _tabulars(table: Table, margins: Mapping[tuple[str, str], str]) -> list[str]:
    titles, rows = table.texts()
    rows = [[rank, _name(name), *map(escape, rest)] for rank, name, *rest in rows]
    if not table.subject:
        for name, row in zip(table.names, rows, strict=True):
            for place, title in enumerate(titles):
                row[place] += margins.get((name, title), "")
    titles = [_stacked(_title_lines(title), "b", "r") for title in titles]
    lines = []
    for name, reason in table.unranked:
        why = _stacked(wrap(reason, _REASON), "t", "l")
        lines.append(
            rf"- & {_name(name)} & \multicolumn{{{len(table.columns)}}}{{l@{{}}}}{{{why}}}"
        )
    return _booktabs(titles, rows, table.alignments(), *lines)


def _booktabs(titles: list[str], rows: list[list[str]], sides: list[str], *last: str) -> list[str]:
    grid = tabulate([titles, *rows], tablefmt=simple_separated_format(" & "), disable_numparse=True)
    header, *lines = *grid.split("\n"), *last
    kinds = "".join(side[0] for side in sides)
    opening = [rf"\begin{{tabular}}{{@{{}}{kinds}@{{}}}}", r"\toprule", rf"{header} \\"]
    closing = [r"\bottomrule", r"\end{tabular}"]
    pages = _pages([rf"{line} \\" for line in lines])
    return ["\n".join([*opening, r"\midrule", *page, *closing]) for page in pages]


def _name(name: str) -> str:
    lines = broken(name, _NAME, _NAME)
    if name.isascii():
        return _stacked(lines, "t", "l")
    # Only TeX knows whether it will need room for code points, so it may break these lines too.
    text = r"\\{}".join(map(escape, lines))
    return rf"\parbox[t]{{{_NAME / 2:g}em}}{{\raggedright\strut {text}\strut}}"


def _stacked(lines: list[str], anchor: str, side: str) -> str:
    """A cell of several lines. They are broken here, since TeX finds no place to break a spec."""
    text = r"\\{}".join(map(escape, lines))
    if len(lines) <= 1:
        return text
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}"


def _title_lines(title: str) -> list[str]:
    return broken(title, _TITLE, 2 * _TITLE)


def _column_width(column: Column) -> int:
    return 2 + max(map(len, [*_title_lines(column.title), *(cell.text for cell in column.cells)]))
