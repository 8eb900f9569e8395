"""The `market` scenario."""

from typing import Any, Self

import attrs
import numpy as np

from arena_worlds.fitted.scenarios import FromTable
from arena_worlds.market.customer import Customer
from arena_worlds.market.model import RatingModel
from arena_worlds.market.options import MarketOptions
from incentive_arena import (
    Conditions,
    Dynamics,
    Floats,
    InputError,
    Ints,
    Mask,
    Pulls,
    UserModel,
    World,
    index_features,
    parameter,
)
lazy from arena_worlds.market.fit import read_market

_MOST_VISITS = 100_000
_SHELF = 20
_CELLS_IN_A_STRETCH = 2**15


@attrs.frozen(kw_only=True)
class Market(MarketOptions, FromTable[RatingModel]):
    """From a table of ratings (file=PATH): its customers, who read each other's ratings."""

    _READ_WITH = tuple(attrs.fields_dict(MarketOptions))

    user: UserModel = parameter(Customer(), "The user model.")
    horizon: int = parameter(
        0,
        f"Visits in all; 0 is one for each of the file's ratings, up to {_MOST_VISITS:,}.",
        at_least=0,
        at_most=10**9,
    )
    noise: float = parameter(0.0, "A rating's standard deviation; 0 is the file's.", at_least=0)
    offered: int = parameter(
        0, f"Items that a visitor looks at; 0 is {_SHELF}, or all if there are fewer.", at_least=0
    )
    delay: int = parameter(50, "Visits until a rating is public.", at_least=0, at_most=100_000)
    new: float = parameter(
        0.25, "Share of the items that are launched with no ratings.", at_least=0, at_most=1
    )
    new_quality: float = parameter(
        0.0, "How much better new items are than the rest, in standard deviations of quality."
    )
    launch_within: float = parameter(
        0.5, "Share of the visits within which they are launched.", at_least=0, at_most=1
    )
    worth: float = parameter(1.0, "Money that one more star or click is worth to you.", above=0)
    sway: float = parameter(
        1.0, "Money that makes up, to a customer, for one star or click less.", above=0
    )

    def _read(self, source: object) -> RatingModel:

        return read_market(source, self)

    def prepare(self) -> Self:
        market = super().prepare()
        if market.rewards == "clicks" and not market.pool.is_binary:
            raise InputError("rewards=clicks needs a file whose ratings are all 0 or 1")
        # What an earlier file filled in is filled in again.
        stale = self._defaults() if self._pool is not None else {}
        filled: dict[str, Any] = {
            name: value
            for name, value in market._defaults().items()
            if getattr(self, name) in (0, stale.get(name))
        }
        return attrs.evolve(
            market, rewards="clicks" if market.pool.is_binary else "gaussian", **filled
        )

    def _defaults(self) -> dict[str, float]:
        model = self.pool
        visits, shelf = min(int(model.raters.sum()), _MOST_VISITS), min(_SHELF, len(model.ids))
        return {"horizon": visits, "noise": model.noise, "offered": shelf}

    def notes(self) -> tuple[str, ...]:
        unit = self.pool.unit
        return (
            *self.pool.notes,
            f"regret is in {unit}s and compensation in money; a {unit} is worth {self.worth:g} to "
            f"you and {self.sway:g} to a customer, so rank with a price of {1 / self.worth:g}",
        )

    @property
    def noise_scale(self) -> float:
        return self.noise  # of clicks too, since rare ones vary far less than a coin

    @property
    def origin(self) -> float:
        """The rating of a zero reward. Mechanisms expect zero of an untried arm."""
        return 0.0 if self.pool.is_binary else self.pool.level

    @property
    def new_items(self) -> int:
        return round(self.new * len(self.pool.ids))

    def world(self, rng: np.random.Generator) -> World:
        model = self.pool
        items = len(model.ids)
        order = rng.permutation(items)
        quality = (model.quality + model.quality_error * rng.standard_normal(items))[order]
        # Two are there from the start, so that every visitor has a choice.
        turn = rng.permutation(items)
        is_new = turn < self.new_items
        waits = is_new & (turn < items - 2)
        launch = (waits * rng.random(items) * self.launch_within * self.horizon).astype(np.int64)
        quality += model.level - self.origin + is_new * self.new_quality * model.spread
        factors = model.factors[order]
        return World(
            index_features(items),
            factors,
            self.within_scale(quality),
            dynamics=_Trade(self, quality, factors, launch, is_new),
            public={
                "raters": model.raters[order] * ~is_new,
                "average": (model.average[order] - self.origin) * ~is_new,
                "quality": np.array([model.level - self.origin, model.spread]),
            },
            arm_ids=[model.ids[item] for item in order],
        )

    def within_scale(self, rewards: Floats) -> Floats:
        return np.clip(rewards, self.pool.low - self.origin, self.pool.high - self.origin)


@attrs.define
class _Trade(Dynamics):
    handles = ("walk-aways",)

    market: Market
    quality: Floats
    factors: Floats
    launch: Ints
    is_new: Mask
    rating: float = 0.0
    paid: float = 0.0
    of_new: int = 0

    def __attrs_post_init__(self) -> None:
        self.stretch = max(16, _CELLS_IN_A_STRETCH // len(self.quality))

    def conditions(self, t: Ints, rng: np.random.Generator) -> Conditions:
        model = self.market.pool
        person = np.searchsorted(model.visits, rng.random(len(t)) * model.visits[-1], side="right")
        tastes = model.tastes[person]
        return Conditions(
            person=person,
            traits=tastes,
            means=self.market.within_scale(self.quality + tastes @ self.factors.T),
            available=self.launch <= t[:, None],
            money_value=np.full(len(t), 1 / self.market.sway),
        )

    def observe(self, pulls: Pulls) -> None:
        self.rating += float(np.sum(pulls.mean[pulls.bought] + self.market.origin))
        self.paid += float(pulls.payment.sum())
        self.of_new += int(self.is_new[pulls.arm[pulls.bought]].sum())

    def totals(self) -> dict[str, float]:
        market = self.market
        return {
            f"{market.pool.unit}s": self.rating,
            f"{market.pool.unit}s_per_visit": self.rating / market.horizon,
            "money_paid": self.paid,
            "money_net": market.worth * self.rating - self.paid,
            "new_item_visits": self.of_new,
        }
