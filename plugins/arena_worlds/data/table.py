"""Columns found by name, and cells read as ids or numbers. Nothing doubtful is guessed."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import attrs
import numpy as np
import polars as pl
from numpy.typing import NDArray

from arena_worlds.data.numerals import BadCells, parse_numbers
from arena_worlds.data.sheet import Sheet, folded, quoted
from incentive_arena import Floats, InputError

_NAMES_SHOWN = 8


@attrs.frozen
class Role:
    """A kind of column, and the names that it goes by."""

    noun: str
    pattern: str
    """Matches the whole of a folded name."""
    advice: str

    @classmethod
    def named(cls, noun: str, usual: str, chosen: str) -> Self:
        """One column: the one that the caller chose, or else one with a `usual` name."""
        pattern = re.escape(folded(chosen)) if chosen else usual
        advice = f"name it {noun!r}, or give its name as {noun}_column=NAME"
        return cls(noun, pattern, f"{noun}_column asks for {chosen!r}" if chosen else advice)

    def among(self, names: Sequence[str]) -> list[int]:
        matches = re.compile(self.pattern).fullmatch
        return [column for column, name in enumerate(names) if matches(folded(name))]

    def columns(self, sheet: Sheet) -> list[int]:
        if not (found := self.among(sheet.names)):
            raise sheet.fault(
                f"no {self.noun} column among {listed(sheet.names)}; {self.advice}",
                sheet.header_row,
            )
        return found

    def column(self, sheet: Sheet) -> int:
        first, *others = found = self.columns(sheet)
        if others:
            raise sheet.fault(
                f"{listed([sheet.names[column] for column in found])} could each be the "
                f"{self.noun} column; rename one, or choose with {self.noun}_column=NAME",
                sheet.header_row,
            )
        return first


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(map(quoted, names[:_NAMES_SHOWN])) + more


def find_sheet(path: Path, roles: Sequence[Role]) -> Sheet:
    return Sheet.find(path, lambda names: sum(bool(role.among(names)) for role in roles))


@attrs.frozen
class DataTable:
    """The rows of a sheet that are not blank. Columns go by their place in the header."""

    sheet: Sheet
    frame: pl.DataFrame

    @classmethod
    def read(cls, sheet: Sheet, *, ids: Sequence[int], numbers: Sequence[int]) -> Self:
        kept: dict[int, pl.DataType] = {}
        for column in [*ids, *numbers]:
            if column in kept:
                raise sheet.fault("one column cannot serve twice", sheet.header_row, column)
            kept[column] = pl.Categorical() if column in ids else pl.String()
        return cls(sheet, sheet.read(kept))

    def row(self, index: int) -> int:
        return self.sheet.row_of(self.frame["record"][index])

    def fault(self, problem: str, index: int, column: int) -> InputError:
        return self.sheet.fault(problem, self.row(index), column)

    def ids(self, column: int) -> tuple[NDArray[np.int32], pl.Series]:
        """Each row's id as a number from 0, in no lasting order, and what each number means."""
        cells = self.frame[str(column)]
        if (empty := cells == "").any():
            raise self.fault("the cell is empty", empty.arg_true()[0], column)
        codes = cells.to_physical().to_numpy()
        holder = np.full(codes.max() + 1, -1, dtype=np.int32)
        holder[codes] = np.arange(len(codes), dtype=np.int32)
        used = holder >= 0
        return (np.cumsum(used, dtype=np.int32) - 1)[codes], cells.gather(holder[used]).cast(
            pl.String
        )

    def numbers(self, columns: Sequence[int], decimal: str) -> Floats:
        """(rows, columns), with one decimal mark throughout: `point`, `comma` or `auto`."""
        text = pl.concat([self.frame[str(column)] for column in columns])
        try:
            values = parse_numbers(
                text, decimal, "comma" if self.sheet.separator == ";" else "point"
            )
        except BadCells as bad:
            places, indices = np.divmod(bad.wrong.arg_true().to_numpy(), self.frame.height)
            index, column = int(indices.min()), columns[places[indices.argmin()]]
            cell = self.frame[str(column)][index]
            problem = f"{quoted(cell)} {bad.problem}" if cell else "the cell is empty"
            raise self.fault(problem, index, column) from None
        by_row: Floats = np.ascontiguousarray(values.to_numpy().reshape(len(columns), -1).T)
        return by_row + 0.0  # which turns -0 into 0


def lookalikes(ids: pl.Series) -> int:
    """How many of these distinct ids may be another one, typed differently."""
    plain = ids.cast(pl.Int64, strict=False)
    if plain.has_nulls():
        plain = ids.str.normalize("NFKC").str.to_lowercase()
        plain = plain.str.replace_all(r"[\s'\"\p{Pi}\p{Pf}]|^0+|\.0+$", "")
    return len(ids) - plain.n_unique()
