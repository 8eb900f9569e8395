"""Checks that a file is a whole campaign before anything is read from it or written to it."""

import contextlib
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from incentive_arena.campaign import schema
from incentive_arena.campaign.database import noted, run_once, snapshot
from incentive_arena.errors import InputError

LAST_SEQ = "SELECT max(seq) FROM events"
HEADER = """SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
    FROM pragma_application_id, pragma_user_version"""
BLANK = (0, 0, 0)
_BLANK_SIZES = (0, 4096)  # bytes: nothing, or the one page of a database without tables


@contextlib.contextmanager
def reading(path: Path) -> Iterator[tuple[sqlite3.Connection, int]]:
    """A log as it is at this moment, and its version. Nothing is written, and no call waits."""
    with naming(path, "read"):
        require_file(path)
        with path.open("rb") as file:
            committed = noted(file)
        with snapshot(path) as connection:
            version = require_campaign(path, connection.execute(HEADER).fetchone())
            require_whole(path, committed - connection.execute(LAST_SEQ).fetchone()[0])
            yield connection, version


@contextlib.contextmanager
def naming(path: Path, verb: str = "open") -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        message = f"cannot {verb} the campaign {path}: {error}"
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_CORRUPT:  # as if half merged
            message += f"; if it had a -wal file, put that beside it as {path.name}-wal"
        raise InputError(message) from None


def is_blank(path: Path) -> bool:
    """Whether it holds nothing, as after a `create` that was killed."""
    with contextlib.suppress(sqlite3.DatabaseError):
        if path.is_file() and path.stat().st_size in _BLANK_SIZES:
            return run_once(path, HEADER) == [BLANK]
    return False


def require_no_stray_wal(path: Path) -> None:
    """SQLite deletes the `-wal` of an empty file, and that may hold another campaign's rows."""
    wal = f"{path.resolve()}-wal"
    if os.path.lexists(wal) and not (path.exists() and path.stat().st_size):
        raise InputError(f"{wal} exists already, without its campaign; restore that, or move it")


def require_whole(path: Path, missing: int) -> None:
    if missing > 0:
        raise InputError(
            f"{path} lacks its newest {missing:,} events, which were still in its -wal "
            f"file when it was copied or moved; put that beside it as {path.name}-wal"
        )


def require_file(path: Path) -> None:
    if not path.exists():
        raise InputError(f"cannot open the campaign {path}: there is no such file")
    require_no_stray_wal(path)


def require_campaign(path: Path, header: tuple[int, int, int]) -> int:
    """The version of its format."""
    application, version, _ = header
    if header == BLANK:
        raise InputError(
            f"{path} is empty: it was copied without its -wal file, or Campaign.create did not "
            "finish and can be called again"
        )
    if application != schema.APPLICATION_ID:
        raise InputError(f"{path} is not a campaign")
    if version > schema.FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this release reads up to "
            f"{schema.FORMAT_VERSION}; upgrade incentive-arena"
        )
    return version
