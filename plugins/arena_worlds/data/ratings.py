"""From a table of user, item and rating to a pool of arms and people to play."""

from pathlib import Path
from typing import TYPE_CHECKING, Self

import attrs
import numpy as np
import polars as pl
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from arena_worlds.data.factors import centred, fit_tastes, item_factors
from arena_worlds.data.ordering import item_signatures, person_signatures, scrambled
from arena_worlds.data.pool import Pool
from arena_worlds.data.table import DataTable, Role, find_sheet, lookalikes
from incentive_arena import InputError

if TYPE_CHECKING:
    from arena_worlds.data.scenarios import Ratings

_USER = r"(user|customer|person|reviewer|rater|member|visitor)(_?(id|name))?|uid"
_ITEM = r"(item|movie|film|product|book|song|track|joke|anime|business|arm)(_?id)?|iid|isbn|asin"
_RATING = r"((user|item|book|movie|star)_?)?ratings?|score|stars|overall"

_DEFAULT_ARMS = 100
_DEFAULT_SYSTEM_DIM = 30
_MOST_PLAYED = 10_000
_STEPS = 2**32
_UNEXPLAINED = 1e-9


@attrs.frozen
class _Ratings:
    matrix: "csr_array[np.int64]"
    """(people, items), from 1 for the lowest rating in the file to 1 + _STEPS for the highest.

    Whole numbers add up alike in any order, and starting at 1 keeps them apart from "not rated".
    """
    item_ids: pl.Series
    summary: str

    @classmethod
    def read(cls, path: Path, options: "Ratings") -> Self:
        roles = [
            Role.named("user", _USER, options.user_column),
            Role.named("item", _ITEM, options.item_column),
            Role.named("rating", _RATING, options.rating_column),
        ]
        sheet = find_sheet(path, roles)
        user, item, rating = (role.column(sheet) for role in roles)
        table = DataTable.read(sheet, ids=[user, item], numbers=[rating])
        values = table.numbers([rating], options.decimal)[:, 0]
        (people, user_ids), (items, item_ids) = table.ids(user), table.ids(item)
        del table

        low, high = values.min(), values.max()
        if low == high:
            raise sheet.fault(f"every rating is {low:g}, so none shows a taste", column=rating)
        steps = 1 + np.rint((values - low) / (high - low) * _STEPS).astype(np.int64)
        matrix = csr_array((steps, (people, items)))
        summary = (
            f"read {len(steps):,} ratings from {low:g} to {high:g}, "
            f"by {matrix.shape[0]:,} people of {matrix.shape[1]:,} items"
        )
        if repeats := len(steps) - matrix.nnz:
            matrix.data //= csr_array((np.ones_like(people), (people, items))).data
            summary += f"; repeats of a person and item, averaged with the first: {repeats:,}"
        if similar := lookalikes(user_ids) + lookalikes(item_ids):
            summary += (
                "; ids kept apart from another that differs only in case, spaces, quotes or "
                f"zeros: {similar:,}"
            )
        return cls(matrix, item_ids, summary)

    def most_rated(self, arms: int) -> "csr_array[np.int64]":
        """The columns of the items with the most raters."""
        raters = np.bincount(self.matrix.indices)
        rivals = np.flatnonzero(raters >= np.sort(raters)[-arms])
        matrix = self.matrix[:, rivals]
        keys = {
            "raters": -raters[rivals],
            "signature": item_signatures(matrix),
            "id": self.item_ids.gather(rivals),
        }
        order = pl.DataFrame(keys).select(pl.arg_sort_by(list(keys)).head(arms))
        return matrix[:, order.to_series().to_numpy()]


def read_ratings(path: Path, options: "Ratings") -> Pool:
    ratings = _Ratings.read(path, options)
    people, items = ratings.matrix.shape
    if items < (needed := options.arms or options.user_dim + 1):
        asked = f"arms={options.arms}" if options.arms else f"user_dim={options.user_dim}"
        raise InputError(f"{path}: too few items: it has {items:,}, and {asked} needs {needed:,}")
    arms = options.arms or min(items, max(_DEFAULT_ARMS, needed))
    of_arms = ratings.most_rated(arms)
    used, few = _telling_people(of_arms, options.min_ratings)
    if not used.shape[0]:
        raise InputError(
            f"{path}: too few ratings: nobody rated min_ratings={options.min_ratings} of the "
            f"{arms:,} most-rated items, and not all alike; lower min_ratings or raise arms"
        )

    residuals = centred(used)
    with threadpool_limits(1):  # BLAS rounds differently for each number of threads
        factors = item_factors(residuals)
        system_dim = _system_dim(path, options, factors.shape[1], used.shape)
        user_features = factors[:, : options.user_dim].copy()
        tastes, explained = fit_tastes(residuals[:_MOST_PLAYED], user_features)
    played = explained > _UNEXPLAINED
    tastes = tastes[played] / np.linalg.norm(tastes[played], axis=1, keepdims=True)

    left_out = {
        f"who rated fewer than {options.min_ratings} arms": few,
        "who rated all arms alike": people - few - used.shape[0],
    }
    not_played = {
        f"past the limit of {_MOST_PLAYED:,}": used.shape[0] - len(played),
        "whose ratings the user's factors do not explain at all": len(played) - len(tastes),
    }
    unused = {
        f"of the {items - arms:,} other items": ratings.matrix.nnz - of_arms.nnz,
        "by people left out": of_arms.nnz - used.nnz,
    }
    notes = (
        ratings.summary,
        f"the arms are the {arms:,} most-rated items; "
        f"their factors rest on {used.nnz:,} ratings{_counts('not used', unused)}",
        f"those come from {used.shape[0]:,} people{_counts('left out', left_out)}",
        f"each seed plays one of {len(tastes):,} people{_counts('not played', not_played)}",
        f"the user's {options.user_dim} factors fit {explained[played].mean():.0%} of the variance "
        "of a person's own ratings, on average; Assumption 1 and linear rewards hold by design",
    )
    system_features = None if system_dim is None else factors[:, :system_dim].copy()
    return Pool(system_features, user_features, tastes, notes)


def _telling_people(
    ratings: "csr_array[np.int64]", min_ratings: int
) -> tuple["csr_array[np.int64]", int]:
    """The rows that show a taste, in an order as good as random, and how many were too short."""
    enough = ratings[np.diff(ratings.indptr) >= min_ratings]
    starts = enough.indptr[:-1]
    varied = np.maximum.reduceat(enough.data, starts) > np.minimum.reduceat(enough.data, starts)
    order = np.argsort(person_signatures(enough, scrambled(np.arange(ratings.shape[1]))))
    telling = enough[order[varied[order]]]
    telling.sort_indices()
    return telling, ratings.shape[0] - enough.shape[0]


def _system_dim(path: Path, options: "Ratings", rank: int, shape: tuple[int, int]) -> int | None:
    for name, dim in [("user_dim", options.user_dim), ("system_dim", options.system_dim)]:
        if dim is not None and dim > rank:
            raise InputError(
                f"{path}: too few people or items for {name}={dim}: the ratings of {shape[1]:,} "
                f"arms by {shape[0]:,} people have rank {rank}; set {name} to at most that"
            )
    if options.features == "indices":
        return None
    return options.system_dim or min(rank, max(_DEFAULT_SYSTEM_DIM, options.user_dim))


def _counts(label: str, reasons: dict[str, int]) -> str:
    parts = [f"{count:,} {reason}" for reason, count in reasons.items() if count]
    return f" ({label}: {', '.join(parts)})" if parts else ""
