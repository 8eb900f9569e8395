"""Whatever holds a table (an archive, a workbook, Parquet, a DataFrame), opened as text."""

import contextlib
import csv
import gzip
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, TextIO

import attrs
import chardet
import duckdb
from python_calamine import CalamineError, CalamineWorkbook

from incentive_arena import InputError

MAX_UNPACKED = 10**9
"""Bytes. A plain file has no limit, since its size is no surprise."""
_GZIP, _ZIP, _PARQUET, _XLS = b"\x1f\x8b", b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0"
_WORKBOOK_PARTS = {"xl/workbook.xml", "content.xml"}
# Left to choose among all, a detector takes a few accents among digits for Thai.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_SAMPLE = 200_000
_DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, CalamineError, duckdb.Error)


@attrs.frozen
class Source:
    name: str
    """For messages."""
    path: Path
    """Delimited text."""
    has_names: bool
    """Whether its first row is known to name the columns."""
    folder: Path
    database: duckdb.DuckDBPyConnection
    """Both are scratch space, which lasts while the source is open."""

    def text(self) -> TextIO:
        with self.path.open("rb") as file:
            found = chardet.detect(
                file.read(_SAMPLE), include_encodings=_ENCODINGS, no_match_encoding="utf-8"
            )
        # Escapes keep ids apart even where a byte further down does not fit.
        return self.path.open(encoding=found["encoding"] or "utf-8", errors="backslashreplace")


def name_of(source: object) -> str:
    return str(source) if isinstance(source, Path) else "the DataFrame"


@contextlib.contextmanager
def opened(source: object) -> Iterator[Source]:
    """A path or a DataFrame. Files are known by their content, not their name."""
    with tempfile.TemporaryDirectory(prefix="arena-") as scratch:
        settings: dict[str, Any] = {
            "temp_directory": scratch,
            "autoinstall_known_extensions": False,
            # It would work out for every cell what only an odd one needs.
            "disabled_optimizers": "common_subexpressions",
        }
        with duckdb.connect(config=settings) as database:
            database.execute("SET enable_progress_bar = false")
            name, folder = name_of(source), Path(scratch)
            try:
                path, has_names = _as_text(source, folder, database)
            except InputError as error:
                raise InputError(f"{name}: {error}") from None
            except (*_DAMAGE, RuntimeError) as error:  # zipfile's, for a password
                reason = str(error).partition("\n")[0].replace(scratch, "")
                raise InputError(f"{name}: it cannot be opened: {reason}") from None
            yield Source(name, path, has_names, folder, database)


def _as_text(source: Any, folder: Path, database: duckdb.DuckDBPyConnection) -> tuple[Path, bool]:
    text = folder / "table.csv"
    if not isinstance(source, Path):
        _relation(source, database).write_csv(str(text), header=True)
        return text, True
    path = _unpacked(source, folder / "unpacked")
    if (start := _first_bytes(path)) == _PARQUET:
        (link := folder / "table.parquet").symlink_to(path.absolute())  # DuckDB expands * and []
        table = database.read_parquet(str(link))
        rows, columns = table.shape
        _require_small(2 * rows * columns)
        table.write_csv(str(text), header=True)
        return text, True
    if start in (_ZIP, _XLS):
        _write_sheet(path, text)
        return text, False
    return path, False


def _relation(frame: Any, database: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyRelation:
    if hasattr(frame, "reset_index"):  # pandas, whose index often holds the ids
        return database.from_df(frame.reset_index(drop=not any(frame.index.names)))
    if hasattr(frame, "__arrow_c_stream__"):
        return database.from_arrow(frame.__arrow_c_stream__())
    raise InputError(f"it must be a pandas, Polars or Arrow table, not a {type(frame).__name__}")


def _unpacked(path: Path, target: Path) -> Path:
    if _first_bytes(path).startswith(_GZIP):
        with gzip.open(path) as packed:
            _copy(packed, target)
        return _unzipped(target, target.with_name("unzipped"))
    return _unzipped(path, target)


def _unzipped(path: Path, target: Path) -> Path:
    """The one file of a zip archive, or `path` if it is a workbook or no zip at all."""
    if _first_bytes(path) != _ZIP:
        return path
    with zipfile.ZipFile(path) as archive:
        if _WORKBOOK_PARTS & set(archive.namelist()):
            return path
        files = [n for n in archive.namelist() if n[-1] != "/" and Path(n).name[0] != "."]
        if len(files) != 1:
            some = f" ({', '.join(map(repr, files[:8]))})" if files else ""
            raise InputError(f"it holds {len(files):,} files{some}; unpack it and name one")
        _require_small(archive.getinfo(files[0]).file_size)
        with archive.open(files[0]) as packed:
            _copy(packed, target)
    return target


def _copy(packed: IO[bytes] | gzip.GzipFile, target: Path) -> None:
    with target.open("wb") as file:
        while block := packed.read(2**20):
            _require_small(file.tell() + len(block))
            file.write(block)


def _write_sheet(path: Path, target: Path) -> None:
    """The one sheet that holds a table, with its rows numbered as on the screen."""
    if _first_bytes(path) == _ZIP:
        with zipfile.ZipFile(path) as archive:
            _require_small(sum(member.file_size for member in archive.infolist()))
    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names]
    tables = [sheet for sheet in sheets if sheet.height > 2 and sheet.width > 1] or sheets[:1]
    if len(tables) > 1:
        names = ", ".join(repr(sheet.name) for sheet in tables[:8])
        raise InputError(f"several sheets hold a table ({names}); save one as a file of its own")
    with target.open("w", encoding="utf-8", newline="") as text:
        csv.writer(text).writerows(
            # A workbook has only floats, so the id 7 arrives as 7.0.
            [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row]
            for row in tables[0].to_python(skip_empty_area=False)
        )


def _first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)


def _require_small(size: int) -> None:
    if size > MAX_UNPACKED:
        raise InputError(
            f"it unpacks to more than the limit of {MAX_UNPACKED / 1e9:g} GB; "
            "if that is expected, unpack it to plain text yourself"
        )
