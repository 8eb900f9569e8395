"""The answer to "should we pay?", and its words."""

import math
import textwrap
from typing import Any

import attrs
from tabulate import tabulate

from arena_worlds.market.gains import Estimate, Gain
from arena_worlds.market.scenario import Market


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


@attrs.frozen(repr=False)
class Decision:
    market: Market
    plan: Plan
    """The one that gained most, or if none gained, the one that came nearest."""
    seeds: int
    what_if: dict[str, Plan]
    """With one parameter changed: the same plan if it pays, and else one chosen anew."""
    candidates: dict[str, Gain]
    """On the seeds that chose, so the best of these is flattered."""

    @property
    def pay(self) -> bool:
        return self.plan.pays

    def to_dict(self) -> dict[str, Any]:
        """Plain values, for JSON."""
        fields = attrs.asdict(self, filter=lambda field, _: field.name != "market")
        terms = {name: getattr(self.market, name) for name in ("horizon", "worth", "sway")}
        even = self.plan.gain.break_even
        return {"pay": self.pay, "unit": self.market.pool.unit, "break_even": even} | terms | fields

    def __repr__(self) -> str:
        unit, market = self.market.pool.unit, self.market
        terms = (
            f"This assumes that a {unit} is worth {market.worth:g} to you (worth) and "
            f"{market.sway:g} to a customer (sway), in your money. No file says so: set both. "
            f"Figures are means of {self.seeds} simulated campaigns that took no part in choosing "
            f"the plan among {len(self.candidates)}. Their 95% intervals cover chance, "
            "not the model's assumptions."
        )
        headline = textwrap.fill(self._headline(), 100)
        if others := sum(plan.pays != self.pay for plan in self.what_if.values()):
            turn = "the gain is in doubt or lost" if self.pay else "paying would gain"
            headline += (
                f"\nUnder {others} of the {len(self.what_if)} other assumptions below, {turn}."
            )
        parts = [headline, self._figures(), textwrap.fill(terms, 100)]
        return "\n\n".join([*parts, self._assumptions()] if self.what_if else parts)

    def _headline(self) -> str:
        if self.pay:
            return f"Pay. {self.plan.rule} Spend at most {self.plan.budget:,.10g}."
        if self.plan.gain.net.mean > 0:
            return "Do not pay yet. The best plan, below, cannot be told from paying nothing."
        if not self.plan.gain.paid.mean:
            return "Do not pay. No plan that was tried shows a gain. The nearest paid nobody."
        return "Do not pay. No plan that was tried shows a gain. The nearest is below."

    def _figures(self) -> str:
        gain, market, unit = self.plan.gain, self.market, self.market.pool.unit
        even = f"none, as it gains no sure {unit}s"
        if gain.break_even is not None:
            sure = rounded_up(gain.paid.mean / gain.ratings.low)
            even = (
                f"if a {unit} is worth {_number(gain.break_even)} to you; "
                f"a sure gain needs about {_number(sure)}"
            )
        rows = [
            ("plan", _typed(self.plan)),
            ("tried on", f"{len(market.pool.ids):,} items, {market.new_items:,} of them new"),
            (f"{unit}s gained", f"{_span(gain.ratings)} over {market.horizon:,} visits"),
            ("money paid", _number(gain.paid.mean)),
            ("net gain", f"{_span(gain.net)} in money, over paying nothing"),
            ("risk", f"{gain.losing_share:.0%} of single campaigns lose money"),
            ("break-even", even),
        ]
        return "\n".join(f"  {name:14}{text}" for name, text in rows)

    def _assumptions(self) -> str:
        rows = [
            [change, _span(plan.gain.net), _verdict(plan) if self.pay else _answer(plan)]
            for change, plan in self.what_if.items()
        ]
        subject = "the same plan, if" if self.pay else "the best plan, if"
        headers, align = [subject, "net gain", "answer"], ["left", "right", "left"]
        return tabulate(rows, headers, colalign=align, disable_numparse=True)


def rounded_up(amount: float) -> float:
    """To two significant digits."""
    if amount <= 0:
        return 0.0
    step = 10.0 ** (math.floor(math.log10(amount)) - 1)
    return float(f"{math.ceil(amount / step) * step:.2g}")


def _verdict(plan: Plan) -> str:
    return "still gains" if plan.pays else "loses" if plan.gain.net.high < 0 else "no sure gain"


def _answer(plan: Plan) -> str:
    return f"pay: {_typed(plan)}" if plan.pays else "do not pay"


def _typed(plan: Plan) -> str:
    return f"{plan.spec} --budget {plan.budget:.10g}"


def _span(estimate: Estimate) -> str:
    return f"{_number(estimate.mean)} ({_number(estimate.low)} to {_number(estimate.high)})"


def _number(value: float) -> str:
    """Three significant digits or all the whole ones, and no exponent."""
    decimals = 2 - math.floor(math.log10(abs(value))) if value else 0
    text = f"{value:,.{min(max(decimals, 0), 9)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text
