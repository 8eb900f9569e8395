"""The ratings that are on their way, from offers not yet answered and sales not yet rated."""

from collections import OrderedDict
from typing import Any

import numpy as np

from incentive_arena import Outcome, place


class Backlog:
    """Learns how often a coupon becomes a sale, and a sale a rating. Both rates start at 1.

    An offer or a sale that has brought nothing after `patience` rounds counts as a failure.
    """

    def __init__(self, shape: tuple[int, ...], patience: float) -> None:
        self.patience = patience
        self.open, self.unrated, self.answered, self.taken = np.zeros((4, *shape))
        """By arm: coupons on open offers, sales that await a rating, and coupons that ended."""
        self.all_answered, self.all_taken, self.settled, self.rated = np.ones((4, *shape[:-1], 1))
        """Over all arms, counting one imagined success. A sale is settled once it waits no more."""
        self.offers: OrderedDict[int, Any] = OrderedDict()
        self.sales: OrderedDict[int, tuple[int, Any, Any]] = OrderedDict()
        """By offer: the round of the sale, its arm, and the runs in which it still waits."""
        self.now = 0

    def expected(self, t: int) -> Any:
        """By arm, the ratings still to come."""
        self.now, oldest = t, t - self.patience
        while self.offers and next(iter(self.offers)) < oldest:
            self._close(self.offers.popitem(last=False)[1])
        while self.sales and next(iter(self.sales.values()))[0] < oldest:
            self._settle(*self.sales.popitem(last=False)[1][1:])
        # An arm's own rate starts from that of all arms, with the weight of one sale.
        taking = (self.taken + 1) / (self.answered + self.all_answered / self.all_taken)
        return (self.open * taking + self.unrated) * np.minimum(self.rated / self.settled, 1)

    def offered(self, t: int, coupons: Any) -> None:
        if (at := coupons.nonzero())[0].size:
            self.offers[t] = at
            self.open[at] += 1

    def observe(self, outcome: Outcome) -> None:
        arm = outcome.arm
        rated = np.broadcast_to(outcome.rated, np.shape(arm))
        self.rated += rated[..., None]
        if outcome.follow_up:
            if sale := self.sales.get(outcome.t):
                self._settle(sale[1], sale[2] & rated)
                self.sales[outcome.t] = (*sale[:2], sale[2] & ~rated)
            return
        self.settled += rated[..., None]
        if (waits := outcome.bought & ~rated).any():
            self.sales[outcome.t] = self.now, arm, waits
            self.unrated[place(arm, waits)] += 1
        if at := self.offers.pop(outcome.t, None):
            self._close(at)
            # A walk-away's arm is past the last, so it matches no coupon.
            used = at[-1] == np.asarray(arm)[at[:-1]]
            hit = tuple(axis[used] for axis in at)
            self.taken[hit] += 1
            self.all_taken[(*hit[:-1], 0 * hit[-1])] += 1

    def _close(self, coupons: Any) -> None:
        self.open[coupons] -= 1
        self.answered[coupons] += 1
        np.add.at(self.all_answered, (*coupons[:-1], 0 * coupons[-1]), 1.0)

    def _settle(self, arm: Any, runs: Any) -> None:
        self.unrated[place(arm, runs)] -= 1
        self.settled += runs[..., None]
