"""A table of plain text, which each format then escapes and lays out."""

import re
from collections.abc import Callable, Sequence

import attrs
from wcwidth import width, wrap

from arena_leaderboard.wording import TRACK_MEANINGS, visible
from incentive_arena.support import Standing

_MOST_COLUMNS, _FEW_MECHANISMS, _PAGE_ROWS = 12, 6, 40


@attrs.frozen
class Cell:
    text: str
    value: float | None = None
    """What it sorts by, if that is not its text."""


@attrs.frozen
class Column:
    title: str
    cells: Sequence[Cell]
    numeric: bool = True


@attrs.frozen
class Table:
    """Some figures of one track. Every format puts the rank and the name before `columns`."""

    track: str
    subject: str
    standings: Sequence[Standing]
    columns: Sequence[Column]
    unranked: Sequence[tuple[str, str]] = ()
    """Each mechanism that has no rank, and why."""
    partial: Sequence[str] = ()
    """Unranked mechanisms that have figures here, in rows below the standings."""
    caption: str = ""
    """What the title adds to the subject."""

    @property
    def names(self) -> list[str]:
        return [*(standing.mechanism for standing in self.standings), *self.partial]

    @property
    def title(self) -> str:
        about = self.subject or TRACK_MEANINGS[self.track]
        return f"{self.track.capitalize()} track: {about}{self.caption}"

    @property
    def all_columns(self) -> list[Column]:
        ranks = [standing.rank for standing in self.standings]
        places = [Cell(f"{r}{'=' * (ranks.count(r) > 1)}", i) for i, r in enumerate(ranks)]
        places += [Cell("-", len(ranks))] * len(self.partial)
        names = [Cell(visible(name)) for name in self.names]
        return [Column("rank", places, False), Column("mechanism", names, False), *self.columns]

    def texts(self, escape: Callable[[str], str] = str) -> tuple[list[str], list[list[str]]]:
        """The header and the rows."""
        columns = self.all_columns
        rows = zip(*(column.cells for column in columns), strict=True)
        return [escape(c.title) for c in columns], [[escape(c.text) for c in row] for row in rows]

    def alignments(self) -> list[str]:
        return ["right" if column.numeric else "left" for column in self.all_columns]

    def split(self, room: int, measure: Callable[[Column], int]) -> list[Table]:
        """Tables that share out the columns, so that those of each fit in `room`."""
        parts: list[list[Column]] = [[]]
        for column in self.columns:
            if parts[-1] and sum(map(measure, [*parts[-1], column])) > room:
                parts.append([])
            parts[-1].append(column)
        return [attrs.evolve(self, columns=part) for part in parts]

    def for_print(self) -> list[Table]:
        """Many scenarios and few mechanisms read better turned, with a row for each scenario."""
        if len(self.columns) <= _MOST_COLUMNS or len(self.names) > _FEW_MECHANISMS:
            return [self]
        pages = [self.columns[i : i + _PAGE_ROWS] for i in range(0, len(self.columns), _PAGE_ROWS)]
        return [
            _Turned(
                self.track,
                self.subject,
                standings=(),
                columns=[
                    Column(visible(name), [c.cells[i] for c in page])
                    for i, name in enumerate(self.names)
                ],
                partial=[column.title for column in page],
                caption=self.caption + ", continued" * bool(number),
            )
            for number, page in enumerate(pages)
        ]

    def in_pages(self) -> list[Table]:
        """Split for a page that flows, such as Markdown or HTML. The ranking stays whole."""
        return self.split(120, _plain_width) if self.subject else [self]


@attrs.frozen
class _Turned(Table):
    @property
    def all_columns(self) -> list[Column]:
        titles = [Cell(title) for title in self.partial]
        return [
            Column("", [Cell("")] * len(titles), False),
            Column("", titles, False),
            *self.columns,
        ]


def _plain_width(column: Column) -> int:
    return 3 + max(map(len, [*broken(column.title, 9, 40), *(c.text for c in column.cells)]))


def broken(text: str, room: int, longest: int) -> list[str]:
    """A name or a title as lines that fit in `room`, broken only between settings or words.

    A setting such as `system_dim=10` is kept whole unless it is wider than `longest`.
    """
    lines = [""]
    for word in re.split(r"(?<=[:, ])|(?<=[a-z]-)(?=[a-z])", text):
        for piece in [word] if width(word.rstrip()) <= longest else wrap(word, longest):
            if lines[-1] and width(lines[-1] + piece.rstrip()) > room:
                lines.append("")
            lines[-1] += piece
    return [line.rstrip() for line in lines]
