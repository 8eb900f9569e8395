"""The answer to "should we pay?", and its words."""

import math
import textwrap
from typing import Any

import attrs
from tabulate import tabulate

from arena_worlds.data.market.gains import Estimate, Gain
from arena_worlds.data.market.scenario import Market


@attrs.frozen(repr=False)
class Decision:
    market: Market
    plan: str
    """The mechanism that gained most, or if none gained, the one that came nearest."""
    rule: str
    """The plan in words."""
    budget: float
    gain: Gain
    """The plan's, under that budget, on seeds that took no part in choosing it."""
    seeds: int
    what_if: dict[str, Gain]
    """The same with one assumption changed, by the parameter that changes it."""
    candidates: dict[str, Gain]
    """On the seeds that chose, so the best of these is flattered."""

    @property
    def pay(self) -> bool:
        return _pays(self.gain)

    def to_dict(self) -> dict[str, Any]:
        """Plain values, for JSON."""
        fields = attrs.asdict(self, filter=lambda field, _: field.name != "market")
        terms = {name: getattr(self.market, name) for name in ("horizon", "worth", "sway")}
        even = self.gain.break_even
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
        parts = [textwrap.fill(self._headline(), 100), self._figures(), textwrap.fill(terms, 100)]
        return "\n\n".join([*parts, self._assumptions()] if self.what_if else parts)

    def _headline(self) -> str:
        if self.pay:
            return f"Pay. {self.rule} Spend at most {_number(self.budget)}."
        if self.gain.net.mean > 0:
            return "Do not pay yet. The best plan, below, cannot be told from paying nothing."
        return "Do not pay. No plan that was tried shows a gain. The nearest is below."

    def _figures(self) -> str:
        gain, unit = self.gain, self.market.pool.unit
        even = f"none, as it gains no sure {unit}s"
        if gain.break_even is not None:
            even = f"if a {unit} is worth {_number(gain.break_even)} to you"
        rows = [
            ("plan", f"{self.plan} --budget {self.budget:.10g}"),
            (f"{unit}s gained", f"{_span(gain.ratings)} over {self.market.horizon:,} visits"),
            ("money paid", _number(gain.paid.mean)),
            ("net gain", f"{_span(gain.net)} in money, over paying nothing"),
            ("risk", f"{gain.losing_share:.0%} of single campaigns lose money"),
            ("break-even", even),
        ]
        return "\n".join(f"  {name:14}{text}" for name, text in rows)

    def _assumptions(self) -> str:
        rows = [
            (
                change,
                _number(gain.ratings.mean),
                _number(gain.paid.mean),
                _span(gain.net),
                "gains" if _pays(gain) else "loses" if gain.net.high < 0 else "unclear",
            )
            for change, gain in self.what_if.items()
        ]
        headers = ["the same plan, if", f"{self.market.pool.unit}s", "paid", "net gain", ""]
        align = ["left", "right", "right", "right", "left"]
        return tabulate(rows, headers, colalign=align, disable_numparse=True)


def _pays(gain: Gain) -> bool:
    return gain.net.low > 0


def _span(estimate: Estimate) -> str:
    return f"{_number(estimate.mean)} ({_number(estimate.low)} to {_number(estimate.high)})"


def _number(value: float) -> str:
    """Three significant digits or all the whole ones, and no exponent."""
    decimals = 2 - math.floor(math.log10(abs(value))) if value else 0
    text = f"{value:,.{min(max(decimals, 0), 9)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text
