"""A table of any kind: the row at which it starts, and which of its columns is which."""

import collections
import contextlib
import functools
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Self

import attrs
from duckdb import DuckDBPyConnection

from incentive_arena import InputError

SPACE = r"\s\v\pZ"
"""For a class in DuckDB's regular expressions."""
_TOP_ROWS = 100
_NAMES_SHOWN = 8


@functools.lru_cache(maxsize=2**16)
def folded(name: str) -> str:
    """A column's name as lowercase words: `User ID` and `user-id` both give `user_id`."""
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")


def is_number(text: str) -> bool:
    return bool(re.fullmatch(r"[-+\N{MINUS SIGN}]?[\d\s.,]*\d\.?([eE][+-]?\d+)?", text))


def listed(*texts: str) -> str:
    """Cells for a message: on one line, and short."""
    shown = (repr(text if len(text) <= 40 else f"{text[:40]}...") for text in texts[:_NAMES_SHOWN])
    more = len(texts) - _NAMES_SHOWN
    return ", ".join(shown) + f" and {more:,} more" * (more > 0)


def _length(cells: Sequence[str]) -> int:
    """Without the blank cells at the end."""
    return max((place for place, cell in enumerate(cells, 1) if cell), default=0)


@attrs.frozen
class Role:
    """A kind of column, and the names that it goes by."""

    noun: str
    patterns: Sequence[str]
    """Each matches the whole of a folded name, and counts only if those before it match none."""
    advice: str = ""

    @classmethod
    def named(cls, noun: str, usual: Sequence[str], chosen: str) -> Self:
        """One column: the one that the caller chose, or else one with a `usual` name."""
        if chosen:
            return cls(noun, [re.escape(folded(chosen))], f"{noun}_column asks for {chosen!r}")
        typed = [f"({pattern})_(token|float)" for pattern in usual]  # as RecBole writes them
        return cls(noun, [*usual, *typed], f"give its name as {noun}_column=NAME")

    def among(self, names: Sequence[str]) -> list[int]:
        for pattern in map(re.compile, self.patterns):
            if found := [c for c, name in enumerate(names) if pattern.fullmatch(folded(name))]:
                return found
        return []

    def columns(self, sheet: Sheet) -> list[int]:
        if not (found := self.among(sheet.names)):
            problem = f"no {self.noun} column among {listed(*sheet.names)}; {self.advice}"
            raise sheet.fault(problem, sheet.first_row)
        return found

    def column(self, sheet: Sheet, rivals: Sequence[int] = ()) -> int:
        if len(found := sorted({*self.columns(sheet), *rivals})) > 1:
            raise sheet.fault(
                f"{sheet.listed(*found)} could each be the {self.noun} column; "
                f"choose with {self.noun}_column=NAME",
                sheet.first_row,
            )
        return found[0]


@attrs.frozen
class Sheet:
    """A table in the database's `source`, where each row is a list of texts, called `cells`.

    Columns go by their place, from 0.
    """

    name: str
    database: DuckDBPyConnection
    own_names: Sequence[str] = ()
    """The header, if the source keeps it apart from its rows."""
    origin: int = 1
    """The number of the first row, which may be that header."""
    top: Mapping[int, Sequence[str]] = attrs.field(factory=dict)
    """The first rows that are not blank, trimmed, by their number."""
    separator: str = ""
    has_header: bool = True

    def records(self, start: int) -> Iterator[tuple[int, Sequence[str]]]:
        """The rows from `start` on that are not blank, each after the number that the user sees."""
        rows = iter(self.database.execute("FROM source").fetchone, None)
        header = [[self.own_names]] * bool(self.own_names)
        for number, (cells,) in enumerate(itertools.chain(header, rows), self.origin):
            if number >= start and "".join(texts := [cell or "" for cell in cells]).strip():
                yield number, texts

    def load(self, select: str) -> None:
        """Make the table `cells` by a `select` from the data rows that are not blank."""
        above = 0 if self.own_names else self.first_row + self.has_header - 1
        self._load(select, f"FROM source OFFSET {above}")

    def _load(self, select: str, rows: str, *values: object) -> None:
        anywhere = f"regexp_matches(array_to_string(cells, ''), '[^{SPACE}]')"
        # A look at the first cell settles most rows.
        filled = f"if(cells[1] >= '!' AND NOT prefix(cells[1], '\xa0'), true, {anywhere})"
        query = f"CREATE TABLE cells AS FROM ({rows}) {select} WHERE {filled}"
        self.database.execute(query, values)

    def row_number(self, index: int) -> int:
        """Where the user sees one of the rows that were loaded."""
        numbers = (number for number, _ in self.records(self.first_row))
        return next(itertools.islice(numbers, index + self.has_header, None), self.first_row)

    def starts(self, roles: Sequence[Role]) -> Iterator[tuple[tuple[int, ...], int, Self]]:
        """Each row at which the table might start, after a rank that is highest for the likeliest.

        That is the row that names the most `roles`, or else the first of the usual width.
        """
        top = {}
        with contextlib.suppress(InputError):  # a wrong separator can leave a quote open
            for row, cells in itertools.islice(self.records(self.origin), _TOP_ROWS):
                top[row] = list(map(str.strip, cells))
        sheet, widths = attrs.evolve(self, top=top), collections.Counter(map(len, top.values()))
        for row, cells in itertools.islice(top.items(), 1 if self.own_names else None):
            length = _length(cells)
            is_title = length == 1 and not is_number(cells[0])
            named = 0 if is_title else sum(bool(role.among(cells)) for role in roles)
            if named == 1 and any(map(is_number, cells)):  # data can say `purchase` too
                named = 0
            usual = len(cells) > 1 and 2 * widths[len(cells)] > len(top) and not is_title
            # Spaces and commas are often inside cells, and other separators seldom.
            rare = usual and not named and len(cells) > 2 and self.separator != ","
            width = length if named else len(cells) * usual
            yield (usual or named > 1, self.separator != " ", named, rare, width), row, sheet

    def from_row(self, start: int) -> Self:
        return attrs.evolve(self, top={row: self.top[row] for row in self.top if row >= start})

    def with_header(self, option: str, seems_to: object) -> Self:
        has_header = {"yes": True, "no": False}.get(option, bool(seems_to))
        return attrs.evolve(self, has_header=has_header or bool(self.own_names))

    @property
    def first_row(self) -> int:
        return min(self.top)

    @property
    def rows(self) -> list[Sequence[str]]:
        return list(self.top.values())

    @functools.cached_property
    def names(self) -> Sequence[str]:
        """Without a header, columns go by their number from 1."""
        first = self.rows[0]
        if self.has_header:
            return first[: _length(first)]
        return [str(1 + c) for c in range(min(len(first), max(map(_length, self.rows))))]

    def listed(self, *columns: int) -> str:
        return listed(*(self.names[column] for column in columns))

    def fault(self, problem: str, row: int | None = None, column: int | None = None) -> InputError:
        place = self.name + f", row {row}" * (row is not None)
        if column is not None:
            place += f", column {self.listed(column)}"
        return InputError(f"{place}: {problem}")
