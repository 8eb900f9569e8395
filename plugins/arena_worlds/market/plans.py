"""Finds the best way to pay in one market, and measures a plan in any.

A plan and its budget are chosen on some seeds and measured on others, since the best of many
noisy figures is too high.
"""

import math
from collections.abc import Callable, Mapping, Sequence

import attrs
import numpy as np

from arena_worlds.market.decision import Pilot, Plan, rounded_up
from arena_worlds.market.figures import Figure
from arena_worlds.market.gains import UNPAID, Gain, require_no_failure
from arena_worlds.market.scenario import Market
from incentive_arena import InputError, Results
from incentive_arena.support import MIN_SEEDS, Entry, MechanismInfo

type _Point = tuple[int, int]
"""Steps from the first bonus that is tried, in payment and in ratings."""

FLAGSHIP = "trial-auction"
_PAYMENT_STEP, _RATINGS_STEP = 1.7, 2.5
_MOST_MOVES = 6
_AS_MUCH = 0.9  # of the best gain; within that, the plan that risks least money wins
_UNCAPPED_SHARE = 0.9  # of campaigns that the budget lets run their course
_COIN = 0.01
_PILOT_VISITS = 5_000
_PILOT_PAYMENT = 4.5  # in standard deviations of appeal; half as much moves too few people


@attrs.define
class Search:
    """The candidates tried so far in one market, on the seeds that choose."""

    play: Callable[..., Results]
    market: Market
    seeds: int
    budget: float | None
    gains: dict[str, Gain] = attrs.Factory(dict)
    not_applicable: dict[str, str] = attrs.Factory(dict)
    _entries: dict[str, Entry] = attrs.Factory(dict)
    _infos: dict[str, MechanismInfo] = attrs.Factory(dict)

    def named(self, mechanisms: Sequence[str]) -> None:
        market = self.market
        names = [name for name in dict.fromkeys([UNPAID, *mechanisms]) if name not in self._entries]
        if not names:
            return
        rules = {"seeds": self.seeds, "budget": self.budget, "price": 1 / market.worth}
        results = self.play(names, scenarios={"market": market}, **rules)
        require_no_failure(results)
        self._entries |= {entry.mechanism: entry for entry in results.entries}
        self._infos |= {info.name: info for info in results.mechanisms}
        for entry in results.entries:
            if entry.track != "gap":
                raise InputError(f"{entry.mechanism} sees customers' tastes, which a shop does not")
            if entry.status == "not-applicable":
                self.not_applicable[entry.mechanism] = str(entry.error)
            elif entry.mechanism != UNPAID:
                unpaid = self._entries[UNPAID]
                self.gains[entry.mechanism] = Gain.of(entry, unpaid, market.worth, market.margin)

    def bonuses(self, moves: int = _MOST_MOVES) -> None:
        """Try bonuses around the best so far, until it has been tried on every side.

        No coupon is below a coin, and none is for an item that is already well rated.
        """
        points: dict[str, _Point] = {}
        across, up = 0, 0
        for _ in range(1 + moves):
            for step in (0, 0), (-1, 0), (1, 0), (0, -1), (0, 1):
                point = across + step[0], up + step[1]
                points.setdefault(_bonus(self.market, point), point)
            self.named(list(points))
            leader = _winner({name: self.gains[name] for name in points})
            # Among plans that gain nothing the smallest loses least, which leads nowhere.
            if points[leader] == (across, up) or _promise(self.gains[leader])[0] == 0:
                return
            across, up = points[leader]

    def plan(self, first_seed: int, seeds: int) -> Plan:
        """The winner, with its budget, measured on other seeds."""
        name = _winner(self.gains)
        budget = min(_budget(self._entries[name]), math.inf if self.budget is None else self.budget)
        info = self._infos[name]
        markets, spec = {"market": self.market}, str(info.spec)
        gain = measured(self.play, markets, spec, budget, first_seed, seeds)["market"]
        return Plan(spec, _in_words(info), budget, gain)


def measured(
    play: Callable[..., Results],
    markets: Mapping[str, Market],
    spec: str,
    budget: float | None,
    first_seed: int,
    seeds: int,
) -> dict[str, Gain]:
    """One plan's gain in each market. A mechanism that sees the price is shown the first's."""
    price = 1 / next(iter(markets.values())).worth
    rules = {"first_seed": first_seed, "seeds": seeds, "budget": budget, "price": price}
    results = play([UNPAID, spec], scenarios=markets, **rules)
    require_no_failure(results)
    unpaid = {e.scenario: e for e in results.entries if e.mechanism == UNPAID}
    return {
        e.scenario: Gain.of(e, unpaid[e.scenario], market.worth, market.margin)
        for e in results.entries
        if e.mechanism != UNPAID and e.status == "ok" and (market := markets[e.scenario])
    }


def pilot_for(play: Callable[..., Results], market: Market, figures: Mapping[str, Figure]) -> Pilot:
    """A pilot whose coupons would move even the most reluctant customers that are plausible."""
    caution = figures["user.caution"].high if "user.caution" in figures else 0.0
    given_up = _appeal(market) + caution * market.pool.spread
    stars = max(_PILOT_PAYMENT * _appeal(market), 1.5 * given_up)
    payment = _in_coins(figures["sway"].high * stars)
    spec, short = f"pilot:payment={payment:.10g}", attrs.evolve(market, horizon=_PILOT_VISITS)
    results = play([spec], scenarios={"market": short}, seeds=MIN_SEEDS)
    require_no_failure(results)
    (entry,) = results.entries
    return Pilot(spec, _PILOT_VISITS, float(np.mean(entry.compensation)), _budget(entry))


def _bonus(market: Market, point: _Point) -> str:
    """A payment on the scale of what a customer gives up, for as long as ratings still inform."""
    model = market.pool
    doubt = max(getattr(market.user, "caution", 0.0), 0.0) * model.spread
    leaving = (
        0.0 if market.outside is None else max(market.outside + market.origin - model.level, 0)
    )
    given_up = (_appeal(market) + leaving) / 2 + 0.75 * doubt
    # This many ratings weigh as much as what customers presume.
    weight = min((market.noise / model.spread) ** 2, market.horizon / len(model.ids))
    payment = _in_coins(market.sway * given_up * _PAYMENT_STEP ** point[0])
    # Past the ratings of old items, it would be a discount on the whole range.
    most = max(model.raters.min(), 0.75 * weight * _RATINGS_STEP)
    ratings = math.ceil(min(0.75 * weight * _RATINGS_STEP ** point[1], most))
    return f"launch-bonus:payment={payment:.10g},ratings={ratings}"


def _appeal(market: Market) -> float:
    return math.hypot(market.pool.spread, market.pool.taste_spread)


def _in_coins(amount: float) -> float:
    return rounded_up(math.ceil(amount / _COIN) * _COIN)


def _budget(entry: Entry) -> float:
    return rounded_up(float(np.quantile(entry.compensation, _UNCAPPED_SHARE)))


def _winner(gains: Mapping[str, Gain]) -> str:
    best = max(gains, key=lambda name: _promise(gains[name]))
    if (most := gains[best].net.mean) <= 0:
        return best
    near = (name for name, gain in gains.items() if gain.net.mean >= _AS_MUCH * most)
    return min(near, key=lambda name: gains[name].paid.mean)


def _promise(gain: Gain) -> tuple[int, float]:
    """If every plan loses money, the smallest loses least; sure stars for the money say more."""
    if gain.net.mean > 0:
        return 2, gain.net.mean
    return (0, gain.net.mean) if gain.break_even is None else (1, -gain.break_even)


def _in_words(plan: MechanismInfo) -> str:
    if str(plan.spec).partition(":")[0] != "launch-bonus":
        return plan.description
    rule = "Offer {payment:g} for taking any item that has fewer than {ratings} ratings."
    return rule.format(**plan.parameters)
