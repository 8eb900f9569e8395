"""Numbers as spreadsheets write them, with a decimal point or a decimal comma.

Each function that returns text builds SQL about the column `text` of the table `cells`.
"""

import re
from collections.abc import Sequence

import numpy as np
from duckdb import DuckDBPyConnection

from incentive_arena import Floats

_MARKS = {"point": ".", "comma": ","}
_OTHER = {"point": "comma", "comma": "point"}
_SIGN = "^[-+\N{MINUS SIGN}]?"
_LARGEST = 1e100  # so that sums of squares stay finite


class BadCell(Exception):
    """A cell cannot be read. Only the caller knows where in the file it stands."""

    def __init__(self, cell: int, text: str, problem: str) -> None:
        self.cell, self.text, self.problem = cell, text, problem


def is_number(text: str) -> bool:
    return bool(re.fullmatch(rf"{_SIGN}[\d\s.,]*\d\.?([eE][+-]?\d+)?", text))


def trimmed(column: str) -> str:
    spaces = r"[\s\v\pZ]+"
    return f"regexp_replace({column}, '^{spaces}|{spaces}$', '', 'g')"


_TEXT = trimmed("text")


def parse_numbers(
    database: DuckDBPyConnection, decimal: str, usual: str, blanks: Sequence[str]
) -> Floats:
    """`decimal` is point, comma or auto; `usual` is the mark that goes with the separator."""
    is_blank = f"list_contains($blanks::VARCHAR[], lower({_TEXT}))"
    if decimal == "auto":
        decimal = _decimal_mark(database, usual)
    other = _OTHER[decimal]
    signed = f"replace({_TEXT}, '\N{MINUS SIGN}', '-')"
    ungrouped = f"regexp_replace({signed}, '{_thousands(decimal)}', '', 'g')"
    plain = f"NOT {_holds(other)} AND NOT contains(text, '_')"
    # NULL is a cell that cannot be read. The first line decides nearly all, with no pattern.
    query = f"""
        SELECT coalesce(
            CASE WHEN {plain} THEN {_value("text", decimal)} END,
            CASE WHEN {is_blank} THEN 'nan'::DOUBLE
                 WHEN {_grouped(decimal)} THEN {_value(ungrouped, decimal)}
                 WHEN {plain} THEN {_value(signed, decimal)} END
        ) AS value FROM cells
    """
    found = database.execute(query, {"blanks": list(blanks)}).fetchnumpy()["value"]
    values: Floats = np.ma.getdata(found)
    if (unread := np.ma.getmaskarray(found)).any():
        truths = f"""SELECT CASE WHEN {is_blank} THEN 'nan'::DOUBLE WHEN lower({_TEXT}) = 'true'
            THEN 1 WHEN lower({_TEXT}) = 'false' THEN 0 END AS value FROM cells"""
        found = database.execute(truths, {"blanks": list(blanks)}).fetchnumpy()["value"]
        if not np.ma.is_masked(found):  # among numbers, a `true` is a stray
            return np.asarray(found, dtype=np.float64)
        first = f"rowid = {unread.argmax()}"
        misfit = f"does not fit a file with a decimal {decimal}"
        _refuse(database, f"{first} AND {_marked(other)}", misfit)
        _refuse(database, first, "is not a number")
    if (huge := np.abs(values) > _LARGEST).any():
        _refuse(database, f"rowid = {huge.argmax()}", "is too large")
    return values


def _decimal_mark(database: DuckDBPyConnection, usual: str) -> str:
    rare = _OTHER[usual]
    if not _first(database, _holds(rare)):
        return usual
    if mixed := _first(database, _holds(usual)):
        for name, mark in _MARKS.items():
            if _first(database, _matches(rf"\{_MARKS[_OTHER[name]]}\d{{3}}\{mark}\d+$")):
                return name  # as in 1,234.5
    # The rarer mark needs a number such as 0,5 to show that it does not mark thousands.
    if not _first(database, f"{_marked(rare)} AND NOT {_grouped(usual)}"):
        _refuse(
            database,
            _marked(rare),
            f"is ambiguous: set decimal={rare} if the {rare} marks decimals, "
            f"or decimal={usual} if it marks thousands",
        )
        return usual
    if mixed and _first(database, _marked(usual)):
        problem = f"has a decimal {rare}, and other numbers in the file have a {usual}"
        _refuse(database, _marked(rare), problem)
    return rare


def _first(database: DuckDBPyConnection, condition: str) -> tuple[int, str] | None:
    return database.execute(f"SELECT rowid, text FROM cells WHERE {condition} LIMIT 1").fetchone()


def _refuse(database: DuckDBPyConnection, condition: str, problem: str) -> None:
    if found := _first(database, condition):
        raise BadCell(found[0], found[1].strip(), problem)


def _value(text: str, decimal: str) -> str:
    pointed = f"replace({text}, ',', '.')" if decimal == "comma" else text
    return f"nullif(try_cast({pointed} AS DOUBLE), 'nan'::DOUBLE)"


def _thousands(decimal: str) -> str:
    return rf"[\s\pZ{_MARKS[_OTHER[decimal]]}]"


def _grouped(decimal: str) -> str:
    """Thousands set apart by spaces, or by the mark that is not `decimal`."""
    groups = rf"[1-9]\d{{0,2}}({_thousands(decimal)}\d{{3}})+"
    return _matches(rf"{_SIGN}{groups}(\{_MARKS[decimal]}\d*)?$")


def _holds(mark: str) -> str:
    return f"contains(text, '{_MARKS[mark]}')"


def _marked(mark: str) -> str:
    """Like a number whose last mark is this one."""
    number = _matches(rf"{_SIGN}[\d\s\pZ.,]*\{_MARKS[mark]}\d*([eE][+-]?\d+)?$")
    return f"{_holds(mark)} AND {number} AND {_TEXT} <> '.'"


def _matches(pattern: str) -> str:
    return f"regexp_matches({_TEXT}, '{pattern}')"
