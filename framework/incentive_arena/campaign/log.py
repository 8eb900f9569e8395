"""A campaign's file: rows of plain data in SQLite, which are added and never changed."""

import contextlib
import json
import time
from collections.abc import Iterator
from itertools import starmap
from pathlib import Path
from typing import Any, NamedTuple, Self

import attrs
import numpy as np

from incentive_arena.campaign import opening, schema
from incentive_arena.campaign.balance import Balance
from incentive_arena.campaign.database import Database, run_once
from incentive_arena.errors import InputError
from incentive_arena.files import require_writable
from incentive_arena.toolkit.arrays import Floats, Ints

_PAGE = 4096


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
    person: Any = None
    claimed: Any = None
    reason: Any = None


@attrs.define  # its fields are read several times as fast as a tuple's
class Step:
    """What a policy needs of an event. It looks nothing up, and so has nothing to remember."""

    seq: int
    kind: str
    ticket: Any
    arm: Any
    reward: Any
    details: Any
    available: Any
    budget: Any
    checksum: Any
    payment: Any
    """That of the purchase. It is None for the rating of a purchase that came too late."""
    asked: Any
    """The details of the offer that this answers."""


_COLUMNS = Event._fields + Balance._fields
_APPEND = f"INSERT INTO events ({', '.join(_COLUMNS)}) VALUES ({', '.join('?' * len(_COLUMNS))})"
_STEPS = f"""SELECT {", ".join(list(attrs.fields_dict(Step))[:-2])},
    CASE kind WHEN 'report' THEN amount WHEN 'rate' THEN
        (SELECT amount FROM events WHERE ticket = e.ticket AND kind = 'report') END,
    CASE WHEN ? AND kind != 'offer' THEN
        (SELECT details FROM events WHERE ticket = e.ticket AND kind = 'offer') END
    FROM events AS e WHERE seq > ? ORDER BY seq LIMIT {_PAGE}"""
LAST_BALANCE = f"SELECT {', '.join(Balance._fields)} FROM events ORDER BY seq DESC LIMIT 1"


def encoded(**details: Any) -> str | None:
    given = {name: value for name, value in details.items() if value is not None}
    return json.dumps(given, default=np.ndarray.tolist) if given else None


def decoded(details: str | None) -> Any:
    return json.loads(details) if details else {}


def menu_query(version: int) -> str:
    return f"SELECT {schema.column('places', version)}, amounts FROM menus WHERE ticket = ?"


def menu_entries(places: bytes | None, amounts: bytes) -> tuple[Ints, Floats]:
    """The places that a row of `menus` pays, and their amounts."""
    values = np.frombuffer(amounts, "<f8")
    if places is not None:
        return np.frombuffer(places, "<i4"), values
    paid = np.flatnonzero(values)
    return paid, values[paid]


class Log:
    """Get one from `creating` or `open`. Threads that share it must hold its `lock`."""

    def __init__(self, path: Path) -> None:
        with opening.naming(path):
            self._database = Database(path)
        self.lock, self._run, self.close = (
            self._database.lock,
            self._database.run,
            self._database.close,
        )
        self.path, self.writable = path.absolute(), self._database.writable
        self._answered_below = 0
        self._expect(schema.FORMAT_VERSION)

    @classmethod
    @contextlib.contextmanager
    def creating(cls, path: Path) -> Iterator[Self]:
        """A new log, whose first transaction is the block. Until that ends, the file is blank."""
        require_writable(path)
        taken = InputError(f"{path} exists already; use Campaign.open, or another name")
        with opening.naming(path, "create"):
            opening.require_no_stray_wal(path)
            with contextlib.suppress(FileExistsError):
                path.touch(exist_ok=False)
            if not opening.is_blank(path):
                raise taken
        with contextlib.ExitStack() as undo:
            log = cls(path)
            undo.callback(log.close)
            with log.transaction():
                if log._run(opening.HEADER) != [opening.BLANK]:  # another process was quicker
                    raise taken
                schema.upgrade(log._database)
                yield log
            undo.pop_all()

    @classmethod
    def open(cls, path: Path) -> Self:
        with opening.naming(path):
            opening.require_file(path)
            version = opening.require_campaign(path, run_once(path, opening.HEADER)[0])
        with contextlib.ExitStack() as undo:
            log = cls(path)
            undo.callback(log.close)
            opening.require_whole(path, log._database.missing(opening.LAST_SEQ))
            if log.writable:
                with log.transaction():
                    schema.upgrade(log._database)
            else:
                log._expect(version)
            undo.pop_all()
        return log

    def transaction(self) -> contextlib.AbstractContextManager[None]:
        """All of the block's rows or none, while every other process waits."""
        return self._database.transaction(opening.LAST_SEQ)

    def append(self, kind: str, balance: Balance | None = None, **fields: Any) -> Event:
        """Add an event, with the balance after it if that has changed."""
        event = Event(time=time.time(), kind=kind, **fields)
        self._run(_APPEND, *event, *(balance or self.balance()))
        return event._replace(seq=self._run("SELECT last_insert_rowid()")[0][0])

    def append_menu(self, ticket: int, amounts: Floats) -> None:
        """Keep only the places that are paid, unless keeping all is shorter."""
        paid, places = np.flatnonzero(amounts), None
        if 3 * len(paid) < 2 * len(amounts):
            amounts, places = amounts[paid], paid.astype("<i4").tobytes()
        stored = amounts.astype("<f8").tobytes()
        self._run("INSERT INTO menus VALUES (?, ?, ?)", ticket, stored, places)

    def person(self, id: str | int) -> int:
        """The number under which a policy knows this person. A whole number keeps itself."""
        if known := self._run("SELECT person FROM people WHERE id = ?", str(id)):
            return int(known[0][0])
        if isinstance(id, str) or self._run("SELECT 1 FROM people WHERE person = ?", id):
            number = self._run("SELECT coalesce(max(person) + 1, 0) FROM people")[0][0]
        else:
            number = id
        self._run("INSERT INTO people VALUES (?, ?)", number, str(id))
        return int(number)

    def claimed(self, person: int) -> float:
        """What this person has been paid, and could be paid on open offers."""
        query = """SELECT claimed FROM events WHERE person = ? AND claimed IS NOT NULL
            ORDER BY seq DESC LIMIT 1"""
        return float(rows[0][0]) if (rows := self._run(query, person)) else 0.0

    def balance(self) -> Balance:
        return Balance(*self._run(LAST_BALANCE)[0])

    def top_ups(self) -> list[float]:
        return [event.amount for event in self._events("WHERE kind = 'top_up'")]

    def corrections(self, before: int) -> dict[int, float]:
        """By ticket, the last correction of each rating that was corrected before this `seq`."""
        events = self._events("WHERE kind = 'correct' AND seq < ? ORDER BY seq", before)
        return {event.ticket: event.reward for event in events}

    def kinds(self) -> set[str]:
        """Those of all events, with "unrated" for a report that has no reward."""
        kind = "CASE WHEN kind = 'report' AND reward IS NULL THEN 'unrated' ELSE kind END"
        return {kind for (kind,) in self._run(f"SELECT DISTINCT {kind} FROM events")}

    def first(self) -> Event:
        return self._events("ORDER BY seq LIMIT 1")[0]

    def first_arm(self) -> Event:
        return self._events("WHERE kind = 'add' ORDER BY seq LIMIT 1")[0]

    def last_start(self) -> Event:
        return self._events("WHERE kind = 'start' ORDER BY seq DESC LIMIT 1")[0]

    def after(self, seq: int, with_people: bool) -> list[Step]:
        """The next page of events."""
        return list(starmap(Step, self._run(_STEPS, with_people, seq)))

    def next_ticket(self) -> int:
        return int(self._run("SELECT coalesce(max(ticket) + 1, 0) FROM events")[0][0])

    def of_ticket(self, ticket: int) -> list[Event]:
        """Its offer, its answer, and whatever followed."""
        return self._events("WHERE ticket = ? ORDER BY seq", ticket)

    def open_offers(self) -> Iterator[Event]:
        """Oldest first. Call it before a transaction appends: it skips what it has seen closed."""
        alone = """SELECT ticket FROM events WHERE ticket >= ?
            GROUP BY ticket HAVING count(*) = 1 ORDER BY ticket LIMIT ?"""
        query = f"WHERE ticket IN ({alone}) ORDER BY ticket"
        end, size = self.next_ticket(), 1
        offers = self._events(query, self._answered_below, size)
        self._answered_below = offers[0].ticket if offers else end
        while offers:
            yield from offers
            offers = self._events(query, offers[-1].ticket + 1, size := min(2 * size, _PAGE))

    def unbought_among(self, first: int, last: int) -> set[int]:
        query = "SELECT ticket FROM events WHERE ticket BETWEEN ? AND ? AND kind IN (?, ?)"
        return {ticket for (ticket,) in self._run(query, first, last, "cancel", "expire")}

    def menu(self, ticket: int) -> tuple[Ints, Floats]:
        return menu_entries(*self._run(menu_query(self._version), ticket)[0])

    def _expect(self, version: int) -> None:
        columns = ", ".join(schema.column(name, version) for name in Event._fields)
        self._version, self._select = version, f"SELECT {columns} FROM events"

    def _events(self, clauses: str, *values: Any) -> list[Event]:
        return list(map(Event._make, self._run(f"{self._select} {clauses}", *values)))
