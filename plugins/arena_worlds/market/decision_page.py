"""A decision for someone who does not know the market's parameters by name."""

from typing import TYPE_CHECKING

from arena_worlds.market.page import Intervals, Page, Table
from arena_worlds.market.words import meaning, number

if TYPE_CHECKING:
    from arena_worlds.market.decision import Decision

_UNITS = (
    "A lead in quality, distrust and the part of chance are in standard deviations of the items' "
    "quality, one of which is {spread} {unit}s."
)


def decision_page(decision: Decision) -> Page:
    unit, plan, headline = decision.market.pool.unit, decision.plan, decision.headline

    def in_words(change: str) -> str:
        *others, last = (
            f"the {meaning(name, unit)} is {number(float(value))}"
            for name, _, value in (part.partition("=") for part in change.split(","))
        )
        return f"{', '.join(others)} and {last}" if others else last

    if decision.turns_on:
        headline = headline.replace(decision.turns_on, in_words(decision.turns_on))
    if not decision.candidates:
        return Page("Should we pay?", headline, [], [], [], decision.pilot_notes)
    cases = {"As things stand": plan} | {
        f"If {in_words(c)}": p for c, p in decision.what_if.items()
    }
    chart = Intervals(
        f"Net gain in money of {'this' if plan.pays else 'the best'} plan, over paying nothing",
        [(label, (net := case.gain.net).mean, net.low, net.high) for label, case in cases.items()],
    )
    headers, align = ["figure", "value", "range", "from"], ["left", "right", "right", "left"]
    units = _UNITS.format(spread=number(decision.market.pool.spread), unit=unit)
    return Page(
        "Should we pay?",
        headline,
        [("in words", plan.rule)] * (not decision.pay) + decision.facts,
        [chart],
        [Table("The figures, and where each came from", headers, decision.sources, align)],
        [*decision.pilot_notes, *filter(None, [decision.table_note]), decision.method, units],
    )
