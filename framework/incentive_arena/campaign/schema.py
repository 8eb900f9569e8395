"""The log's format, and the steps that bring a released log up to it."""

from incentive_arena.campaign.database import Database

FORMAT_VERSION = 2
APPLICATION_ID = int.from_bytes(b"IAca")

_STEPS = [
    [
        f"PRAGMA application_id = {APPLICATION_ID}",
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
    ],
    [
        "ALTER TABLE events ADD COLUMN person INTEGER",
        "ALTER TABLE events ADD COLUMN claimed REAL",
        "ALTER TABLE events ADD COLUMN reason TEXT",
        "ALTER TABLE menus ADD COLUMN places BLOB",
        "CREATE TABLE people (person INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE)",
        """INSERT INTO people SELECT DISTINCT details ->> 'person', details ->> 'person'
            FROM events WHERE kind = 'offer' AND details ->> 'person' IS NOT NULL""",
        # A ticket can now have ratings too. Its trigger is made again below.
        "DROP TRIGGER IF EXISTS no_replace_in_events",
        "DROP INDEX tickets",
        "CREATE INDEX tickets ON events (ticket)",
        "CREATE INDEX claims ON events (person) WHERE claimed IS NOT NULL",
        "CREATE INDEX top_ups ON events (seq) WHERE kind = 'top_up'",
        "CREATE INDEX corrections ON events (seq) WHERE kind = 'correct'",
    ],
]
"""Step n takes a log from version n to n + 1. An empty file has version 0."""

ANSWERS = "('report', 'cancel', 'expire')"
"""The kinds of event that close a ticket. It has at most one of them."""

# REPLACE deletes the rows in its way without firing a delete trigger, so inserts are checked too.
_IN_THE_WAY = {
    "events": f"""seq = NEW.seq OR ticket = NEW.ticket AND NEW.kind != 'correct'
        AND (kind = NEW.kind OR kind IN {ANSWERS} AND NEW.kind IN {ANSWERS})""",
    "menus": "ticket = NEW.ticket",
    "people": "person = NEW.person OR id = NEW.id",
}
_TRIGGERS = {
    f"no_{name}_in_{table}": f"BEFORE {change} ON {table} {condition}"
    for table, clash in _IN_THE_WAY.items()
    for name, change, condition in [
        ("update", "UPDATE", ""),
        ("delete", "DELETE", ""),
        ("replace", "INSERT", f"WHEN EXISTS (SELECT 1 FROM {table} WHERE {clash})"),
    ]
}


def column(name: str, version: int) -> str:
    """What to select for a column, even from a log that is only read, and so not upgraded."""
    return "NULL" if version < 2 and name in ("person", "claimed", "reason", "places") else name


def upgrade(database: Database) -> None:
    """Run this inside a transaction. It changes nothing in a log that is up to date."""
    ((found,),) = database.run("PRAGMA user_version")
    for version, step in enumerate(_STEPS[found:], found + 1):
        for statement in [*step, f"PRAGMA user_version = {version}"]:
            database.run(statement)
    for name, when in _TRIGGERS.items():
        refusal = "SELECT RAISE(ABORT, 'the log is append-only')"
        database.run(f"CREATE TRIGGER IF NOT EXISTS {name} {when} BEGIN {refusal}; END")
