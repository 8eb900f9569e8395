"""Parameters are attrs fields. `parameter` adds a help line, a valid range and a range to tune."""

import math
import numbers
import operator
from collections.abc import Container, Iterable, Sequence
from typing import Any

import attrs

from incentive_arena.errors import InputError, unknown


@attrs.frozen
class Search:
    """The range that `arena tune` explores: evenly, or with `log` evenly in the logarithm."""

    low: float
    high: float
    log: bool = False

    def __attrs_post_init__(self) -> None:
        if not (0 if self.log else -math.inf) < self.low < self.high < math.inf:
            raise InputError(f"{self} needs finite low < high, both above 0 if log")


@attrs.frozen
class Tuning:
    """The effort that went into choosing a row's parameters."""

    trials: int
    """A trial plays one setting on one set of seeds, in the scenarios that `on` gives."""
    on: str
    """Where, such as "wild:draw=1, seeds 4"."""

    def __attrs_post_init__(self) -> None:
        if type(self.trials) is not int or self.trials < 1 or not isinstance(self.on, str):
            raise InputError(f"{self} needs a whole number of trials, at least 1, and a text")

    def before(self, changed: Iterable[str]) -> Tuning:
        """The record once those parameters are changed: the others still owe it their values."""
        names = ", ".join(sorted(changed))
        return Tuning(self.trials, f"{self.on} (before a change to {names})") if names else self


def parameter[Value](
    default: Value,
    help: str,
    *,
    above: float | None = None,
    at_least: float | None = None,
    below: float | None = None,
    at_most: float | None = None,
    choices: Sequence[str] = (),
    search: Search | None = None,
    formerly: Value | None = None,
) -> Value:
    """An attrs field that refuses values outside its bounds or choices.

    A new parameter whose default changes results gives as `formerly` the value that keeps them.
    Results saved before it existed are verified with that.
    """
    bounds = [
        (words, holds, bound)
        for words, holds, bound in [
            ("above", operator.gt, above),
            ("at least", operator.ge, at_least),
            ("below", operator.lt, below),
            ("at most", operator.le, at_most),
        ]
        if bound is not None
    ]

    # Pickling evaluates these annotations, and `Attribute[Any]` exists only for type checkers.
    def validate(_: object, field: Any, value: Any) -> None:
        if choices and value not in choices:
            raise unknown(field.name, str(value), choices)
        if value is None and default is None:
            return
        is_number = isinstance(value, numbers.Real) and value not in (math.inf, -math.inf)
        if bounds and not (is_number and all(holds(value, bound) for _, holds, bound in bounds)):
            allowed = " and ".join(f"{words} {bound:,}" for words, _, bound in bounds)
            raise InputError(f"{field.name} must be {allowed}, got {value!r}")

    metadata = {"help": help, "search": search, "formerly": formerly}
    return attrs.field(default=default, validator=validate, metadata=metadata)


def parameter_fields(component: object) -> dict[str, attrs.Attribute[Any]]:
    """The fields that a caller may set, by name."""
    kind = type(component)
    fields = attrs.fields(kind) if attrs.has(kind) else ()
    public = (f for f in fields if f.init and f.name[0] != "_" and f.name != "description")
    return {f.name: f for f in public if not isinstance(f.default, Tuning)}


def former_values(component: object, recorded: Container[str]) -> dict[str, Any]:
    """The `formerly` of each parameter that was added after results recorded the others."""
    return {
        name: field.metadata["formerly"]
        for name, field in parameter_fields(component).items()
        if field.metadata.get("formerly") is not None and name not in recorded
    }


def summary(component: object) -> str:
    """One line: a component's `description`, or else the first paragraph of its docstring."""
    text = str(getattr(component, "description", "") or type(component).__doc__ or "")
    return " ".join(text.strip().split("\n\n")[0].split())
