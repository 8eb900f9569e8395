"""Whether to pay in a market, how, and how much.

The plan and its budget are chosen on some seeds and measured on others, since the best of many
noisy figures is too high.
"""

import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from arena_worlds.data.market.customer import Customer
from arena_worlds.data.market.decision import Decision
from arena_worlds.data.market.gains import UNPAID, Gain, gains
from arena_worlds.data.market.scenario import Market
from incentive_arena import MIN_SEEDS, InputError, MechanismInfo, compare, worlds

_PAYMENTS = (0.25, 0.5, 1, 2)  # in standard deviations of an item's appeal, beyond any caution
_RATINGS = (0.5, 1.5, 4.5)  # in the number at which ratings weigh as much as the prior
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
    prepared = worlds(market, [], plugins=plugins)[0]
    if not isinstance(prepared, Market):
        raise InputError("a decision needs a market, as in market:file=ratings.csv")
    play = functools.partial(compare, plugins=plugins, price=1 / prepared.worth, **workers)
    given = [mechanisms] if isinstance(mechanisms, str) else list(mechanisms)
    fewer = max(MIN_SEEDS, seeds // 2)

    named = [UNPAID, *(given or _bonuses(prepared))]
    trial = play(named, scenarios={_MARKET: prepared}, seeds=fewer, budget=budget)
    for entry in trial.entries:
        if entry.track != "gap":
            raise InputError(f"{entry.mechanism} sees customers' tastes, which a shop does not")
        if entry.status == "not-applicable":
            raise InputError(f"{entry.mechanism} cannot play this market: {entry.error}")
    if not (candidates := {name: gain for (name, _), gain in gains(trial).items()}):
        raise InputError("name a mechanism that pays")
    name = max(candidates, key=lambda name: _promise(candidates[name]))
    spent = next(entry.compensation for entry in trial.entries if entry.mechanism == name)
    cap = min(_rounded_up(float(np.quantile(spent, 0.9))), math.inf if budget is None else budget)
    info = next(info for info in trial.mechanisms if info.name == name)
    plan = str(info.spec)

    def measured(markets: dict[str, Market], count: int) -> dict[str, Gain]:
        fresh = play([UNPAID, plan], scenarios=markets, seeds=count, first_seed=fewer, budget=cap)
        return {scenario: gain for (_, scenario), gain in gains(fresh).items()}

    gain = measured({_MARKET: prepared}, seeds)[_MARKET]
    changed = measured(dict(_other_assumptions(prepared)), fewer) if what_if else {}
    return Decision(prepared, plan, _in_words(info), cap, gain, seeds, changed, candidates)


def _bonuses(market: Market) -> Iterator[str]:
    """Payments on the scale of what a customer gives up, for as long as ratings still inform."""
    model = market.pool
    caution = max(market.user.caution, 0.0) if isinstance(market.user, Customer) else 0.0
    appeal, doubt = math.hypot(model.spread, model.taste_spread), caution * model.spread
    weight = min((market.noise / model.spread) ** 2, market.horizon / len(model.ids))
    for ratings in sorted({math.ceil(share * weight) for share in _RATINGS}):
        for share in _PAYMENTS:
            payment = _rounded_up(market.sway * (share * appeal + doubt))
            yield f"launch-bonus:payment={payment:.10g},ratings={ratings}"


def _in_words(plan: MechanismInfo) -> str:
    if str(plan.spec).partition(":")[0] != "launch-bonus":
        return plan.description
    rule = "Offer {payment:g} for taking any item that has fewer than {ratings} ratings."
    return rule.format(**plan.parameters)


def _promise(gain: Gain) -> tuple[bool, float]:
    """If every plan loses, the smallest loses least; the most stars for the money says more."""
    if gain.net.mean > 0:
        return True, gain.net.mean
    return False, gain.ratings.low / gain.paid.mean if gain.paid.mean else -math.inf


def _rounded_up(amount: float) -> float:
    """To two significant digits."""
    if amount <= 0:
        return 0.0
    step = 10.0 ** (math.floor(math.log10(amount)) - 1)
    return float(f"{math.ceil(amount / step) * step:.2g}")


def _other_assumptions(market: Market) -> Iterator[tuple[str, Market]]:
    """What no ratings file can tell, each moved by a plausible step."""
    changes: list[tuple[str, Any]] = [
        ("horizon", max(1, market.horizon // 4)),
        ("horizon", market.horizon * 2),
        ("new_quality", market.new_quality - 1),
        ("new_quality", market.new_quality + 1),
        ("offered", max(2, market.offered // 4)),
        ("offered", len(market.pool.ids)),
        ("delay", min(10 * max(market.delay, 10), 100_000)),
        ("sway", 2 * market.sway),
    ]
    for name, value in changes:
        if value != getattr(market, name):
            yield f"{name}={value:.10g}", attrs.evolve(market, **{name: value})
    if isinstance(user := market.user, Customer):
        for name, value in [("caution", user.caution + 1), ("whim", user.whim + 0.5)]:
            other = attrs.evolve(user, **{name: value})
            yield f"user.{name}={value:g}", attrs.evolve(market, user=other)
