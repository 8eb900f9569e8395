"""Finished runs, in SQLite. The store only saves time, so its faults are warnings."""

import contextlib
import json
import os
import sqlite3
import warnings
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import platformdirs

from incentive_arena.engine.ledger import TOTALS, RunRecord
from incentive_arena.errors import ArenaWarning, InputError

FORMAT_VERSION = 2
# The statements that lead to each version from the one before.
_MIGRATIONS = {
    1: [
        """CREATE TABLE IF NOT EXISTS runs (
            key TEXT, seed INTEGER, mechanism TEXT, scenario TEXT, record BLOB, checksum INTEGER,
            PRIMARY KEY (key, seed)
        )"""
    ],
    2: [
        "ALTER TABLE runs ADD COLUMN own_totals BLOB DEFAULT x''",
        "ALTER TABLE runs ADD COLUMN writer TEXT DEFAULT ''",
    ],
}
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)

Runs = dict[int, RunRecord]
"""By seed."""


def store_path() -> Path:
    folder = os.environ.get("ARENA_CACHE_DIR") or platformdirs.user_cache_dir("incentive-arena")
    return Path(folder).expanduser() / "runs.sqlite"


class Store:
    def __init__(self) -> None:
        self.path = store_path()
        self._warned = False
        self._writer = os.urandom(8).hex()

    def get(self, key: str, seeds: Sequence[int]) -> list[Runs]:
        """The stored runs among `seeds`, in one group for each command that played some."""
        query = """SELECT seed, record, own_totals, checksum, writer FROM runs
            WHERE key = ? AND seed BETWEEN ? AND ? ORDER BY seed"""
        groups: dict[str, Runs] = {}
        wanted = set(seeds)
        with self._forgiving(), self._connected() as database:
            rows = database.execute(query, (key, min(seeds), max(seeds))).fetchall()
            for seed, numbers, own, checksum, writer in rows:
                # SQLite checks its own structure but not what the rows hold.
                whole = isinstance(numbers, bytes) and isinstance(own, bytes)
                if seed in wanted and whole and checksum == _checksum(key, seed, numbers + own):
                    groups.setdefault(writer, {})[seed] = _decoded(numbers, own)
        return list(groups.values())

    def put(self, key: str, mechanism: str, scenario: str, runs: Runs) -> None:
        rows = []
        for seed, record in runs.items():
            numbers, own = _encoded(record)
            checksum = _checksum(key, seed, numbers + own)
            rows.append((key, seed, mechanism, scenario, numbers, checksum, own, self._writer))
        with self._forgiving(), self._connected() as database, database:
            database.executemany("REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def drop(self, key: str) -> None:
        with self._forgiving(), self._connected() as database, database:
            database.execute("DELETE FROM runs WHERE key = ?", (key,))

    def contents(self) -> list[tuple[str, str, int]]:
        """Mechanism, scenario and number of runs."""
        if not self.path.exists():
            return []
        query = "SELECT mechanism, scenario, count(*) FROM runs GROUP BY 1, 2 ORDER BY 1, 2"
        try:
            with self._connected() as database:
                return database.execute(query).fetchall()
        except (sqlite3.Error, OSError) as error:
            raise InputError(self._trouble(error)) from None

    def clear(self) -> None:
        try:
            for suffix in ("", "-journal"):
                Path(f"{self.path}{suffix}").unlink(missing_ok=True)
        except OSError as error:
            raise InputError(f"cannot remove {self.path}: {error.strerror}") from None

    @contextlib.contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        # Connected only briefly, so that other commands may write to the store or clear it.
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.closing(
            sqlite3.connect(self.path, timeout=1 if self._warned else 20)
        ) as database:
            if _version(database) != FORMAT_VERSION:
                _migrate(database)
            yield database

    @contextlib.contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            if not self._warned:
                warnings.warn(self._trouble(error), ArenaWarning, stacklevel=2)
            self._warned = True

    def _trouble(self, error: Exception) -> str:
        # Clearing would not cure a full disk or a lock, and would cost every stored run.
        damaged = (getattr(error, "sqlite_errorcode", 0) & 0xFF) in _DAMAGE
        advice = "; `arena store clear` resets it" if damaged else ""
        return f"the store {self.path} cannot be used ({error}){advice}"


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _migrate(database: sqlite3.Connection) -> None:
    with database:
        database.execute("BEGIN IMMEDIATE")  # another command may be doing the same
        if (found := _version(database)) > FORMAT_VERSION:
            raise sqlite3.DatabaseError("a newer release wrote it")
        for version in range(max(found, 0) + 1, FORMAT_VERSION + 1):
            for statement in _MIGRATIONS[version]:
                database.execute(statement)
        database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _encoded(record: RunRecord) -> tuple[bytes, bytes]:
    numbers = np.concatenate([record.totals, record.curves.ravel()]).astype("<f8").tobytes()
    own = {name: float(total) for name, total in record.own_totals.items()}
    return numbers, json.dumps(own).encode() if own else b""


def _decoded(blob: bytes, own: bytes) -> RunRecord:
    numbers = np.frombuffer(blob, "<f8")
    totals, curves = numbers[: len(TOTALS)], numbers[len(TOTALS) :].reshape(2, -1)
    return RunRecord(totals, curves, json.loads(own) if own else {})


def _checksum(key: str, seed: int, blob: bytes) -> int:
    return zlib.crc32(f"{key}/{seed}/".encode() + blob)
