"""Plain text, at most 100 columns wide."""

from collections.abc import Collection, Iterator

from tabulate import tabulate
from wcwidth import width, wrap

from arena_leaderboard.board import board
from arena_leaderboard.tables import Column, Table, broken
from incentive_arena import Results

WIDTH = 100
_GAP = 2
_RANK = len("rank") + _GAP
_LEAST_NAME = len("mechanism")
_WORDS, _TITLE, _LONGEST_TITLE = 12, 14, 28


def render(results: Results, show: Collection[str] = ()) -> str:
    sheet = board(results, show)
    blocks = [wrap(sheet.summary, WIDTH)]
    for table in sheet.printed:
        names = max((width(cell.text) for cell in table.all_columns[1].cells), default=0)
        # The ranking stays in one piece if it can, even if the longer names must make way.
        kept = max(_LEAST_NAME, min(names, 36)) if table.subject else _LEAST_NAME
        parts = table.split(WIDTH - _RANK - kept, _column_width)
        blocks.append([*wrap(table.title, WIDTH), *_lines(parts[0])])
        blocks += [list(_lines(part)) for part in parts[1:]]
        for name, reason in table.unranked:
            blocks[-1] += _beside_rank("-", f"{name}  {reason}")
    blocks.append([line for note in sheet.notes for line in wrap(note, WIDTH)])
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def _lines(table: Table) -> Iterator[str]:
    """A name too long for its column gets a line to itself, so that it can be copied whole."""
    titles, rows = table.texts()
    if not rows:
        return
    room = WIDTH - _RANK - sum(map(_column_width, table.columns))
    fitted = [row if width(row[1]) <= room else ["", "", *row[2:]] for row in rows]
    # The titles go in as a row, since tabulate would spend two more columns on each as a header.
    header = ["\n".join(_title_lines(title)) for title in titles]
    lines = tabulate(
        [header, *fitted], tablefmt="plain", colalign=table.alignments(), disable_numparse=True
    ).split("\n")
    yield from (line.rstrip() for line in lines[: -len(rows)])
    yield "-" * max(map(width, lines))
    for row, shown, line in zip(rows, fitted, lines[-len(rows) :], strict=True):
        if shown is not row:
            yield from _beside_rank(*row[:2])
        yield line.rstrip()


def _beside_rank(rank: str, text: str) -> list[str]:
    first, rest = rank.ljust(_RANK), " " * _RANK
    return wrap(text, WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False)


def _title_lines(title: str) -> list[str]:
    """A title of several words is broken sooner than a scenario's name."""
    return broken(title, _WORDS if " " in title else _TITLE, _LONGEST_TITLE)


def _column_width(column: Column) -> int:
    title = max(map(width, _title_lines(column.title)))
    return _GAP + max([title, *(width(cell.text) for cell in column.cells)])
