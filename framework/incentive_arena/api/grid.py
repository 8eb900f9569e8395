"""The points of a sweep, from the keys and values that a caller gave."""

import contextlib
import itertools
import math
from collections.abc import Iterable, Mapping
from typing import Any

import attrs

from incentive_arena.errors import InputError
from incentive_arena.registry.specs import Plain, plain

MAX_POINTS = 1000
RULES = ("budget", "price", "horizon")
_OWNERS = ("scenario", "mechanism")

Settings = tuple[tuple[str, str], ...]
"""Parameters, each with its value as text."""


@attrs.frozen
class Value:
    text: str
    """As it would be typed."""
    shown: Plain


def points(vary: Mapping[str, Iterable[Any]]) -> list[dict[str, Value]]:
    if not isinstance(vary, Mapping) or not vary:
        raise InputError('nothing is varied; give a key and its values, as in {"budget": [1, 10]}')
    axes = {_checked_key(key): _values(key, values) for key, values in vary.items()}
    if {"horizon", "scenario.horizon"} <= axes.keys():
        raise InputError("horizon and scenario.horizon are the same thing; vary one")
    if (size := math.prod(map(len, axes.values()))) > MAX_POINTS:
        raise InputError(f"a sweep has at most {MAX_POINTS:,} points, and this grid has {size:,}")
    return [dict(zip(axes, point, strict=True)) for point in itertools.product(*axes.values())]


def settings(point: Mapping[str, Value], owner: str) -> Settings:
    """What a point sets for the "scenario" or the "mechanism"."""
    pairs = ((key.partition("."), value) for key, value in point.items())
    return tuple((name, value.text) for (whose, _, name), value in pairs if whose == owner)


def _checked_key(key: str) -> str:
    owner, _, name = str(key).partition(".")
    if key in RULES or (owner in _OWNERS and name):
        return key
    spellings = " or ".join(f"{each}.{name or key}" for each in _OWNERS)
    raise InputError(
        f"unknown key {key!r}; a key is {', '.join(RULES)}, or a parameter, as in {spellings}"
    )


def _values(key: str, given: Iterable[Any]) -> list[Value]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(f"{key} needs a list of values, got {given!r}")
    values = [_value(each) for each in itertools.islice(given, MAX_POINTS + 1)]
    if len(values) > MAX_POINTS:
        raise InputError(f"a sweep has at most {MAX_POINTS:,} points, and {key} alone has more")
    if not values or not all(value.text for value in values):
        raise InputError(f"{key} has a value missing")
    seen: set[Plain] = set()
    for value in values:
        if value.shown in seen:
            raise InputError(f"{key} has the value {value.shown} twice")
        seen.add(value.shown)
        is_number = type(value.shown) in (int, float)
        if key in RULES and not is_number and (key, value.shown) != ("budget", None):
            raise InputError(f"{key} must be a finite number, got {value.text!r}")
    return values


def _value(given: Any) -> Value:
    text = str(given).strip()
    if isinstance(given, bool):
        return Value(text.lower(), given)
    if text.lower() == "none":
        return Value("none", None)
    with contextlib.suppress(ValueError):
        if math.isfinite(number := float(text)):
            whole = number.is_integer() and "." not in text and abs(number) < 2**53
            return Value(text, int(number) if whole else number)
    return Value(text, plain(text))
