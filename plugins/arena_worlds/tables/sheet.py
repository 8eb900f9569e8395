"""Where in a text the table starts, what separates its cells, and which column is which."""

import collections
import contextlib
import csv
import functools
import itertools
import re
from collections.abc import Mapping, Sequence
from typing import Self

import attrs

from arena_worlds.tables.numerals import is_number
from arena_worlds.tables.sources import Source
from incentive_arena import InputError

_MARKS = [",", ";", "\t", "|", "::"]
_HEADER_WITHIN = 100
_NAMES_SHOWN = 8


@functools.lru_cache(maxsize=2**16)
def folded(name: str) -> str:
    """A column's name as lowercase words: `User ID` and `user-id` both give `user_id`."""
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")


def quoted(text: str) -> str:
    """A cell for a message: on one line, and short."""
    return repr(text if len(text) <= 40 else f"{text[:40]}...")


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(map(quoted, names[:_NAMES_SHOWN])) + more


def tidied(text: str, separator: str) -> tuple[str, str]:
    """The same lines without padding before a cell, and with a separator of one character."""
    if separator == "::":
        text, separator = text.replace("::", "\x1f"), "\x1f"
    if separator == " " or "  " in text:
        text = re.sub(f"(?<![^\n{separator}]) +", "", text)
    return text, separator


@attrs.frozen
class Role:
    """A kind of column, and the names that it goes by."""

    noun: str
    patterns: Sequence[str]
    """Each matches the whole of a folded name, and counts only if those before it match none."""
    advice: str

    @classmethod
    def named(cls, noun: str, usual: Sequence[str], chosen: str) -> Self:
        """One column: the one that the caller chose, or else one with a `usual` name."""
        if chosen:
            return cls(noun, [re.escape(folded(chosen))], f"{noun}_column asks for {chosen!r}")
        typed = [f"({pattern})_(token|float)" for pattern in usual]  # as RecBole writes them
        advice = f"name it {noun!r}, or give its name as {noun}_column=NAME"
        return cls(noun, [*usual, *typed], advice)

    def among(self, names: Sequence[str]) -> list[int]:
        plain = list(map(folded, names))
        for pattern in self.patterns:
            if found := [
                *itertools.compress(itertools.count(), map(re.compile(pattern).fullmatch, plain))
            ]:
                return found
        return []

    def columns(self, sheet: Sheet) -> list[int]:
        if not (found := self.among(sheet.names)):
            problem = f"no {self.noun} column among {listed(sheet.names)}; {self.advice}"
            raise sheet.fault(problem, sheet.first_row)
        return found

    def column(self, sheet: Sheet) -> int:
        first, *others = found = self.columns(sheet)
        if others:
            raise self.ambiguity(sheet, found)
        return first

    def ambiguity(self, sheet: Sheet, columns: Sequence[int]) -> InputError:
        return sheet.fault(
            f"{listed([sheet.names[column] for column in columns])} could each be the "
            f"{self.noun} column; rename one, or choose with {self.noun}_column=NAME",
            sheet.first_row,
        )


@attrs.frozen
class Sheet:
    source: Source
    separator: str
    top: Mapping[int, Sequence[str]]
    """The first rows, trimmed, by their line from 1."""
    has_header: bool = True

    @classmethod
    def find(cls, source: Source, roles: Sequence[Role]) -> Self:
        """Start at the row that names the most `roles`, or else where rows become regular."""
        with source.text() as file:
            lines = list(itertools.islice(file, _HEADER_WITHIN))
        filled = [line for line in lines if line.strip()]
        if not filled or any(line.count("\0") > 1 for line in filled):
            raise InputError(f"{source.name}: it holds no table")
        marked = sum(any(mark in line for mark in _MARKS) for line in filled)
        ranked = []
        for separator in _MARKS if 2 * marked > len(filled) else [*_MARKS, " "]:
            rows = _split(lines, separator)
            widths = collections.Counter(map(len, rows.values()))
            for start, cells in rows.items():
                names = _without_blank_end(cells)
                # A title such as "Ratings" is a column's name too, but has no cell beside it.
                named = sum(bool(role.among(names)) for role in roles) if names[1:] else 0
                is_title = len(names) == 1 and not is_number(names[0])
                regular = len(cells) > 1 and 2 * widths[len(cells)] > len(rows) and not is_title
                # Commas are often inside cells, and other marks seldom.
                plain = regular and not named and len(cells) > 2 and separator != ","
                width = len(names) if named else len(cells) * regular
                rank = named, regular or named > 1, separator != " ", plain, width
                ranked.append((rank, start, cls(source, separator, rows)))
        _, start, sheet = max(ranked, key=lambda candidate: candidate[0])
        return sheet.from_row(start)

    def from_row(self, start: int) -> Self:
        return attrs.evolve(self, top={row: self.top[row] for row in self.top if row >= start})

    @property
    def first_row(self) -> int:
        return min(self.top)

    @property
    def rows(self) -> list[Sequence[str]]:
        return list(self.top.values())

    @functools.cached_property
    def names(self) -> Sequence[str]:
        """Without a header, columns go by their number from 1."""
        if self.has_header:
            header, *below = self.rows
            unnamed_end = below and all(len(row) == len(header) and row[-1] for row in below)
            return header if unnamed_end else _without_blank_end(header)
        width = max(len(_without_blank_end(row)) for row in self.rows)
        return [str(1 + column) for column in range(min(width, len(self.rows[0])))]

    def fault(self, problem: str, row: int | None = None, column: int | None = None) -> InputError:
        place = [self.source.name]
        if row is not None:
            place.append(f"row {row}")
        if column is not None:
            place.append(f"column {quoted(self.names[column])}")
        return InputError(f"{', '.join(place)}: {problem}")


def _split(lines: list[str], separator: str) -> dict[int, list[str]]:
    """The row that would start at each line; a title's stray quote then spoils no other."""
    text, separator = tidied("".join(lines), separator)
    lines, rows = [f"{line}\n" for line in text.split("\n")], {}
    for start in range(len(lines)):
        with contextlib.suppress(csv.Error):
            cells = next(csv.reader(lines[start:], delimiter=separator, skipinitialspace=True))
            if "".join(cells).strip():
                rows[start + 1] = [cell.strip() for cell in cells]
    return rows


def _without_blank_end(cells: Sequence[str]) -> Sequence[str]:
    return cells[: max((place + 1 for place, cell in enumerate(cells) if cell), default=0)]
