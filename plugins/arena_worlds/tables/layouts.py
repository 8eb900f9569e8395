"""Who gave which rating to what, from a long table or a wide one, with a header or none."""

import itertools
import re
from collections.abc import Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from arena_worlds.tables.missing import BLANKS, blanks, without_code
from arena_worlds.tables.numerals import is_number
from arena_worlds.tables.options import RatedOptions
from arena_worlds.tables.sheet import Role, Sheet, folded, listed, quoted
from arena_worlds.tables.sources import Source
from arena_worlds.tables.table import DataTable
from incentive_arena import Floats, InputError

_THINGS = "item|movie|film|product|book|song|track|joke|anime|business|arm"
USER_NAMES = [r"(user|customer|person|reviewer|rater|member|visitor)(_?(id|name))?|uid"]
ITEM_NAMES = [
    rf"({_THINGS})(_?id)?|iid|isbn|asin",
    r"(artist|article|game|app|video|recipe|place|venue|news|ad|offer)(_?id)?|sku|parent_asin",
]
CLICK_NAMES = "(is_)?click(s|ed)?|response|label|converted|purchased?"
_RATING_NAMES = [
    r"((user|item|book|movie|star)_?)?ratings?|score|stars|overall",
    rf"{CLICK_NAMES}|reward|weight|plays|(play_?|listen_?)?count",
]
_LIKE_A_RATING = Role("rating", [r"\w*(ratings?|score|stars)"], "")
_UNNAMED_COLUMNS = 4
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


def read_long(source: Source, options: RatedOptions) -> Cells:
    chosen = {
        "user": options.user_column,
        "item": options.item_column,
        "rating": options.rating_column,
    }
    usual = [USER_NAMES, ITEM_NAMES, _RATING_NAMES]
    roles = [Role.named(noun, u, chosen[noun]) for noun, u in zip(chosen, usual, strict=True)]
    # A number picks a column, and must not pick the row where it happens to stand.
    numbered = options.header != "yes" and all(map(is_number, filter(None, chosen.values())))
    plain = [Role.named(noun, names, "") for noun, names in zip(chosen, usual, strict=True)]
    sheet = Sheet.find(source, [] if options.header == "no" else plain if numbered else roles)
    first, remarks = sheet.rows[0], []
    rating_place = int(chosen["rating"]) - 1 if chosen["rating"].isdecimal() else 2
    cells = [first[c] for c in {rating_place, *roles[2].among(first)} if 0 <= c < len(first)]
    is_data = first[0] and any(is_number(cell) or cell.lower() in BLANKS[1:] for cell in cells)
    if _has_header(source, options, not is_data or any(role.among(first) for role in plain)):
        try:
            user, item, rating = (role.column(sheet) for role in roles)
        except InputError as error:
            is_wide = len(first) > _UNNAMED_COLUMNS and not roles[1].among(first)
            raise InputError(f"{error}; {_MATRIX}" if is_wide else error) from None
        if not options.rating_column:
            _require_no_likelier_rating(sheet, rating)
    else:
        sheet = attrs.evolve(sheet, has_header=False)
        user, item, rating = _numbered_columns(sheet, chosen)
        remarks.append(
            f"there is no header, so columns {user + 1}, {item + 1} and {rating + 1} "
            "are taken as user, item and rating"
        )
    table = DataTable.read(sheet, ids=[user, item], numbers=[rating])
    missing = str(options.missing)
    values = without_code(sheet, table.numbers(options.decimal, blanks(missing))[:, 0], missing)
    people, items = (table.codes(column, options.normalize_ids) for column in (user, item))
    if missing != "none":
        for column in (user, item):
            _require_no_stand_in(table, column)
    if unrated := np.isnan(values).sum():
        remarks.append(f"rows with no rating, left out: {unrated:,}")
    if similar := table.lookalikes(user) + table.lookalikes(item):
        remarks.append(
            "ids kept apart from another that differs only in case, spaces, quotes or "
            f"zeros: {similar:,}"
        )
    return Cells(people, items, values, table.labels(item), remarks, sheet, rating)


def _require_no_likelier_rating(sheet: Sheet, column: int) -> None:
    """A parcel's `weight` is not the rating where a `review_score` stands beside it."""
    if re.fullmatch(_RATING_NAMES[1], folded(sheet.names[column])) and (
        others := _LIKE_A_RATING.among(sheet.names)
    ):
        raise _LIKE_A_RATING.ambiguity(sheet, [*others, column])


def _require_no_stand_in(table: DataTable, column: int) -> None:
    """`NA` may be an id, but not one that outnumbers all others, as an export's guests do."""
    (label, rows), *others = table.commonest(column)
    if label.lower() in BLANKS and others and rows > 2 * others[0][1]:
        raise table.sheet.fault(
            f"{rows:,} rows have the id {quoted(label)}, far more than any other; remove them if "
            "it means 'not known', or set missing=none if it is an id",
            column=column,
        )


def _has_header(source: Source, options: RatedOptions, seems_to: object) -> bool:
    return source.has_names or {"yes": True, "no": False}.get(options.header, bool(seems_to))


def _numbered_columns(sheet: Sheet, chosen: dict[str, str]) -> list[int]:
    width = len(sheet.names)
    if width > _UNNAMED_COLUMNS and not any(chosen.values()):
        raise sheet.fault(
            f"it has {width:,} columns and no header; {_MATRIX}, or else number the columns, "
            "as in user_column=1,item_column=2,rating_column=3"
        )
    numbers = [name or str(place) for place, name in enumerate(chosen.values(), 1)]
    for noun, number in zip(chosen, numbers, strict=True):
        if number not in sheet.names:
            raise sheet.fault(
                f"this row is data ({listed(sheet.rows[0])}), so {noun}_column must be a column's "
                f"number from 1 to {width}, not {number!r}; if it is a header, set header=yes",
                sheet.first_row,
            )
    return [int(number) - 1 for number in numbers]


def read_wide(source: Source, options: RatedOptions) -> Cells:
    if options.item_column or options.rating_column:
        raise InputError("item_column and rating_column have no meaning with layout=wide")
    missing = str(options.missing)
    person = Role.named("user", [*USER_NAMES, "id|index(_level_0)?|unnamed_0"], options.user_column)
    sheet = Sheet.find(source, [])
    if not source.has_names:
        sheet = _below_titles(sheet, missing)
    names_items = _are_ids(sheet.rows[0][1:], missing)
    sheet = attrs.evolve(sheet, has_header=_has_header(source, options, names_items))
    remarks = [] if sheet.has_header else ["there is no header, so items go by their column"]

    leading = [row[0] for row in sheet.rows[sheet.has_header :]]
    if options.user_column or person.among(sheet.names):
        ids = [person.column(sheet)]
    elif not sheet.names[0] or _are_ids(leading, missing):
        ids = [0]
        remarks.append("the first column is taken as people's ids")
    else:
        ids = []
    columns = [column for column in range(len(sheet.names)) if column not in ids]
    if len(columns) < 3:
        raise sheet.fault(f"too few items: it has {len(columns)}")
    values = DataTable.read(sheet, ids=[], numbers=columns).numbers(
        options.decimal, blanks(missing)
    )
    if _counts_the_rest(values):
        remarks.append(f"column {columns[0] + 1} counts each person's ratings, and is no item")
        values, columns = values[:, 1:], columns[1:]
    values = without_code(sheet, values, missing)
    if not options.user_column and _is_off_the_scale(values):
        raise sheet.fault(
            "its values lie outside the other columns' ratings; if it names people, set "
            f"user_column={quoted(sheet.names[columns[0]])[1:-1]}, and otherwise remove it",
            column=columns[0],
        )
    if _is_off_the_scale(values.T) and not sheet.has_header and options.header == "auto":
        problem = "its values lie outside the other rows' ratings; set header=yes or header=no"
        raise sheet.fault(problem, sheet.first_row)
    people, items = np.nonzero(~np.isnan(values))
    item_ids = np.array([sheet.names[column] for column in columns], dtype=object)
    return Cells(
        people.astype(np.int32),
        items.astype(np.int32),
        values[people, items],
        item_ids,
        remarks,
        sheet,
        None,
    )


def _below_titles(sheet: Sheet, missing: str) -> Sheet:
    """A spreadsheet pads a title to the table's width, so that it looks like a sparse row."""
    for line, row in sheet.top.items():
        if 2 * sum(map(bool, row)) > len(row):
            if _are_ids(row[1:], missing):
                return sheet.from_row(line)
            break
    numeric = (line for line, row in sheet.top.items() if any(map(is_number, row)))
    return sheet.from_row(next(numeric, sheet.first_row))


def _are_ids(cells: Sequence[str], missing: str) -> bool:
    """Whether they are mostly words, or rise as whole numbers, as six ratings hardly ever do."""
    filled = [cell for cell in cells if cell.lower() not in BLANKS and cell != missing]
    if 2 * sum(not is_number(cell) for cell in filled) > len(filled):
        return True
    numbers = [re.fullmatch(r"(\d+)(\.0)?", cell) for cell in filled]
    whole = [int(number[1]) for number in numbers if number]
    rising = all(low < high for low, high in itertools.pairwise(whole))
    return rising and len(whole) == len(filled) > max(5, len(cells) // 2)


def _counts_the_rest(values: Floats) -> bool:
    """Whether the first column says how many of the others are rated, under any likely code."""
    rest = values[:, 1:]
    rated = ~np.isnan(rest)
    codes = [np.nan, 0, np.fmin.reduce(rest, axis=None), np.fmax.reduce(rest, axis=None)]
    return any(np.mean((rated & (rest != c)).sum(axis=1) == values[:, 0]) > 0.9 for c in codes)


def _is_off_the_scale(values: Floats) -> bool:
    """Whether most of the first column lies beyond all the others."""
    first, rest = values[:, 0], values[:, 1:]
    if not rest.size:
        return False
    low, high = np.fmin.reduce(rest, axis=None), np.fmax.reduce(rest, axis=None)
    return bool(2 * ((first < low) | (first > high)).sum() > len(first))
