"""Numbers and names as a decision or a report prints them."""

import math
from typing import Any

_MEANINGS = {
    "new_quality": "new items' lead in quality",
    "user.caution": "distrust of unrated items",
    "rated": "share of buyers who rate",
    "buying": "share of visitors who buy",
    "sway": "coupon that makes up for a {unit}",
    "worth": "worth of a {unit} to you",
    "margin": "margin on a sale",
    "new": "share of items that are new",
    "horizon": "number of visits",
    "offered": "number of items looked at",
    "delay": "wait for a rating, in visits",
    "user.whim": "part of chance in a choice",
}


def number(value: float) -> str:
    """Three significant digits or all the whole ones, and no exponent."""
    decimals = 2 - math.floor(math.log10(abs(value))) if value else 0
    text = f"{value:,.{min(max(decimals, 0), 9)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'s' * (amount != 1)}"


def meaning(figure: str, unit: str) -> str:
    return _MEANINGS.get(figure, figure).format(unit=unit)


def span(estimate: Any) -> str:
    return f"{number(estimate.mean)} ({number(estimate.low)} to {number(estimate.high)})"


def money(amount: float) -> str:
    """An amount that was really paid or held, so to the cent."""
    return f"{amount:,.2f}" if amount >= 0.1 or amount == round(amount, 2) else number(amount)


def visible(text: str) -> str:
    """With each character that would act on the display spelt as an escape."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
