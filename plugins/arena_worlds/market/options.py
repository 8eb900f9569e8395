"""The parameters that say how a market is fitted to a table."""

import attrs

from arena_worlds.tables.options import RatedOptions
from incentive_arena import parameter


@attrs.frozen(kw_only=True, slots=False)
class MarketOptions(RatedOptions):
    items: int | None = parameter(
        None,
        "How many of the most-rated items are for sale; by default up to 100.",
        at_least=4,
        at_most=50_000,
    )
    taste_dim: int = parameter(5, "Factors of a customer's tastes.", at_least=1, at_most=10)
    version: int = parameter(
        2,
        "1 is the market of 0.2.0, whose new items are as good as its best sellers.",
        at_least=1,
        at_most=2,
        formerly=1,
    )
