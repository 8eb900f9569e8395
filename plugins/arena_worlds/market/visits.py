"""A campaign's log as visits: what each visitor saw, what they bought, and how they rated it."""

import functools
import math
from collections.abc import Mapping
from typing import Self

import attrs
import numpy as np

from incentive_arena import Floats, Ints, Mask
from incentive_arena.support import CampaignHistory

type Record = Mapping[str, tuple[float, float]]
"""The number of ratings and their average, by item id."""

_MOST_CELLS = 1_000_000  # of shelves with a coupon, and as many without
_PAGE = 2**24


@attrs.frozen(eq=False, kw_only=True)
class Visits:
    ids: list[str]
    raters: Floats
    average: Floats
    """(items,): the public record before the first visit. An unknown average is NaN."""

    person: Ints
    """(visits,): a number that stands for the visitor, or -1."""
    bought: Ints
    """(visits,): the item, or `len(ids)`. An offer with no answer counts as a walk-away."""
    payment: Floats
    rating: Floats
    public_from: Ints
    """(visits,): the first visit that could see this one's rating."""

    sample: Ints
    weight: Floats
    """(shelves,): the visits whose shelves are kept, and how many visits each stands for."""
    shelf: Ints
    item: Ints
    coupon: Floats
    """(cells,): each item on each of those shelves, in the order of the shelves."""

    @classmethod
    def of(cls, log: CampaignHistory, ratings: Floats, known: Record) -> Self:
        """`ratings` are the log's, on the scale of what is `known` of the time before it."""
        items, visits = len(log.arms), len(log.order)
        raters, average = np.array([known.get(id, (0.0, np.nan)) for id in log.arms]).T
        if np.shape(given := log.public.get("raters", ())) == (log.terms.arms,):
            seen, raters = raters, np.pad(given, (0, items - log.terms.arms)).clip(0)
            average[seen < raters / 2] = np.nan  # most of what its visitors read is missing
        size = log.shelf(slice(0, None, 1 + visits // 100)).sum(axis=1).mean() if visits else 1
        # Visits with a coupon may be few, and say the most, so they are thinned by themselves.
        weight = np.zeros(visits)
        for group in np.flatnonzero(log.most > 0), np.flatnonzero(log.most == 0):
            if len(group):
                kept = group[:: math.ceil(len(group) * size / _MOST_CELLS)]
                weight[kept] = len(group) / len(kept)
        sample, rows = np.flatnonzero(weight), max(1, _PAGE // items)
        cells = []
        for first in range(0, max(len(sample), 1), rows):
            page = sample[first : first + rows]
            shelf, item = log.shelf(page).nonzero()
            cells.append((first + shelf, item, log.promised(page)[shelf, item]))
        shelf, item, coupon = map(np.concatenate, zip(*cells, strict=True))
        return cls(
            ids=log.arms,
            raters=raters,
            average=average,
            person=log.person,
            bought=log.arm,
            payment=log.payment,
            rating=ratings,
            public_from=np.searchsorted(log.order, log.rating_order),
            sample=sample,
            weight=weight[sample],
            shelf=shelf,
            item=item,
            coupon=coupon,
        )

    @functools.cached_property
    def is_sale(self) -> Mask:
        return self.bought < len(self.ids)

    @functools.cached_property
    def is_rated(self) -> Mask:
        return ~np.isnan(self.rating)

    @functools.cached_property
    def is_chosen(self) -> Mask:
        """(cells,)"""
        return np.equal(self.item, self.bought[self.sample][self.shelf])

    @property
    def waits(self) -> Ints:
        """(visits,): how many visits later each rating was first seen, if it has been."""
        return self.public_from - np.arange(len(self.bought))

    def ratings_seen(self, item: Ints, visit: Ints | int) -> tuple[Floats, Floats]:
        """The number and the sum of the log's ratings of each item that each visit could see."""
        keys, totals = self._ratings
        first = item * (len(self.bought) + 1)
        start, end = np.searchsorted(keys, first), np.searchsorted(keys, first + visit, "right")
        return (end - start).astype(np.float64), totals[end] - totals[start]

    @functools.cached_property
    def _ratings(self) -> tuple[Ints, Floats]:
        keys = (self.bought * (len(self.bought) + 1) + self.public_from)[self.is_rated]
        order = keys.argsort(kind="stable")
        return keys[order], np.cumulative_sum(
            self.rating[self.is_rated][order], include_initial=True
        )

    def record(self) -> Record:
        """At the end of the log, for the items of which anything is known."""
        count, total = self.ratings_seen(np.arange(len(self.ids)), len(self.bought))
        before = self.raters * ~np.isnan(self.average)
        count, total = count + before, total + before * np.nan_to_num(self.average)
        return {id: (n, sum / n) for id, n, sum in zip(self.ids, count, total, strict=True) if n}
