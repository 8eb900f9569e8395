"""Ratings from a table of orders, where buying an item again counts as liking it."""

import attrs
import numpy as np

from arena_worlds.tables.columns import Columns
from arena_worlds.tables.long import ITEM_NAMES, UNNAMED_COLUMNS, USER_NAMES, Cells
from arena_worlds.tables.missing import BLANKS
from arena_worlds.tables.options import RatedOptions
from arena_worlds.tables.sheet import Role
from arena_worlds.tables.sources import opened
from arena_worlds.tables.times import read_times, time_column
from incentive_arena import InputError

_GUESTS = (*BLANKS, "guest", "anonymous")
_QUANTITY = Role("quantity", [r"(\w+_)?(quantity|qty)"])
_ORDER = Role("order", [r"(order|invoice|transaction|basket)(_?(id|no|number))?"])
_REPEATS_IN_TIME = 0.8
_NOTHING_TO_LEARN = (
    "nobody bought an item twice, so there is nothing to learn quality from; these would serve: "
    "ratings, a log of showings with clicks as 0 or 1, or orders over a longer time"
)


class _NoRepeatsError(InputError):
    pass


def read_orders(source: object, options: RatedOptions) -> Cells:
    """One rating for each person and item: 1 if they bought it again in time, and else 0."""
    if options.layout == "wide" or options.rating_column:
        raise InputError("layout=wide and rating_column have no meaning with rating=repeat")
    orders = _purchases(source, options)
    sheet, remarks, times = orders.sheet, list(orders.remarks), orders.times
    # Lines of one order, or of one day, are one purchase.
    occasions = orders.values
    pairs = orders.people.astype(np.int64) * len(orders.item_ids) + orders.items
    order = np.lexsort([occasions, pairs])
    is_first = np.diff(pairs[order], prepend=-1) > 0
    starts, first = np.flatnonzero(is_first), order[is_first]
    since = occasions[order] - occasions[first][is_first.cumsum() - 1]
    gaps = np.minimum.reduceat(np.where(since > 0, since, np.inf), starts)
    if not (again := np.isfinite(gaps)).any():
        raise _NoRepeatsError(sheet.fault(_NOTHING_TO_LEARN))
    wait = 0.0
    if times is None:
        remarks.append("with no time column, recent buyers who have yet to return count as 0")
    else:
        # Everyone is given the same time. Keeping recent buyers who did return would flatter.
        span = np.ptp(occasions)
        window = min(np.quantile(gaps[again], _REPEATS_IN_TIME, method="higher"), span / 2)
        in_time = occasions[first] + window <= occasions.max()
        first, again, wait = first[in_time], gaps[in_time] <= window, window / (span - window)
        remarks.append(
            f"a rating is 1 if the person bought the item again within {window:,.10g} "
            f"of the file's {span:,.10g} days or steps of time; "
            f"first purchases too recent to tell, left out: {(~in_time).sum():,}"
        )
    return attrs.evolve(
        orders,
        people=orders.people[first],
        items=orders.items[first],
        values=again.astype(np.float64),
        remarks=remarks,
        times=None if times is None else times[first],
        wait=float(wait),
    )


def advice_for_orders(source: object, options: RatedOptions) -> str:
    """The end of a message about a table that has no ratings."""
    try:
        read_orders(source, attrs.evolve(options, rating_column=""))
    except _NoRepeatsError:
        return f"; and if its rows are purchases, {_NOTHING_TO_LEARN}"
    except InputError:
        pass  # it is reported if the advice is taken
    return "; or, if its rows are purchases, set rating=repeat to count buying again as liking"


def _purchases(source: object, options: RatedOptions) -> Cells:
    """The rows of known people, whose `values` tell one occasion from another."""
    chosen = {"user": options.user_column, "item": options.item_column}
    usual = {"user": USER_NAMES, "item": ITEM_NAMES}
    roles = [Role.named(noun, usual[noun], chosen[noun]) for noun in usual]
    named = [role for role in roles if not chosen[role.noun].isdecimal()]
    with opened(source, named) as sheet:
        first, *below = (any(map(str.isdigit, "".join(row))) for row in sheet.rows)
        is_header = any(role.among(sheet.rows[0]) for role in named) or (all(below) and not first)
        sheet = sheet.with_header(options.header, is_header)
        if not sheet.has_header and len(sheet.names) <= UNNAMED_COLUMNS:
            roles = [Role.named(n, [], chosen[n] or str(c)) for c, n in enumerate(chosen, 1)]
        user, item = (role.column(sheet) for role in roles)
        time = time_column(sheet, options.time_column, (user, item))
        quantity = _QUANTITY.among(sheet.names)[:1]
        occasion = _ORDER.among(sheet.names)[:1] if time is None else [time]
        table = Columns.read(sheet, ids=[user, item, *occasion], numbers=quantity)
        people, items = (table.codes(column, options.normalize_ids) for column in (user, item))
        times, occasions = None, np.arange(len(people), dtype=np.float64)
        remarks = [
            f"columns {sheet.listed(user)} and {sheet.listed(item)} are taken as user and item"
        ]
        if time is not None:
            times, day = read_times(table, time)
            occasions = times // day if day else times
            remarks.append(f"column {sheet.listed(time)} is taken as the time")
        elif occasion:
            occasions = table.codes(occasion[0]).astype(np.float64)
        is_guest = np.array([label.lower() in _GUESTS for label in table.labels(user)])
        item_ids = table.labels(item)
        unfit = {
            "of guests": is_guest[people],
            "with no item or no time": (item_ids == "")[items] | np.isnan(occasions),
        }
        if quantity:
            unfit["of returns"] = table.numbers(options.decimal, BLANKS)[:, 0] <= 0
    remarks += [
        f"rows {why}, left out: {rows.sum():,}" for why, rows in unfit.items() if rows.any()
    ]
    if not (kept := ~np.any(list(unfit.values()), axis=0)).any():
        raise sheet.fault(f"no row is a purchase by a known person: {'; '.join(remarks)}")
    times = None if times is None else times[kept]
    return Cells(people[kept], items[kept], occasions[kept], item_ids, remarks, sheet, None, times)
