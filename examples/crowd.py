"""Made-up customers visit the web shop, whose items are those of a ratings file and some new ones.

    python examples/crowd.py pilot.db ratings.csv pilot:payment=3 --visits 5000 --budget 2000

The file is a CSV with a header, whose first columns are a user, an item and a rating. The constants
below are how the customers behave. Only this script knows them, so a pilot must find them out.
"""

import argparse
import csv
import random
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from web_shop import open_shop

from incentive_arena import Campaign

SWAY = 1.5  # the money that makes up for one star less
DISTRUST = 0.6  # the stars below average at which they put an item with no ratings
PATIENCE = 5  # the ratings that weigh as much as that prejudice
CHOOSY = 1.1  # the stars above average that an item must promise, or they leave
RATED = 0.5  # the share of buyers who rate
DELAY = 50  # the visits until they do
SHELF = 20


def catalogue(path, name, rng):
    """Each item's public ratings and its true quality, and the ends of the scale."""
    given = defaultdict(list)
    with path.open(newline="", encoding="utf-8-sig") as file:
        for _, item, rating, *_ in list(csv.reader(file))[1:]:
            given[item].append(float(rating))
    ratings = dict(sorted(given.items(), key=lambda each: -len(each[1]))[:75])
    quality = {item: fmean(stars) for item, stars in ratings.items()}
    # A launch is as good as some item of the file, and most of those are no best sellers.
    averages = [fmean(stars) for stars in given.values() if len(stars) >= 10]
    for number in range(len(ratings) // 3):
        item = f"{name}-item-{number + 1}"
        ratings[item], quality[item] = [], rng.choice(averages)
    return ratings, quality, (min(map(min, given.values())), max(map(max, given.values())))


def trade(post, ratings, quality, scale, visits, rng):
    average = fmean(quality[item] for item in ratings if ratings[item])
    counts = {item: PATIENCE + len(stars) for item, stars in ratings.items()}
    totals = {item: PATIENCE * (average - DISTRUST) + sum(ratings[item]) for item in ratings}
    due = {}
    for visit in range(visits):
        if visit in due:
            ticket, item, stars = due.pop(visit)
            post("/rate", ticket=ticket, stars=stars)
            counts[item], totals[item] = counts[item] + 1, totals[item] + stars
        shelf = rng.sample(list(ratings), min(SHELF, len(ratings)))
        offer = post("/visit", customer=f"u{rng.randrange(2000)}", shelf=shelf)
        tastes = {item: rng.gauss(0, 0.2) for item in shelf}
        appeal = {
            item: totals[item] / counts[item] + taste + rng.gauss(0, 0.3)
            for item, taste in tastes.items()
        }
        for item, coupon in offer["coupons"].items():
            appeal[item] += coupon / SWAY
        item, noise, rates = max(shelf, key=appeal.get), rng.gauss(0, 0.75), rng.random() < RATED
        if appeal[item] < average + CHOOSY:
            post("/leave", ticket=offer["ticket"])
            continue
        post("/buy", ticket=offer["ticket"], item=item)
        if rates:
            stars = min(max(round(quality[item] + tastes[item] + noise), scale[0]), scale[1])
            due[visit + DELAY] = offer["ticket"], item, stars


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("path", type=Path, help="the campaign's file, which must be new")
    parser.add_argument("ratings", type=Path)
    parser.add_argument("mechanism")
    parser.add_argument("--budget", type=float)
    parser.add_argument("--visits", type=int, default=5000)
    parser.add_argument("--workers", type=int, default=3)
    options = parser.parse_args()
    rng = random.Random(options.path.stem)
    ratings, quality, scale = catalogue(options.ratings, options.path.stem, rng)
    Campaign.create(
        options.path,
        options.mechanism,
        arms=list(ratings),
        public={"raters": {item: len(stars) for item, stars in ratings.items()}},
        budget=options.budget,
        horizon=options.visits,
        expires=3600,
        unit=0.01,
        rewards=scale,
        changes=["delay", "people", "unrated"],
    ).close()
    with open_shop(options.path, options.workers) as post:
        trade(post, ratings, quality, scale, options.visits, rng)


if __name__ == "__main__":
    main()
