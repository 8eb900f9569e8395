"""A CSV file as people save it: where its header is, and the text of its cells."""

import collections
import contextlib
import csv
import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self, TextIO

import attrs
import polars as pl

from incentive_arena import InputError

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 100
_CELLS_AT_ONCE = 200_000


def folded(name: str) -> str:
    """A column's name as lowercase words: `User ID` and `user-id` both give `user_id`."""
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")


def quoted(text: str) -> str:
    """A cell for a message: on one line, and short."""
    return repr(text if len(text) <= 40 else f"{text[:40]}...")


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield file
    except UnicodeDecodeError:
        raise InputError(f"{path}: it is not UTF-8 text; save it as CSV in UTF-8") from None


@attrs.frozen
class Sheet:
    path: Path
    separator: str
    header_row: int
    """From 1, as an editor counts lines."""
    names: tuple[str, ...]

    @classmethod
    def find(cls, path: Path, recognised: Callable[[Sequence[str]], int]) -> Self:
        """Take as the header the first row with the most `recognised` kinds of column."""
        with _opened(path) as file:
            lines = list(itertools.islice(file, _HEADER_WITHIN))
        candidates = []
        for start, separator in itertools.product(range(len(lines)), _SEPARATORS):
            with contextlib.suppress(csv.Error):
                cells = next(csv.reader(lines[start:], delimiter=separator, skipinitialspace=True))
                names = [cell.strip() for cell in cells]
                while names and not names[-1]:
                    names.pop()
                if names:
                    candidates.append(cls(path, separator, start + 1, tuple(names)))
        if not candidates:
            raise InputError(f"{path}: it holds no table")
        # A title such as "Ratings" is a column's name too, but it has no other cell beside it.
        tables = [sheet for sheet in candidates if len(sheet.names) > 1] or candidates[:1]
        return max(tables, key=lambda sheet: (recognised(sheet.names), len(sheet.names)))

    def fault(self, problem: str, row: int | None = None, column: int | None = None) -> InputError:
        place = [str(self.path)]
        if row is not None:
            place.append(f"row {row}")
        if column is not None:
            place.append(f"column {quoted(self.names[column])}")
        return InputError(f"{', '.join(place)}: {problem}")

    def row_of(self, record: int) -> int:
        """The line on which a record starts; a quoted cell can take several."""
        return next(itertools.islice(self._records(), record, None))[0]

    def read(self, kept: Mapping[int, pl.DataType]) -> pl.DataFrame:
        """Each row that is not blank: its `record` number and its `kept` cells, trimmed."""
        with contextlib.suppress(pl.exceptions.PolarsError):
            if (regular := self._read_regular(kept)) is not None:
                return regular
        return self._read_by_row(kept)

    def _read_regular(self, kept: Mapping[int, pl.DataType]) -> pl.DataFrame | None:
        """Polars is far faster than `csv`, but cannot say where a file goes wrong."""
        with _opened(self.path) as file:
            if any(line.endswith("\r") for line in itertools.islice(file, self.header_row)):
                return None  # to polars, the whole file would be one row of millions of columns
        source = pl.scan_csv(
            self.path,
            separator=self.separator,
            skip_lines=self.header_row - 1,
            has_header=False,
            infer_schema=False,
            glob=False,
        )
        columns = source.collect_schema().names()
        width = len(self.names)
        if len(columns) < width:
            return None
        cells = [pl.col(name) for name in columns]
        blank = [cell == "" for cell in cells]
        # Polars takes a quote after a space or a lone CR for text.
        doubtful = pl.any_horizontal(
            *(~unnamed for unnamed in blank[width:]),
            *(cell.str.starts_with('"') | cell.str.contains("\r", literal=True) for cell in cells),
        )
        frame = (
            source.select(pl.all().fill_null("").str.strip_chars())
            .with_row_index("record")
            .filter(~pl.all_horizontal(blank))
            .select(
                "record",
                *(cells[column].cast(kind).alias(str(column)) for column, kind in kept.items()),
                doubtful=doubtful,
                open_ended=blank[width - 1],
            )
            .collect(engine="streaming")
        )
        header = tuple(self.names[column] for column in kept)
        if frame.height < 2 or frame["doubtful"].any() or frame.row(0)[1:-2] != header:
            return None
        if frame["open_ended"].any():  # polars pads a short row without a word
            collections.deque(self._full_rows(), maxlen=0)
        return frame.drop("doubtful", "open_ended").slice(1)

    def _read_by_row(self, kept: Mapping[int, pl.DataType]) -> pl.DataFrame:
        rows, width = self._full_rows(), len(self.names)
        parts = []
        while True:
            # One flat list, since a list for each row keeps the garbage collector busy.
            records: list[int] = []
            cells: list[str] = []
            for record, row in itertools.islice(rows, 1 + _CELLS_AT_ONCE // width):
                records.append(record)
                cells += row[:width]
            if not records:
                break
            text = {str(column): cells[column::width] for column in kept}
            parts.append(
                pl.DataFrame({"record": records, **text}).select(
                    "record", *(pl.col(str(c)).str.strip_chars().cast(kept[c]) for c in kept)
                )
            )
        if not parts:
            raise self.fault(f"there are no rows below the header in row {self.header_row}")
        return pl.concat(parts)

    def _full_rows(self) -> Iterator[tuple[int, list[str]]]:
        width = len(self.names)
        for record, (row, cells) in enumerate(self._records()):
            if not record or not "".join(cells).strip():
                continue
            if len(cells) < width:
                raise self.fault(
                    f"the row ends after {len(cells)} of {width} cells", row, len(cells)
                )
            if len(cells) > width and "".join(cells[width:]).strip():
                raise self.fault(
                    f"the row has more cells than the header's {width}; "
                    f"put quotes around any cell that holds {self.separator!r}",
                    row,
                )
            yield record, cells

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        """The header and all below it, each with the line on which it starts."""
        with _opened(self.path) as file:
            lines = itertools.islice(file, self.header_row - 1, None)
            reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)
            row = self.header_row
            try:
                for cells in reader:
                    yield row, cells
                    row = self.header_row + reader.line_num
            except csv.Error as error:
                raise self.fault(f"a quoted cell does not end properly ({error})", row) from None
