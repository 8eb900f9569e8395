"""From a table of ratings to a model of its items' qualities and its customers' tastes."""

from typing import Any, Self

import attrs
import numpy as np
from scipy.sparse import csc_array, csr_array
from scipy.special import fdtrc
from threadpoolctl import threadpool_limits

from arena_worlds.fitted.ordering import person_signatures, scrambled
from arena_worlds.fitted.rated import LONG_TAIL, Rated
from arena_worlds.market.figures import Figure
from arena_worlds.market.launches import new_items
from arena_worlds.market.model import RatingModel
from arena_worlds.market.options import MarketOptions
from incentive_arena import Floats, InputError, Mask

type Sparse = "csr_array[np.float64]"
type _EitherWay = "Sparse | csc_array[np.float64]"

_DEFAULT_ITEMS = 100
_MOST_CUSTOMERS = 200_000
_FEWEST_RATINGS = 100
_LONGEST_DELAY = 100_000
_HELD_OUT = 10  # one rating in this many
_PENALTIES = (40.0, 20.0, 10.0, 5.0, 2.5)  # on the factors, for ratings of variance 1
_SWEEPS = 5
_BIAS_SWEEPS = 20
_LEAST_VARIANCE = 1e-4
_BY_CHANCE = 0.01


def read_market(source: object, options: MarketOptions) -> RatingModel:
    rated = Rated.read(source, options, as_visits=options.version > 1)
    people, items = rated.matrix.shape
    if items < (needed := options.items or 4):
        raise InputError(f"{rated.name}: too few items: it has {items:,}, and needs {needed:,}")
    chosen = rated.most_rated(options.items or min(items, _DEFAULT_ITEMS))
    steps = rated.matrix[:, chosen]
    raters = np.bincount(steps.indices)
    average = rated.in_own_units(steps.sum(axis=0) / raters)
    order = np.argsort(person_signatures(steps, scrambled(np.arange(len(chosen)))))
    order = order[np.diff(steps.indptr)[order] > 0]
    steps = steps[order[:_MOST_CUSTOMERS]]
    # A click log may repeat a cell, and its order must not be that of the file's rows.
    person = np.repeat(np.arange(steps.shape[0]), np.diff(steps.indptr))
    tidy = np.argsort((person * len(chosen) + steps.indices) * 2 + (steps.data > 1))
    steps = csr_array((steps.data[tidy], steps.indices[tidy], steps.indptr), steps.shape)
    ratings = rated.in_own_units(steps.data)
    if len(ratings) < _FEWEST_RATINGS or not np.ptp(ratings):
        raise InputError(
            f"{rated.name}: too few ratings: a market needs {_FEWEST_RATINGS} of its items, "
            f"not all alike, and has {len(ratings):,}"
        )

    scale, visits = float(ratings.std()), np.diff(steps.indptr)
    standard = csr_array(
        ((ratings - ratings.mean()) / scale, steps.indices, steps.indptr), steps.shape
    )
    with threadpool_limits(1):  # BLAS rounds differently for each number of threads
        penalty, error, error_of_biases = _validated(standard, options.taste_dim)
        biases = _Biases.fit(standard)
        tastes, factors = _factorised(biases.residuals(standard), options.taste_dim, penalty)
    fit = np.cov(factors.T) * ((tastes.T * visits) @ tastes / visits.sum())
    noise, spread = scale * max(error, _LEAST_VARIANCE), scale * biases.item_variance**0.5
    taste_spread = scale * float(np.sqrt(max(fit.sum(), 0.0)))

    level, figures = float(ratings.mean()) + scale * biases.level, {}
    if rows := rated.visits:
        usual = np.full(people, level + scale * biases.items.mean())
        usual[order[:_MOST_CUSTOMERS]] += scale * biases.people
        figures = new_items(rows, chosen, usual, spread)
    if rows and rows.wait:
        delay = min(round(rows.wait * raters.sum()), _LONGEST_DELAY)
        figures["delay"] = Figure(delay, delay, delay, "file", "the time allowed for a repeat")

    sample = f" (a sample of {len(order):,})" if len(order) > len(visits) else ""
    left_out = f"; people who rated none of them: {people - len(order):,}" * (people > len(order))
    notes = (
        rated.summary,
        f"the market has the {len(chosen):,} most-rated items and {len(visits):,} customers{sample}"
        f", who rated {np.median(visits):g} of them at the median{left_out}",
        f"standard deviations: {spread:.2g} of items' quality, {taste_spread:.2g} of tastes, "
        f"{noise:.2g} of noise",
        f"on held-out ratings the error is {noise:.3g}; with no tastes it is "
        f"{scale * error_of_biases:.3g}, and for one overall mean {scale:.3g}",
        *[LONG_TAIL] * rated.has_long_tail,
    )
    return RatingModel(
        ids=tuple(rated.item_ids[chosen]),
        low=float(rated.low),
        high=float(rated.high),
        is_binary=rated.is_binary,
        level=level,
        noise=noise,
        spread=spread,
        quality=scale * biases.items,
        quality_error=scale * biases.item_errors,
        factors=np.column_stack([np.ones(len(factors)), factors]),
        raters=raters.astype(np.float64),
        average=average,
        tastes=scale * np.column_stack([biases.people, tastes]),
        visits=np.cumsum(visits, dtype=np.float64),
        taste_spread=taste_spread,
        notes=notes,
        unit="repeat" if options.rating == "repeat" else "click" if rated.is_binary else "star",
        figures=figures,
        has_signal=_items_differ(standard, biases.people),
    )


def _items_differ(ratings: Sparse, leniency: Floats) -> bool:
    """An analysis of variance of the ratings by item, less each rater's leniency."""
    values = ratings.data - np.repeat(leniency, np.diff(ratings.indptr))
    values -= values.mean()
    counts, sums = np.bincount(ratings.indices), np.bincount(ratings.indices, values)
    between, groups = np.sum(sums**2 / counts.clip(1)), np.count_nonzero(counts)
    within, freedom = max(np.sum(values**2) - between, 1e-12), len(values) - groups
    ratio = between / (groups - 1) * freedom / within
    return bool(fdtrc(groups - 1, freedom, ratio) < _BY_CHANCE)


@attrs.frozen
class _Biases:
    """Random effects of people and items, whose variances are estimated with them by EM."""

    level: float
    people: Floats
    items: Floats
    item_errors: Floats
    item_variance: float

    @classmethod
    def fit(cls, ratings: Sparse) -> Self:
        rated = _like(ratings, np.ones(ratings.nnz))
        sides: list[tuple[Any, Floats]]
        sides = [(rated, ratings.sum(axis=1)), (rated.T, ratings.sum(axis=0))]
        counts: list[Floats] = [rated.sum(axis=1), rated.sum(axis=0)]
        effects = [np.zeros(size) for size in ratings.shape]
        errors, variances = list(effects), [0.1, 0.1]
        level, noise, squares = 0.0, 1.0, ratings.data @ ratings.data
        for _ in range(_BIAS_SWEEPS):
            for side, (mask, sums) in enumerate(sides):
                count, rest = counts[side], sums - mask @ effects[1 - side]
                errors[side] = 1 / (count / noise + 1 / variances[side])
                weights = errors[side] / noise
                level = (weights @ rest) / (weights @ count)
                effects[side] = weights * (rest - level * count)
                # MacKay's form of the update, which nears a variance of zero far sooner.
                freedom = np.sum(1 - errors[side] / variances[side])
                variances[side] = max(
                    float(effects[side] @ effects[side] / freedom), _LEAST_VARIANCE
                )
            people, items = effects[0], effects[1] + level
            missed = squares + 2 * people @ (rated @ items)
            for effect, count, (_, sums), error in zip(
                (people, items), counts, sides, errors, strict=True
            ):
                missed += count @ (effect**2 + error) - 2 * effect @ sums
            noise = max(float(missed) / ratings.nnz, _LEAST_VARIANCE)
        return cls(float(level), effects[0], effects[1], np.sqrt(errors[1]), float(variances[1]))

    def residuals(self, ratings: Sparse) -> Sparse:
        people = np.repeat(self.people, np.diff(ratings.indptr))
        return _like(ratings, ratings.data - self.level - people - self.items[ratings.indices])


def _validated(ratings: Sparse, dim: int) -> tuple[float, float, float]:
    """The penalty that best predicts held-out ratings, its error, and the error with no tastes."""
    hidden = scrambled(np.arange(ratings.nnz)) % _HELD_OUT == 0
    seen, held = _part(ratings, ~hidden), _part(ratings, hidden)
    biases = _Biases.fit(seen)
    seen, missed = biases.residuals(seen), biases.residuals(held).tocoo()
    errors = {np.inf: float(np.sqrt(np.mean(missed.data**2)))}
    for penalty in _PENALTIES:
        tastes, factors = _factorised(seen, dim, penalty)
        guess = np.vecdot(tastes[missed.row], factors[missed.col])
        errors[penalty] = float(np.sqrt(np.mean((missed.data - guess) ** 2)))
        if errors[penalty] > 1.001 * min(errors.values()):
            break
    best = min(errors, key=errors.__getitem__)
    return best, errors[best], errors[np.inf]


def _factorised(residuals: Sparse, dim: int, penalty: float) -> tuple[Floats, Floats]:
    """Tastes (people, dim) and factors (items, dim), by alternating ridge regressions."""
    people, items = residuals.shape
    if penalty == np.inf:
        return np.zeros((people, dim)), np.zeros((items, dim))
    rated = _like(residuals, np.ones(residuals.nnz))
    factors = scrambled(np.arange(items * dim)).reshape(items, dim) / 2.0**64 - 0.5
    for _ in range(_SWEEPS):
        tastes = _ridges(residuals, rated, factors, penalty)
        factors = _ridges(residuals.T, rated.T, tastes, penalty)
    return _ridges(residuals, rated, factors, penalty), factors


def _ridges(targets: _EitherWay, rated: _EitherWay, known: Floats, penalty: float) -> Floats:
    """Each row's regression on `known`, over the columns that it rated."""
    dim = known.shape[1]
    outer = (known[:, :, None] * known[:, None]).reshape(len(known), -1)
    grams = np.asarray(rated @ outer).reshape(-1, dim, dim) + penalty * np.eye(dim)
    solved: Floats = np.linalg.solve(grams, np.asarray(targets @ known)[..., None])[..., 0]
    return solved


def _part(ratings: Sparse, kept: Mask) -> Sparse:
    starts = np.concatenate([[0], kept.cumsum()])[ratings.indptr]
    return csr_array((ratings.data[kept], ratings.indices[kept], starts), ratings.shape)


def _like(pattern: Sparse, values: Floats) -> Sparse:
    return csr_array((values, pattern.indices, pattern.indptr), pattern.shape)
