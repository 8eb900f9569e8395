"""A campaign's money and ratings, by day and item."""

from typing import Any, Literal

import numpy as np

from incentive_arena import Floats, InputError, Ints
from incentive_arena.support import CampaignHistory

type Row = dict[str, Any]
type Grouping = Literal["day", "item"] | None

MONEY = ("spent", "held")
COUNTS = ("sales", "coupons_used", "ratings", "ratings_bought")
_DAY = 86_400


def ledger(log: CampaignHistory) -> list[Row]:
    """A row for each day, in UTC, and item on which anything happened.

    A rating was bought if its purchase was paid for.
    """
    sold, paid, rated = log.arm < len(log.arms), log.payment > 0, ~np.isnan(log.rating)
    events: list[tuple[Floats, Ints, Floats | None]] = [
        (log.answer_time[paid], log.arm[paid], log.payment[paid]),
        _held(log),
        *((log.answer_time[which], log.arm[which], None) for which in (sold, paid)),
        *((log.rating_time[which], log.arm[which], None) for which in (rated, rated & paid)),
    ]
    keys = [(time // _DAY).astype(np.int64) * len(log.arms) + item for time, item, _ in events]
    cells = np.unique(np.concatenate(keys))
    columns = [
        np.bincount(np.searchsorted(cells, key), values, len(cells)).tolist()
        for key, (_, _, values) in zip(keys, events, strict=True)
    ]
    days, items = np.divmod(cells, len(log.arms))
    return [
        _tidy({"day": day, "item": log.arms[item]} | dict(zip(MONEY + COUNTS, rest, strict=True)))
        for day, item, *rest in zip(
            days.astype("datetime64[D]").astype(str).tolist(), items, *columns, strict=True
        )
    ]


def _held(log: CampaignHistory) -> tuple[Floats, Ints, Floats]:
    """An open offer holds its largest coupon, which is shared among the items that have it."""
    visits = np.flatnonzero((log.answer == "open") & (log.most > 0))
    days, turns = np.unique(log.time[visits] // _DAY, return_inverse=True)
    held = np.zeros((len(days), len(log.arms)))
    for (arms, amounts), day, most in zip(
        log.promises(visits), turns, log.most[visits], strict=True
    ):
        dearest = arms[amounts == most]
        held[day, dearest] += most / len(dearest)
    day, arm = held.nonzero()
    return days[day] * _DAY, arm, held[day, arm]


def grouped(rows: list[Row], by: Grouping) -> list[Row]:
    """Days are in their order, and items in the order of the money that they took."""
    if by is None:
        return [dict(row) for row in rows]
    if by not in ("day", "item"):
        raise InputError(f"by must be 'day' or 'item', got {by!r}")
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(row[by], []).append(row)
    found = [{by: key} | totals(group) for key, group in groups.items()]
    return found if by == "day" else sorted(found, key=lambda row: (-row["spent"], -row["held"]))


def totals(rows: list[Row]) -> Row:
    return _tidy({name: sum(row[name] for row in rows) for name in MONEY + COUNTS})


def _tidy(row: Row) -> Row:
    """So that a sum of whole coins is one too."""
    return row | {name: float(f"{row[name]:.12g}") for name in MONEY}
