"""The answer to "did it work?", and its words."""

import textwrap
from typing import Any

import attrs
from tabulate import tabulate

from arena_worlds.market.behaviour import Measure
from arena_worlds.market.ledger import COUNTS, MONEY, Grouping, Row, grouped
from arena_worlds.market.page import Bars, Curve, HasPage, Page, Table
from arena_worlds.market.words import count, money, number, span, visible

_ITEMS_PRINTED, _ITEMS_ON_A_PAGE = 15, 200


@attrs.frozen
class MeasuredGain:
    """Over offering no coupons, in the first `visits`."""

    visits: int
    ratings: Measure
    """The stars or clicks gained."""
    sales: Measure
    paid: float
    net: Measure | None
    """Money: what those are worth, less what was paid. It needs a `worth`."""
    break_even: float | None
    """The worth of a star above which it has paid; None if no star is surely gained."""


@attrs.frozen(repr=False, kw_only=True)
class CampaignReport(HasPage):
    """It holds nothing of any one customer."""

    name: str
    mechanism: str
    budget: float | None
    spent: float
    held: float
    visits: int
    open: int
    sales: int
    coupons_used: int
    ratings: int
    ratings_bought: int
    anyway: Measure | None
    """The share of the money that went to people who would have bought that item with no coupon."""
    unit: str
    curve: list[MeasuredGain]
    why_not: str | None
    """Why there is no gain to give."""
    rests_on: list[str]
    ledger: list[Row]

    @property
    def gain(self) -> MeasuredGain | None:
        """So far."""
        return next((point for point in self.curve if point.visits == self.visits), None)

    @property
    def forecast(self) -> MeasuredGain | None:
        """At the horizon, if one was given."""
        return next((point for point in self.curve[-1:] if point.visits > self.visits), None)

    def to_records(self, by: Grouping = None) -> list[Row]:
        """For `pandas.DataFrame`: a dict for each day and item, or `by` one of them."""
        return grouped(self.ledger, by)

    def to_dict(self) -> dict[str, Any]:
        """Plain values, for JSON."""
        fields = attrs.asdict(self, filter=lambda field, _: field.name not in ("ledger", "curve"))
        gains = {"gain": self.gain, "forecast": self.forecast}
        return {
            "headline": self.headline,
            **fields,
            **{name: gain and attrs.asdict(gain) for name, gain in gains.items()},
            "days": self.to_records("day"),
            "items": self.to_records("item"),
        }

    def __repr__(self) -> str:
        facts = "\n".join(f"  {name:17}{visible(text)}" for name, text in self._facts())
        tables = [
            tabulate(
                [list(map(visible, row)) for row in table.rows],
                table.headers,
                colalign=table.align,
                disable_numparse=True,
                preserve_whitespace=True,
            )
            for table in self._tables(_ITEMS_PRINTED)
        ]
        notes = "\n".join(
            textwrap.fill(note, 100, initial_indent="- ", subsequent_indent="  ")
            for note in self.rests_on
        )
        parts = [textwrap.fill(self.headline, 100), facts, *tables]
        return "\n\n".join(parts + [f"What the estimates rest on:\n{notes}"] * bool(notes))

    @property
    def headline(self) -> str:
        if not (gain := self.gain):
            return f"The gain cannot be told yet. The reason is that {self.why_not}."
        found = gain.net or gain.ratings
        verdict = "It is too close to call so far."
        if (found.low or 0) > 0:
            verdict = "It has paid off." if gain.net else f"It has gained {self.unit}s."
        elif (found.high or 0) < 0:
            verdict = (
                "It has lost money so far." if gain.net else f"It has lost {self.unit}s so far."
            )
        if gain.net:
            return f"{verdict} After {money(self.spent)} in coupons, the net gain is {span(found)}."
        return f"{verdict} For {money(self.spent)}, the gain in {self.unit}s is {span(found)}."

    def page(self) -> Page:
        charts: list[Curve | Bars] = []
        if self.curve:
            what = "Net gain in money" if self.curve[0].net else f"Gain in {self.unit}s"
            points = [(p.visits, *attrs.astuple(p.net or p.ratings)) for p in self.curve]
            title = f"{what}, over offering no coupons"
            charts.append(Curve(title, [(0, 0.0, 0.0, 0.0), *points], self.visits))
        items = [row for row in self.to_records("item")[:10] if row["spent"] + row["held"]]
        if items:
            bars = [(row["item"], row["spent"], row["held"]) for row in items]
            charts.append(Bars("The items that took most money", bars))
        tables, subject = self._tables(_ITEMS_ON_A_PAGE), f"Campaign report: {self.name}"
        return Page(subject, self.headline, self._facts(), charts, tables, self.rests_on)

    def _facts(self) -> list[tuple[str, str]]:
        budget = "" if self.budget is None else f" of a budget of {money(self.budget)}"
        bought = f"{self.ratings_bought:,} of the {self.ratings:,} that were given"
        if self.ratings_bought:
            bought += f", at {money(self.spent / self.ratings_bought)} each"
        facts = [
            ("plan", self.mechanism),
            ("visits", f"{self.visits:,}, with {count(self.sales, 'sale')}"),
            (
                "money spent",
                f"{money(self.spent)}{budget}, on {count(self.coupons_used, 'coupon')}",
            ),
            ("money held", f"{money(self.held)}, for {count(self.open, 'open offer')}"),
            ("ratings bought", bought),
        ]
        if self.anyway:
            share, low, high = attrs.astuple(self.anyway)
            whom = (
                f"{money(share * self.spent)} went to people who would have bought that item anyway"
            )
            part = f"{share:.1%} of the money ({low:.1%} to {high:.1%})"
            facts.append(("paid for nothing", f"{whom}; that is {part}"))
        if gain := self.gain:
            facts.append((f"{self.unit}s gained", span(gain.ratings)))
            facts += [("sales gained", span(gain.sales))] * (self.sales < self.visits)
            facts += [("net gain", f"{span(gain.net)} in money")] if gain.net else []
            if gain.break_even is not None:
                facts.append(("break-even", f"if a {self.unit} is worth {number(gain.break_even)}"))
        if later := self.forecast:
            what = (
                f"{span(later.net)} in money"
                if later.net
                else f"{span(later.ratings)} {self.unit}s"
            )
            facts.append(("forecast", f"{what}, by visit {later.visits:,}"))
        return facts

    def _tables(self, most: int) -> list[Table]:
        def table(title: str, by: str, rows: list[Row]) -> Table:
            headers = [name.replace("_", " ") for name in (by, *MONEY, *COUNTS)]
            cells = [
                [row[by], *(money(row[n]) for n in MONEY), *(f"{row[n]:,}" for n in COUNTS)]
                for row in rows
            ]
            return Table(title, headers, cells, ["left", *["right"] * 6])

        items = self.to_records("item")
        paid = [row for row in items[:most] if row["spent"] + row["held"]]
        if rest := [row | {"item": ""} for row in items[len(paid) :]]:
            paid.append(grouped(rest, "item")[0] | {"item": f"({len(rest):,} other items)"})
        days = self.to_records("day")
        return [table("By day, in UTC", "day", days), table("By item", "item", paid)] * bool(days)
