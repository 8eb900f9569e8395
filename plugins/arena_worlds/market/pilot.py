"""What a pilot's log says of a market, as figures for a decision."""

import os
from collections.abc import Mapping
from typing import Self

import attrs
import numpy as np

from arena_worlds.market import behaviour
from arena_worlds.market.behaviour import FEWEST_SALES, SURE, Measure
from arena_worlds.market.choices import COUPON, RATINGS, Choices
from arena_worlds.market.figures import Figure
from arena_worlds.market.qualities import Scale
from arena_worlds.market.scenario import Market
from arena_worlds.market.visits import Record, Visits
from arena_worlds.market.words import count, number
from incentive_arena import InputError
from incentive_arena.support import CampaignHistory, read_campaign

type LogPath = str | os.PathLike[str]

_FEWEST_NEW_ITEMS = 5


@attrs.frozen
class PilotFindings:
    measures: dict[str, Measure]
    """`sway`, `caution`, `buying` and `rated`."""
    others: dict[str, Measure]
    """What else it shows of the market. These replace only guesses."""
    visits: int
    notes: tuple[str, ...]
    """What it was too weak to tell, and what else to know of it."""

    @classmethod
    def read(cls, path: LogPath, market: Market) -> Self:
        log = read_campaign(path)
        visits, scale = visits_in(log, path, market), scale_of(market)
        measures = dict.fromkeys(["sway", "caution", "buying"], Measure())
        measures["rated"], others = behaviour.rated(visits), {}
        if (sales := int(visits.is_chosen.sum())) < FEWEST_SALES:
            why = f"it has {count(sales, 'purchase')}, and needs {FEWEST_SALES} at the very least"
        else:
            choices = Choices.fit([visits], scale)
            measures["sway"], measures["caution"] = behaviour.sway_and_caution(choices)
            measures["buying"], why = behaviour.buying(choices, visits), _weakness(choices, visits)
            found = choices.qualities(visits, 1_000, np.random.default_rng(0))
            is_new = found.is_new[np.unique(visits.bought[visits.is_rated])]
            if min(is_new.sum(), (~is_new).sum()) >= _FEWEST_NEW_ITEMS:
                others["new_quality"] = Measure.of(found.new_lead / scale.spread)
                wait = min(round(float(np.median(visits.waits[visits.is_rated]))) - 1, 100_000)
                others["delay"] = Measure(wait, wait, wait)
            # A shelf of every item says only that the shop did not name one.
            shelf = round(np.average(np.bincount(visits.shelf), weights=visits.weight))
            if 2 <= shelf < min(log.terms.arms, len(market.pool.ids)):
                others["offered"] = Measure(shelf, shelf, shelf)
        notes = []
        if unknown := [name for name, measure in measures.items() if measure.mean is None]:
            notes.append(f"The pilot is too weak to tell {', '.join(unknown)}: {why}.")
        if not is_random(log):
            notes.append("The pilot's coupons were not all random, so its figures are less sure.")
        if waiting := int(np.sum(log.answer == "open")):
            notes.append(
                f"An open offer counts as a visit with no purchase; the pilot has {waiting:,}."
            )
        return cls(measures, others, len(visits.bought), tuple(notes))

    def figures(self, before: Mapping[str, Figure]) -> dict[str, Figure]:
        """Those of the market's figures that the pilot replaces."""
        measures = {name.replace("caution", "user.caution"): m for name, m in self.measures.items()}
        measures |= {name: m for name, m in self.others.items() if before[name].source == "guess"}
        figures = {}
        for name, measure in measures.items():
            if name in before and measure.mean is not None:
                value, low, high = (_rounded(name, each) for each in attrs.astuple(measure))
                basis = f"{self.visits:,} visits"
                if before[name].source == "user":
                    basis += f", in place of your {number(before[name].value)}"
                figures[name] = Figure(value, low, high, "pilot", basis)
        guess, least = before["sway"], self.measures["sway"].low
        if "sway" not in figures and least and (least := _rounded("sway", least)) > guess.low:
            ends = max(guess.value, least), least, max(guess.high, 4 * least)
            figures["sway"] = Figure(*ends, "guess", "the pilot shows only that it is no lower")
        return figures


def scale_of(market: Market) -> Scale:
    return Scale(market.pool.level, market.pool.spread, market.noise)


def is_random(log: CampaignHistory) -> bool:
    """Whether chance set every coupon. A handover after the last visit changes nothing."""
    last = log.order.max(initial=log.mechanisms[0][0])
    ran = {start.mechanism.partition(":")[0] for order, start in log.mechanisms if order <= last}
    return ran == {"pilot"}


def visits_in(
    log: CampaignHistory, path: LogPath, market: Market | None, since: Record | None = None
) -> Visits:
    """On the market's scale, and with its file's record, or a record made `since`."""
    if market is None:
        return Visits.of(log, log.rating, since or {})
    model = market.pool
    known = dict(zip(model.ids, zip(model.raters, model.average, strict=True), strict=True))
    if known.keys().isdisjoint(log.arms):
        raise InputError(
            f"{path} has none of the market's items: its ids are like {log.arms[0]!r}, "
            f"and the file's like {model.ids[0]!r}"
        )
    ratings = np.log1p(log.rating.clip(0)) if market.transform == "log" else log.rating
    # A mechanism that learns from rewards is given each rating less the market's origin.
    if not is_random(log) and len(given := log.rating[~np.isnan(log.rating)]):
        centred = given + market.origin
        if abs(centred.mean() - model.level) < abs(np.nanmean(ratings) - model.level):
            ratings = log.rating + market.origin
    # A file need not hold every rating that its shop allows.
    slack = (model.high - model.low) / 2
    if len(odd := log.rating[(ratings < model.low - slack) | (ratings > model.high + slack)]):
        raise InputError(
            f"{path} has a rating of {odd[0]:g}, far from the market's {model.low:g} to "
            f"{model.high:g}; a log's ratings must be on the scale of the file's"
        )
    return Visits.of(log, ratings, known | dict(since or {}))


def _weakness(choices: Choices, visits: Visits) -> str:
    if not visits.coupon.any():
        return "it offered no coupon, as no item on its shelves had few ratings"
    # Without this, no coupon of any size could be measured in stars.
    if choices.surety(RATINGS) < SURE:
        return (
            "its customers did not surely prefer better rated items, so coupons cannot be weighed "
            "against ratings; check that the shop shows its ratings, or run more visits"
        )
    if choices.surety(COUPON) < SURE:
        return f"coupons of up to {number(choices.top)} did not surely move anyone; try larger ones"
    return "the interval would be too wide to use; it needs more visits"


def _rounded(name: str, value: float) -> float:
    """So that a decision's table reads well. Neither `sway` nor `buying` may become zero."""
    if name in ("sway", "buying"):
        return float(f"{max(value, 1e-9):.2g}")
    return round(value, 3 if name == "rated" else 2) + 0  # never -0.0
