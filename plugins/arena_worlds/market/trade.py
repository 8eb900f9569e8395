"""Who visits a market and what they look at, and what the market counts."""

from typing import TYPE_CHECKING

import attrs
import numpy as np

from incentive_arena import Conditions, Dynamics, Floats, Ints, Mask, Pulls
lazy from arena_worlds.market.shelves import compiled

if TYPE_CHECKING:
    from arena_worlds.market.scenario import Market

_CELLS_IN_A_STRETCH = 2**15


@attrs.define
class Trade(Dynamics):
    handles = ("walk-aways",)
    reacts = False

    market: Market
    quality: Floats
    factors: Floats
    launch: Ints
    is_new: Mask
    rating: float = 0.0
    walk_aways: int = 0
    paid: float = 0.0
    of_new: int = 0

    def __attrs_post_init__(self) -> None:
        market, items = self.market, len(self.quality)
        # For a shelf that holds much of the range, it is faster to work on every item.
        self.has_shelves = market.version > 1 and 3 * market.offered <= items
        self.factors = np.ascontiguousarray(self.factors, np.float64)  # as the kernel takes them
        self.by_age = np.argsort(self.launch, kind="stable")
        self.launches = self.launch[self.by_age]
        width = market.offered if self.has_shelves else items
        self.stretch = max(16, _CELLS_IN_A_STRETCH // width)

    def conditions(self, t: Ints, rng: np.random.Generator) -> Conditions:
        model, shelf, available = self.market.pool, None, None
        lots = rng.random((len(t), 1 + self.has_shelves * self.market.offered))
        person = np.searchsorted(model.visits, lots[:, 0] * model.visits[-1], side="right")
        tastes = np.ascontiguousarray(model.tastes.take(person, axis=0), np.float64)
        if self.has_shelves:
            on_sale = np.searchsorted(self.launches, t, side="right")
            shelf = np.empty((len(t), self.market.offered), np.int64)
            items = self.by_age, self.quality, self.factors, np.full(len(self.by_age), -1)
            compiled.draw(on_sale, lots, tastes, *items, shelf, means := np.empty(shelf.shape))
        else:
            available, means = self.launch <= t[:, None], self.quality + tastes @ self.factors.T
        return Conditions(
            person=person,
            traits=tastes,
            means=self.market.within_scale(means),
            available=available,
            shelf=shelf,
            money_value=None if self.market.sway == 1 else np.full(len(t), 1 / self.market.sway),
        )

    def observe(self, pulls: Pulls) -> None:
        self.rating += float(np.sum(pulls.mean[pulls.bought] + self.market.origin))
        self.walk_aways += int(np.count_nonzero(~pulls.bought))
        self.paid += float(pulls.payment.sum())
        self.of_new += int(self.is_new[pulls.arm[pulls.bought]].sum())

    def totals(self) -> dict[str, float]:
        market = self.market
        elsewhere = self.walk_aways * ((market.outside or 0.0) + market.origin)
        margins = market.margin * (market.horizon - self.walk_aways)
        return {
            f"{market.pool.unit}s": self.rating,
            f"{market.pool.unit}s_per_visit": self.rating / market.horizon,
            "money_paid": self.paid,
            "money_net": market.worth * (self.rating + elsewhere) + margins - self.paid,
            "new_item_visits": self.of_new,
        }
