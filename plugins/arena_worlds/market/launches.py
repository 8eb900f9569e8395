"""What a file says of new items: how good they are, and how many."""

import math

import numpy as np
from scipy.special import stdtrit

from arena_worlds.market.figures import Figure, Source
from arena_worlds.tables.long import Cells
from incentive_arena import Floats, Ints, Mask

_FEWEST_ITEMS = 3
_FIRST_RATINGS = 10
_UNSEEN = 0.01  # the chance that an old item has no rating in the opening period
_OPENING = (0.1, 0.5)  # the least and greatest share of the ratings in that period
_STAND_IN_DOUBT = 0.5  # less rated items are not launches, however many there are


def new_items(rows: Cells, chosen: Ints, usual: Floats, spread: float) -> dict[str, Figure]:
    """`new_quality`, and `new` if launches can be seen.

    `usual` is what each person would give an average one of the `chosen` items.
    """
    items, raters, times = rows.items.astype(np.int64), np.bincount(rows.items), rows.times
    lead = (rows.values - usual[rows.people]) / spread
    if times is not None:
        # A rating with no time may be of any age, so it shows no launch.
        times = np.nan_to_num(times, nan=-np.finfo(float).max / 2)
        order = np.lexsort((times, items))
        starts = raters.cumsum() - raters
        first = times[order[starts]]
        # The more seldom old items are rated, the longer it takes until all have been seen.
        few = np.quantile(raters[first <= np.quantile(times, _OPENING[0])], 0.25)
        share = np.clip(1 - _UNSEEN ** (1 / few), *_OPENING)
        is_new = first > np.quantile(times, share, method="lower")
        if (count := int(is_new.sum())) >= _FEWEST_ITEMS:
            # Later ratings go to the items that did well, and would bring in hindsight.
            last = times[order[starts + np.minimum(raters, _FIRST_RATINGS) - 1]]
            early = is_new[items] & (times <= last[items])
            mean, margin = _mean_of_items(items, lead, early)
            new, basis = round(count / len(raters), 3), f"{count:,} of {len(raters):,} items"
            return {
                "new_quality": _around(
                    mean, margin, "file", f"first ratings of {count:,} launches"
                ),
                "new": Figure(new, new, new, "file", f"{basis} came after its first {share:.0%}"),
            }
    is_less = np.ones(len(raters), bool)
    is_less[chosen] = False
    if is_less.sum() < _FEWEST_ITEMS:
        is_less = raters <= np.median(raters)
    mean, margin = _mean_of_items(items, lead, is_less[items])
    basis = f"as the file's {is_less.sum():,} less rated items"
    return {"new_quality": _around(mean, math.hypot(margin, _STAND_IN_DOUBT), "guess", basis)}


def _mean_of_items(items: Ints, values: Floats, kept: Mask) -> tuple[float, float]:
    """The mean in which each item counts once, and half of its 95% interval."""
    counts = np.bincount(items[kept])
    means = np.bincount(items[kept], values[kept])[counts > 0] / counts[counts > 0]
    return means.mean(), stdtrit(len(means) - 1, 0.975) * means.std(ddof=1) / len(means) ** 0.5


def _around(mean: float, margin: float, source: Source, basis: str) -> Figure:
    """Rounded, so that the order of the file's rows changes nothing."""
    value, low, high = (round(float(mean + side * margin), 2) + 0.0 for side in (0, -1, 1))
    return Figure(value, low, high, source, basis)
