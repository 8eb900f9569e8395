"""Ratings from a table with a row for each. A column that is only guessed is checked."""

import re
from collections.abc import Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from arena_worlds.tables.columns import Columns
from arena_worlds.tables.missing import BLANKS, blanks, without_code
from arena_worlds.tables.options import RatedOptions
from arena_worlds.tables.sheet import Role, Sheet, folded, is_number, listed
from arena_worlds.tables.sources import opened
from arena_worlds.tables.times import LEAST_TIME, read_times, time_column
from incentive_arena import Floats, InputError

_THINGS = "item|movie|film|product|book|song|track|joke|anime|business|arm"
USER_NAMES = [r"(user|customer|person|reviewer|rater|member|visitor)(_?(id|name))?|uid"]
ITEM_NAMES = [
    rf"({_THINGS})(_?id)?|iid|isbn|asin",
    r"(artist|article|game|app|video|recipe|place|venue|news|ad|offer)(_?id)?|sku|parent_asin",
    r"(stock|product|item)_?code|lineitem_sku",
]
CLICK_NAMES = "(is_)?click(s|ed)?|response|label|converted|purchased?"
_RATING_NAMES = [
    r"((user|item|book|movie|star)_?)?ratings?|score|stars|overall",
    rf"{CLICK_NAMES}|reward|weight|plays|(play_?|listen_?)?count",
]
_LIKE_A_RATING = Role("rating", [r"\w*(ratings?|score|stars)"])
_OF_AN_ORDER = Role("order", [r"\w*(quantity|qty|price)|(order|invoice|ship)\w*"])
UNNAMED_COLUMNS = 4
"""A file with no header and more columns than user, item, rating and time may be a matrix."""
_MATRIX = "if each row is a person and each column an item, set layout=wide"


@attrs.frozen
class Cells:
    """One entry for each cell that could hold a rating."""

    people: NDArray[np.int32]
    items: NDArray[np.int32]
    values: Floats
    """NaN where not rated."""
    item_ids: NDArray[np.object_]
    remarks: Sequence[str]
    sheet: Sheet
    column: int | None
    """The one that holds the ratings."""
    times: Floats | None = None
    """In any unit, and NaN where not known."""
    wait: float = 0.0
    """How long a rating takes to be known, as a share of the time that the ratings span."""


class NoRatingsError(InputError):
    """The table has people and items, and nothing that says what they thought."""


def read_long(source: object, options: RatedOptions, timed: bool = False) -> Cells:
    usual = {"user": USER_NAMES, "item": ITEM_NAMES, "rating": _RATING_NAMES}
    chosen: dict[str, str] = {noun: getattr(options, f"{noun}_column") for noun in usual}
    roles = [Role.named(noun, usual[noun], chosen[noun]) for noun in usual]
    plain = [Role.named(noun, usual[noun], "") for noun in usual]
    # A number picks a column, and must not pick the row where it happens to stand.
    numbered = options.header != "yes" and all(map(is_number, filter(None, chosen.values())))
    with opened(source, [] if options.header == "no" else plain if numbered else roles) as sheet:
        first = sheet.rows[0]
        place = int(chosen["rating"]) - 1 if chosen["rating"].isdecimal() else 2
        cells = [first[c] for c in {place, *roles[2].among(first)} if 0 <= c < len(first)]
        is_data = first[0] and any(is_number(cell) or cell.lower() in BLANKS[1:] for cell in cells)
        sheet = sheet.with_header(options.header, not is_data or any(r.among(first) for r in plain))
        if sheet.has_header:
            user, item, rating = _named_columns(sheet, roles, guessed=not chosen["rating"])
            taken = f"columns {sheet.listed(user, item)} and {sheet.listed(rating)}"
        else:
            user, item, rating = _numbered_columns(sheet, chosen)
            taken = f"there is no header, so columns {user + 1}, {item + 1} and {rating + 1}"
        remarks = [f"{taken} are taken as user, item and rating"]

        missing = str(options.missing)
        time = time_column(sheet, options.time_column, (user, item, rating)) if timed else None
        texts = [column for column in (user, item, time) if column is not None]
        table = Columns.read(sheet, ids=texts, numbers=[rating])
        values = without_code(sheet, table.numbers(options.decimal, blanks(missing))[:, 0], missing)
        people, items = (table.codes(column, options.normalize_ids) for column in (user, item))
        for column in (user, item):
            table.require_ids(column, () if missing == "none" else BLANKS)
        if unrated := np.isnan(values).sum():
            remarks.append(f"rows with no rating, left out: {unrated:,}")
        if similar := table.lookalikes(user) + table.lookalikes(item):
            remarks.append(
                "ids kept apart from another that differs only in case, spaces, quotes or "
                f"zeros: {similar:,}"
            )
        times = None
        if time is not None:
            try:
                times, _ = read_times(table, time)
                remarks.append(f"column {sheet.listed(time)} is taken as the time")
            except InputError:
                if options.time_column:
                    raise
                remarks.append(f"column {sheet.listed(time)} cannot be read as times")
        found = Cells(people, items, values, table.labels(item), remarks, sheet, rating, times)
    if options.check_columns and not chosen["rating"] and (doubt := _doubt(found, rating)):
        advice = f"say which of {listed(*sheet.names)} does with rating_column=NAME"
        raise sheet.fault(f"{doubt}, so it may hold no ratings; {advice}", column=rating)
    if options.check_columns and not (sheet.has_header or chosen["user"] or chosen["item"]):
        _check_order(found)
    return found


def _named_columns(sheet: Sheet, roles: Sequence[Role], *, guessed: bool) -> list[int]:
    try:
        user, item, rating = (role.column(sheet) for role in roles)
    except InputError as error:
        numbers = sum(is_number(cell) or cell.lower() in BLANKS for cell in sheet.rows[-1])
        is_wide = numbers > UNNAMED_COLUMNS and not roles[1].among(sheet.names)
        if guessed and [bool(role.among(sheet.names)) for role in roles] == [True, True, False]:
            raise NoRatingsError(error) from None
        raise InputError(f"{error}; {_MATRIX}" if is_wide else error) from None
    # A `label` or a `count` is not the rating where a `review_score` stands beside it.
    if guessed and re.fullmatch(_RATING_NAMES[1], folded(sheet.names[rating])):
        roles[2].column(sheet, rivals=_LIKE_A_RATING.among(sheet.names))
    return [user, item, rating]


def _numbered_columns(sheet: Sheet, chosen: dict[str, str]) -> list[int]:
    width = len(sheet.names)
    if width > UNNAMED_COLUMNS and not any(chosen.values()):
        raise sheet.fault(
            f"it has {width:,} columns and no header; {_MATRIX}, or else number the columns, "
            "as in user_column=1,item_column=2,rating_column=3"
        )
    numbers = [name or str(place) for place, name in enumerate(chosen.values(), 1)]
    for noun, number in zip(chosen, numbers, strict=True):
        if number not in sheet.names:
            raise sheet.fault(
                f"this row is data ({listed(*sheet.rows[0])}), so {noun}_column must be a column's "
                f"number from 1 to {width}, not {number!r}; if it is a header, set header=yes",
                sheet.first_row,
            )
    return [int(number) - 1 for number in numbers]


def _doubt(cells: Cells, column: int) -> str:
    """A reason to think that the column holds something other than ratings, if there is one."""
    sheet, rated = cells.sheet, ~np.isnan(cells.values)
    values = cells.values[rated]
    if 2 * (values > LEAST_TIME).sum() > len(values):
        return "its numbers are as large as times or ids"
    for noun, codes in [("item", cells.items), ("person", cells.people)]:
        one = np.empty(codes.max() + 1)
        one[codes[rated]] = values
        if len(values) >= 2 * len(one) and np.ptp(values) and (one[codes[rated]] == values).all():
            return f"it is the same in all the rows of each {noun}"
    if folded(sheet.names[column]) == "weight" and _OF_AN_ORDER.among(sheet.names):
        return "in a table of orders, a weight is that of the goods"
    fourth = {cell.removesuffix(".0") for row in sheet.rows for cell in row[3:4]}
    is_stars = len(fourth) > 2 and fourth <= {f"{half / 2:g}" for half in range(11)}
    if is_stars and not sheet.has_header and (values > 10).any():
        return "the next column looks more like stars"
    return ""


def _check_order(cells: Cells) -> None:
    """With no header, the first two columns may as well be item and user."""
    people, items = cells.people.max() + 1, cells.items.max() + 1
    # Data sets with numbers for ids put people first, and may well have somewhat more items.
    most = 2 * people if is_number(cells.sheet.rows[0][0]) else people
    if items > most or people == len(cells.people):
        raise cells.sheet.fault(
            f"it has no header, and its {len(cells.people):,} rows have {people:,} ids in column 1 "
            f"and {items:,} in column 2, so column 1 may not hold the people; say which is which, "
            "as in user_column=2,item_column=1 or user_column=1,item_column=2"
        )
