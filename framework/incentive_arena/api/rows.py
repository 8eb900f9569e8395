"""Rows of a board: a mechanism with its label and its tuning record, and files of them."""

import json
from collections.abc import Iterable
from pathlib import Path

import attrs

from incentive_arena.errors import InputError
from incentive_arena.files import read_text, write_atomically
from incentive_arena.protocol.parameters import Tuning
from incentive_arena.protocol.players import CompensationPolicy
from incentive_arena.registry.registry import StrPath
from incentive_arena.results.reading import structured, versioned

FORMAT_VERSION = 2


@attrs.frozen
class Row:
    """A mechanism for `compare`, with what the results should say about it."""

    mechanism: str | CompensationPolicy
    label: str | None = None
    tuning: Tuning | None = None
    """Recorded in place of any that the mechanism declares."""
    version: int | None = attrs.field(default=None, eq=False)
    """The version of the mechanism that was tuned. Playing another gives a warning."""


@attrs.frozen
class _SavedRow:
    mechanism: str
    label: str | None = None
    tuning: Tuning | None = None
    version: int | None = None


@attrs.frozen
class _RowsFile:
    format_version: int
    rows: tuple[_SavedRow, ...]


def load_rows(path: StrPath) -> list[Row]:
    """Read a rows file, as `save_rows` and `arena tune --out` write it."""
    text = read_text(Path(path))
    try:
        document = versioned(text, "rows", FORMAT_VERSION)
        rows = structured(document, _RowsFile, "rows", forbid_extra_keys=True).rows
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if not rows:
        raise InputError(f"{path}: it has no row")
    unsaid = 1 if document["format_version"] == 1 else None
    return [Row(row.mechanism, row.label, row.tuning, row.version or unsaid) for row in rows]


def save_rows(path: StrPath, rows: Iterable[Row]) -> None:
    """Write a rows file, which `load_rows` and `arena compare --rows` read."""
    rows = list(rows)
    if not all(isinstance(row.mechanism, str) for row in rows):
        raise InputError("a rows file names its mechanisms as text, and cannot hold an instance")
    document = {"format_version": FORMAT_VERSION, "rows": [attrs.asdict(row) for row in rows]}
    write_atomically(Path(path), json.dumps(document, indent=2) + "\n")
