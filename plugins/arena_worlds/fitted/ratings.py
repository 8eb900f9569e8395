"""From a table of user, item and rating to a pool of arms and people to play."""

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from arena_worlds.fitted.factors import centred, fit_tastes, item_factors
from arena_worlds.fitted.options import RatingsOptions
from arena_worlds.fitted.ordering import person_signatures, scrambled
from arena_worlds.fitted.pool import Pool
from arena_worlds.fitted.rated import LONG_TAIL, Rated
from incentive_arena import Floats, InputError

_DEFAULT_ARMS = 100
_DEFAULT_SYSTEM_DIM = 30
_MOST_PLAYED = 10_000
_UNEXPLAINED = 1e-9


def read_ratings(source: object, options: RatingsOptions) -> Pool:
    ratings = Rated.read(source, options)
    path = ratings.name
    people, items = ratings.matrix.shape
    if items < (needed := options.arms or options.user_dim + 1):
        asked = f"arms={options.arms}" if options.arms else f"user_dim={options.user_dim}"
        raise InputError(f"{path}: too few items: it has {items:,}, and {asked} needs {needed:,}")
    arms = options.arms or min(items, max(_DEFAULT_ARMS, needed))
    chosen = ratings.most_rated(arms)
    of_arms = ratings.matrix[:, chosen]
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
        *_lopsided(user_features, ratings),
    )
    system_features = None if system_dim is None else factors[:, :system_dim].copy()
    return Pool(system_features, user_features, tastes, tuple(ratings.item_ids[chosen]), notes)


def _lopsided(features: Floats, ratings: Rated) -> list[str]:
    """A note if a few arms, or a few huge counts, make the world."""
    weights = np.sort(np.square(features).sum(axis=1))[::-1]
    few = features.shape[1]
    share, even = weights[:few].sum() / weights.sum(), few / len(weights)
    if share < max(0.5, 3 * even) and not ratings.has_long_tail:
        return []
    note = (
        f"{few} of the {len(weights):,} arms hold {share:.0%} of the weight of the user's features"
    )
    return [
        f"{note}; {LONG_TAIL}" if ratings.has_long_tail else f"{note}, so the rest hardly differ"
    ]


def _telling_people(
    ratings: csr_array[np.int64], min_ratings: int
) -> tuple[csr_array[np.int64], int]:
    """The rows that show a taste, in an order as good as random, and how many were too short."""
    enough = ratings[np.diff(ratings.indptr) >= min_ratings]
    starts = enough.indptr[:-1]
    varied = np.maximum.reduceat(enough.data, starts) > np.minimum.reduceat(enough.data, starts)
    order = np.argsort(person_signatures(enough, scrambled(np.arange(ratings.shape[1]))))
    telling = enough[order[varied[order]]]
    telling.sort_indices()
    return telling, ratings.shape[0] - enough.shape[0]


def _system_dim(
    path: str, options: RatingsOptions, rank: int, shape: tuple[int, int]
) -> int | None:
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
