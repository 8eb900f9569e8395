"""A SQLite file that loses no commit, and whose readers never hold up a writer.

A rollback journal would make every call wait for the longest audit, so commits go to a write-ahead
log, the `-wal`. Each is merged into the main file at once, and `locks` keeps the `-wal` in place.
"""

import contextlib
import io
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from incentive_arena.campaign import locks
from incentive_arena.errors import InputError, RunError

_PATIENCE = 300  # seconds, for another program that is writing
_SETTINGS = [
    "synchronous = FULL",
    "fullfsync = ON",  # on macOS, fsync alone leaves the rows in the drive's cache
    "wal_autocheckpoint = 0",
    "journal_size_limit = 4000000",  # the -wal grows during a long audit
]
# Where the header names the SQLite release that last wrote it. SQLite never reads this back, so it
# can hold a note while a reader keeps the rest of the file as it is. No release has the top bit.
_NOTE_AT, _NOTED = 96, 1 << 31


def _connect(path: Path, mode: str = "rw") -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?mode={mode}"
    return sqlite3.connect(
        uri, uri=True, timeout=0.05, isolation_level=None, check_same_thread=False
    )


def run_once(path: Path, statement: str) -> list[Any]:
    """On a connection of its own. If that is the only one, closing it removes the companions."""
    with locks.thread_lock(), contextlib.closing(_connect(path)) as connection:
        _execute(connection, "PRAGMA fullfsync = ON")
        return _execute(connection, statement)


@contextlib.contextmanager
def snapshot(path: Path) -> Iterator[sqlite3.Connection]:
    """The file as it is now, on a connection that writes nothing and holds up nobody."""
    # A read-only connection would leave new companions behind; any other would merge old ones.
    mode = "ro" if os.path.lexists(f"{path.resolve()}-wal") else "rw"
    with locks.thread_lock(), contextlib.closing(_connect(path, mode)) as connection:
        for statement in ("PRAGMA query_only = ON", "BEGIN", "SELECT count(*) FROM sqlite_schema"):
            _execute(connection, statement)
        yield connection


def noted(file: BinaryIO | io.FileIO) -> int:
    """The progress that a file was marked as lacking, or a negative number."""
    file.seek(_NOTE_AT)
    return int.from_bytes(file.read(4)) - _NOTED


def _execute(connection: sqlite3.Connection, statement: str, *values: Any) -> list[Any]:
    """Wait for a lock in short steps, since Python cannot see Ctrl-C while SQLite waits."""
    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            return connection.execute(statement, values).fetchall()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.001)


class Database:
    """One connection. Threads that share it must hold its `lock`."""

    def __init__(self, path: Path) -> None:
        self.path, self._real, self._process = path, path.resolve(), os.getpid()
        self.writable = os.access(path, os.W_OK)
        self.lock, self._has_turn = locks.thread_lock(), False
        with self.lock, contextlib.ExitStack() as undo:
            if self.writable:
                run_once(self._real, "PRAGMA journal_mode = WAL")
            self._connection = _connect(self._real)
            self._close = weakref.finalize(self, _close, self._connection, self._real, self.lock)
            undo.callback(self._close)
            if self.writable:
                locks.hold(self._real, "")
                for setting in [*_SETTINGS, "schema_version"]:  # reading makes the -shm
                    _execute(self._connection, f"PRAGMA {setting}")
                locks.hold(self._real, "-shm")
            self._files = self._identities()
            undo.pop_all()

    def close(self) -> None:
        with self.lock:
            self._close()

    def run(self, statement: str, *values: Any) -> list[Any]:
        if not self._has_turn:
            with self.turn():
                return self.run(statement, *values)
        try:
            return _execute(self._connection, statement, *values)
        except sqlite3.Error as error:
            raise RunError(f"the campaign {self.path} cannot be used: {error}") from error

    @contextlib.contextmanager
    def turn(self) -> Iterator[None]:
        """Reads take a turn too, or they would keep another process from merging its commit."""
        if not self._close.alive:
            raise InputError(f"the campaign {self.path} is closed")
        if os.getpid() != self._process:
            raise InputError("a campaign cannot cross a fork; open it in each process, after it")
        if self._has_turn:  # it would wait for itself
            raise InputError("a campaign cannot be called from inside one of its own calls")
        if self._identities() != self._files:
            raise RunError(f"a file of the campaign {self.path} was moved, replaced or deleted")
        with self.lock, locks.turn(self._real) if self.writable else contextlib.nullcontext():
            try:
                self._has_turn = True
                yield
            finally:
                self._has_turn = False

    @contextlib.contextmanager
    def transaction(self, progress: str) -> Iterator[None]:
        """All of the block's rows or none. The query `progress` gives a number that only grows."""
        with self.turn():
            try:
                self.run("BEGIN IMMEDIATE")
                yield
                self.run("COMMIT")
            finally:
                if self._close.alive and self._connection.in_transaction:
                    self.run("ROLLBACK")
            # The commit stands even if the disk is now full, so the call must not raise.
            with contextlib.suppress(RunError, OSError):
                self._merge(progress)

    def missing(self, progress: str) -> int:
        """How far this file is behind what was committed: above 0 if it has lost its `-wal`."""
        with self.turn(), locks.opened(self._real) if self.writable else self._real.open("rb") as f:
            return max(0, noted(f) - int(self.run(progress)[0][0]))

    def _merge(self, progress: str) -> None:
        """Bring the main file up to date or, while a reader prevents that, note what it lacks."""
        with contextlib.suppress(RunError):
            ((busy, written, merged),) = self.run("PRAGMA wal_checkpoint(PASSIVE)")
            if not busy and merged == written:
                return
        with locks.opened(self._real) as file:
            file.seek(_NOTE_AT)
            file.write((_NOTED + min(self.run(progress)[0][0], _NOTED - 1)).to_bytes(4))
            os.fsync(file)

    def _identities(self) -> list[locks.Identity | None]:
        suffixes = ("", "-wal", "-shm") if self.writable else ()
        return [locks.identity(f"{self._real}{suffix}") for suffix in suffixes]


def _close(connection: sqlite3.Connection, path: Path, lock: threading.RLock) -> None:
    with lock:
        connection.close()
        locks.release()
        # Our own locks kept that connection from removing the companions.
        with contextlib.suppress(sqlite3.Error):
            run_once(path, "PRAGMA schema_version")
