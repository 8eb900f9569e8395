"""Ratings from a table with a row for each person and a column for each item."""

import itertools
import re
from collections.abc import Sequence

import numpy as np

from arena_worlds.tables.columns import FLOAT_ID, Columns
from arena_worlds.tables.long import USER_NAMES, Cells
from arena_worlds.tables.missing import BLANKS, blanks, without_code
from arena_worlds.tables.options import RatedOptions
from arena_worlds.tables.sheet import Role, Sheet, is_number
from arena_worlds.tables.sources import opened
from incentive_arena import Floats, InputError


def read_wide(source: object, options: RatedOptions) -> Cells:
    if options.item_column or options.rating_column:
        raise InputError("item_column and rating_column have no meaning with layout=wide")
    missing = str(options.missing)
    person = Role.named("user", [*USER_NAMES, "id|index(_level_0)?|unnamed_0"], options.user_column)
    with opened(source, []) as sheet:
        sheet = sheet if sheet.own_names else _below_titles(sheet, missing)
        first = sheet.rows[0]
        names_people = options.check_columns and not is_number(first[0]) and person.among(first[:1])
        sheet = sheet.with_header(options.header, names_people or _are_ids(first[1:], missing))
        remarks = [] if sheet.has_header else ["there is no header, so items go by their column"]
        columns = list(range(len(sheet.names)))
        leading = [row[0] for row in sheet.rows[sheet.has_header :]]
        is_named = options.user_column or person.among(sheet.names)
        if is_named or not sheet.names[0] or _are_ids(leading, missing):
            ids = columns.pop(person.column(sheet) if is_named else 0)
            remarks.append(f"column {ids + 1} is taken as people's ids")
        if len(columns) < 3:
            raise sheet.fault(f"too few items: it has {len(columns)}")
        table = Columns.read(sheet, ids=[], numbers=columns)
        values = table.numbers(options.decimal, blanks(missing))
    if _counts_the_rest(values):
        remarks.append(f"column {columns[0] + 1} counts each person's ratings, and is no item")
        values, columns = values[:, 1:], columns[1:]
    values = without_code(sheet, values, missing)
    for noun, lines in [("row", values), ("column", values.T)]:
        if options.check_columns and _ends_in_summary(lines):
            raise sheet.fault(f"its last {noun} is the sum or the mean of the others; remove it")
    # Ids are likely to come first. Elsewhere, such as an age, a column must lie far outside.
    largest = int(np.nan_to_num(np.abs(values)).max(axis=0).argmax())
    for place, spans, checked in (
        (0, 0, not options.user_column),
        (largest, 2, options.check_columns),
    ):
        if checked and _is_off_the_scale(np.roll(values, -place, axis=1), spans):
            raise sheet.fault(
                "its values lie outside the other columns' ratings; if it names people, set "
                f"user_column={sheet.listed(columns[place])[1:-1]}, and otherwise remove it",
                column=columns[place],
            )
    if _is_off_the_scale(values.T) and not sheet.has_header and options.header == "auto":
        problem = "its values lie outside the other rows' ratings; set header=yes or header=no"
        raise sheet.fault(problem, sheet.first_row)
    remarks.append(f"columns taken as items: {len(columns):,}, from column {columns[0] + 1}")
    people, items = (places.astype(np.int32) for places in np.nonzero(~np.isnan(values)))
    item_ids = np.array([re.sub(FLOAT_ID, r"\1", sheet.names[c]) for c in columns], dtype=object)
    return Cells(people, items, values[people, items], item_ids, remarks, sheet, None)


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


def _ends_in_summary(values: Floats) -> bool:
    """Whether the last row is a total or an average, as a pivot table adds."""
    rest, last = values[:-1], values[-1]
    sums, counts = np.nansum(rest, axis=0), (~np.isnan(rest)).sum(axis=0)
    is_sum = (np.isclose(last, sums, rtol=5e-3) | np.isnan(last)).all()  # some may be left blank
    is_mean = np.allclose(last * counts, sums, rtol=5e-3) and sums.any()
    return bool(counts.max() > 2 and (is_mean or (is_sum and (last > np.nanmax(rest)).any())))


def _is_off_the_scale(values: Floats, spans: int = 0) -> bool:
    """Whether most of the first column lies beyond all the others, by so many times their range."""
    first, rest = values[:, 0], values[:, 1:]
    if not rest.size:
        return False
    low, high = np.fmin.reduce(rest, axis=None), np.fmax.reduce(rest, axis=None)
    beyond = np.maximum(low - first, first - high) > spans * (high - low)
    return bool(2 * beyond.sum() > len(first))
