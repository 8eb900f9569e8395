"""Whatever holds a table, opened as a sheet. Files are known by their content, not their name."""

import contextlib
import functools
import gzip
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import attrs
import chardet
import duckdb
import numpy as np
from python_calamine import CalamineError, CalamineWorkbook

from arena_worlds.tables.delimited import SEPARATORS, TextSheet
from arena_worlds.tables.sheet import Role, Sheet, listed

MAX_UNPACKED = 10**9
"""Bytes. A plain file has no limit, since its size is no surprise."""
_GZIP, _ZIP, _PARQUET, _XLS = b"\x1f\x8b", b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0"
_FORMATS = "use delimited text, JSON Lines, Parquet or a workbook, plain or in a gzip or a zip"
_ROWS = "[unpack(COLUMNS(*)::VARCHAR)] AS cells"
_WORKBOOK_PARTS = {"xl/workbook.xml", "content.xml"}
_DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, CalamineError, duckdb.Error)
_KNOWN_DTYPE = re.compile(r"(?i)u?int\d+|float(32|64)|bool(ean)?|str(ing)?|object|datetime64.*")
# Left to choose among all, a detector takes a few accents among digits for Thai.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
# The first optimizer would work out for every cell what only an odd one needs. The second turns
# IN into a join, which shuffles the rows.
_SETTINGS = {
    "autoinstall_known_extensions": "no",
    "disabled_optimizers": "common_subexpressions,in_clause",
}


@contextlib.contextmanager
def opened(source: object, roles: Sequence[Role]) -> Iterator[Sheet]:
    """A path or a DataFrame, from the row that seems to start a table with these `roles`."""
    with (
        tempfile.TemporaryDirectory(prefix="arena-") as scratch,
        duckdb.connect(config={"temp_directory": scratch, **_SETTINGS}) as database,
    ):
        database.execute("SET enable_progress_bar = false")
        sheet = Sheet(str(source) if isinstance(source, Path) else "the DataFrame", database)
        try:
            if isinstance(source, Path):
                forms = _file(sheet, _unpacked(sheet, source, Path(scratch)), Path(scratch, "copy"))
            else:
                table = _frame(sheet, source)
                table.select(_ROWS).create("source")  # a view would inspect the frame anew
                forms = [attrs.evolve(sheet, own_names=table.columns)]
            if not (starts := [start for form in forms for start in form.starts(roles)]):
                raise sheet.fault(f"it holds no table; {_FORMATS}")
            _, row, form = max(starts, key=lambda start: start[0])
            yield form.from_row(row)
        except (*_DAMAGE, RuntimeError) as error:  # zipfile's, for a password
            reason = str(error).partition("\n")[0].replace(scratch, "")
            raise sheet.fault(f"it cannot be opened: {reason}") from None


def _file(sheet: Sheet, path: Path, copy: Path) -> list[Sheet]:
    """Each way in which the file might be read."""
    database = sheet.database
    if _starts(path, _PARQUET):  # from a copy, since DuckDB takes * and [] in a name for a pattern
        table = database.read_parquet(str(shutil.copyfile(path, copy)))
        _require_small(sheet, 2 * len(table) * len(table.columns))
        table.select(_ROWS).create_view("source")
        return [attrs.evolve(sheet, own_names=table.columns)]
    if _starts(path, _ZIP, _XLS):
        database.register("source", {"cells": np.fromiter(_workbook(sheet, path), dtype=object)})
        return [sheet]
    # Escapes keep ids apart even in an encoding that is not known.
    open_text = functools.partial(open, path, encoding=_encoding(path), errors="backslashreplace")
    with open_text() as text:
        start = text.read(4096)
    if re.match(r'([#/`].*\n)*\s*\[?\s*\{\s*"', start):  # JSON, even below a comment
        with open_text() as text, copy.open("w", encoding="utf-8") as target:
            shutil.copyfileobj(text, target)
        keys = database.read_json(str(copy), maximum_depth=1, records="true").columns
        table = database.read_json(str(copy), columns=dict.fromkeys(keys, "VARCHAR"))
        table.select(_ROWS).create_view("source")
        return [attrs.evolve(sheet, own_names=keys, origin=0)]
    if group := re.match(r"\d+:(?=\n)", start):
        problem = f"its rows are grouped under lines such as {group[0]!r}, which is no known layout"
        raise sheet.fault(f"{problem}; give each row a column for its item")
    return [
        TextSheet(sheet.name, database, separator=separator, open_text=open_text, copy=copy)
        for separator in SEPARATORS
        if start.count("\0") < 2
    ]


def _encoding(path: Path) -> str:
    """From the whole file, but for stretches of plain ASCII, which tell nothing."""
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(2**20), b"")
        telling = b"".join(block for block in blocks if not block.isascii() or b"\0" in block)
    found = chardet.detect(telling, max_bytes=len(telling) + 1, include_encodings=_ENCODINGS)
    return found["encoding"] or "utf-8"


def _frame(sheet: Sheet, frame: Any) -> duckdb.DuckDBPyRelation:
    if hasattr(frame, "reset_index"):  # pandas, whose index often holds the ids
        frame = frame.to_frame() if frame.ndim == 1 else frame
        frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
        for column, dtype in enumerate(frame.dtypes):
            if not _KNOWN_DTYPE.fullmatch(str(dtype)):
                frame.isetitem(column, frame.iloc[:, column].astype("string"))
        sheet.database.execute(f"SET pandas_analyze_sample = {len(frame) + 1}")  # for mixed ids
        return sheet.database.from_df(frame)
    if not hasattr(frame, "__arrow_c_stream__"):
        kind = type(frame).__name__
        raise sheet.fault(f"it must be a pandas, Polars or Arrow table, not a {kind}")
    sheet.database.from_arrow(frame.__arrow_c_stream__()).create("frame")  # a stream is read once
    return sheet.database.table("frame")


def _workbook(sheet: Sheet, path: Path) -> list[list[str]]:
    """The one tab that holds a table, with its rows numbered as on the screen."""
    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    tabs = [book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names]
    tab, *others = [tab for tab in tabs if tab.height > 2 and tab.width > 1] or tabs[:1]
    if others:
        names = listed(tab.name, *(other.name for other in others))
        raise sheet.fault(f"several sheets hold a table ({names}); save one as a file of its own")
    # A workbook has only floats, so 7 arrives as 7.0.
    return [
        [str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell) for cell in row]
        for row in tab.to_python(skip_empty_area=False)
    ]


def _unpacked(sheet: Sheet, path: Path, folder: Path) -> Path:
    """What a gzip or a zip of one file holds. Any other file stays as it is."""
    if _starts(path, _GZIP):
        with gzip.open(path) as packed, (path := folder / "unpacked").open("wb") as file:
            while block := packed.read(2**20):
                _require_small(sheet, file.tell() + len(block))
                file.write(block)
    if not _starts(path, _ZIP):
        return path
    with zipfile.ZipFile(path) as archive:
        _require_small(sheet, sum(member.file_size for member in archive.infolist()))
        if _WORKBOOK_PARTS & set(archive.namelist()):
            return path
        files = [n for n in archive.namelist() if n[-1] != "/" and Path(n).name[0] != "."]
        if len(files) != 1:
            some = f" ({listed(*files)})" * bool(files)
            raise sheet.fault(f"it holds {len(files):,} files{some}; unpack it and name one")
        return Path(archive.extract(files[0], folder / "unzipped"))


def _starts(path: Path, *marks: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(4).startswith(marks)


def _require_small(sheet: Sheet, size: int) -> None:
    if size > MAX_UNPACKED:
        problem = f"it unpacks to more than the limit of {MAX_UNPACKED / 1e9:g} GB"
        raise sheet.fault(f"{problem}; if that is expected, unpack it to plain text yourself")
