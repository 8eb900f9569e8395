"""Reads a campaign's log, and works out what the campaign has done."""

import math
from pathlib import Path

import numpy as np

from arena_worlds.market import effect
from arena_worlds.market.behaviour import Measure
from arena_worlds.market.deciding import prepared_market
from arena_worlds.market.figures import is_given
from arena_worlds.market.ledger import ledger, totals
from arena_worlds.market.pilot import LogPath, is_random, scale_of, visits_in
from arena_worlds.market.qualities import Scale
from arena_worlds.market.report import CampaignReport, MeasuredGain
from arena_worlds.market.scenario import Market
from arena_worlds.market.words import number
from incentive_arena import InputError
from incentive_arena.support import MAX_HORIZON, read_campaign


def campaign_report(
    path: LogPath,
    *,
    market: str | Market | None = None,
    pilot: LogPath | None = None,
    worth: float | None = None,
    margin: float | None = None,
    horizon: int | None = None,
) -> CampaignReport:
    """Report on a running or finished campaign, without disturbing it.

    The log is enough. A `market` adds the ratings from before it, and a `pilot` adds a log with
    random coupons. `worth` and `margin` are the market's unless they are given. With a `horizon`,
    the gain is also forecast to that many visits, if no more coupons were offered.
    """
    for name, value in ("worth", worth), ("margin", margin):
        if value is not None and not 0 <= value < math.inf:
            raise InputError(f"{name} must be a finite number, at least 0, got {value}")
    log = read_campaign(path)
    count = len(log.order)
    if horizon is not None and not count <= horizon <= MAX_HORIZON:
        raise InputError(
            f"horizon must be from the log's {count:,} visits to {MAX_HORIZON:,}, got {horizon:,}"
        )
    if pilot is not None and Path(pilot).exists() and Path(pilot).samefile(path):
        raise InputError("the pilot is this same log, whose visits would count twice; leave it out")
    if market is not None:
        market = prepared_market(market)
        worth = market.worth if worth is None and is_given(market.worth) else worth
        margin = market.margin if margin is None else margin
    unit, margin = market.pool.unit if market else "star", float(margin or 0)

    trial = None if pilot is None else read_campaign(pilot)
    earlier = [visits_in(trial, pilot, market)] if pilot and trial and len(trial.order) else []
    visits = visits_in(log, path, market, earlier[0].record() if earlier else None)
    scale = scale_of(market) if market else Scale.of(visits)
    share, found, why_not = effect.measured(visits, earlier, scale, horizon or count)
    rows = ledger(log)

    sources = "this log" + " and the pilot's" * bool(earlier)
    rests_on = [
        f"How customers respond to coupons and ratings is fitted to {sources}. The same visits are "
        "then played again as if no coupon had been offered. Customers who got none are no fair "
        "comparison, since they read the ratings that the coupons bought.",
        "Some coupons there were random, so their pull is measured as in an experiment."
        if is_random(log) or (earlier and trial and is_random(trial))
        else "The coupons were not random, so their pull is told from what changed when they "
        "began and ended. A pilot's log would be firmer ground.",
    ]
    if found:
        rests_on += [
            f"The items' qualities come from the log's {visits.is_rated.sum():,} ratings"
            + (" and the ratings file." if market else " alone; a ratings file would add to them."),
            f"A visit with no sale counts as many {unit}s as an average sale would have had. "
            + (
                f"A {unit} is worth {number(worth)} to you, and a sale {number(margin)}."
                if worth is not None
                else f"Say what a {unit} is worth to you, with --worth, for the gain in money."
            ),
            "The ratings that were bought go on working after the last visit here. "
            + (
                "The forecast has visits like the latest ones, and no more coupons."
                if (horizon or 0) > count
                else "Give --horizon for a forecast."
            ),
        ]
    if waiting := int(np.sum(log.answer == "open")):
        rests_on.append(
            f"An open offer counts as a visit with no purchase; the log has {waiting:,}."
        )
    return CampaignReport(
        name=Path(path).name,
        mechanism=log.mechanisms[-1][1].mechanism,
        budget=log.budget,
        visits=count,
        open=waiting,
        **totals(rows),
        anyway=None if share is None else Measure.of(share),
        unit=unit,
        curve=_curve(found, worth, margin) if found else [],
        why_not=why_not or None,
        rests_on=rests_on if share is not None else [],
        ledger=rows,
    )


def _curve(found: effect.Effect, worth: float | None, margin: float) -> list[MeasuredGain]:
    curve = []
    for step in range(len(found.visits)):
        stars, sales, paid = found.stars[:, step], found.sales[:, step], float(found.paid[step])
        net = None if worth is None else Measure.of(worth * stars + margin * sales - paid)
        gained, cost = Measure.of(stars), paid - margin * float(np.median(sales))
        even = max(cost, 0.0) / gained.mean if gained.mean and (gained.low or 0) > 0 else None
        curve.append(
            MeasuredGain(int(found.visits[step]), gained, Measure.of(sales), paid, net, even)
        )
    return curve
