"""The numbers that a decision rests on, each with its plausible range and where it came from."""

from typing import Any, Literal

import attrs

from incentive_arena import InputError

type Source = Literal["file", "pilot", "user", "guess"]


@attrs.frozen
class Figure:
    value: float
    low: float
    high: float
    """The plausible range. A decision to pay must hold at both of its ends."""
    source: Source = attrs.field(validator=attrs.validators.in_(("file", "pilot", "user", "guess")))
    basis: str = ""
    """What it rests on, in a few words."""

    def __attrs_post_init__(self) -> None:
        if not self.low <= self.value <= self.high:
            raise InputError(f"a figure needs low <= value <= high, got {self}")


class _AssumedFloat(float):
    pass


class _AssumedInt(int):
    pass


def assumed[Number: (int, float)](value: Number) -> Number:
    """The same number, marked as one that the user did not give.

    So `sway=1` can be told from the default, and what one file filled in is filled in by the next.
    """
    return _AssumedInt(value) if isinstance(value, int) else _AssumedFloat(value)


def is_given(value: Any) -> bool:
    return value is not None and not isinstance(value, _AssumedFloat | _AssumedInt)
