"""From a fit of visitors' choices to the market's `sway`, `caution`, `buying` and `rated`."""

import attrs
import numpy as np
from scipy.special import betaincinv, expit, logit

from arena_worlds.market.choices import COUPON, CURVE, DOUBT, RATINGS, Choices, clusters
from arena_worlds.market.visits import Visits
from incentive_arena import Floats, Ints, Mask

FEWEST_SALES = 30
SURE = 3.0
"""The standard errors by which a response must exceed zero before anything is divided by it."""

# No shop follows the fitted rule exactly. These standard deviations are added for that: to the
# logarithm of sway, to caution and a share of it, and to the log-odds that coupons add to buying.
_SWAY_ERROR, _CAUTION_ERROR, _CAUTION_SHARE, _LIFT_ERROR = 0.14, 0.3, 0.1, 0.12
_WIDEST_SWAY, _WIDEST_CAUTION = 3.0, 4.0  # as a ratio, and as a difference
_DRAWS = 4_000


@attrs.frozen
class Measure:
    """An estimate and its 95% interval. What the log cannot tell is None."""

    mean: float | None = None
    low: float | None = None
    high: float | None = None

    @classmethod
    def of(cls, draws: Floats) -> Measure:
        low, mean, high = np.quantile(draws, [0.025, 0.5, 0.975]).tolist()
        return cls(mean, low, high)


def sway_and_caution(choices: Choices) -> tuple[Measure, Measure]:
    rng = np.random.default_rng(0)
    terms, errors = choices.shared_draws(_DRAWS, rng).T, rng.standard_normal((3, _DRAWS))
    if choices.surety(RATINGS) < SURE:
        return Measure(), Measure()
    stars, money = terms[RATINGS].clip(1e-9), (terms[COUPON] * (1 + terms[CURVE])).clip(1e-9)
    sway = stars / choices.scale.spread * choices.top / money * np.exp(_SWAY_ERROR * errors[0])
    low, high = np.quantile(sway, [0.025, 0.975]).tolist()
    is_told = choices.surety(COUPON) >= SURE and high <= _WIDEST_SWAY * low
    # That coupons moved nobody is a finding too, if any were offered: it bounds sway from below.
    bound = low if any(cells.coupon.any() for cells in choices.cells) and low < 1e6 else None
    caution = -terms[DOUBT] / stars * (1 + _CAUTION_SHARE * errors[1]) + _CAUTION_ERROR * errors[2]
    width = np.ptp(np.quantile(caution, [0.025, 0.975]))
    return (
        Measure.of(sway) if is_told else Measure(low=bound),
        Measure.of(caution) if width <= _WIDEST_CAUTION else Measure(),
    )


def buying(choices: Choices, visits: Visits) -> Measure:
    """The share who would have bought with no coupon on their shelf."""
    if visits.is_sale.all() or not visits.coupon.any():
        return share(visits.is_sale, visits.person)
    rng, rule, cells = np.random.default_rng(0), choices.rule, choices.cells[-1]
    unpaid = cells.sums(rule.pulls(cells, paid=False))
    some = slice(None, None, 1 + len(unpaid) // 500)
    draws = attrs.evolve(rule, buying=choices.draws(1_000, rng).buying[:, None])
    chances = draws.buys(unpaid[some], unpaid[some])[:, 0]
    odds = logit(np.average(chances, axis=1, weights=visits.weight[some]))
    best = logit(np.average(rule.buys(unpaid, unpaid), weights=visits.weight))
    lift = logit(visits.is_sale.mean()) - best
    errors = odds - np.median(odds) + _LIFT_ERROR * lift * rng.standard_normal(len(odds))
    return Measure.of(expit(best + errors))


def rated(visits: Visits) -> Measure:
    """Among the purchases that have had time to be rated."""
    number = np.arange(len(visits.bought))
    waits = visits.waits[visits.is_rated & (number < len(number) / 2)]
    wait = min(np.quantile(waits, 0.99) - 1, len(number) / 2) if len(waits) else 0
    due = visits.is_sale & (number < len(number) - wait)
    return share(visits.is_rated[due], visits.person[due])


def share(hits: Mask, people: Ints) -> Measure:
    """By Clopper and Pearson, with a count that allows for one person's visits being alike."""
    if not len(hits):
        return Measure()
    mean, count = float(hits.mean()), float(len(hits))
    if variance := np.sum(np.bincount(clusters(people), hits - mean) ** 2) / count**2:
        count = min(count, mean * (1 - mean) / variance)
    yes, no = mean * count, (1 - mean) * count
    low = float(betaincinv(yes, no + 1, 0.025)) if yes else 0.0
    return Measure(mean, low, float(betaincinv(yes + 1, no, 0.975)) if no else 1.0)
