"""How the visitors in some logs chose: which item, and whether to buy at all.

An item's appeal is a sum of its public average, the doubt left by its few ratings, its coupon and
an effect of its own, such as its price or its picture. Buyers choose by a conditional logit on a
bent line through that sum. The bends let the noise be other than the logit's, which would bias a
comparison of large coupons with small differences in ratings. Whether a visitor buys is a logistic
regression on the appeal of their whole shelf.
"""

import functools
from collections.abc import Sequence
from typing import Self

import attrs
import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from arena_worlds.market.qualities import Qualities, Scale
from arena_worlds.market.visits import Visits
from incentive_arena import Floats, Ints, Mask

RATINGS, DOUBT, COUPON, WEIGHT, CURVE, BLUR = range(6)
_BENDS = slice(6, 9)
_SHARED = 9
_KNOTS = (0.2, 0.5, 0.8)  # quantiles of the appeal of what was bought
# People value money unequally. So the first part of a coupon moves more of them than the last,
# which is the curve, and an item's ratings decide less when it has a coupon, which is the blur.
_PRIOR_MEAN = np.array([0, 0, 0, 0, 0.2, -0.15, 0, 0, 0])
_PRIOR = np.array([5.0, 10.0, 20.0, 0.7, 0.2, 0.2, 0.25, 0.25, 0.25])  # standard deviations
_BUYING_PRIOR = np.array([10.0, 1.0, 0.3, 0.5])
_OWN_EFFECTS = 400  # for the items that were bought most
_MOST_STEPS = 40


@attrs.frozen(eq=False)
class Cells:
    """Items on shelves. Ratings are in spreads from the level, and coupons as shares of `top`."""

    shelf: Ints
    item: Ints
    raters: Floats
    total: Floats
    coupon: Floats
    is_chosen: Mask

    def only(self, shelves: Mask) -> Cells:
        kept = shelves[self.shelf]
        shelf, *rest = (column[kept] for column in attrs.astuple(self, recurse=False))
        return Cells((shelves.cumsum() - 1)[shelf], *rest)

    @functools.cached_property
    def starts(self) -> Ints:
        return np.flatnonzero(np.diff(self.shelf, prepend=-1))

    def sums(self, values: Floats) -> Floats:
        """For each shelf, along the last axis."""
        return np.add.reduceat(values, self.starts, axis=-1)


@attrs.frozen(eq=False)
class Rule:
    """A way of choosing. With a first axis on its arrays, it is many at once."""

    shared: Floats
    own: Floats
    buying: Floats
    weight: float
    knots: Floats

    def appeal(self, item: Ints, raters: Floats, total: Floats, coupon: Floats | float) -> Floats:
        terms = np.moveaxis(self.shared[..., None], -2, 0)
        weight = self.weight * np.exp(terms[WEIGHT])
        belief = (terms[RATINGS] * total + terms[DOUBT] * weight) / (weight + raters)
        belief = belief * (1 + terms[BLUR] * coupon**2)
        money = terms[COUPON] * coupon * (1 + terms[CURVE] * (1 - coupon))
        appeal: Floats = belief + money + self.own[..., item]
        return appeal

    def bent(self, appeal: Floats) -> Floats:
        """The logarithm of an item's pull: its chance is its share of its shelf's pull."""
        bent = appeal.copy()
        for bend, knot in zip(self.shared[..., _BENDS].T, self.knots, strict=False):
            bent += bend[..., None] * _hinge(appeal - knot)
        return bent.clip(-200, 200)

    def pulls(self, cells: Cells, paid: bool = True) -> Floats:
        appeal = self.appeal(cells.item, cells.raters, cells.total, cells.coupon * paid)
        return np.exp(self.bent(appeal))

    def buys(self, pull: Floats, unpaid: Floats) -> Floats:
        """The chance of a sale, from a shelf's pull with its coupons and without them."""
        odds: Floats = np.matvec(_buying_terms(pull, unpaid), self.buying)
        return expit(odds)


@attrs.frozen(eq=False)
class Choices:
    """The best rule, and the doubt around it."""

    rule: Rule
    covariance: Floats
    """Of the shared terms, and then of the own effects of the items in `with_own`."""
    with_own: Ints
    buying_covariance: Floats
    scale: Scale
    top: float
    """The largest coupon."""
    cells: list[Cells]
    places: list[Ints]
    records: list[tuple[Floats, Floats]]
    """For each log: its cells, its items' places in the rule, and their first counts and totals."""

    @classmethod
    def fit(cls, logs: Sequence[Visits], scale: Scale) -> Self:
        """Each log must have a visit, and one of them a purchase from its shelf."""
        ids = {id: None for visits in logs for id in visits.ids}
        place = {id: number for number, id in enumerate(ids)}
        top = max(float(visits.coupon.max()) for visits in logs) or 1.0
        places = [np.array([place[id] for id in visits.ids]) for visits in logs]
        unknown, parts, records = np.zeros(len(ids)), [], []
        for visits, at in zip(logs, places, strict=True):
            average, variance = _averages(visits, scale)
            unknown[at] = np.maximum(unknown[at], variance)
            records.append((visits.raters, visits.raters * average))
            item = visits.item
            count, total = visits.ratings_seen(item, visits.sample[visits.shelf])
            total = (total - count * scale.level) / scale.spread + records[-1][1][item]
            raters, coupon = count + visits.raters[item], visits.coupon / top
            parts.append(Cells(visits.shelf, at[item], raters, total, coupon, visits.is_chosen))
        cells = _joined(parts)
        buyers = cells.only(cells.sums(cells.is_chosen.astype(float)) > 0)
        rule, covariance, with_own = _which_item(buyers, scale.weight, unknown)
        terms = _buying_terms(cells.sums(rule.pulls(cells)), cells.sums(rule.pulls(cells, False)))
        sold = np.concatenate([visits.is_sale[visits.sample] for visits in logs])
        people = np.concatenate([visits.person[visits.sample] for visits in logs])
        buying, doubt = _whether(terms, sold, people)
        rule = attrs.evolve(rule, buying=buying)
        return cls(rule, covariance, with_own, doubt, scale, top, parts, places, records)

    def draws(self, count: int, rng: np.random.Generator) -> Rule:
        rule = self.rule
        errors = _normal(self.covariance, count, rng)
        own = np.tile(rule.own, (count, 1))
        own[:, self.with_own] += errors[:, _SHARED:]
        buying = rule.buying + _normal(self.buying_covariance, count, rng)
        return attrs.evolve(rule, shared=rule.shared + errors[:, :_SHARED], own=own, buying=buying)

    def shared_draws(self, count: int, rng: np.random.Generator) -> Floats:
        return self.rule.shared + _normal(self.covariance[:_SHARED, :_SHARED], count, rng)

    def surety(self, term: int) -> float:
        """How many standard errors a term is above zero."""
        return float(self.rule.shared[term] / self.covariance[term, term] ** 0.5)

    def qualities(self, visits: Visits, draws: int, rng: np.random.Generator) -> Qualities:
        """Of the items of the last log, which `visits` must be."""
        cells, rule = self.cells[-1], self.rule
        pulls = rule.pulls(cells)
        whole = cells.sums(pulls)
        chance = (rule.buys(whole, cells.sums(rule.pulls(cells, False))) / whole)[cells.shelf]
        found = -np.log((chance * pulls)[cells.is_chosen])
        # A purchase whose shelf was not kept is given the usual surprise of its item.
        item, items = visits.item[cells.is_chosen], len(visits.ids) + 1
        usual = np.bincount(item, found, items) + found.sum() / max(len(found), 1)
        surprise = (usual / (np.bincount(item, minlength=items) + 1))[visits.bought]
        surprise[visits.sample[cells.shelf[cells.is_chosen]]] = found
        return Qualities.fit(visits, self.scale, surprise, draws, rng)


def clusters(people: Ints) -> Ints:
    """A number for each person, and one of its own for each visit of a stranger."""
    return np.unique_inverse(np.where(people < 0, -1 - np.arange(len(people)), people))[1]


def _averages(visits: Visits, scale: Scale) -> tuple[Floats, Floats]:
    """Each item's first average, or what the log's ratings suggest of it, and its variance."""
    average, is_known = (visits.average - scale.level) / scale.spread, ~np.isnan(visits.average)
    found = Qualities.fit(visits, scale, 0 * visits.rating, 100, np.random.default_rng(0))
    guesses, trust = found.quality / scale.spread, visits.raters / (visits.raters + scale.weight)
    return np.where(is_known, average, guesses.mean(0)), ~is_known * trust**2 * guesses.var(0)


def _joined(parts: Sequence[Cells]) -> Cells:
    firsts = np.cumsum([0, *(len(part.starts) for part in parts)])
    shifted = [attrs.evolve(p, shelf=p.shelf + n) for p, n in zip(parts, firsts, strict=False)]
    columns = zip(*(attrs.astuple(part, recurse=False) for part in shifted), strict=True)
    return Cells(*map(np.concatenate, columns))


def _which_item(cells: Cells, weight: float, unknown: Floats) -> tuple[Rule, Floats, Ints]:
    """By Fisher scoring, with the items' own effects as random effects of unknown variance."""
    sales = np.bincount(cells.item[cells.is_chosen], minlength=len(unknown))
    with_own = np.argsort(-sales, kind="stable")[:_OWN_EFFECTS]
    rule = Rule(_PRIOR_MEAN, np.zeros(len(unknown)), np.zeros(4), weight, np.zeros(0))
    variance = 0.1
    for step in range(_MOST_STEPS):
        own = variance + rule.shared[RATINGS] ** 2 * unknown[with_own]
        precision = np.concatenate([_PRIOR**-2, 1 / own])
        values = np.concatenate([rule.shared - _PRIOR_MEAN, rule.own[with_own]])
        score, information = _slopes(rule, cells, with_own)
        covariance = np.linalg.inv(information + np.diag(precision))
        score -= precision * values
        move, before = covariance @ score, _misfit(rule, cells) + precision @ values**2 / 2
        left = move @ score
        for _ in range(20):
            tried, effects = values + move, rule.own.copy()
            effects[with_own] = tried[_SHARED:]
            moved = attrs.evolve(rule, shared=_PRIOR_MEAN + tried[:_SHARED], own=effects)
            if _misfit(moved, cells) + precision @ tried**2 / 2 <= before:
                rule = moved
                break
            move /= 2
        if left < 20:  # the variance's own score means little far from the top
            told = (own - covariance.diagonal()[_SHARED:]) / own**2
            change = np.sum((rule.own[with_own] / own) ** 2 - told) / (told @ told + 1)
            variance, old = float(np.clip(variance + change, max(variance / 4, 2e-3), 25)), variance
            left += (variance - old) ** 2 * (told @ told) / 2
        if len(rule.knots) and left < 0.05:
            break
        if not len(rule.knots) and (left < 5 or step > _MOST_STEPS / 2):
            appeal = rule.appeal(cells.item, cells.raters, cells.total, cells.coupon)
            rule = attrs.evolve(rule, knots=np.quantile(appeal[cells.is_chosen], _KNOTS))
    return rule, covariance, with_own


def _misfit(rule: Rule, cells: Cells) -> float:
    pulls = rule.pulls(cells)
    return float(-np.log(pulls[cells.is_chosen] / cells.sums(pulls)).sum())


def _slopes(rule: Rule, cells: Cells, with_own: Ints) -> tuple[Floats, Floats]:
    """The score and the Fisher information of the shared terms and the own effects."""
    appeal = rule.appeal(cells.item, cells.raters, cells.total, cells.coupon)
    chance = np.exp(rule.bent(appeal))
    chance /= cells.sums(chance)[cells.shelf]
    weight = rule.weight * np.exp(rule.shared[WEIGHT])
    doubt, average = weight / (weight + cells.raters), cells.total / (weight + cells.raters)
    by_weight = doubt * (rule.shared[DOUBT] * (1 - doubt) - rule.shared[RATINGS] * average)
    slope, terms = np.ones(len(appeal)), np.zeros((_SHARED, len(appeal)))
    for row, knot in enumerate(rule.knots, _BENDS.start):
        terms[row] = _hinge(appeal - knot)
        slope += rule.shared[row] * terms[row] / (2 * terms[row] - appeal + knot)
    curve = cells.coupon * (1 - cells.coupon)
    by_coupon, by_curve = cells.coupon + rule.shared[CURVE] * curve, rule.shared[COUPON] * curve
    by_blur = (rule.shared[RATINGS] * average + rule.shared[DOUBT] * doubt) * cells.coupon**2
    terms[: _BENDS.start] = [average, doubt, by_coupon, by_weight, by_curve, by_blur]
    terms[[RATINGS, DOUBT, WEIGHT]] *= 1 + rule.shared[BLUR] * cells.coupon**2
    terms[: _BENDS.start] *= slope
    terms -= cells.sums(terms * chance)[:, cells.shelf]
    missed: Floats = cells.is_chosen - chance
    items, share = len(rule.own), chance * slope

    def by_item(values: Floats) -> Floats:
        return np.bincount(cells.item, values, items)[with_own].astype(np.float64)

    rows = np.append(cells.starts, len(share))
    shares = csr_array((share, cells.item, rows), (len(cells.starts), items))[:, with_own]
    cross = np.array([by_item(row * share) for row in terms])
    among_own = np.diag(by_item(share * slope)) - _gram(shares)
    information = np.block([[(terms * chance) @ terms.T, cross], [cross.T, among_own]])
    return np.concatenate([terms @ missed, by_item(missed * slope)]), information


def _gram(rows: csr_array[np.float64]) -> Floats:
    """A dense product is the faster, a few thousand rows at a time."""
    pages = (rows[first : first + 4096].toarray() for first in range(0, rows.shape[0], 4096))
    return np.asarray(sum(page.T @ page for page in pages))


def _hinge(beyond: Floats) -> Floats:
    """A smooth max(0, x)."""
    return (beyond + np.sqrt(beyond * beyond + 1)) / 2


def _buying_terms(pull: Floats, unpaid: Floats) -> Floats:
    lift = np.log(pull / unpaid).clip(0)
    return np.stack([np.ones_like(lift), np.log(pull), lift, np.log1p(lift)], axis=-1)


def _whether(terms: Floats, sold: Mask, people: Ints) -> tuple[Floats, Floats]:
    """A logistic regression, whose errors allow for one person's visits being alike."""
    values, precision = np.zeros(4), np.diag(_BUYING_PRIOR**-2)
    if sold.all():
        return np.array([30.0, 0, 0, 0]), 1e-12 * np.eye(4)
    for _ in range(_MOST_STEPS):
        chance = expit(terms @ values)
        scores = terms.T * (sold - chance)
        inverse = np.linalg.inv((terms.T * chance * (1 - chance)) @ terms + precision)
        values += (move := inverse @ (scores.sum(axis=1) - precision @ values))
        if np.abs(move).max() < 1e-6:
            break
    by_person = np.array([np.bincount(clusters(people), row) for row in scores])
    robust = inverse @ (by_person @ by_person.T + precision) @ inverse
    # With few people the robust form is itself too small.
    return values, robust if np.trace(np.linalg.solve(inverse, robust)) > 4 else inverse


def _normal(covariance: Floats, count: int, rng: np.random.Generator) -> Floats:
    return rng.standard_normal((count, len(covariance))) @ np.linalg.cholesky(covariance).T
