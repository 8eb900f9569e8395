"""The CPU time of one visit to a market, beside a plain numba loop written for that one market.

    python benchmarks/market_visit.py [--items N]... [--visits N] [--seeds N]

The loop follows the manual's "A visit", takes no plugins and checks nothing, so it is the limit.
Both pay one flat bonus, and their stars per visit should agree within chance. Needs pandas.
"""

import time

import click
import numba
import numpy as np
import pandas as pd

from arena_worlds import Market
from incentive_arena import CompensationPolicy, Offer, place, worlds
from incentive_arena.engine.ledger import tally
from incentive_arena.engine.playing import play

PEOPLE, RATERS = 2000, 60
SHELF, DELAY, WHIM, PAYMENT, RATINGS = 20, 50, 0.5, 0.5, 10


class FlatBonus(CompensationPolicy):
    """The loop's rule. `launch-bonus` does more, since it also counts the ratings on their way."""

    batched, handles = True, ("all",)

    def start(self, setting):
        self.raters = setting.public["raters"].copy()

    def offer(self, round):
        return Offer.menu(PAYMENT * (self.raters < RATINGS))

    def observe(self, outcome):
        self.raters[place(outcome.arm)] += 1


def invented(items: int, visits: int) -> Market:
    rng = np.random.default_rng(0)
    item, user = np.repeat(np.arange(items), RATERS), rng.integers(PEOPLE, size=items * RATERS)
    taste = np.vecdot(rng.normal(size=(PEOPLE, 2))[user], rng.normal(size=(items, 2))[item])
    rating = 3.5 + 0.4 * rng.normal(size=items)[item] + 0.3 * taste + rng.normal(0, 0.7, len(item))
    frame = pd.DataFrame({"user": user, "item": item, "rating": rating})
    return Market.from_frame(frame, items=items, horizon=visits, new_quality=0.0).prepare()


@numba.njit
def loop(rng, visits, quality, factors, launch, raters, average, tastes, turns, spread, noise):
    """The stars above the overall mean that one campaign's visitors get. Items go by launch."""
    weight = raters + (noise / spread) ** 2
    belief, order = raters * average / weight, np.arange(len(quality))
    taken, said = np.empty(visits, np.int64), np.empty(visits)
    on_sale, stars = 0, 0.0
    for t in range(visits):
        while on_sale < len(launch) and launch[on_sale] <= t:
            on_sale += 1
        taste = tastes[np.searchsorted(turns, rng.random() * turns[-1], side="right")]
        best, mean = -np.inf, 0.0
        for slot in range(min(SHELF, on_sale)):
            other = slot + int(rng.random() * (on_sale - slot))
            order[slot], order[other] = order[other], order[slot]
            item, own = order[slot], 0.0
            for k in range(len(taste)):
                own += taste[k] * factors[item, k]
            value = belief[item] + own + WHIM * spread * rng.standard_normal()
            value += PAYMENT * (raters[item] < RATINGS)
            if value > best:
                best, mean, taken[t] = value, quality[item] + own, item
        said[t] = mean + noise * rng.standard_normal()
        stars += mean
        if t >= DELAY:
            item = taken[t - DELAY]
            raters[item] += 1
            weight[item] += 1
            belief[item] += (said[t - DELAY] - belief[item]) / weight[item]
    return stars


def by_loop(market: Market, seeds: int) -> tuple[float, float]:
    model, rng, calls = market.pool, np.random.default_rng(0), []
    for world in worlds(market, range(seeds))[1]:
        launch, public = world.dynamics.launch, world.public
        parts = world.means, world.user_features, launch, public["raters"], public["average"]
        by_age = [part[np.argsort(launch)] for part in parts]
        calls.append((*by_age, model.tastes, model.visits, model.spread, market.noise))
    loop(rng, 1, *calls[0])  # compiles it
    start = time.process_time()
    stars = np.mean([loop(rng, market.horizon, *call) for call in calls])
    return time.process_time() - start, market.origin + stars / market.horizon


def by_engine(market: Market, seeds: int) -> tuple[float, float]:
    bonus = FlatBonus()
    next(play(bonus, market, [0], None, [0, 0]))  # loads the kernels
    start = time.process_time()
    runs = tally(play(bonus, market, range(seeds), None, [0, 0]), seeds, market.horizon)
    return time.process_time() - start, np.mean([run.own_totals["stars_per_visit"] for run in runs])


@click.command(help=__doc__)
@click.option("--items", multiple=True, default=[100, 2000], show_default=True)
@click.option("--visits", default=5000, show_default=True)
@click.option("--seeds", default=64, show_default=True)
def main(items: list[int], visits: int, seeds: int) -> None:
    for count in items:
        market = invented(count, visits)
        for name, way in [("arena", by_engine), ("loop", by_loop)]:
            seconds, stars = way(market, seeds)
            each = 1e6 * seconds / seeds / visits
            click.echo(f"{count:6,} items  {name:6}{each:7.2f} microseconds  {stars:.3f} stars")


if __name__ == "__main__":
    main()
