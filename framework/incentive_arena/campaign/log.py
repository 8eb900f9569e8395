"""A campaign's file: rows of plain data in SQLite, which are added and never changed."""

import contextlib
import json
import os
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from incentive_arena.campaign.balance import Balance
from incentive_arena.errors import InputError, RunError
from incentive_arena.files import require_writable
from incentive_arena.toolkit.arrays import Floats

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"IAca")
_PATIENCE = 300  # seconds; another process may be replaying a long log
_PAGE = 4096
_COMPANIONS = ("-wal", "-shm", "-journal")
_SCHEMA = [
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
    """CREATE TABLE events (
        seq INTEGER PRIMARY KEY, time REAL NOT NULL, kind TEXT NOT NULL,
        ticket INTEGER, arm TEXT, amount REAL, reward REAL, details TEXT,
        available BLOB, budget REAL, checksum REAL,
        spent REAL NOT NULL, held REAL NOT NULL, unspent REAL NOT NULL, open INTEGER NOT NULL
    )""",
    # A ticket has one offer, and at most one answer.
    "CREATE UNIQUE INDEX tickets ON events (ticket, kind = 'offer')",
    "CREATE INDEX starts ON events (seq) WHERE kind = 'start'",
    "CREATE TABLE menus (ticket INTEGER PRIMARY KEY, amounts BLOB NOT NULL)",
    *(
        f"""CREATE TRIGGER no_{change}_in_{table} BEFORE {change} ON {table}
            BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END"""
        for table in ("events", "menus")
        for change in ("update", "delete")
    ),
]


class Event(NamedTuple):
    """A row of the log, as docs/campaign.md describes it. What its kind leaves out is None."""

    seq: Any = None
    time: Any = None
    kind: Any = None
    ticket: Any = None
    arm: Any = None
    amount: Any = None
    reward: Any = None
    details: Any = None
    available: Any = None
    budget: Any = None
    checksum: Any = None


_EVENTS = f"SELECT {', '.join(Event._fields)} FROM events"
_APPEND = f"INSERT INTO events VALUES ({', '.join('?' * len(Event._fields + Balance._fields))})"


def encoded(**details: Any) -> str | None:
    given = {name: value for name, value in details.items() if value is not None}
    return json.dumps(given, default=np.ndarray.tolist) if given else None


def decoded(details: str | None) -> Any:
    return json.loads(details) if details else {}


class Log:
    def __init__(self, path: Path) -> None:
        self.path, self._process = path, os.getpid()
        self._database: sqlite3.Connection | None = None
        try:
            self._database = sqlite3.connect(
                f"{path.absolute().as_uri()}?mode=rw",
                uri=True,
                timeout=_PATIENCE,
                isolation_level=None,
                check_same_thread=False,
            )
            self._database.execute("PRAGMA synchronous = FULL")
        except sqlite3.Error as error:
            self.close()
            reason = error if path.exists() else "there is no such file"
            raise InputError(f"cannot open the campaign {path}: {reason}") from None

    @classmethod
    @contextlib.contextmanager
    def creating(cls, path: Path) -> Iterator[Self]:
        """A new log, whose first transaction is the block. If that fails, no file is left."""
        require_writable(path)
        # SQLite would take another campaign's leftovers for its own.
        companions = [Path(f"{path}{suffix}") for suffix in _COMPANIONS]
        try:
            if taken := next(filter(os.path.lexists, [path, *companions]), None):
                raise InputError(f"{taken} exists already; use Campaign.open, or another name")
            path.touch(exist_ok=False)
        except OSError as error:
            raise InputError(f"cannot create {path}: {error.strerror}") from None
        with contextlib.ExitStack() as undo:
            undo.callback(path.unlink)
            log = cls(path)
            undo.callback(log.close)
            log._run("PRAGMA journal_mode = WAL")
            with log.transaction():
                for statement in _SCHEMA:
                    log._run(statement)
                yield log
            undo.pop_all()

    def require_readable(self) -> None:
        if self._run("PRAGMA application_id") != [(_APPLICATION_ID,)]:
            raise InputError(f"{self.path} is not a campaign")
        if (version := self._run("PRAGMA user_version")[0][0]) > FORMAT_VERSION:
            raise InputError(
                f"{self.path} has format version {version}, and this release reads up to "
                f"{FORMAT_VERSION}; upgrade incentive-arena"
            )

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._database = None

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the block's rows or none, while every other process waits to write."""
        try:
            self._run("BEGIN IMMEDIATE")
            yield
            self._run("COMMIT")
        finally:
            if self._database and self._database.in_transaction:
                self._run("ROLLBACK")

    def append(self, kind: str, balance: Balance | None = None, **fields: Any) -> Event:
        """Add an event, with the balance after it if that has changed."""
        event = Event(time=time.time(), kind=kind, **fields)
        self._run(_APPEND, *event, *(balance or self.balance()))
        return event._replace(seq=self._run("SELECT last_insert_rowid()")[0][0])

    def append_menu(self, ticket: int, amounts: Floats) -> None:
        self._run("INSERT INTO menus VALUES (?, ?)", ticket, amounts.astype("<f8").tobytes())

    def balance(self) -> Balance:
        query = f"SELECT {', '.join(Balance._fields)} FROM events ORDER BY seq DESC LIMIT 1"
        return Balance(*self._run(query)[0])

    def first(self) -> Event:
        return self._events("ORDER BY seq LIMIT 1")[0]

    def last_start(self) -> Event:
        return self._events("WHERE kind = 'start' ORDER BY seq DESC LIMIT 1")[0]

    def after(self, seq: int) -> list[Event]:
        """The next page of events."""
        return self._events(f"WHERE seq > ? ORDER BY seq LIMIT {_PAGE}", seq)

    def next_ticket(self) -> int:
        return int(self._run("SELECT coalesce(max(ticket) + 1, 0) FROM events")[0][0])

    def of_ticket(self, ticket: int) -> list[Event]:
        """Its offer, and its answer if it has one."""
        return sorted(self._events("WHERE ticket = ?", ticket))

    def open_offers(self) -> list[Event]:
        alone = "SELECT ticket FROM events GROUP BY ticket HAVING count(*) = 1"
        return self._events(f"WHERE ticket IN ({alone}) ORDER BY ticket")

    def cancelled_among(self, first: int, last: int) -> set[int]:
        query = """SELECT ticket FROM events
            WHERE ticket BETWEEN ? AND ? AND (kind = 'offer') = 0 AND kind = 'cancel'"""
        return {ticket for (ticket,) in self._run(query, first, last)}

    def menu(self, ticket: int) -> Floats:
        ((amounts,),) = self._run("SELECT amounts FROM menus WHERE ticket = ?", ticket)
        return np.frombuffer(amounts, "<f8")

    def _events(self, clauses: str, *values: Any) -> list[Event]:
        return list(map(Event._make, self._run(f"{_EVENTS} {clauses}", *values)))

    def _run(self, statement: str, *values: Any) -> list[Any]:
        if self._database is None:
            raise InputError(f"the campaign {self.path} is closed")
        if os.getpid() != self._process:
            raise InputError("a campaign cannot cross a fork; open it in each process, after it")
        try:
            return self._database.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            raise RunError(f"the campaign {self.path} cannot be used: {error}") from error
