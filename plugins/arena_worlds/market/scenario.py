"""The `market` scenario."""

from typing import Any, Self

import attrs
import numpy as np

from arena_worlds.fitted.scenarios import FromTable
from arena_worlds.market.customer import Customer
from arena_worlds.market.figures import assumed, is_given
from arena_worlds.market.model import RatingModel
from arena_worlds.market.options import MarketOptions
from arena_worlds.market.trade import Trade
from incentive_arena import Floats, InputError, UserModel, World, index_features, parameter
lazy from arena_worlds.market.buying import outside_for
lazy from arena_worlds.market.fit import read_market

_MOST_VISITS = 100_000
_SHELF = 20
_OF_VISITS = (
    *("user", "horizon", "noise", "offered", "delay", "buying", "rated"),
    *("new", "new_quality", "launch_within"),
)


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
    delay: int = parameter(
        assumed(50), "Visits until a rating is public.", at_least=0, at_most=100_000
    )
    buying: float = parameter(
        assumed(1.0), "Share of the visitors who buy, if nobody is paid.", above=0, at_most=1
    )
    rated: float = parameter(assumed(1.0), "Share of the buyers who rate.", at_least=0, at_most=1)
    new: float = parameter(
        assumed(0.25),
        "Share of the items that are launched with no ratings; the file's, if it has times.",
        at_least=0,
        at_most=1,
    )
    new_quality: float = parameter(
        assumed(0.0),
        "How much better new items are than the rest, in standard deviations of quality; "
        "the file's unless you give it.",
    )
    launch_within: float = parameter(
        0.5, "Share of the visits within which they are launched.", at_least=0, at_most=1
    )
    worth: float = parameter(
        assumed(1.0), "Money that one more star or click is worth to you.", above=0
    )
    sway: float = parameter(
        assumed(1.0), "Money that makes up, to a customer, for one star or click less.", above=0
    )
    margin: float = parameter(assumed(0.0), "Money that you earn on each sale.", at_least=0)
    _outside_for: str = attrs.field(default="", repr=False)

    def _read(self, source: object) -> RatingModel:
        return read_market(source, self)

    def prepare(self) -> Self:
        market = super().prepare()
        model = market.pool
        if market.rewards == "clicks" and not model.is_binary:
            raise InputError("rewards=clicks needs a file whose ratings are all 0 or 1")
        if is_given(market.outside) and market.buying < 1:
            raise InputError("give buying or outside, not both: each decides the other")
        visits, shelf = min(int(model.raters.sum()), _MOST_VISITS), min(_SHELF, len(model.ids))
        zeros: dict[str, Any] = {"horizon": visits, "noise": model.noise, "offered": shelf}
        defaults = {name: getattr(Market(), name) for name in ("delay", "new", "new_quality")}
        found = zeros | defaults | {name: each.value for name, each in model.figures.items()}
        filled: dict[str, Any] = {
            name: assumed(value)
            for name, value in found.items()
            if not is_given(own := getattr(self, name)) or (name in zeros and own == 0)
        }
        market = attrs.evolve(market, rewards="clicks" if model.is_binary else "gaussian", **filled)
        if is_given(market.outside):
            return market
        if market.buying == 1:
            return attrs.evolve(market, outside=None, outside_for="")
        # Finding it takes a simulation, which is not repeated for the same visitors.
        terms = repr([market._made_from, *(getattr(market, name) for name in _OF_VISITS)])
        if terms == market._outside_for and market.outside is not None:
            return market
        return attrs.evolve(market, outside=assumed(outside_for(market)), outside_for=terms)

    def notes(self) -> tuple[str, ...]:
        unit = self.pool.unit
        return (
            *self.pool.notes,
            *(
                f"{name} is taken to be {each.value:g} ({each.basis})"
                for name, each in self.pool.figures.items()
                if not is_given(getattr(self, name))
            ),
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
            dynamics=Trade(self, quality, factors, launch, is_new),
            public={
                "raters": model.raters[order] * ~is_new,
                "average": (model.average[order] - self.origin) * ~is_new,
                "quality": np.array([model.level - self.origin, model.spread]),
            },
            arm_ids=[model.ids[item] for item in order],
        )

    def within_scale(self, rewards: Floats) -> Floats:
        return np.clip(rewards, self.pool.low - self.origin, self.pool.high - self.origin)
