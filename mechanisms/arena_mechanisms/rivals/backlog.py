"""The ratings that are on their way, from offers not yet answered and sales not yet rated."""

from collections import OrderedDict
from typing import Any

import numpy as np

from incentive_arena import Ints, Outcome, place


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
        self.offers: OrderedDict[int, Ints] = OrderedDict()
        """Each one's coupons, as places in the flattened arrays, which are the fastest index."""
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
        if not (self.offers or self.sales):
            return 0.0
        # An arm's own rate starts from that of all arms, with the weight of one sale.
        taking = (self.taken + 1) / (self.answered + self.all_answered / self.all_taken)
        return (self.open * taking + self.unrated) * np.minimum(self.rated / self.settled, 1)

    def offered(self, t: int, coupons: Any) -> None:
        if (at := coupons.ravel().nonzero()[0]).size:
            self.offers[t] = at
            self.open.ravel()[at] += 1.0

    def observe(self, outcome: Outcome) -> None:
        arm, rated = outcome.arm, np.asarray(outcome.rated)
        self.rated += (ratings := rated.astype(float)[..., None])
        if outcome.follow_up:
            if sale := self.sales.get(outcome.t):
                self._settle(sale[1], sale[2] & rated)
                self.sales[outcome.t] = (*sale[:2], sale[2] & ~rated)
            return
        self.settled += ratings
        if np.count_nonzero(waits := outcome.bought & ~rated):
            self.sales[outcome.t] = self.now, arm, waits
            self.unrated[place(arm, waits)] += 1
        if (at := self.offers.pop(outcome.t, None)) is not None:
            runs, arms = self._close(at)
            # A walk-away's arm is past the last, so it matches no coupon.
            used = arms == np.asarray(arm).take(runs)
            self.taken.ravel()[at[used]] += 1.0
            self.all_taken.ravel()[runs[used]] += 1.0

    def _close(self, coupons: Ints) -> tuple[Ints, Ints]:
        """Returns their runs and their arms."""
        runs, arms = np.divmod(coupons, self.open.shape[-1])
        self.open.ravel()[coupons] -= 1.0
        self.answered.ravel()[coupons] += 1.0
        np.add.at(self.all_answered.ravel(), runs, 1.0)
        return runs, arms

    def _settle(self, arm: Any, runs: Any) -> None:
        self.unrated[place(arm, runs)] -= 1
        self.settled += runs[..., None]
