"""Hands what happened in a simulated shop to the product: as arrays, or as real files."""

from unittest import mock

import numpy as np
import pandas as pd

from arena_worlds.market.qualities import Scale
from arena_worlds.market.visits import Visits
from incentive_arena import Campaign
from incentive_arena.campaign import database


def as_visits(shop, log, with_file=True):
    visits, shown = log.shelf.shape
    known = with_file & (shop.raters > 0)
    return Visits(
        ids=shop.ids,
        raters=shop.raters.astype(float),
        average=np.where(known, shop.total / shop.raters.clip(1), np.nan),
        person=log.person,
        bought=log.bought,
        payment=log.payment,
        rating=log.rating,
        public_from=log.public_from,
        sample=np.arange(visits),
        weight=np.ones(visits),
        shelf=np.repeat(np.arange(visits), shown),
        item=log.shelf.ravel(),
        coupon=log.coupon.ravel(),
    )


def scale_of(shop):
    """As a file of the shop's history would give it."""
    stars = shop.history[: shop.old]
    means = np.nanmean(stars, axis=1)
    return Scale(means.mean(), means.std(), np.nanstd(stars - means[:, None]))


def write_history(shop, path):
    """The ratings from before, each by someone who has rated no other item twice."""
    item, nth = np.nonzero(~np.isnan(shop.history))
    user = (nth + 37 * item) % 300
    ratings = {"user": user, "item": np.array(shop.ids)[item], "rating": shop.history[item, nth]}
    pd.DataFrame(ratings).to_csv(path, index=False)
    return path


def write_log(shop, path, mechanism, visits, stream=0):
    """Runs a real campaign in the shop, and returns what happened."""
    # Thousands of calls would each wait for the disk, which is not what is tested here.
    no_sync = mock.patch.object(database, "_SETTINGS", (*database._SETTINGS, "synchronous = OFF"))
    with (
        no_sync,
        mock.patch("os.fsync"),
        Campaign.create(
            path,
            mechanism,
            arms=shop.ids,
            public={"raters": shop.raters},
            budget=10_000,
            unit=0.01,
            changes=["delay", "people", "unrated", "walk-aways"],
        ) as campaign,
    ):
        return shop.run(visits, stream=stream, campaign=campaign)
