"""What a campaign changed: its own visits, played again by the fitted rule with no coupons.

Customers who were offered nothing are no control group, since they read the ratings that the
coupons bought. So the comparison is with a shop in which those ratings were never bought.
"""

import collections
from collections.abc import Sequence

import attrs
import numpy as np
from scipy.sparse import csr_array

from arena_worlds.market import behaviour
from arena_worlds.market.behaviour import FEWEST_SALES, SURE
from arena_worlds.market.choices import COUPON, RATINGS, Choices, Rule
from arena_worlds.market.qualities import Qualities, Scale
from arena_worlds.market.visits import Visits
from incentive_arena import Floats, Ints

DRAWS = 200
_STEPS = 100  # at each of which the public record is brought up to date
_MOST_CELLS = 20_000
_CAUTION_ERROR = 0.8  # as a log seldom shows how an unrated item fares with no coupon
_ANYWAY_ERROR, _GAIN_ERROR = 0.15, 0.18  # in logarithms, as no shop follows the rule exactly


@attrs.frozen(eq=False)
class Effect:
    """Running totals, with the campaign less without it."""

    visits: Ints
    paid: Floats
    """(steps,)"""
    stars: Floats
    sales: Floats
    """(draws, steps). A visit with no sale counts as many stars as the average unpaid sale."""


def measured(
    visits: Visits, earlier: Sequence[Visits], scale: Scale, horizon: int
) -> tuple[Floats | None, Effect | None, str]:
    """What `anyway` and `effect` give, or None and the reason. `earlier` logs help the fit."""
    if not visits.payment[visits.sample].any():
        return None, None, "no coupon has been used yet"
    if sum(log.is_chosen.sum() for log in [*earlier, visits]) < FEWEST_SALES:
        return None, None, f"there are fewer than {FEWEST_SALES} purchases to learn from"
    choices = Choices.fit([*earlier, visits], scale)
    if choices.surety(COUPON) < SURE:
        why = "the log cannot tell a coupon's pull from that of the items that had one"
        return None, None, f"{why}; more visits may, and so may a pilot with random coupons"
    ratings, share = visits.rating[visits.is_rated], anyway(choices, visits)
    if len(ratings) < FEWEST_SALES or not np.ptp(ratings):
        why = f"it needs {FEWEST_SALES} ratings, not all alike, and there are {len(ratings):,}"
        return share, None, why
    return share, effect(choices, visits, horizon, behaviour.rated(visits).mean or 0.0), ""


def effect(choices: Choices, visits: Visits, horizon: int, rated: float) -> Effect:
    """Visits after the log's last, up to `horizon`, have its latest shelves and no coupons."""
    rng, count, shelves = np.random.default_rng(0), len(visits.bought), len(visits.sample)
    rule = choices.draws(DRAWS, rng)
    errors = _CAUTION_ERROR * rule.shared[:, [RATINGS]] * rng.standard_normal((DRAWS, 1))
    shop = _Shop(choices, visits, rule, choices.qualities(visits, DRAWS, rng), errors)
    edges = np.unique(np.linspace(0, shelves, _STEPS + 1).astype(int))
    ends = np.append(visits.sample, count)[edges[1:]]
    lag = round(float(np.median(visits.waits[visits.is_rated])) * len(ends) / count)
    raters, total = choices.records[-1]
    unpaid, totals = _Record(raters, total, lag), []
    for first, last, end in zip(edges, edges[1:], ends, strict=False):
        kept, middle = np.arange(first, last), (visits.sample[first] + end) // 2
        size = end - visits.sample[first]
        real = shop.play(kept, size, shop.record_at(middle), paid=True)
        other = shop.play(kept, size, unpaid, paid=False)
        unpaid.add(*shop.ratings(*other, rated, rng))
        totals.append([each.sum(axis=1) for each in (*real, *other)])

    later = np.unique(np.linspace(count, max(horizon, count), _STEPS // 2 + 1).astype(int))
    real_record, unpaid.lag = shop.record_at(count), 0
    for size in np.diff(later):
        kept = np.unique(rng.integers(shelves * 9 // 10, shelves, 100))
        totals.append([])
        luck = rng.integers(2**63)  # shared, so that two like records stay alike
        for record in real_record, unpaid:
            sold = shop.play(kept, size, record, paid=False)
            record.add(*shop.ratings(*sold, rated, np.random.default_rng(luck)))
            totals[-1] += [each.sum(axis=1) for each in sold]
    sales, stars, other_sales, other_stars = np.transpose(totals, (1, 2, 0)).cumsum(axis=2)
    usual = (other_stars / other_sales)[:, len(ends) - 1, None]
    at, more = np.append(ends, later[1:]), sales - other_sales
    paid = visits.payment.cumsum()[at.clip(max=count) - 1]
    factor = rng.lognormal(0, _GAIN_ERROR, (DRAWS, 1))
    return Effect(at, paid, factor * (stars - other_stars - usual * more), factor * more)


def anyway(choices: Choices, visits: Visits) -> Floats:
    """(draws,): the share of the money paid to people who would have taken the item unpaid."""
    rng, payment = np.random.default_rng(0), visits.payment[visits.sample] * visits.weight
    (paid,) = payment.nonzero()
    cells, kept = choices.cells[-1], np.zeros(len(payment), bool)
    kept[paid[:: 1 + len(paid) * len(cells.item) // len(payment) // _MOST_CELLS]] = True
    cells, rule = cells.only(kept), choices.draws(DRAWS, rng)
    pulls = rule.pulls(cells), rule.pulls(cells, paid=False)
    rivals, leaving, chances = [], [], []
    for pull in pulls:
        whole, own = cells.sums(pull), pull[:, cells.is_chosen]
        chances.append(rule.buys(whole, cells.sums(pulls[1])).clip(1e-12) * own / whole)
        rivals.append(pull / own[:, cells.shelf])
        leaving.append(1 / chances[-1] - whole / own)
    # The chance that one draw of a logit's noise picks the item both with coupons and without.
    both = 1 / (cells.sums(np.maximum(*rivals)) + np.maximum(*leaving))
    shares = np.average(both / chances[0], axis=1, weights=payment[kept]).clip(1e-9, 1)
    # Which of these few people it was is a matter of chance too.
    buyers = payment[kept].sum() ** 2 / np.sum(payment[kept] ** 2) * len(paid) / kept.sum()
    shares = shares ** np.exp(_ANYWAY_ERROR * rng.standard_normal(DRAWS))
    drawn: Floats = rng.binomial(round(buyers), shares) / round(buyers)
    return drawn


@attrs.define
class _Record:
    """Each item's number of ratings and their total, and those that are not yet public."""

    raters: Floats
    total: Floats
    lag: int = 0
    waiting: collections.deque[tuple[Floats, Floats]] = attrs.Factory(collections.deque)

    def add(self, raters: Floats, total: Floats) -> None:
        self.waiting.append((raters, total))
        while len(self.waiting) > self.lag:
            raters, total = self.waiting.popleft()
            self.raters, self.total = self.raters + raters, self.total + total


@attrs.frozen(eq=False)
class _Shop:
    choices: Choices
    visits: Visits
    rule: Rule
    qualities: Qualities
    errors: Floats
    """(draws, 1): in the appeal of an item that has neither ratings nor a coupon."""

    def record_at(self, visit: int) -> _Record:
        scale, (raters, total) = self.choices.scale, self.choices.records[-1]
        count, more = self.visits.ratings_seen(np.arange(len(raters)), visit)
        return _Record(raters + count, total + (more - count * scale.level) / scale.spread)

    def play(self, kept: Ints, size: int, record: _Record, paid: bool) -> tuple[Floats, Floats]:
        """(draws, items): the expected sales and stars of `size` visits to shelves like these."""
        visits, cells, rule = self.visits, self.choices.cells[-1], self.rule
        first, last = np.searchsorted(cells.shelf, [kept, kept + 1])
        starts = np.cumulative_sum(last - first, include_initial=True)
        at = np.arange(starts[-1]) + np.repeat(first - starts[:-1], last - first)

        def offers(coupons: Floats) -> tuple[Ints, Floats, csr_array[np.float64]]:
            """Each different pair of an item and a coupon is worked out once."""
            pairs, pair = np.unique_inverse(visits.item[at] + 1j * coupons)
            item = pairs.real.astype(np.int64)
            seen = record.raters[..., item], record.total[..., item]
            appeal = rule.appeal(self.choices.places[-1][item], *seen, pairs.imag)
            bent = rule.bent(appeal + self.errors * (pairs.imag == 0) / (1 + seen[0]))
            return item, bent, csr_array((np.ones(len(at)), pair, starts))

        item, bent, shelves = offers(np.zeros(len(at)))
        whole = unpaid = np.exp(bent) @ shelves.T
        if paid and cells.coupon[at].any():
            item, bent, shelves = offers(cells.coupon[at])
            whole = np.exp(bent) @ shelves.T
        each = rule.buys(whole, unpaid).clip(1e-12) / whole
        weighted = each * visits.weight[kept] * size / visits.weight[kept].sum()
        sales = np.exp(bent) * (weighted @ shelves)
        surprise = -sales * bent - np.exp(bent) * ((weighted * np.log(each)) @ shelves)
        stars = sales * self.qualities.quality[:, item]
        stars += self.qualities.pickiness[:, None] * surprise
        shape = len(item), len(visits.ids)
        by_item = csr_array((np.ones(len(item)), item, np.arange(len(item) + 1)), shape)
        return sales @ by_item, stars @ by_item

    def ratings(
        self, sales: Floats, stars: Floats, rated: float, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        scale, noise = self.choices.scale, rng.standard_normal(sales.shape)
        count = rng.poisson(rated * sales).astype(np.float64)
        total = count * stars / sales.clip(1e-300) + scale.noise * np.sqrt(count) * noise
        return count, total / scale.spread
