"""The columns that a scenario needs of a sheet, read as ids or as numbers."""

from collections.abc import Sequence
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from arena_worlds.tables.sheet import SPACE, Sheet, listed
from incentive_arena import Floats, InputError

FLOAT_ID = r"^(-?\d+)[.,](0|00|00000*)$"
"""As in 7.0. Three zeros may be thousands."""
_ASCII, _FULL_WIDTH = ("".join(chr(at + code) for code in range(48, 123)) for at in (0, 0xFEE0))
_MARKS = {"point": ".", "comma": ","}
_OTHER = {"point": "comma", "comma": "point"}
_MINUS = "\N{MINUS SIGN}"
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
        named = "".join(f"coalesce(cells[{c + 1}], '') AS c{c}, " for c in ids)
        texts = f"list_select(cells, {[c + 1 for c in numbers or ids[:1]]})"
        sheet.load(f"SELECT {named} coalesce(unnest({texts}), '') AS text")
        if not sheet.database.execute("FROM cells LIMIT 1").fetchall():
            raise sheet.fault(f"there are no rows below the header in row {sheet.first_row}")
        return cls(sheet, numbers)

    def fault(self, problem: str, index: int, column: int) -> InputError:
        return self.sheet.fault(problem, self.sheet.row_number(index), column)

    def codes(self, column: int, normalize: bool = True) -> NDArray[np.int32]:
        """Each row's id as a number from 0, in no lasting order."""
        ids, width = f"ids{column}", max(1, len(self.number_columns))
        label = _trimmed("typed")
        if normalize:
            narrow = f"translate({label}, '{_FULL_WIDTH}', '{_ASCII}')"  # which is slow
            label = f"if(regexp_matches(typed, '[{_FULL_WIDTH}]'), {narrow}, {label})"
            label = rf"regexp_replace(nfc_normalize({label}), '{FLOAT_ID}', '\1')"
        self._query(rf"""
            CREATE TABLE {ids} AS SELECT c{column} AS typed,
                if(regexp_full_match(typed, '[\w-]*'), typed, {label}) AS label,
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
        other, word = _MARKS[_OTHER[decimal]], f"lower({_trimmed('text')})"
        digits = f"translate(regexp_replace(text, '[{SPACE}{other}]', '', 'g'), ',{_MINUS}', '.-')"
        has_digits = self._first(r"regexp_matches(text, '\d')") is not None
        plain = "replace(text, ',', '.')" if decimal == "comma" else "text"
        # The first CASE settles nearly every cell, which spares it the regular expressions.
        number = f"""coalesce(
            CASE WHEN text = '' THEN 'nan'::DOUBLE
                WHEN text < ':' AND NOT contains(text, '{other}') AND NOT contains(text, '_')
                THEN try_cast({plain} AS DOUBLE) END,
            CASE WHEN list_contains($1, {word}) THEN 'nan'::DOUBLE
                WHEN {_fits(decimal)} THEN {digits}::DOUBLE
                WHEN NOT {has_digits} THEN list_position(['false', 'true'], {word}) - 1 END)"""
        (found,) = self._arrays(f"SELECT {number} FROM cells", list(blanks))
        if np.ma.is_masked(found):
            cell = int(found.mask.argmax())
            if self._first(f"rowid = {cell} AND {_fits(_OTHER[decimal])}") is None:
                raise self._bad(cell, "is not a number")
            raise self._bad(cell, f"does not fit a file with a decimal {decimal}")
        values: Floats = np.ma.getdata(found) + 0.0  # which turns -0 into 0
        if (huge := np.abs(values) > _LARGEST).any():
            raise self._bad(int(huge.argmax()), "is too large")
        return values.reshape(-1, len(self.number_columns))

    def _decimal_mark(self) -> str:
        """The mark that goes with the separator, unless a number proves the other."""
        usual = "comma" if self.sheet.separator == ";" else "point"
        rare = _OTHER[usual]
        if (doubt := self._first(_shows(rare))) is None:
            return usual
        for name in _MARKS:
            if self._first(_shows(name, f"contains(text, '{_MARKS[_OTHER[name]]}')")) is not None:
                return name  # as in 1,234.5
        if (proof := self._first(_shows(rare, f"NOT {_fits(usual)}"))) is None:
            advice = f"decimal={rare} if the {rare} marks decimals, or decimal={usual}"
            raise self._bad(doubt, f"is ambiguous: set {advice} if it marks thousands")
        if self._first(_shows(usual)) is not None:
            problem = f"has a decimal {rare}, and other numbers in the file have a {usual}"
            raise self._bad(proof, problem)
        return rare

    def _first(self, condition: str) -> int | None:
        found = self._query(f"SELECT rowid FROM cells WHERE {condition} LIMIT 1")
        return found[0][0] if found else None

    def _bad(self, cell: int, problem: str) -> InputError:
        ((text,),) = self._query(f"SELECT text FROM cells WHERE rowid = {cell}")
        index, place = divmod(cell, len(self.number_columns))
        return self.fault(f"{listed(text.strip())} {problem}", index, self.number_columns[place])

    def _query(self, sql: str) -> list[Any]:
        return self.sheet.database.execute(sql).fetchall()

    def _arrays(self, sql: str, *values: object) -> list[Any]:
        return list(self.sheet.database.execute(sql, values).fetchnumpy().values())


def _trimmed(text: str) -> str:
    return f"regexp_replace({text}, '^[{SPACE}]+|[{SPACE}]+$', '', 'g')"


def _fits(decimal: str) -> str:
    """SQL for a number, whose thousands may be set apart by spaces or by the other mark."""
    mark, groups = _MARKS[decimal], rf"([{SPACE}{_MARKS[_OTHER[decimal]]}]\d{{3}})+"
    digits = rf"([1-9]\d{{0,2}}{groups}|\d+)(\{mark}\d*)?|\{mark}\d+"
    number = rf"[{SPACE}]*[-+{_MINUS}]?({digits})([eE][-+]?\d+)?[{SPACE}]*"
    return f"regexp_full_match(text, '{number}')"


def _shows(decimal: str, condition: str = "true") -> str:
    """SQL for a number that has this mark for its decimals, and meets `condition`."""
    return f"if(contains(text, '{_MARKS[decimal]}') AND {condition}, {_fits(decimal)}, false)"
