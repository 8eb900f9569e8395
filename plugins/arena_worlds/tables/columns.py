"""The columns that a scenario needs of a sheet, read as ids or as numbers."""

import re
from collections.abc import Sequence
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from arena_worlds.tables.sheet import Sheet, listed
from incentive_arena import Floats, InputError

FLOAT_ID = r"^(-?\d+)[.,]00?$"
"""As in 7.0. Three zeros may be thousands."""
_TRIMMED = r"regexp_replace(typed, '^[\s\v\pZ]+|[\s\v\pZ]+$', '', 'g')"
_ASCII, _FULL_WIDTH = (
    "".join(chr(shift + code) for code in range(48, 123)) for shift in (0, 0xFEE0)
)
_NORMALIZED = rf"""regexp_replace(nfc_normalize(CASE WHEN regexp_matches(typed, '[{_FULL_WIDTH}]')
    THEN translate({_TRIMMED}, '{_FULL_WIDTH}', '{_ASCII}') ELSE {_TRIMMED} END),
    '{FLOAT_ID}', '\1')"""

_MARKS = {"point": ".", "comma": ","}
_OTHER = {"point": "comma", "comma": "point"}
_MINUS, _SPACES = "\N{MINUS SIGN}", "\\s\xa0\u2009\u202f"
_TRUTHS = {"true": 1.0, "false": 0.0}
_LARGEST = 1e100  # so that sums of squares stay finite


@attrs.frozen
class Columns:
    """The database's `cells` has a row for each number: its `text`, and the ids of its row."""

    sheet: Sheet
    number_columns: Sequence[int]

    @classmethod
    def read(cls, sheet: Sheet, *, ids: Sequence[int], numbers: Sequence[int]) -> Self:
        kept = [*ids, *numbers]
        if len(set(kept)) < len(kept):
            twice = next(column for column in kept if kept.count(column) > 1)
            raise sheet.fault("one column cannot serve twice", sheet.first_row, twice)
        cells = ", ".join(f"c{c}" for c in numbers) or "''"
        names = "".join(f"c{c}, " for c in ids)
        narrow = f"SELECT {names} [{cells}] AS texts FROM rows"  # far faster to unnest
        sheet.load(kept, f"SELECT {names} unnest(texts) AS text FROM ({narrow})")
        if not sheet.database.execute("FROM cells LIMIT 1").fetchall():
            raise sheet.fault(f"there are no rows below the header in row {sheet.first_row}")
        return cls(sheet, numbers)

    def fault(self, problem: str, index: int, column: int) -> InputError:
        return self.sheet.fault(problem, self.sheet.row_number(index), column)

    def codes(self, column: int, normalize: bool = True) -> NDArray[np.int32]:
        """Each row's id as a number from 0, in no lasting order."""
        ids, width = f"ids{column}", max(1, len(self.number_columns))
        self._query(f"""
            CREATE TABLE {ids} AS
            SELECT c{column} AS typed, {_NORMALIZED if normalize else _TRIMMED} AS label,
                list((rowid // {width})::INTEGER) AS rows
            FROM cells WHERE rowid % {width} = 0 GROUP BY typed""")
        if self._query(f"FROM {ids} WHERE label <> typed LIMIT 1"):
            merged = f"SELECT label, flatten(list(rows)) AS rows FROM {ids} GROUP BY label"
            self._query(f"CREATE OR REPLACE TABLE {ids} AS {merged}")
        index, code = self._arrays(f"SELECT unnest(rows), rowid::INTEGER FROM {ids}")
        codes = np.empty(len(code), dtype=np.int32)
        codes[index] = code
        return codes

    def labels(self, column: int) -> NDArray[np.object_]:
        """After `codes`: the id that each code stands for."""
        return np.asarray(self._arrays(f"SELECT label FROM ids{column}")[0])

    def require_ids(self, column: int, stand_ins: Sequence[str] = ()) -> None:
        """After `codes`: none is empty, and none such as `NULL` outnumbers all the others."""
        ids = f"ids{column}"
        for (row,) in self._query(f"SELECT list_min(rows) FROM {ids} WHERE label = ''"):
            raise self.fault("the cell is empty", row, column)
        commonest = f"SELECT label, len(rows) AS size FROM {ids} ORDER BY size DESC LIMIT 2"
        (label, rows), *others = self._query(commonest)
        if label.lower() in stand_ins and others and rows > 2 * others[0][1]:
            raise self.sheet.fault(
                f"{rows:,} rows have the id {listed(label)}, far more than any other; remove them "
                "if it means 'not known', or set missing=none if it is an id",
                column=column,
            )

    def lookalikes(self, column: int) -> int:
        """After `codes`: how many ids may be another one, typed differently."""
        noise = r"[\s\pZ''\x22\p{Pi}\p{Pf}]|^0+|\.0+$"
        plain = f"regexp_replace(lower(label), '{noise}', '', 'g')"
        return int(self._query(f"SELECT count(*) - count(DISTINCT {plain}) FROM ids{column}")[0][0])

    def numbers(self, decimal: str, blanks: Sequence[str]) -> Floats:
        """(rows, columns), with one decimal mark throughout, and NaN for any of `blanks`."""
        decimal = self._decimal_mark() if decimal == "auto" else decimal
        other = _MARKS[_OTHER[decimal]]
        pointed = "replace(text, ',', '.')" if decimal == "comma" else "text"
        plain = f"""CASE WHEN NOT contains(text, '{other}') AND NOT contains(text, '_')
            THEN nullif(try_cast({pointed} AS DOUBLE), 'nan'::DOUBLE) END"""
        (found,) = self._arrays(f"SELECT {plain} FROM cells")
        values: Floats = np.ma.getdata(found)
        if np.ma.is_masked(found):  # the few texts that DuckDB cannot read, each once
            has_numbers = bool(found.count())
            odd = f"SELECT text, list(rowid) FROM cells WHERE {plain} IS NULL GROUP BY text"
            texts, places = self._arrays(f"{odd} ORDER BY min(rowid)")
            for text, cells in zip(map(str.strip, texts), places, strict=True):
                if text.lower() in blanks:
                    values[cells] = np.nan
                elif text.lower() in _TRUTHS and not has_numbers:
                    values[cells] = _TRUTHS[text.lower()]
                elif (value := _number(text, decimal)) is not None:
                    values[cells] = value
                elif _number(text, _OTHER[decimal]) is not None:
                    raise self._bad(cells.min(), f"does not fit a file with a decimal {decimal}")
                else:
                    raise self._bad(cells.min(), "is not a number")
        if (huge := np.abs(values) > _LARGEST).any():
            raise self._bad(int(huge.argmax()), "is too large")
        values += 0.0  # which turns -0 into 0
        return values.reshape(-1, len(self.number_columns))

    def _decimal_mark(self) -> str:
        """The mark that goes with the separator, unless a number proves the other."""
        usual = "comma" if self.sheet.separator == ";" else "point"
        rare = _OTHER[usual]
        if (doubt := self._first(rare)) is None:
            return usual
        for name in _MARKS:
            if self._first(name, f"contains(text, '{_MARKS[_OTHER[name]]}')") is not None:
                return name  # as in 1,234.5
        if (proof := self._first(rare, f"NOT {_fits(usual)}")) is None:
            advice = f"decimal={rare} if the {rare} marks decimals, or decimal={usual}"
            raise self._bad(doubt, f"is ambiguous: set {advice} if it marks thousands")
        if self._first(usual) is not None:
            problem = f"has a decimal {rare}, and other numbers in the file have a {usual}"
            raise self._bad(proof, problem)
        return rare

    def _first(self, decimal: str, condition: str = "true") -> int | None:
        """The first cell that holds this mark, reads as a number with it, and meets `condition`."""
        has_mark = f"contains(text, '{_MARKS[decimal]}') AND {condition}"
        where = f"CASE WHEN {has_mark} THEN {_fits(decimal)} END"
        found = self._query(f"SELECT rowid FROM cells WHERE {where} LIMIT 1")
        return found[0][0] if found else None

    def _bad(self, cell: int, problem: str) -> InputError:
        ((text,),) = self._query(f"SELECT text FROM cells WHERE rowid = {cell}")
        index, place = divmod(int(cell), len(self.number_columns))
        return self.fault(f"{listed(text.strip())} {problem}", index, self.number_columns[place])

    def _query(self, sql: str) -> list[Any]:
        return self.sheet.database.execute(sql).fetchall()

    def _arrays(self, sql: str) -> list[Any]:
        return list(self.sheet.database.execute(sql).fetchnumpy().values())


def _grammar(decimal: str) -> str:
    """A number, whose thousands may be set apart by spaces or by the mark that is not decimal."""
    mark, groups = _MARKS[decimal], rf"([{_SPACES}{_MARKS[_OTHER[decimal]]}]\d{{3}})+"
    digits = rf"([1-9]\d{{0,2}}{groups}|\d+)(\{mark}\d*)?|\{mark}\d+"
    return rf"[{_SPACES}]*[-+{_MINUS}]?({digits})([eE][-+]?\d+)?[{_SPACES}]*"


def _fits(decimal: str) -> str:
    return f"regexp_full_match(text, '{_grammar(decimal)}')"


def _number(text: str, decimal: str) -> float | None:
    if not re.fullmatch(_grammar(decimal), text):
        return None
    digits = re.sub(rf"[\s{_MARKS[_OTHER[decimal]]}]", "", text)
    return float(digits.replace(",", ".").replace(_MINUS, "-"))
