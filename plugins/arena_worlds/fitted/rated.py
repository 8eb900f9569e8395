"""A table of ratings as a sparse matrix of people by items."""

from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from arena_worlds.fitted.ordering import item_signatures
from arena_worlds.tables.long import Cells, NoRatingsError, read_long
from arena_worlds.tables.options import RatedOptions
from arena_worlds.tables.orders import advice_for_orders, read_orders
from arena_worlds.tables.wide import read_wide
from incentive_arena import Floats, InputError, Ints

_STEPS = 2**32
LONG_TAIL = "a few huge ratings outweigh the rest, so if they are counts, set transform=log"


@attrs.frozen
class Rated:
    name: str
    matrix: csr_array[np.int64]
    """(people, items), from 1 for the rating `low` to 1 + _STEPS for `high`.

    Whole numbers add up alike in any order, and starting at 1 keeps them apart from "not rated".
    """
    low: float
    high: float
    item_ids: NDArray[np.object_]
    is_binary: bool
    """Whether every rating is 0 or 1."""
    summary: str
    visits: Cells | None
    """The rows one by one, numbered as in `matrix`, if they were asked for."""

    @classmethod
    def read(cls, source: object, options: RatedOptions, as_visits: bool = False) -> Self:
        """With `as_visits` it keeps the rows and their times, and a click log's repeats apart."""
        cells = _cells(source, options, as_visits)
        people, items, values, times = cells.people, cells.items, cells.values, cells.times
        item_ids, remarks = cells.item_ids, list(cells.remarks)
        if not (rated := ~np.isnan(values)).all():
            people, items, values = people[rated], items[rated], values[rated]
            times = None if times is None else times[rated]
        if not len(values):
            raise cells.sheet.fault("it holds no rating", column=cells.column)
        (people, _), (items, present) = _renumbered(people), _renumbered(items)

        low, high = values.min(), values.max()
        if low == high:
            problem = f"every rating is {low:g}, so none shows a taste"
            if low == 1 and options.layout == "long" and options.rating == "column":
                problem += advice_for_orders(source, options)
            raise cells.sheet.fault(problem, column=cells.column)
        summary = (
            f"read {len(values):,} ratings from {low:g} to {high:g}, "
            f"by {people.max() + 1:,} people of {items.max() + 1:,} items"
        )
        if options.transform == "log":
            if low < 0:
                problem = f"transform=log needs counts, but one is {low:g}"
                raise cells.sheet.fault(problem, column=cells.column)
            values = np.log1p(values)
            low, high = values.min(), values.max()
            remarks.append("each is taken as log(1 + rating)")
        steps = 1 + np.rint((values - low) / (high - low) * _STEPS).astype(np.int64)
        is_binary = bool(((values == 0) | (values == 1)).all())
        matrix = csr_array((steps, (people, items)))
        if (repeats := len(steps) - matrix.nnz) and as_visits and is_binary:
            order, starts = (
                np.argsort(people),
                np.cumulative_sum(np.bincount(people), include_initial=True),
            )
            matrix = csr_array((steps[order], items[order], starts), matrix.shape)
            remarks.insert(0, f"repeats of a person and item, each taken as a visit: {repeats:,}")
        elif repeats:
            matrix.data //= csr_array((np.ones_like(people), (people, items))).data
            remarks.insert(0, f"repeats of a person and item, averaged with the first: {repeats:,}")
        rows = attrs.evolve(cells, people=people, items=items, values=values, times=times)
        summary, ids = "; ".join([summary, *remarks]), item_ids[present]
        return cls(
            cells.sheet.name,
            matrix,
            low,
            high,
            ids,
            is_binary,
            summary,
            rows if as_visits else None,
        )

    @property
    def has_long_tail(self) -> bool:
        """Whether nine ratings in ten lie in the lowest fifth of the range, as play counts do."""
        low_ones = (self.matrix.data < _STEPS / 5).mean()
        return bool(low_ones > 0.9 and self.low >= 0 and self.high > 20)

    def most_rated(self, count: int) -> Ints:
        """The items with the most raters, in an order that ids decide only as a last resort."""
        raters = np.bincount(self.matrix.indices)
        rivals = np.flatnonzero(raters >= np.sort(raters)[-count])
        rivals = rivals[np.argsort(self.item_ids[rivals], kind="stable")]
        return rivals[
            np.lexsort([item_signatures(self.matrix[:, rivals]), -raters[rivals]])[:count]
        ]

    def in_own_units(self, steps: Ints | Floats | float) -> Any:
        return self.low + (steps - 1) / _STEPS * (self.high - self.low)


def _cells(source: object, options: RatedOptions, timed: bool) -> Cells:
    if options.rating == "repeat":
        return read_orders(source, options)
    if options.layout == "wide":
        return read_wide(source, options)
    try:
        return read_long(source, options, timed)
    except NoRatingsError as error:
        raise InputError(f"{error}{advice_for_orders(source, options)}") from None


def _renumbered(codes: NDArray[np.int32]) -> tuple[NDArray[np.int32], Ints]:
    """Numbers from 0 without gaps, and which of the old numbers occur."""
    present = np.bincount(codes) > 0
    return (np.cumsum(present, dtype=np.int32) - 1)[codes], np.flatnonzero(present)
