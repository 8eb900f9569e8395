"""From a table with one row for each arm to a pool."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from arena_worlds.data.assumptions import report
from arena_worlds.data.pool import Pool
from arena_worlds.data.sheet import Sheet, folded, quoted
from arena_worlds.data.table import DataTable, Role, find_sheet, listed
from incentive_arena import MAX_ARMS, Floats, World, index_features, largest_norm

if TYPE_CHECKING:
    from arena_worlds.data.scenarios import Arms

_MEAN = r"((true|expected|average|avg)_?)?(mean|reward|mean_?reward)|reward_?mean|mu|ctr"
_ID = Role("id", r"(arm|item)(_?(id|name))?|id|name", "")
_SYSTEM = Role(
    "system feature",
    r"system.*|(sys|v)(\d+|_.+)?",
    "name them system_1, system_2, ... or v1, v2, ..., or set features=indices",
)
_USER = Role(
    "user feature",
    r"user(?!s$|_?(id|name)$).*|x(\d+|_.+)?",
    "name them user_1, user_2, ... or x1, x2, ...",
)
_TOTAL = r"(?i)^((grand |sub)?totals?|sum|average|mean):?$"
_LARGEST_NORM = 1e5
"""Well past this, a ridge regression with the usual penalty loses all its digits."""


def read_arms(path: Path, options: "Arms") -> Pool:
    mean_role = Role.named("mean", _MEAN, options.mean_column)
    sheet = find_sheet(path, [mean_role, _SYSTEM, _USER])
    mean = mean_role.column(sheet)
    roles = [_USER] if options.features == "indices" else [_USER, _SYSTEM]
    sides = [_feature_columns(sheet, role, mean) for role in roles]
    numeric = [mean, *(column for side in sides for column in side)]
    ids = [column for column in _ID.among(sheet.names) if column not in numeric]
    table = DataTable.read(sheet, ids=ids, numbers=numeric)
    if not 2 <= (arms := table.frame.height) <= MAX_ARMS:
        amount = "few" if arms < 2 else "many"
        raise sheet.fault(f"too {amount} arms: it has {arms:,}, and needs 2 to {MAX_ARMS:,}")
    _require_one_row_each(table, ids)
    values = table.numbers(numeric, options.decimal)
    _require_usable_means(table, mean, values[:, 0], options.rewards)

    values = values[np.lexsort(values.T)]
    means = values[:, 0].copy()
    user, *system = (
        _scaled(sheet, role, features, options.rescale)
        for role, features in zip(roles, np.hsplit(values[:, 1:], [len(sides[0])]), strict=False)
    )
    system_features = system[0] if system else None

    seen = f"{system[0].shape[1]:,} features" if system else "only indices"
    summary = f"read {arms:,} arms; the system sees {seen} and the user {user.shape[1]:,}"
    if options.rescale:
        summary += ", each scaled to a largest norm of 1"
    known = {*numeric, *ids}
    if unused := sorted(name for i, name in enumerate(sheet.names) if name and i not in known):
        summary += f"; columns not used: {listed(unused)}"
    if arms > 2 and np.isclose(2 * values, values.sum(axis=0), rtol=1e-3).all(axis=1).any():
        summary += "; one arm is the sum of all the others, so remove it if it is a row of totals"
    with threadpool_limits(1):
        world = World(system[0] if system else index_features(arms), user, means)
        return Pool(system_features, user, means, (summary, *report(world)))


def _feature_columns(sheet: Sheet, role: Role, mean: int) -> list[int]:
    """In the order of their names, with v2 before v10, wherever they stand in the file."""
    by_name: dict[str, int] = {}
    for column in role.columns(sheet):
        name = re.sub(r"\d+", lambda digits: digits[0].zfill(12), folded(sheet.names[column]))
        if by_name.setdefault(name, column) != column:
            raise sheet.fault("another column has the same name", sheet.header_row, column)
    others = [column for _, column in sorted(by_name.items()) if column != mean]
    return others or [mean]  # which `DataTable.read` refuses


def _require_one_row_each(table: DataTable, ids: list[int]) -> None:
    for column in ids:
        labels = table.frame[str(column)].cast(pl.String)
        if (totals := labels.str.contains(_TOTAL)).any():
            index = totals.arg_true()[0]
            problem = f"{quoted(labels[index])} looks like a summary; remove the row or rename it"
            raise table.fault(problem, index, column)
    if ids:
        names = table.frame.select(map(str, ids)).to_struct()
        named = table.frame[str(ids[0])] != ""
        if (repeated := named & ~names.is_first_distinct()).any():
            index = repeated.arg_true()[0]
            first = (names == names.slice(index, 1)).arg_true()[0]
            raise table.fault(f"row {table.row(first)} has this id already", index, ids[0])


def _require_usable_means(table: DataTable, column: int, means: Floats, rewards: str) -> None:
    if rewards == "clicks" and len(outside := np.flatnonzero((means < 0) | (means > 1))):
        problem = f"rewards=clicks needs a mean from 0 to 1, got {means[outside[0]]:g}"
        raise table.fault(problem, int(outside[0]), column)
    if means.min() == means.max():
        problem = f"every mean is {means[0]:g}, so no arm is better than another"
        raise table.sheet.fault(problem, column=column)


def _scaled(sheet: Sheet, role: Role, features: Floats, rescale: bool) -> Floats:
    if not (norm := largest_norm(features)):
        raise sheet.fault(f"every {role.noun} is 0")
    if norm > _LARGEST_NORM and not rescale:
        raise sheet.fault(
            f"the {role.noun}s reach a norm of {norm:.3g}, too large to learn from; "
            "set rescale=true"
        )
    return features / (norm if rescale else 1.0)
