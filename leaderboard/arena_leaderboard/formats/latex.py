"""Tables to \\input into a paper. They need booktabs, and compile under any engine."""

import re
from collections.abc import Collection

from tabulate import simple_separated_format, tabulate

from arena_leaderboard.board import Column, Table, board
from incentive_arena import Results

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
\providecommand\arenatext[2]{{\gdef\arena@shown{#1}\def\arena@lacks{\gdef\arena@shown{[U+#2]}}%
  \ifdefined\Umathchar
    \@for\arena@code:=#2\do{\iffontchar\font"\arena@code\relax\else\arena@lacks\fi}%
  \else
    \sbox\z@{\def\UTFviii@undefined@err##1{\arena@lacks}%
      \def\TextSymbolUnavailable##1{\arena@lacks}#1}%
  \fi\arena@shown}}
\makeatother"""

# In characters of the table's type: what a 6.5 inch line holds, and where names and titles wrap.
_LINE, _NAME, _TITLE = 104, 34, 18


def escape(text: str) -> str:
    escaped = "".join(_SPECIALS.get(character, character) for character in text)
    escaped = re.sub(r"-(?=-)", r"-\\kern0pt ", escaped)  # two would join into a dash
    escaped = re.sub(r",(?=[A-Za-z])", r",\\allowbreak ", escaped)  # between parameters
    return re.sub(r"[^\x00-\x7f]+", _foreign, escaped)


def _foreign(found: re.Match[str]) -> str:
    codes = ",".join(f"{ord(character):04X}" for character in found[0])
    return rf"\arenatext{{{found[0]}}}{{{codes}}}"


def render(results: Results, show: Collection[str] = ()) -> str:
    sheet = board(results, show)
    blocks: list[str] = []
    for table in sheet.tables:
        parts = table.split(_LINE - _NAME - 6, _column_width) if table.subject else [table]
        # The first caption explains the columns, for all the tables.
        caption = [f"{table.title}.", sheet.summary, *([] if blocks else sheet.notes)]
        lines = [
            r"\begin{table}[htbp]",
            rf"\caption{{{' '.join(map(escape, caption))}}}",
            r"\centering\footnotesize\setlength{\tabcolsep}{4pt}\medskip",
            "\n\\par\\medskip\n".join(map(_tabular, parts)),
            r"\end{table}",
        ]
        blocks.append("\n".join(lines))
    body = "\n\n".join(blocks)
    preface = [r"% Needs \usepackage{booktabs}."] + [_FOREIGN] * (not body.isascii())
    return "\n".join([*preface, body]) + "\n"


def _tabular(table: Table) -> str:
    titles, rows = table.texts(escape)
    for i, column in enumerate(table.all_columns):
        if len(column.title) > _TITLE:
            titles[i] = rf"\parbox[b]{{{_TITLE / 2:g}em}}{{\raggedleft {titles[i]}}}"
    kinds = [alignment[0] for alignment in table.alignments()]
    names = [cell.text for cell in table.all_columns[1].cells] + [n for n, _ in table.unranked]
    if max(map(len, names)) > _NAME:
        kinds[1] = f"p{{{_NAME / 2:g}em}}"
    grid = tabulate([titles, *rows], tablefmt=simple_separated_format(" & "), disable_numparse=True)
    header, *lines = grid.split("\n")
    lines += [
        rf"- & {escape(name)} & \multicolumn{{{len(table.columns)}}}{{p{{22em}}@{{}}}}"
        rf"{{\raggedright {escape(reason)}}}"
        for name, reason in table.unranked
    ]
    opening = [rf"\begin{{tabular}}{{@{{}}{''.join(kinds)}@{{}}}}", r"\toprule", rf"{header} \\"]
    body = [rf"{line} \\" for line in lines]
    return "\n".join([*opening, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"])


def _column_width(column: Column) -> int:
    return 2 + max(min(len(column.title), _TITLE), *(len(cell.text) for cell in column.cells))
