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

from incentive_arena.campaign import schema
from incentive_arena.campaign.balance import Balance
from incentive_arena.campaign.database import Database, run_once
from incentive_arena.errors import InputError
from incentive_arena.files import require_writable
from incentive_arena.toolkit.arrays import Floats

_PAGE = 4096
_LAST_SEQ = "SELECT max(seq) FROM events"
_HEADER = """SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
    FROM pragma_application_id, pragma_user_version"""
_BLANK = (0, 0, 0)
_BLANK_SIZES = (0, 4096)  # bytes: nothing, or the one page of a database without tables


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
    """Get one from `creating` or `open`. Threads that share it must hold its `lock`."""

    def __init__(self, path: Path) -> None:
        with _naming(path):
            self._database = Database(path)
        self.lock, self._run, self.close = (
            self._database.lock,
            self._database.run,
            self._database.close,
        )

    @classmethod
    @contextlib.contextmanager
    def creating(cls, path: Path) -> Iterator[Self]:
        """A new log, whose first transaction is the block. Until that ends, the file is blank."""
        require_writable(path)
        taken = InputError(f"{path} exists already; use Campaign.open, or another name")
        with _naming(path, "create"):
            _require_no_stray_wal(path)
            with contextlib.suppress(FileExistsError):
                path.touch(exist_ok=False)
            if not _is_blank(path):
                raise taken
        with contextlib.ExitStack() as undo:
            log = cls(path)
            undo.callback(log.close)
            with log.transaction():
                if log._run(_HEADER) != [_BLANK]:  # another process was quicker
                    raise taken
                schema.upgrade(log._database)
                yield log
            undo.pop_all()

    @classmethod
    def open(cls, path: Path) -> Self:
        with _naming(path):
            _require_campaign(path)
        with contextlib.ExitStack() as undo:
            log = cls(path)
            undo.callback(log.close)
            if missing := log._database.missing(_LAST_SEQ):
                raise InputError(
                    f"{path} lacks its newest {missing:,} events, which were still in its -wal "
                    f"file when it was copied or moved; put that beside it as {path.name}-wal"
                )
            if log._database.writable:
                with log.transaction():
                    schema.upgrade(log._database)
            undo.pop_all()
        return log

    def transaction(self) -> contextlib.AbstractContextManager[None]:
        """All of the block's rows or none, while every other process waits."""
        return self._database.transaction(_LAST_SEQ)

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

    def first_arm(self) -> Event:
        return self._events("WHERE kind = 'add' ORDER BY seq LIMIT 1")[0]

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


@contextlib.contextmanager
def _naming(path: Path, verb: str = "open") -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        message = f"cannot {verb} the campaign {path}: {error}"
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_CORRUPT:  # as if half merged
            message += f"; if it had a -wal file, put that beside it as {path.name}-wal"
        raise InputError(message) from None


def _is_blank(path: Path) -> bool:
    """Whether it holds nothing, as after a `create` that was killed."""
    with contextlib.suppress(sqlite3.DatabaseError):
        if path.is_file() and path.stat().st_size in _BLANK_SIZES:
            return run_once(path, _HEADER) == [_BLANK]
    return False


def _require_no_stray_wal(path: Path) -> None:
    """SQLite deletes the `-wal` of an empty file, and that may hold another campaign's rows."""
    wal = f"{path.resolve()}-wal"
    if os.path.lexists(wal) and not (path.exists() and path.stat().st_size):
        raise InputError(f"{wal} exists already, without its campaign; restore that, or move it")


def _require_campaign(path: Path) -> None:
    if not path.exists():
        raise InputError(f"cannot open the campaign {path}: there is no such file")
    _require_no_stray_wal(path)
    application, version, _ = header = run_once(path, _HEADER)[0]
    if header == _BLANK:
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
