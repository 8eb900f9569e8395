"""Delimited text. DuckDB splits it; `csv` reads its top, and finds the line of a fault."""

import contextlib
import csv
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self, TextIO

import attrs
import chardet
import duckdb

from arena_worlds.tables.sheet import TOP_ROWS, Sheet, is_filled
from incentive_arena import InputError

SEPARATORS = [",", ";", "\t", "|", "::", " "]
# Left to choose among all, a detector takes a few accents among digits for Thai.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_BLOCK = 2**20
_SPARE_COLUMNS = 8
# A blank row, unless a quote is still open, which DuckDB would otherwise let swallow the rest.
_LAST_LINE = b'\n"\v"\n'


def encoding_of(path: Path) -> str:
    """From the whole file, but for stretches of plain ASCII, which tell nothing."""
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(_BLOCK), b"")
        telling = b"".join(block for block in blocks if not block.isascii() or b"\0" in block)
    found = chardet.detect(telling, max_bytes=len(telling) + 1, include_encodings=_ENCODINGS)
    return found["encoding"] or "utf-8"


@attrs.frozen(kw_only=True)
class TextSheet(Sheet):
    path: Path
    encoding: str
    body: Path
    """Where to keep the data rows as UTF-8, which is what DuckDB reads."""

    def split_at(self, separator: str) -> Self:
        sheet, top = attrs.evolve(self, separator=separator), {}
        with contextlib.suppress(InputError):  # a wrong separator can leave a quote open
            for line, cells in itertools.islice(sheet._records(1), TOP_ROWS):
                top[line] = [cell.strip() for cell in cells]
        return attrs.evolve(sheet, top=top)

    def load(self, columns: Sequence[int], select: str) -> None:
        self._write_body()
        named, most = len(self.names), len(self.rows[0])
        cells = [f"c{c}" for c in range(max(map(len, self.rows)) + _SPARE_COLUMNS)]
        rows = f"""
            FROM read_csv($path, columns = $columns, delim = $separator, quote = '"',
                escape = '"', nullstr = chr(1), null_padding = true, header = false,
                auto_detect = false, parallel = false)
            WHERE CASE WHEN NOT {is_filled(cells)} THEN false
                WHEN c{named - 1} IS NULL THEN error('a row is too short')
                WHEN c{most} IS NULL THEN true
                WHEN {is_filled(cells[named:])} THEN error('a row is too long') ELSE true END"""
        types = dict.fromkeys(cells, "VARCHAR")
        values = {"path": str(self.body), "columns": types, "separator": self.separator}
        try:
            self.database.execute(f"CREATE TABLE cells AS WITH rows AS ({rows}) {select}", values)
        except duckdb.Error:
            for line, row in self._records(self.first_row, strict=True):
                if len(row) < named:
                    problem = f"the row ends after {len(row)} of {named} cells"
                    raise self.fault(problem, line, len(row)) from None
                if len(row) > most and "".join(row[named:]).strip():
                    model = "header" if self.has_header else "first row"
                    problem = f"the row has more cells than the {model}'s {named}"
                    advice = f"put quotes around any cell that holds {self.separator!r}"
                    raise self.fault(f"{problem}; {advice}", line) from None
            raise

    def row_number(self, index: int) -> int:
        lines = (line for line, _ in self._records(self.first_row))
        return next(itertools.islice(lines, index + self.has_header, None), self.first_row)

    @contextlib.contextmanager
    def text(self, start: int = 1) -> Iterator[TextIO]:
        # Escapes keep ids apart even in an encoding that is not known.
        with self.path.open(encoding=self.encoding, errors="backslashreplace") as file:
            for _ in range(start - 1):
                file.readline()
            yield file

    def _records(self, start: int, *, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        """The filled rows, each after the line on which it starts."""
        mark = self.separator.replace("::", "\x1f")  # `csv` takes only one character
        with self.text(start) as text:
            lines, line = (line.replace(self.separator, mark) for line in text), start
            reader = csv.reader(lines, delimiter=mark, skipinitialspace=True, strict=strict)
            try:
                for cells in reader:
                    if "".join(cells).strip():
                        yield line, cells
                    line = start + reader.line_num
            except csv.Error as error:
                raise self.fault(f"a quoted cell does not end properly ({error})", line) from None

    def _write_body(self) -> None:
        edge, is_padded = f"\n{self.separator[-1]}", False
        # DuckDB takes aligned columns for empty cells, and a quote after two spaces for text.
        padding = re.compile(" (?<=[ \n] )" if " " in edge else f'  (?<=[{edge}]  ) *"')
        start = [*self.top, self.first_row + 1][self.has_header]
        with self.text(start) as text, self.body.open("wb") as body:
            while block := text.read(_BLOCK) + text.readline():
                is_padded = is_padded or bool(padding.search(f"\n{block}"))
                body.write(block.encode())
            body.write(_LAST_LINE)
        if is_padded:  # a quoted cell is matched whole, so the spaces in it stay
            cell_start = f'(?<![^{edge}])(?: +|(?="))((?:"[^"]*")*)'
            self.body.write_bytes(re.sub(cell_start.encode(), rb"\1", self.body.read_bytes()))
