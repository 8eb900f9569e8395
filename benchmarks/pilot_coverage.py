"""How often a pilot's and a campaign report's intervals hold the truth, in independent shops.

    python benchmarks/pilot_coverage.py pilot --shops 100
    python benchmarks/pilot_coverage.py campaign --shops 12

Shops below 3,000 were used to develop the fit, and those from 3,000 on are for measuring it.
"""

import argparse
import json
import sys
import time
from pathlib import Path

import numpy as np
from tabulate import tabulate
from threadpoolctl import threadpool_limits

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from arena_worlds.market import behaviour, effect
from arena_worlds.market.behaviour import Measure
from arena_worlds.market.choices import Choices
from arena_worlds.market.qualities import Scale
from shop_logs import as_visits, scale_of
from simulated_shop import Shop, flat_coupons, random_coupons, stars_gained


def pilot(shop, size):
    """The largest coupon is worth from one star to four."""
    stars = np.random.default_rng(shop.seed).uniform(1, 4)
    log, scale = shop.run(size, random_coupons(stars * shop.sway)), scale_of(shop)
    visits = as_visits(shop, log)
    choices = Choices.fit([visits], scale)
    sway, caution = behaviour.sway_and_caution(choices)
    yield "sway", sway, shop.sway
    yield "sway, against the median customer's", sway, 1 / np.median(shop.thrift)
    yield "caution", caution, (scale.level - 3.5 + shop.distrust) / scale.spread
    yield "buying", behaviour.buying(choices, visits), np.mean(log.unpaid < len(shop.ids))
    yield "rated", behaviour.rated(visits), log.rated


def campaign(shop, size):
    """A flat coupon, judged from its log alone, and then with the ratings file and a pilot."""
    rng = np.random.default_rng(shop.seed)
    plan = flat_coupons(rng.uniform(0.4, 1.2) * shop.sway, rng.choice([3, 8, 20]))
    log, unpaid = shop.run(size, plan), shop.run(size, flat_coupons(0, 0))
    trial = as_visits(shop, shop.run(size, random_coupons(2 * shop.sway), stream=1))
    for case, earlier in ("log alone", []), ("file and pilot", [trial]):
        visits = as_visits(shop, log, with_file=bool(earlier))
        scale = scale_of(shop) if earlier else Scale.of(visits)
        share, found, _ = effect.measured(visits, earlier, scale, size)
        anyway, stars, sales = Measure() if share is None else Measure.of(share), *[Measure()] * 2
        if found:
            stars, sales = Measure.of(found.stars[:, -1]), Measure.of(found.sales[:, -1])
        wasted = log.payment[log.bought == log.unpaid].sum() / log.payment.sum()
        yield f"{case}: paid anyway", anyway, wasted
        yield f"{case}: stars gained", stars, stars_gained(log, unpaid)
        if shop.buying < 1:
            yield f"{case}: sales gained", sales, log.sold.sum() - unpaid.sold.sum()


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("study", choices=["pilot", "campaign"])
    parser.add_argument("--shops", type=int, default=100)
    parser.add_argument("--first", type=int, default=3000)
    parser.add_argument("--visits", type=int, default=5000)
    parser.add_argument("--traits", type=json.loads, default={}, help="of every shop, as JSON")
    parser.add_argument("--each", action="store_true", help="also print every estimate")
    options, found = parser.parse_args(), {}
    study = {"pilot": pilot, "campaign": campaign}[options.study]
    for seed in range(options.first, options.first + options.shops):
        shop = Shop(seed, **options.traits)
        for name, measure, truth in study(shop, options.visits):
            row = [measure.mean, measure.low, measure.high, truth]
            found.setdefault(name, []).append(row)
            if options.each:
                traits = shop.whims, shop.unequal, shop.buying, shop.rated
                print(seed, *traits, name, np.array(row, float).round(2), sep="\t")
    rows = []
    for name, all_rows in found.items():
        table = np.array(all_rows, float)
        mean, low, high, truth = table[~np.isnan(table[:, 0])].T
        held, near = (low <= truth) & (truth <= high), abs(mean - truth) <= abs(truth) / 5
        sure, right = (low > 0) | (high < 0), np.sign(mean) == np.sign(truth)
        counts = len(table), len(mean), held.sum(), near.sum(), right.sum(), sure.sum()
        rows.append([name, *counts, np.sum(sure & ~right), np.median(abs(mean - truth))])
    headers = ["shops", "told", "held", "within a fifth", "right sign", "sure sign", "but wrong"]
    print(tabulate(rows, ["", *headers, "median error"], floatfmt=".3g"))
    print(f"{time.process_time():.0f} CPU seconds")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
