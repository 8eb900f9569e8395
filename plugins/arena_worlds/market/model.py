"""What a market keeps of a ratings file. Every number is in the file's own units."""

import attrs

from arena_worlds.market.figures import Figure
from incentive_arena import Floats


@attrs.frozen(eq=False)
class RatingModel:
    """A rating is level + leniency + quality + tastes . factors + noise."""

    ids: tuple[str, ...]
    low: float
    high: float
    is_binary: bool
    level: float
    noise: float
    """The error on ratings that the fit did not see."""
    spread: float
    """The standard deviation of the items' true qualities."""

    quality: Floats
    quality_error: Floats
    """(items,): the posterior mean and standard deviation of each item's quality."""
    factors: Floats
    """(items, d + 1), of which the first is 1."""
    raters: Floats
    average: Floats
    """(items,): the public record, as the file has it."""

    tastes: Floats
    """(people, d + 1), of which the first is the leniency."""
    visits: Floats
    """(people,): the running total of their numbers of ratings."""
    taste_spread: float
    """The standard deviation of what tastes add, among items for one visitor."""
    notes: tuple[str, ...]
    unit: str
    """What a rating counts: a star, a click or a repeat."""
    figures: dict[str, Figure]
    """What the file says of the market's parameters, by their names."""
    has_signal: bool
    """Whether the items' ratings differ by more than chance."""
