"""The log's format, and the steps that bring a released log up to it."""

from incentive_arena.campaign.database import Database

FORMAT_VERSION = 1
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
]
"""Step n takes a log from version n to n + 1. An empty file has version 0."""

# REPLACE deletes the rows in its way without firing a delete trigger, so inserts are checked too.
_IN_THE_WAY = {
    "events": "seq = NEW.seq OR ticket = NEW.ticket AND (kind = 'offer') = (NEW.kind = 'offer')",
    "menus": "ticket = NEW.ticket",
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


def upgrade(database: Database) -> None:
    """Run this inside a transaction. It changes nothing in a log that is up to date."""
    ((found,),) = database.run("PRAGMA user_version")
    for version, step in enumerate(_STEPS[found:], found + 1):
        for statement in [*step, f"PRAGMA user_version = {version}"]:
            database.run(statement)
    for name, when in _TRIGGERS.items():
        refusal = "SELECT RAISE(ABORT, 'the log is append-only')"
        database.run(f"CREATE TRIGGER IF NOT EXISTS {name} {when} BEGIN {refusal}; END")
