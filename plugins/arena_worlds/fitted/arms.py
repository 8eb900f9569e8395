"""From a table with one row for each arm, or a log with one for each showing, to a pool."""

import itertools
import re
from collections.abc import Sequence

import attrs
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from arena_worlds.fitted.assumptions import report
from arena_worlds.fitted.options import ArmsOptions
from arena_worlds.fitted.pool import Pool
from arena_worlds.tables.columns import Columns
from arena_worlds.tables.long import CLICK_NAMES, ITEM_NAMES, USER_NAMES
from arena_worlds.tables.missing import BLANKS
from arena_worlds.tables.sheet import Role, Sheet, folded, listed
from arena_worlds.tables.sources import opened
from incentive_arena import Floats, Mask
from incentive_arena.support import MAX_ARMS, largest_norm

_MEAN = [
    r"((true|expected|average|avg)_?)?(mean|reward|mean_?reward)|reward_?mean|mu|ctr",
    rf"((mean|average|avg)_?)?(rating|score)|{CLICK_NAMES}",
]
_ID = r"(arm|item)(_?(id|name))?|id|name"
_CLICK = Role("click", [CLICK_NAMES])
_ITEM = Role("item", ITEM_NAMES)
_PERSON = Role("user", USER_NAMES)
_SYSTEM = Role(
    "system feature",
    [r"system.*|(sys|v)(\d+|_.+)?"],
    "name them v1, v2, ..., choose them with system_columns=NAME+NAME, or set features=indices",
)
_USER = Role(
    "user feature",
    [r"user(?!s$|_?(id|name)$).*|x(\d+|_.+)?"],
    "name them x1, x2, ..., or choose them with user_columns=NAME+NAME",
)
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|average|mean):?", re.IGNORECASE)
_LOG = "if each row is one showing of an arm, set layout=log"
_LARGEST_NORM = 1e5
"""Well past this, a ridge regression with the usual penalty loses all its digits."""


def read_arms(source: object, options: ArmsOptions, *, clicks: bool) -> Pool:
    mean_role = Role.named("mean", _MEAN, options.mean_column)
    id_role = Role.named("id", [_ID, *ITEM_NAMES], options.id_column)
    is_log = options.layout == "log"
    with opened(source, [mean_role, _SYSTEM, _USER, id_role]) as sheet:
        mean = mean_role.column(sheet)
        user, system = _sides(sheet, options, mean)
        numeric = list(dict.fromkeys([mean, *user, *system]))
        ids = _id_columns(sheet, options, id_role, numeric)
        table = Columns.read(sheet, ids=ids, numbers=numeric)
        labels, named_by = (None, ids) if is_log else _labels(table, ids, options.id_column)
        values = table.numbers(options.decimal, BLANKS)
        rated = _rated_rows(table, values, clicks=clicks)
        remarks = [f"rows with no mean, left out: {(~rated).sum():,}"] * (not rated.all())
        values = values[rated]
        if is_log:
            shown = table.codes(ids[0])[rated]
            table.require_ids(ids[0])
            present, codes = np.unique(shown, return_inverse=True)
            labels = table.labels(ids[0])[present].tolist()
            is_bare = not (options.id_column or _ITEM.among([sheet.names[ids[0]]]))
            if options.check_columns and is_bare and 2 * len(present) > len(codes):
                problem = f"{len(codes):,} rows have {len(present):,} ids, so these may name rows"
                advice = f"choose the arms among {listed(*sheet.names)} with id_column=NAME"
                raise sheet.fault(f"{problem}; {advice}", column=ids[0])
            values, averaged = _averaged(values, codes, clicks)
            remarks += averaged
        else:
            labels = labels and list(itertools.compress(labels, rated))
            is_click = not options.mean_column and _CLICK.among([sheet.names[mean]])
            if options.check_columns and is_click and np.isin(values[:, 0], (0, 1)).all():
                advice = f"{_LOG}, and if these are means, name the column with mean_column="
                raise sheet.fault(f"every value is 0 or 1; {advice}", column=mean)
            has_people = not system and _PERSON.among(sheet.names)
            if options.check_columns and has_people and ids and not labels:
                problem = "its ids repeat, beside a column of people"
                raise sheet.fault(f"{problem}; {_LOG}, or else check_columns=false", column=ids[0])

    if not 2 <= (arms := len(values)) <= MAX_ARMS:
        amount = "few" if arms < 2 else "many"
        raise sheet.fault(f"too {amount} arms: it has {arms:,}, and needs 2 to {MAX_ARMS:,}")
    if not np.ptp(values[:, 0]):
        problem = f"every mean is {values[0, 0]:g}, so no arm is better than another"
        raise sheet.fault(problem, column=mean)
    places = {column: place for place, column in enumerate(numeric)}
    keys = [values[:, places[column]] for column in [mean, *user, *system]]
    order = np.lexsort([np.array(labels, dtype=object), *keys] if labels else keys)
    values = values[order]
    seen_by_user, seen_by_system = (
        _scaled(sheet, role, values[:, [places[c] for c in side]], options.rescale)
        if side
        else None
        for role, side in [(_USER, user), (_SYSTEM, system)]
    )
    arm_ids = tuple(labels[arm] for arm in order) if labels else None
    pool = Pool(seen_by_system, seen_by_user, values[:, 0].copy(), arm_ids)

    seen = f"{len(system):,} features" if system else "only indices"
    summary = f"read {arms:,} arms; the system sees {seen} and the user "
    summary += f"{len(user):,}" if user else "only indices"
    if options.rescale:
        summary += ", each scaled to a largest norm of 1"
    taken = {"id": named_by, "mean": [mean], "system": system, "user": user}
    parts = (f"{role} {sheet.listed(*columns)}" for role, columns in taken.items() if columns)
    remarks.append(f"columns taken: {', '.join(parts)}")
    known = {*numeric, *named_by}
    if unused := sorted(name for i, name in enumerate(sheet.names) if name and i not in known):
        remarks.append(f"columns not used: {listed(*unused)}")
    is_total = np.isclose(2 * values, values.sum(axis=0), rtol=1e-3).all(axis=1)
    if arms > 2 and is_total.any() and not is_log:
        remarks.append(
            "one arm is the sum of all the others, so remove it if it is a row of totals"
        )
    with threadpool_limits(1):
        notes = "; ".join([summary, *remarks]), *report(pool.world(pool.truth))
    return attrs.evolve(pool, notes=notes)


def _sides(sheet: Sheet, options: ArmsOptions, mean: int) -> tuple[list[int], list[int]]:
    """The user's feature columns and the system's. A side with none sees indices."""
    user = _chosen(sheet, "user", options.user_columns)
    system = _chosen(sheet, "system", options.system_columns)
    # A log's other columns describe the visitor, whatever they are called.
    if options.layout == "table":
        if options.features == "indices":
            user = user or _USER.among(sheet.names)
        elif _CLICK.among([sheet.names[mean]]) and not (system or _SYSTEM.among(sheet.names)):
            raise sheet.fault(f"it has no system features; {_LOG}, or else features=indices")
        else:
            system, user = system or _SYSTEM.columns(sheet), user or _USER.columns(sheet)
    return _by_name(sheet, user, mean), _by_name(sheet, system, mean)


def _chosen(sheet: Sheet, side: str, names: str) -> list[int]:
    roles = (
        Role(f"{side} feature", [re.escape(folded(name))], f"{side}_columns asks for {name!r}")
        for name in re.split(r"[+,]", names)
        if name
    )
    return [column for role in roles for column in role.columns(sheet)]


def _by_name(sheet: Sheet, columns: Sequence[int], mean: int) -> list[int]:
    """In the order of their names, with v2 before v10, wherever they stand in the file."""
    by_name: dict[str, int] = {}
    for column in columns:
        name = re.sub(r"\d+", lambda digits: digits[0].zfill(12), folded(sheet.names[column]))
        if by_name.setdefault(name, column) != column:
            raise sheet.fault("another column has the same name", sheet.first_row, column)
    if list(by_name.values()) == [mean]:
        raise sheet.fault("one column cannot serve twice", sheet.first_row, mean)
    return [column for _, column in sorted(by_name.items()) if column != mean]


def _id_columns(sheet: Sheet, options: ArmsOptions, role: Role, numeric: list[int]) -> list[int]:
    if options.id_column:
        return [role.column(sheet)]
    found, items = role.among(sheet.names), _ITEM.among(sheet.names)
    if options.layout == "log":
        # A bare `id` beside an `ad_id` may be the row's or the visitor's.
        is_bare = any(folded(sheet.names[column]) in ("id", "name") for column in found)
        return [role.column(sheet, rivals=items if is_bare and options.check_columns else ())]
    if [folded(sheet.names[column]) for column in found] == ["name"]:  # which two arms may share
        found += [column for column in items if folded(sheet.names[column]).endswith("id")]
    return [column for column in found if column not in numeric]


def _rated_rows(table: Columns, values: Floats, *, clicks: bool) -> Mask:
    """The rows that have a mean. Those must have every feature too."""
    means, columns = values[:, 0], table.number_columns
    rated = ~np.isnan(means)
    if not rated.any():
        raise table.sheet.fault("no row has a mean", column=columns[0])
    for row, place in np.argwhere(np.isnan(values) & rated[:, None])[:1].tolist():
        raise table.fault("the cell is empty or holds no number", row, columns[place])
    for row in np.flatnonzero(clicks & ((means < 0) | (means > 1)))[:1].tolist():
        problem = f"rewards=clicks needs a mean from 0 to 1, got {means[row]:g}"
        raise table.fault(problem, row, columns[0])
    return rated


def _labels(table: Columns, ids: list[int], chosen: str) -> tuple[list[str] | None, list[int]]:
    """Each row's id and the columns that hold it, if the table gives every arm one of its own."""
    codes = {column: table.codes(column) for column in ids}
    texts = {column: table.labels(column)[codes[column]].tolist() for column in ids}
    rows = list(zip(*texts.values(), strict=True))
    # A column such as `product` may hold a category, which arms can share.
    if ids and (chosen or re.fullmatch(_ID, folded(table.sheet.names[ids[0]]))):
        seen: dict[tuple[str, ...], int] = {}
        for index, names in enumerate(rows):
            for column, name in zip(ids, names, strict=True):
                if _TOTAL.fullmatch(name):
                    problem = f"{listed(name)} looks like a summary; remove the row or rename it"
                    raise table.fault(problem, index, column)
            if names[0] and seen.setdefault(names, index) != index:
                problem = f"row {table.sheet.row_number(seen[names])} has this id already; {_LOG}"
                raise table.fault(problem, index, ids[0])
    choices = [(texts[column], [column]) for column in ids]
    for labels, columns in [*choices, ([" ".join(names) for names in rows], ids)]:
        if labels and all(labels) and len(set(labels)) == len(labels):
            return labels, columns
    return None, []


def _averaged(values: Floats, arms: NDArray[np.integer], clicks: bool) -> tuple[Floats, list[str]]:
    """Each arm's mean of each column, added up in an order that the rows' order does not change."""
    counts = np.bincount(arms)
    sums = np.add.reduceat(values[np.lexsort([*values.T, arms])], np.cumsum(counts) - counts)
    remarks = [f"their means average {len(arms):,} rows, {counts.min():,} to {counts.max():,} each"]
    if not clicks and np.isin(values[:, 0], (0, 1)).all():
        remarks.append("every reward is 0 or 1, so set rewards=clicks to play them as such")
    return sums / counts[:, None], remarks


def _scaled(sheet: Sheet, role: Role, features: Floats, rescale: bool) -> Floats:
    if not (norm := largest_norm(features)):
        raise sheet.fault(f"every {role.noun} is 0")
    if norm > _LARGEST_NORM and not rescale:
        raise sheet.fault(
            f"the {role.noun}s reach a norm of {norm:.3g}, too large to learn from; "
            "set rescale=true"
        )
    return np.ascontiguousarray(features) / (norm if rescale else 1.0)
