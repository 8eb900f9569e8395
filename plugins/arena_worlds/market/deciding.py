"""Whether to pay in a market, how, and how much.

The plan and its budget are chosen on some seeds and measured on others, since the best of many
noisy figures is too high.
"""

import functools
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from arena_worlds.market.customer import Customer
from arena_worlds.market.decision import Decision, Plan, rounded_up
from arena_worlds.market.gains import UNPAID, Gain, gains
from arena_worlds.market.scenario import Market
from incentive_arena import InputError, Results, compare, worlds
from incentive_arena.support import MIN_SEEDS, MechanismInfo

_PAYMENTS = (0.4, 1, 2)  # in standard deviations of an item's appeal, beyond any caution
_RATINGS = (0.5, 1.5, 4.5)  # in the number at which ratings weigh as much as the prior
_UNCAPPED_SHARE = 0.9  # of campaigns that the budget lets run their course
_MARKET = "market"


def decide(
    market: str | Market,
    mechanisms: str | Sequence[str] = (),
    *,
    budget: float | None = None,
    seeds: int = 32,
    what_if: bool = True,
    plugins: Any = (),
    **workers: Any,
) -> Decision:
    """Choose among `mechanisms`, by default bonuses sized to the market, and measure the choice.

    `budget` is the most that may be spent. `workers` are `compare`'s, such as `jobs`.
    """
    if seeds < MIN_SEEDS:
        raise InputError(f"seeds must be at least {MIN_SEEDS}, got {seeds}")
    given = [mechanisms] if isinstance(mechanisms, str) else list(mechanisms)
    for spec in given:
        if ":" not in spec and re.split(r"[.=]", spec)[0] in attrs.fields_dict(Market):
            raise InputError(f"{spec} is for the market; join it on with a comma, and no space")
    prepared = prepared_market(market, plugins)
    fewer = max(MIN_SEEDS, seeds // 2)
    trials = _Trials(functools.partial(compare, plugins=plugins, **workers), given, budget, fewer)
    plan, candidates = trials.best(prepared, fewer, seeds)

    # Try to overturn the answer. Where it is no, a plan that suits the change may well exist.
    others: dict[str, Plan] = {}
    if what_if and plan.pays:
        found = trials.measured(
            _changed(prepared, _against(prepared)), plan.spec, plan.budget, fewer
        )
        others = {change: attrs.evolve(plan, gain=gain) for change, gain in found.items()}
    elif what_if:
        markets = _changed(prepared, _in_favour(prepared))
        others = {change: trials.best(m, MIN_SEEDS, fewer)[0] for change, m in markets.items()}
    return Decision(prepared, plan, seeds, others, candidates)


def prepared_market(market: str | Market, plugins: Any = ()) -> Market:
    """From a spec, an instance, or a file's path with any parameters after it."""
    if isinstance(market, str) and ":" not in market and Path(market).suffix:
        market = f"market:file={market}"
    if isinstance(market, str | Market):
        prepared = worlds(market, [], plugins=plugins)[0]
        if isinstance(prepared, Market):
            return prepared
    raise InputError(
        "a decision needs a market, as in market:file=ratings.csv or Market.from_frame(frame)"
    )


@attrs.frozen
class _Trials:
    play: Callable[..., Results]
    mechanisms: Sequence[str]
    budget: float | None
    first_fresh_seed: int

    def best(self, market: Market, choosing: int, measuring: int) -> tuple[Plan, dict[str, Gain]]:
        """The plan, and every candidate's gain on the seeds that chose it."""
        names = [UNPAID, *(self.mechanisms or _bonuses(market))]
        rules = {"budget": self.budget, "price": 1 / market.worth}
        trial = self.play(names, scenarios={_MARKET: market}, seeds=choosing, **rules)
        for entry in trial.entries:
            if entry.track != "gap":
                raise InputError(f"{entry.mechanism} sees customers' tastes, which a shop does not")
            if entry.status == "not-applicable":
                raise InputError(f"{entry.mechanism} cannot play this market: {entry.error}")
        if not (candidates := {name: gain for (name, _), gain in gains(trial).items()}):
            raise InputError("name a mechanism that pays")
        name = max(candidates, key=lambda name: _promise(candidates[name]))
        spent = next(entry.compensation for entry in trial.entries if entry.mechanism == name)
        budget = rounded_up(float(np.quantile(spent, _UNCAPPED_SHARE)))
        budget = budget if self.budget is None else min(budget, self.budget)
        info = next(info for info in trial.mechanisms if info.name == name)
        gain = self.measured({_MARKET: market}, str(info.spec), budget, measuring)[_MARKET]
        return Plan(str(info.spec), _in_words(info), budget, gain), candidates

    def measured(
        self, markets: dict[str, Market], spec: str, budget: float, seeds: int
    ) -> dict[str, Gain]:
        price = 1 / next(iter(markets.values())).worth
        rules = {"first_seed": self.first_fresh_seed, "budget": budget, "price": price}
        fresh = self.play([UNPAID, spec], scenarios=markets, seeds=seeds, **rules)
        return {scenario: gain for (_, scenario), gain in gains(fresh).items()}


def _bonuses(market: Market) -> Iterator[str]:
    """Payments on the scale of what a customer gives up, for as long as ratings still inform."""
    model = market.pool
    caution = max(market.user.caution, 0.0) if isinstance(market.user, Customer) else 0.0
    appeal, doubt = math.hypot(model.spread, model.taste_spread), caution * model.spread
    weight = min((market.noise / model.spread) ** 2, market.horizon / len(model.ids))
    for ratings in sorted({math.ceil(share * weight) for share in _RATINGS}):
        for share in _PAYMENTS:
            payment = rounded_up(market.sway * (share * appeal + doubt))
            yield f"launch-bonus:payment={payment:.10g},ratings={ratings}"


def _in_words(plan: MechanismInfo) -> str:
    if str(plan.spec).partition(":")[0] != "launch-bonus":
        return plan.description
    rule = "Offer {payment:g} for taking any item that has fewer than {ratings} ratings."
    return rule.format(**plan.parameters)


def _promise(gain: Gain) -> tuple[int, float]:
    """If every plan loses money, the smallest loses least; sure stars for the money say more."""
    if gain.net.mean > 0:
        return 2, gain.net.mean
    return (0, gain.net.mean) if gain.break_even is None else (1, -gain.break_even)


def _against(market: Market) -> Iterator[tuple[str, float]]:
    """What no ratings file can tell, each moved a step that may spoil a plan."""
    yield "horizon", max(1, market.horizon // 4)
    yield "new_quality", market.new_quality - 1
    yield "offered", max(2, market.offered // 4)
    yield "delay", min(10 * max(market.delay, 10), 100_000)
    yield "sway", 2 * market.sway
    if isinstance(market.user, Customer):
        yield "user.caution", market.user.caution - 1
        yield "user.caution", market.user.caution + 1
        yield "user.whim", market.user.whim + 0.5


def _in_favour(market: Market) -> Iterator[tuple[str, float]]:
    """The same, where a step may make paying worth while."""
    yield "horizon", 2 * market.horizon
    yield "new_quality", market.new_quality + 1
    yield "offered", len(market.pool.ids)
    if isinstance(market.user, Customer):
        yield "user.caution", market.user.caution + 2
        yield "user.whim", 0


def _changed(market: Market, changes: Iterable[tuple[str, Any]]) -> dict[str, Market]:
    """A market for each change that is one, by its text in a spec."""
    markets = {}
    for key, value in changes:
        part, _, name = key.rpartition(".")
        before: Any = market.user if part else market
        if getattr(before, name) != value:
            after = attrs.evolve(before, **{name: value})
            markets[f"{key}={value:.10g}"] = attrs.evolve(market, user=after) if part else after
    return markets
