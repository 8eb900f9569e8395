"""A market's figures, and the markets that lie at the ends of their ranges."""

from collections.abc import Mapping
from typing import Any

import attrs

from arena_worlds.market.figures import Figure, is_given
from arena_worlds.market.scenario import Market
from incentive_arena import InputError

type Change = Mapping[str, float]
"""New values of some parameters, by their names in a spec."""

BEHAVIOUR = ("new_quality", "user.caution", "rated", "buying", "sway")
"""What a pilot shows. Guesses at these may well be wrong together."""
_COUNTS = ("horizon", "offered", "delay")


def figures_of(market: Market, known: Mapping[str, Figure]) -> dict[str, Figure]:
    """Every figure of a prepared market. Those `known` replace all others."""
    items, horizon, offered = len(market.pool.ids), market.horizon, market.offered
    guesses = {
        "new_quality": (-1.0, 0.0),
        "user.caution": (0.0, 2.0),
        "rated": (0.1, 1.0),
        "buying": (0.1, 1.0),
        "sway": (0.5, 2.0),
        "worth": (0.5, 2.0),
        "margin": (0.0, 0.0),
        "new": (0.1, 0.5),
        "horizon": (max(1, horizon // 2), horizon),
        "offered": (max(2, offered // 2), min(2 * offered, items)),
        "delay": (50, max(50, min(500, horizon // 30))),
        "user.whim": (0.25, 1.0),
    }
    read = dict(market.pool.figures)
    if market.pool.is_binary:
        read["rated"] = Figure(1.0, 1.0, 1.0, "file", f"every {market.pool.unit} is seen")
    if is_given(market.outside):
        del guesses["buying"]
    figures = {}
    for name, (low, high) in guesses.items():
        if (value := _value(market, name)) is None:  # another user model has no such parameter
            continue
        if is_given(value):
            figures[name] = Figure(value, value, value, "user")
        else:
            plain = int(value) if name in _COUNTS else float(value)
            figures[name] = read.get(name) or Figure(plain, min(low, plain), high, "guess")
    for key, figure in known.items():
        if (name := key if key in figures else f"user.{key}") not in figures:
            raise InputError(f"this market has no figure {key!r}; it has {', '.join(figures)}")
        figures[name] = figure
    return figures


def ends(name: str, figure: Figure) -> list[Change]:
    return [{name: end} for end in (figure.low, figure.high) if end != figure.value]


def hopes(figures: Mapping[str, Figure]) -> dict[str, float]:
    """The ends at which a gain is likeliest, where that is clear beforehand.

    They make coupons matter more, so where new items are poor, the loss there can be larger.
    """
    best = {
        name: figure.low if name == "sway" else figure.high
        for name, figure in figures.items()
        if name in ("new_quality", "user.caution", "sway", "worth", "margin", "horizon")
    }
    return {name: end for name, end in best.items() if end != figures[name].value}


def changed(market: Market, change: Change) -> Market:
    for key, number in change.items():
        part, _, name = key.rpartition(".")
        value: Any = round(number) if name in _COUNTS else number
        owner: Any = market.user if part else market
        owner = attrs.evolve(owner, **{name: value})
        market = attrs.evolve(market, user=owner) if part else owner
    return market.prepare()


def typed(change: Change) -> str:
    """As in a spec."""
    return ",".join(f"{name}={float(f'{value:.6g}'):.10g}" for name, value in change.items())


def _value(market: Market, key: str) -> Any:
    part, _, name = key.rpartition(".")
    return getattr(market.user if part else market, name, None)
