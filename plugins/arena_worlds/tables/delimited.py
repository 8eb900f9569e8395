"""Delimited text. DuckDB splits it; `csv` reads its top, and finds the line of a fault."""

import csv
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TextIO

import attrs
import duckdb

from arena_worlds.tables.sheet import SPACE, Sheet

SEPARATORS = [",", ";", "\t", "|", "::", " "]
_SPARE_COLUMNS = 8
# A blank row, unless a quote is still open, which DuckDB would otherwise let swallow the rest.
_LAST_LINE = b'\n"\v"\n'


@attrs.frozen(kw_only=True)
class TextSheet(Sheet):
    open_text: Callable[[], TextIO]
    copy: Path
    """Where to keep the rows below the header as UTF-8, which is what DuckDB reads."""

    def records(self, start: int, *, strict: bool = False) -> Iterator[tuple[int, Sequence[str]]]:
        mark, line = self.separator.replace("::", "\x1f"), start  # `csv` takes only one character
        with self.open_text() as text:
            below = itertools.islice(text, start - 1, None)
            lines = (each.replace(self.separator, mark) for each in below)
            reader = csv.reader(lines, delimiter=mark, skipinitialspace=True, strict=strict)
            try:
                for cells in reader:
                    if "".join(cells).strip():
                        yield line, cells
                    line = start + reader.line_num
            except csv.Error as error:
                raise self.fault(f"a quoted cell does not end properly ({error})", line) from None

    def load(self, select: str) -> None:
        self._write_copy()
        named, most = len(self.names), len(self.rows[0])
        cells = [f"c{c}" for c in range(max(map(len, self.rows)) + _SPARE_COLUMNS)]
        rows = f"""
            SELECT cells FROM (
                SELECT [{", ".join(cells[:named])}] AS cells, c{named - 1} IS NULL AS is_short,
                    if(c{most} IS NULL, '', concat({", ".join(cells[named:])})) AS surplus
                FROM read_csv($1, delim = $2, columns = $3, quote = '"', escape = '"',
                    nullstr = chr(1), null_padding = true, header = false, auto_detect = false,
                    parallel = false))
            WHERE CASE WHEN surplus = '' AND NOT is_short THEN true
                WHEN regexp_matches(if(is_short, array_to_string(cells, ''), surplus), '[^{SPACE}]')
                THEN error('a row is too short or too long') ELSE true END"""
        types = dict.fromkeys(cells, "VARCHAR")
        try:
            self._load(select, rows, str(self.copy), self.separator, types)
        except duckdb.Error:
            for line, row in self.records(self.first_row, strict=True):
                if len(row) < named:
                    problem = f"the row ends after {len(row)} of {named} cells"
                    raise self.fault(problem, line, len(row)) from None
                if len(row) > most and "".join(row[named:]).strip():
                    model = "header" if self.has_header else "first row"
                    problem = f"the row has more cells than the {model}'s {named}"
                    advice = f"put quotes around any cell that holds {self.separator!r}"
                    raise self.fault(f"{problem}; {advice}", line) from None
            raise

    def _write_copy(self) -> None:
        edge, is_padded = f"\n{self.separator[-1]}", False
        # DuckDB takes aligned columns for empty cells, and a quote after two spaces for text.
        padding = re.compile(" (?<=[ \n] )" if " " in edge else f'  (?<=[{edge}]  ) *"')
        with self.open_text() as text, self.copy.open("wb") as copy:
            for _ in range([*self.top, self.first_row + 1][self.has_header] - 1):
                text.readline()
            while block := text.read(2**20) + text.readline():
                is_padded = is_padded or bool(padding.search(f"\n{block}"))
                copy.write(block.encode())
            copy.write(_LAST_LINE)
        if is_padded:  # a quoted cell is matched whole, so the spaces in it stay
            cell_start = f'(?<![^{edge}])(?: +|(?="))((?:"[^"]*")*)'
            self.copy.write_bytes(re.sub(cell_start.encode(), rb"\1", self.copy.read_bytes()))
