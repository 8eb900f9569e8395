"""Reads a running or finished log of any version. It writes nothing, and loads no mechanism."""

import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from time import time as now
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from incentive_arena.campaign import schema
from incentive_arena.campaign.balance import Balance, Coins, total
from incentive_arena.campaign.log import LAST_BALANCE, decoded, menu_entries, menu_query
from incentive_arena.campaign.opening import reading
from incentive_arena.campaign.terms import Start, Terms
from incentive_arena.campaign.tickets import REASONS
from incentive_arena.toolkit.arrays import Floats, Ints, Mask

type Visits = slice | Ints | Mask


@attrs.frozen(eq=False, kw_only=True)
class CampaignHistory:
    """A campaign at one moment. Visit i is ticket i, and an arm is its place in `arms`.

    Times are as `time.time()` gives them. An order is a position in the log, so a rating was known
    at a visit if its `rating_order` is below that visit's `order`. What has not happened has the
    time NaN and the order -1. Every array below `order` has one value for each visit.
    """

    terms: Terms
    """As given to `Campaign.create`: `budget` (before top-ups), `expires`, `per_person`, `unit`,
    `rewards`, `outside`, `noise`, `horizon`, `price`, `seed`, and the number of first `arms`."""
    arms: list[str]
    """The id of every arm, withdrawn or not."""
    features: Floats | None
    """(arms, d), or None if the arms have none."""
    public: dict[str, Floats]
    """As given, so an array by arm has only the first `terms.arms`. Later arms start at zero."""
    mechanisms: list[tuple[int, Start]]
    """The order from which each ran, and its `mechanism` (a spec), `parameters` and `version`."""
    budget: float | None
    """With its top-ups."""
    top_ups: list[tuple[float, float]]
    """The time and amount of each."""

    order: Ints
    time: Floats
    person: Ints
    """A number that stands for the person, or -1. Text ids are never read."""
    most: Floats
    """The largest promise, which is held while the offer is open."""
    answer: NDArray[np.str_]
    """"bought", "walked away" (cancelled), "expired", "late" (bought after expiry, and not paid)
    or "open". An offer past its deadline is "expired", even if no call has yet recorded that."""
    answer_order: Ints
    answer_time: Floats
    arm: Ints
    """The arm bought, in time or late. Otherwise it is `len(arms)`, which no array has."""
    payment: Floats
    rating: Floats
    """After any corrections; NaN if there is none."""
    first_rating: Floats
    """As it was first given."""
    rating_order: Ints
    rating_time: Floats
    """When the first rating became known."""
    corrections: list[tuple[int, float, int, float]]
    """The order, time, visit and new rating of each."""
    _shelves: NDArray[np.uint8]
    _only: Ints
    """The arm that is promised `most`, or `len(arms)` if the offer has a menu or nothing."""
    _path: Path

    def shelf(self, visits: Visits = slice(None)) -> Mask:
        """(visits, arms): the arms on offer. Ask for a long log a slice at a time."""
        return np.unpackbits(self._shelves[visits], axis=1, count=len(self.arms)).view(bool)

    def promised(self, visits: Visits = slice(None)) -> Floats:
        """(visits, arms): what each arm would have been paid."""
        rows = np.arange(len(self.order))[visits]
        amounts, paid = np.zeros((len(rows), len(self.arms))), np.flatnonzero(self.most[rows])
        for (arms, each), row in zip(self.promises(rows[paid]), paid.tolist(), strict=True):
            amounts[row, arms] = each
        return amounts

    def promises(self, visits: Ints) -> Iterator[tuple[Ints, Floats]]:
        """The arms paid, and their amounts, for these visits, whose `most` must be above zero.

        Menus can take far more room than all the rest, so they are read from the log only now.
        """
        with reading(self._path) as (log, version):
            query = menu_query(version)
            for visit in visits.tolist():
                if self._only[visit] < len(self.arms):
                    yield self._only[visit, None], self.most[visit, None]
                else:
                    yield menu_entries(*log.execute(query, [visit]).fetchone())


def read_campaign(path: str | os.PathLike[str]) -> CampaignHistory:
    """Everything in a campaign's log, as arrays. No call to the campaign waits for this.

    history = read_campaign("launch.db")
    bought = history.answer == "bought"
    history.payment[bought].sum(), history.promised(bought), history.shelf(slice(0, 1000))
    """
    with reading(Path(path)) as (log, version):
        query = "SELECT seq, time, kind, arm, amount, details FROM events WHERE ticket IS NULL"
        rare: dict[str, list[Any]] = {"create": [], "start": [], "add": [], "top_up": []}
        for row in log.execute(f"{query} ORDER BY seq"):
            rare.get(row[2], []).append(row)
        terms = Terms(**decoded(rare["create"][0][-1]))
        features = {arm: decoded(details).get("features") for *_, arm, _, details in rare["add"]}
        places = {arm: place for place, arm in enumerate(features)}
        rows, top_ups = list(features.values()), [(row[1], row[4]) for row in rare["top_up"]]
        offers = _offers(log, version, places)
        return CampaignHistory(
            terms=terms,
            arms=list(places),
            features=None if rows[0] is None else np.array(rows),
            public={name: np.array(values) for name, values in terms.public.items()},
            mechanisms=[(row[0], Start(**decoded(row[-1]))) for row in rare["start"]],
            budget=_budget(terms, [amount for _, amount in top_ups]),
            top_ups=top_ups,
            path=Path(path).absolute(),
            **offers,
            **_answers(log, places, offers["time"] + (terms.expires or np.inf)),
        )


def summary(path: Path) -> dict[str, Any]:
    """What `Campaign.summary` returns."""
    with reading(path) as (log, version):
        terms = Terms(**decoded(log.execute("SELECT details FROM events LIMIT 1").fetchone()[0]))
        balance = Balance(*log.execute(LAST_BALANCE).fetchone())
        top_ups = [row[0] for row in log.execute("SELECT amount FROM events WHERE kind = 'top_up'")]
        last = "SELECT seq, details FROM events WHERE kind = 'start' ORDER BY seq DESC LIMIT 1"
        since, start = log.execute(last).fetchone()
        groups = log.execute(
            f"""SELECT kind, {schema.column("reason", version)}, count(*), count(reward),
            sum(seq > ?) FROM events GROUP BY 1, 2""",
            [since],
        ).fetchall()

    def count(*kinds: str, column: int = 2) -> int:
        return sum(group[column] for group in groups if group[0] in kinds)

    return {
        "mechanism": decoded(start)["mechanism"],
        "budget": _budget(terms, top_ups),
        "spent": balance.spent,
        "held": balance.held,
        "left": balance.left(Coins(terms.unit)),
        "offers": count("offer"),
        "open": balance.open,
        "bought": count("report"),
        "cancelled": count("cancel"),
        "expired": count("expire"),
        "late": count("late"),
        "rated": count("report", "late", "rate", column=3),
        "corrections_waiting": count("correct", column=4),
        "nothing_offered": {REASONS[reason]: n for _, reason, n, *_ in groups if reason},
    }


def _budget(terms: Terms, top_ups: list[float]) -> float | None:
    return None if terms.budget is None else total(terms.budget, *top_ups)


def _table(log: sqlite3.Connection, query: str, **columns: Any) -> Any:
    return np.fromiter(log.execute(query), list(columns.items()))


def _offers(log: sqlite3.Connection, version: int, places: dict[str, int]) -> dict[str, Any]:
    person = "person" if version > 1 else "NULL"
    offers = _table(
        log,
        f"""SELECT seq, time, coalesce({person}, details ->> 'person', -1), amount, arm, available
        FROM events WHERE kind = 'offer' ORDER BY seq""",
        order=int, time=float, person=int, most=float, arm=object,
        bits=f"S{(len(places) + 7) // 8}",  # padded with zeros, for arms that were added later
    )  # fmt: skip
    return {
        **{name: offers[name].copy() for name in ("order", "time", "person", "most")},
        "shelves": offers["bits"].copy()[:, None].view(np.uint8),
        "only": _places(offers["arm"], places),
    }


def _answers(log: sqlite3.Connection, places: dict[str, int], deadlines: Floats) -> dict[str, Any]:
    rows = _table(
        log,
        """SELECT seq, time, ticket, kind, arm, amount, reward FROM events
        WHERE +ticket IS NOT NULL AND kind != 'offer' ORDER BY seq""",
        order=int, time=float, visit=int, kind="U7", arm=object, amount=float, reward=float,
    )  # fmt: skip
    overdue, visits = deadlines <= now(), len(deadlines)
    answer = np.where(overdue, "expired", "open").astype("U11")
    order, time = np.full(visits, -1), np.where(overdue, deadlines, np.nan)
    arm, payment = np.full(visits, len(places)), np.zeros(visits)
    names = {"cancel": "walked away", "expire": "expired", "report": "bought", "late": "late"}
    for kind, name in names.items():  # a late purchase replaces its expiry
        these = rows[rows["kind"] == kind]
        at = these["visit"]
        answer[at], order[at], payment[at] = name, these["order"], these["amount"]
        time[at] = deadlines[at] if kind == "expire" else these["time"]
        arm[at] = _places(these["arm"], places)

    corrects = rows["kind"] == "correct"
    first = rows[~np.isnan(rows["reward"]) & ~corrects]
    rating, rating_time = np.full((2, visits), np.nan)
    rating_order, at = np.full(visits, -1), first["visit"]
    rating[at], rating_time[at], rating_order[at] = first["reward"], first["time"], first["order"]
    corrections, final = (
        rows[corrects][["order", "time", "visit", "reward"]].tolist(),
        rating.copy(),
    )
    for _, _, visit, reward in corrections:
        final[visit] = reward
    return {
        "answer": answer,
        "answer_order": order,
        "answer_time": time,
        "arm": arm,
        "payment": payment,
        "rating": final,
        "first_rating": rating,
        "rating_order": rating_order,
        "rating_time": rating_time,
        "corrections": corrections,
    }


def _places(arms: Any, places: dict[str, int]) -> Ints:
    none = len(places)
    return np.fromiter((places.get(arm, none) for arm in arms.tolist()), np.int64, len(arms))
