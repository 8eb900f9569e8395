"""The answer to "should we pay?", and its words."""

import math
import textwrap
from typing import Any, Literal

import attrs
from tabulate import tabulate

from arena_worlds.market.behaviour import Measure
from arena_worlds.market.decision_page import decision_page
from arena_worlds.market.figures import Figure
from arena_worlds.market.gains import Gain
from arena_worlds.market.page import HasPage, Page
from arena_worlds.market.scenario import Market
from arena_worlds.market.words import meaning, number, span

_SOURCES = {"file": "the file", "pilot": "a pilot", "user": "you", "guess": "a guess"}
_IN_RECORDS = ("rated", "buying", "margin", "horizon", "new", "delay")
NO_MARGIN = "margin=0"
"""The row of `what_if` that shows whether a gain rests on added sales."""


@attrs.frozen
class Plan:
    spec: str
    """The mechanism."""
    rule: str
    """The same in words."""
    budget: float
    gain: Gain
    """Under that budget, on seeds that took no part in choosing the plan."""

    @property
    def pays(self) -> bool:
        return self.gain.net.low > 0


@attrs.frozen
class Pilot:
    """A short campaign of random coupons, which would show how customers behave."""

    spec: str
    visits: int
    cost: float
    """The mean of the money that it pays out."""
    budget: float


@attrs.frozen(repr=False)
class Decision(HasPage):
    market: Market
    plan: Plan
    """The one that gained most, or if none gained, the one that came nearest."""
    seeds: int
    figures: dict[str, Figure]
    """What the answer rests on, by the names of the market's parameters."""
    verdict: Literal["pay", "run a pilot", "do not pay", "too little signal"]
    what_if: dict[str, Plan] = attrs.Factory(dict)
    """At the ends of the figures' ranges: the same plan if it gains, and else one chosen anew."""
    turns_on: str | None = None
    """The first row of `what_if` whose answer is not that of `plan`."""
    proposed_pilot: Pilot | None = None
    candidates: dict[str, Gain] = attrs.Factory(dict)
    """On the seeds that chose, so the best of these is flattered."""
    not_applicable: dict[str, str] = attrs.Factory(dict)
    """The candidates that cannot play this market, and why."""
    pilot: dict[str, Measure] | None = None
    """`sway`, `caution`, `buying` and `rated`, if a pilot's log was given."""
    pilot_notes: tuple[str, ...] = ()

    @property
    def pay(self) -> bool:
        return self.verdict == "pay"

    def to_dict(self) -> dict[str, Any]:
        """Plain values, for JSON."""
        fields = attrs.asdict(self, filter=lambda field, _: field.name != "market")
        terms = {name: self.figures[name].value for name in ("horizon", "worth", "sway")}
        answer = {"pay": self.pay, "headline": self.headline, "unit": self.market.pool.unit}
        return answer | {"break_even": self.plan.gain.break_even} | terms | fields

    def to_records(self) -> list[dict[str, Any]]:
        """For `pandas.DataFrame`: a dict for the plan, and one for each row of `what_if`."""
        return [
            {"if": change, "plan": plan.spec, "budget": plan.budget, "pays": plan.pays}
            | {
                f"{name}_{end}".removesuffix("_mean"): value
                for name in ("net", "ratings", "sales", "paid")
                for end, value in attrs.asdict(getattr(plan.gain, name)).items()
            }
            | {"losing_share": plan.gain.losing_share}
            for change, plan in ({"": self.plan} | self.what_if).items()
        ]

    def campaign_terms(self, *launches: str) -> dict[str, Any]:
        """The arguments of `Campaign.create` that run the plan as it was simulated.

        The arms are the market's items and `launches`, the ids of items with no ratings yet.
        A reward is a rating less `market.origin`, and must lie within the file's scale.
        """
        market, model, unrated = self.market, self.market.pool, [0.0] * len(launches)
        return {
            "mechanism": self.plan.spec,
            "budget": self.plan.budget,
            "arms": [*model.ids, *launches],
            "public": {
                "raters": [*model.raters, *unrated],
                "average": [*(model.average - market.origin), *unrated],
                "quality": [model.level - market.origin, model.spread],
            },
            "rewards": (model.low - market.origin, model.high - market.origin),
            "noise": market.noise,
            "horizon": market.horizon,
            "outside": market.outside,
            "price": 1 / market.worth,
        }

    def page(self) -> Page:
        return decision_page(self)

    def __repr__(self) -> str:
        return "\n\n".join(filter(None, [self.answer, self.table]))

    @property
    def headline(self) -> str:
        plan, pilot = self.plan, self.proposed_pilot
        if self.pay:
            return f"Pay. {plan.rule} Spend at most {plan.budget:,.10g}.{self._harm}"
        if self.verdict == "too little signal":
            return (
                "Do not pay. The file has too little signal: its items' ratings differ by no more "
                "than chance, so it cannot show that any item is worth finding. More ratings of "
                "each item may; so may fewer items, with items=N."
            )
        if pilot and self.turns_on:
            if plan.pays and self.turns_on == NO_MARGIN:
                return (
                    "Run a pilot. The plan below surely gains only through the margin on added "
                    "sales, and no file shows how many sales a coupon really wins."
                    f"{self._harm}{self._before(pilot)}"
                )
            if plan.pays:
                why = f"The plan below gains, but not surely if {self.turns_on}."
            else:
                most = number(self.what_if[self.turns_on].gain.net.mean)
                why = f"No plan surely gains as things stand. One gains {most} if {self.turns_on}."
            if self.verdict == "run a pilot":
                advice = f"Measure that, or set it if you know it.{self._before(pilot)}"
                return f"Run a pilot. {why} {advice}"
            return f"Do not pay. {why} A pilot to find out would cost {number(pilot.cost)}."
        if plan.gain.net.mean > 0:
            return "Do not pay yet. The best plan, below, cannot be told from paying nothing."
        nearest = "is below" if plan.gain.paid.mean else "paid nobody"
        return f"Do not pay. No plan that was tried shows a gain. The nearest {nearest}."

    @property
    def _harm(self) -> str:
        ratings = self.plan.gain.ratings
        if ratings.mean >= 0:
            return ""
        return f" Under this plan, customers {'may ' * (ratings.high >= 0)}end up with worse items."

    def _before(self, pilot: Pilot) -> str:
        """What to know before paying for a pilot."""
        gain, visits, faults = self.plan.gain.net.mean, self.market.horizon, []
        if self.plan.pays and pilot.cost > gain:
            faults.append(
                f"pays out more ({number(pilot.cost)}) than the plan gains ({number(gain)})"
            )
        if pilot.visits > visits:
            faults.append(f"takes more visits ({pilot.visits:,}) than the plan has ({visits:,})")
        text = f" The pilot {' and '.join(faults)}, so run it only if later campaigns will use it."
        text *= bool(faults)
        guessed = [name for name, figure in self.figures.items() if figure.source == "guess"]
        if free := [name for name in _IN_RECORDS if name in guessed]:
            text += f" First give what your own records show for free: {', '.join(free)}."
        return text

    @property
    def answer(self) -> str:
        """All of the text but the table of assumptions."""
        lines = [self.headline, *self.pilot_notes]
        headline = "\n".join(textwrap.fill(line, 100, break_long_words=False) for line in lines)
        if not self.candidates:
            return headline
        width = max(14, len(self.market.pool.unit) + 10)
        facts = "\n".join(f"  {name:{width}}{text}" for name, text in self.facts)
        headers, align = ["figure", "value", "range", "from"], ["left", "right", "right", "left"]
        rows = [[*row, textwrap.fill(source, 34)] for *row, source in self.sources]
        sources = tabulate(rows, headers, colalign=align, disable_numparse=True)
        return "\n\n".join([headline, facts, sources, textwrap.fill(self.method, 100)])

    @property
    def method(self) -> str:
        method = (
            f"Gains are means of {self.seeds} simulated campaigns that took no part in choosing "
            f"the plan among {len(self.candidates)}. Their 95% intervals cover chance, "
            "not the figures that they rest on."
        )
        method += "".join(f" {name} was not tried: {r}." for name, r in self.not_applicable.items())
        return method

    @property
    def table(self) -> str:
        """The table of assumptions, if it has any rows."""
        same = self.plan.pays
        rows = [
            [change, span(plan.gain.net), _holds(plan) if same else _answer(plan)]
            for change, plan in self.what_if.items()
        ]
        headers = ["the same plan, if" if same else "the best plan tried, if", "net gain", "answer"]
        align = ["left", "right", "left"]
        table = tabulate(rows, headers, colalign=align, disable_numparse=True) if rows else ""
        return "\n\n".join(filter(None, [table, textwrap.fill(self.table_note, 100)]))

    @property
    def table_note(self) -> str:
        """What the rows are, if each chose its own plan."""
        if self.plan.pays or not self.what_if:
            return ""
        note = "Each case has figures at which coupons could matter most, and a plan of its own."
        if any(
            row.gain.net.mean < min(self.plan.gain.net.mean, 0) for row in self.what_if.values()
        ):
            note += (
                " Coupons that matter more can also lose more, as when they move more customers "
                "to worse items."
            )
        return note

    @property
    def facts(self) -> list[tuple[str, str]]:
        gain, market, unit = self.plan.gain, self.market, self.market.pool.unit
        even = f"none, as it gains no sure {unit}s"
        if gain.break_even is not None:
            sure = rounded_up(gain.cost / gain.ratings.low)
            even = (
                f"if a {unit} is worth {number(gain.break_even)} to you; "
                f"a sure gain needs about {number(sure)}"
            )
        elif gain.ratings.high < 0 and gain.cost < 0:
            most = number(gain.cost / gain.ratings.mean)
            even = f"it loses {unit}s, so it loses money if one is worth over {most} to you"
        rows = [
            ("plan" if self.pay else "best plan", _typed(self.plan)),
            ("tried on", f"{len(market.pool.ids):,} items, {market.new_items:,} of them new"),
            (f"{unit}s gained", f"{span(gain.ratings)} over {market.horizon:,} visits"),
            *[("sales gained", span(gain.sales))] * (market.outside is not None),
            ("money paid", number(gain.paid.mean)),
            ("net gain", f"{span(gain.net)} in money, over paying nothing"),
            ("risk", f"{gain.losing_share:.0%} of single campaigns lose money"),
            ("break-even", even),
        ]
        if (pilot := self.proposed_pilot) and self.verdict == "run a pilot":
            size = f"for {pilot.visits:,} visits; it costs about {number(pilot.cost)}"
            rows.insert(0, ("pilot", f"{_typed(pilot)}, {size}"))
        return rows

    @property
    def sources(self) -> list[list[str]]:
        """Each figure's meaning and name, value, range and source."""
        return [
            [
                f"{meaning(name, self.market.pool.unit)} ({name})",
                number(figure.value),
                f"{number(figure.low)} to {number(figure.high)}" * (figure.low < figure.high),
                ": ".join(filter(None, [_SOURCES[figure.source], figure.basis])),
            ]
            for name, figure in self.figures.items()
        ]


def rounded_up(amount: float) -> float:
    """To two significant digits."""
    if amount <= 0:
        return 0.0
    step = 10.0 ** (math.floor(math.log10(amount)) - 1)
    return float(f"{math.ceil(round(amount / step, 9)) * step:.2g}")


def _holds(plan: Plan) -> str:
    return "still gains" if plan.pays else "loses" if plan.gain.net.high < 0 else "no sure gain"


def _answer(plan: Plan) -> str:
    return f"pay: {_typed(plan)}" if plan.pays else "do not pay"


def _typed(plan: Plan | Pilot) -> str:
    return f"{plan.spec} with a budget of {plan.budget:,.10g}"
