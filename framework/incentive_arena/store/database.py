"""Finished runs, in SQLite. The store only saves time, so its faults are warnings."""

import contextlib
import os
import sqlite3
import warnings
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import platformdirs

from incentive_arena.engine.ledger import TOTALS, RunRecord
from incentive_arena.errors import ArenaWarning, InputError

FORMAT_VERSION = 1
_SCHEMA = """
CREATE TABLE IF NOT EXISTS runs (
    key TEXT, seed INTEGER, mechanism TEXT, scenario TEXT, record BLOB, checksum INTEGER,
    PRIMARY KEY (key, seed)
)"""


def store_path() -> Path:
    folder = os.environ.get("ARENA_CACHE_DIR") or platformdirs.user_cache_dir("incentive-arena")
    return Path(folder).expanduser() / "runs.sqlite"


class Store:
    def __init__(self) -> None:
        self.path = store_path()
        self._warned = False

    def get(self, key: str, seeds: Sequence[int]) -> dict[int, RunRecord]:
        query = "SELECT seed, record, checksum FROM runs WHERE key = ? AND seed BETWEEN ? AND ?"
        with self._forgiving(), self._connected() as database:
            rows = database.execute(query, (key, min(seeds), max(seeds))).fetchall()
            # SQLite checks its own structure but not what the rows hold.
            return {
                seed: _decoded(blob)
                for seed, blob, checksum in rows
                if isinstance(blob, bytes) and checksum == _checksum(key, seed, blob)
            }
        return {}

    def put(self, key: str, mechanism: str, scenario: str, runs: Mapping[int, RunRecord]) -> None:
        blobs = {seed: _encoded(record) for seed, record in runs.items()}
        rows = [(key, s, mechanism, scenario, b, _checksum(key, s, b)) for s, b in blobs.items()]
        with self._forgiving(), self._connected() as database, database:
            database.executemany("INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?)", rows)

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
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise sqlite3.DatabaseError("a newer release wrote it")
            if version == 0:
                database.execute(_SCHEMA)
                database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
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
        return f"the store {self.path} cannot be used ({error}); `arena store clear` resets it"


def _encoded(record: RunRecord) -> bytes:
    return np.concatenate([record.totals, record.curves.ravel()]).astype("<f8").tobytes()


def _decoded(blob: bytes) -> RunRecord:
    numbers = np.frombuffer(blob, "<f8")
    return RunRecord(numbers[: len(TOTALS)], numbers[len(TOTALS) :].reshape(2, -1))


def _checksum(key: str, seed: int, blob: bytes) -> int:
    return zlib.crc32(f"{key}/{seed}/".encode() + blob)
