"""A sheet's cells, split by DuckDB and read as ids or numbers. Nothing doubtful is guessed."""

import csv
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, Self

import attrs
import duckdb
import numpy as np
from numpy.typing import NDArray

from arena_worlds.tables.numerals import BadCell, parse_numbers, trimmed
from arena_worlds.tables.sheet import Sheet, quoted, tidied
from incentive_arena import Floats, InputError

_BLOCK = 2**22
_SPARE_COLUMNS = 8
# A blank row, unless a quote is still open, which DuckDB would otherwise let swallow the rest.
_LAST_LINE = '\n"\v"\n'

_ASCII, _FULL_WIDTH = (
    "".join(chr(shift + code) for code in range(48, 123)) for shift in (0, 0xFEE0)
)
_NORMALIZED = f"""nfc_normalize(CASE WHEN regexp_matches(typed, '[{_FULL_WIDTH}]')
    THEN translate({trimmed("typed")}, '{_FULL_WIDTH}', '{_ASCII}') ELSE {trimmed("typed")} END)"""


@attrs.frozen
class DataTable:
    """The rows of a sheet that are not blank. Columns go by their place in the sheet.

    The database's `cells` has a row for each number: its `text`, and its row's `record` and ids.
    """

    sheet: Sheet
    number_columns: Sequence[int]
    separator: str

    @classmethod
    def read(cls, sheet: Sheet, *, ids: Sequence[int], numbers: Sequence[int]) -> Self:
        kept = [*ids, *numbers]
        if len(set(kept)) < len(kept):
            twice = next(column for column in kept if kept.count(column) > 1)
            raise sheet.fault("one column cannot serve twice", sheet.first_row, twice)
        table = cls(sheet, numbers, _write_body(sheet))
        try:
            table._load(ids)
        except duckdb.Error as error:
            for row, cells in table._records():
                table._require_width(row, cells)
            reason = str(error).partition("\n")[0]
            raise sheet.fault(f"its rows cannot be told apart ({reason})") from None
        if not table._query("FROM cells LIMIT 1").fetchall():
            raise sheet.fault(f"there are no rows below the header in row {sheet.first_row}")
        return table

    def row(self, index: int) -> int:
        """The line on which a row starts; a quoted cell can take several."""
        cell = index * len(self.number_columns)
        ((record,),) = self._query(f"SELECT record FROM cells WHERE rowid = {cell}").fetchall()
        return next(itertools.islice(self._records(), record - 1, None))[0]

    def fault(self, problem: str, index: int, column: int) -> InputError:
        return self.sheet.fault(problem, self.row(index), column)

    def numbers(self, decimal: str, blanks: Sequence[str] = ()) -> Floats:
        """(rows, columns), with one decimal mark throughout, and NaN for any of `blanks`."""
        usual, width = "comma" if self.separator == ";" else "point", len(self.number_columns)
        try:
            values = parse_numbers(self.sheet.source.database, decimal, usual, blanks)
        except BadCell as bad:
            problem = f"{quoted(bad.text)} {bad.problem}" if bad.text else "the cell is empty"
            index, place = divmod(bad.cell, width)
            raise self.fault(problem, index, self.number_columns[place]) from None
        values += 0.0  # which turns -0 into 0
        return values.reshape(-1, width)

    def codes(self, column: int, normalize: bool = True) -> NDArray[np.int32]:
        """Each row's id as a number from 0, in no lasting order. None may be empty."""
        ids, width = f"ids{column}", len(self.number_columns)
        label = _NORMALIZED if normalize else trimmed("typed")
        self._query(f"""
            CREATE TABLE {ids} AS
            SELECT c{column} AS typed, {label} AS label, list((rowid // {width})::INTEGER) AS rows
            FROM cells WHERE rowid % {width} = 0 GROUP BY typed
        """)
        if self._query(f"FROM {ids} WHERE label <> typed LIMIT 1").fetchall():
            merged = f"SELECT label, flatten(list(rows)) AS rows FROM {ids} GROUP BY label"
            self._query(f"CREATE OR REPLACE TABLE {ids} AS {merged}")
        if empty := self._query(f"SELECT list_min(rows) FROM {ids} WHERE label = ''").fetchone():
            raise self.fault("the cell is empty", empty[0], column)
        found = self._query(f"SELECT unnest(rows) AS index, rowid::INTEGER AS code FROM {ids}")
        index, code = found.fetchnumpy().values()
        codes = np.empty(len(code), dtype=np.int32)
        codes[index] = code
        return codes

    def labels(self, column: int) -> NDArray[np.object_]:
        """After `codes`: the id that each code stands for."""
        return np.asarray(self._query(f"SELECT label FROM ids{column}").fetchnumpy()["label"])

    def commonest(self, column: int) -> list[tuple[str, int]]:
        """After `codes`: the two ids with the most rows, and their numbers of rows."""
        query = f"SELECT label, len(rows) AS size FROM ids{column} ORDER BY size DESC LIMIT 2"
        return self._query(query).fetchall()

    def lookalikes(self, column: int) -> int:
        """After `codes`: how many ids may be another one, typed differently."""
        noise = r"[\s\pZ''\x22\p{Pi}\p{Pf}]|^0+|\.0+$"
        plain = f"regexp_replace(lower(label), '{noise}', '', 'g')"
        found = self._query(f"SELECT count(*) - count(DISTINCT {plain}) FROM ids{column}")
        return int(found.fetchall()[0][0])

    def texts(self, column: int) -> list[str]:
        """Each row's cell, trimmed."""
        cell, width = trimmed(f"c{column}"), len(self.number_columns)
        found = self._query(f"SELECT {cell} FROM cells WHERE rowid % {width} = 0")
        return [text for (text,) in found.fetchall()]

    def _query(self, sql: str, **values: Any) -> duckdb.DuckDBPyConnection:
        return self.sheet.source.database.execute(sql, values)

    def _load(self, ids: Sequence[int]) -> None:
        width = len(self.sheet.names)
        columns = [f"c{c}" for c in range(max(map(len, self.sheet.rows)) + _SPARE_COLUMNS)]
        numbers = ", ".join(columns[column] for column in self.number_columns)
        kept = "".join(f"c{column}, " for column in ids)
        # Rows are numbered once they are narrow: planning that grows with the square of the width.
        self._query(
            rf"""
            CREATE TABLE cells AS
            WITH rows AS (
                SELECT {kept} [{numbers}] AS numbers, CASE
                    WHEN c0 < '!' AND NOT regexp_matches(concat({", ".join(columns)}),
                        '[^\s\v\pZ]') THEN NULL
                    WHEN c{width - 1} IS NULL THEN false
                    WHEN c{width} IS NULL THEN true
                    ELSE NOT regexp_matches(concat({", ".join(columns[width:])}), '\S')
                END AS fits
                FROM read_csv($path, columns = $columns, delim = $separator, quote = '"',
                    escape = '"', nullstr = chr(1), null_padding = true, header = false,
                    auto_detect = false, parallel = false)
            )
            SELECT {kept} record, unnest(numbers) AS text
            FROM (SELECT *, row_number() OVER ()::INTEGER AS record FROM rows)
            WHERE CASE WHEN fits IS NULL OR record <= {int(self.sheet.has_header)} THEN false
                WHEN fits THEN true ELSE error('a row is too short or too long') END
            """,
            path=str(self.sheet.source.folder / "body"),
            columns=dict.fromkeys(columns, "VARCHAR"),
            separator=self.separator,
        )

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        """Only for messages, since DuckDB does not count lines as an editor does."""
        first = row = self.sheet.first_row
        with (self.sheet.source.folder / "body").open(encoding="utf-8", newline="") as file:
            reader = csv.reader(file, delimiter=self.separator, skipinitialspace=True, strict=True)
            try:
                for cells in reader:
                    if cells:
                        yield row, cells
                    row = first + reader.line_num
            except csv.Error as error:
                problem = f"a quoted cell does not end properly ({error})"
                raise self.sheet.fault(problem, row) from None

    def _require_width(self, row: int, cells: list[str]) -> None:
        width = len(self.sheet.names)
        if len(cells) < width and "".join(cells).strip():
            problem = f"the row ends after {len(cells)} of {width} cells"
            raise self.sheet.fault(problem, row, len(cells))
        if "".join(cells[width:]).strip():
            model = "header" if self.sheet.has_header else "first row"
            raise self.sheet.fault(
                f"the row has more cells than the {model}'s {width}; "
                f"put quotes around any cell that holds {self.sheet.separator!r}",
                row,
            )


def _write_body(sheet: Sheet) -> str:
    """Copy the table as UTF-8 with plain line ends, and return its separator."""
    target = sheet.source.folder / "body"
    with sheet.source.text() as text, target.open("w", encoding="utf-8", newline="") as body:
        for _ in range(sheet.first_row - 1):
            text.readline()
        while block := text.read(_BLOCK) + text.readline():
            block, separator = tidied(block, sheet.separator)
            body.write(block)
        body.write(_LAST_LINE)
    return separator
