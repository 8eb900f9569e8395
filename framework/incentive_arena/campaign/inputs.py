"""Checks what a campaign is given, since the log keeps it for ever."""

import operator
import reprlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from incentive_arena.errors import InputError, unknown
from incentive_arena.protocol.changes import CHANGES
from incentive_arena.protocol.limits import MAX_ARMS, MAX_DIM
from incentive_arena.toolkit.arrays import Floats

LARGEST_ID = 2**63 - 1
_LARGEST = 1e100  # squares and sums of these stay finite
_CHANGES = [kind for kind in CHANGES if kind != "features"]

type Features = ArrayLike | Mapping[str, float]


def reals(what: str, values: Any) -> Floats:
    """Numbers by position. Labels are refused, unless they are the positions."""
    if _is_labelled(values):
        values = _in_order(what, values, None)
    elif isinstance(values, list | tuple) and any(map(_is_labelled, values)):
        values = [reals(what, row).tolist() for row in values]
    try:
        array = np.asarray(values, np.float64) if _is_numeric(values) else np.array(np.nan)
    except TypeError, ValueError, OverflowError:
        array = np.array(np.nan)
    if not (np.abs(array) <= _LARGEST).all():
        got = reprlib.repr(values)
        raise InputError(f"{what} must be numeric, finite and within ±{_LARGEST:g}, got {got}")
    return array


def _is_numeric(values: Any) -> bool:
    """NumPy would also read text, dates and masked cells as numbers."""
    array = np.asarray(values)
    if array.dtype == object:
        return not any(isinstance(value, str | bytes) for value in array.flat)
    return array.dtype.kind in "biuf" and not np.any(getattr(values, "recordmask", False))


def _is_labelled(values: Any) -> bool:
    """A dict, a pandas Series or a table."""
    return hasattr(values, "keys")


def _labels(values: Any) -> list[str]:
    return list(map(str, values.keys()))


def _positions(count: int) -> list[str]:
    return list(map(str, range(count)))


def _in_order(what: str, values: Any, names: list[str] | None) -> list[Any]:
    labels = _labels(values)
    order = names or _positions(len(labels))
    if hasattr(values, "columns") or sorted(labels) != sorted(order):
        got = reprlib.repr(labels)
        if names:
            raise InputError(f"{what} must have the labels {reprlib.repr(names)}, got {got}")
        raise InputError(
            f"the campaign has no names to match with the labels {got} of {what}; "
            "give a list or an array in the right order, as from .to_numpy()"
        )
    by_label = {str(label): value for label, value in values.items()}
    return [by_label[name] for name in order]


def optional_reals(what: str, values: Any) -> Floats | None:
    return None if values is None else reals(what, values)


def real(what: str, value: Any, least: float = -_LARGEST) -> float:
    if (number := reals(what, value)).ndim:
        raise InputError(f"{what} must be one number, got shape {number.shape}")
    if number < least:
        raise InputError(f"{what} must be at least {least:g}, got {value}")
    return float(number)


def optional_real(what: str, value: Any, least: float = -_LARGEST) -> float | None:
    return None if value is None else real(what, value, least)


def optional_positive(what: str, value: Any) -> float | None:
    if value is not None and real(what, value) < 1 / _LARGEST:
        raise InputError(f"{what} must be above 0, got {value}")
    return optional_real(what, value)


def reward_range(rewards: Any) -> list[float] | None:
    if (ends := optional_reals("rewards", rewards)) is None:
        return None
    if ends.shape != (2,) or ends[0] >= ends[1]:
        got = reprlib.repr(rewards)
        raise InputError(f"rewards must be the lowest and the highest reward, got {got}")
    return [*ends.tolist()]


def reward(value: Any, within: Sequence[float] | None) -> float:
    number = real("the reward", value)
    if within and not within[0] <= number <= within[1]:
        raise InputError(f"the reward must be from {within[0]:g} to {within[1]:g}, got {value}")
    return number


def max_payments(given: Any, arms: Collection[str]) -> tuple[float | None, dict[str, float]]:
    """One for every arm, or else those of some arms by id."""
    if not _is_labelled(given):
        return optional_real("max_payment", given, 0), {}
    own = {arm: real(f"the max_payment of {arm!r}", most, 0) for arm, most in given.items()}
    if len(own) < len(given.keys()):
        raise InputError("max_payment has the same label twice")
    for arm in own:
        if arm not in arms:
            raise InputError(f"max_payment names the unknown arm {arm!r}")
    return None, own


def arm_id(arm: object) -> str:
    if not isinstance(arm, str):
        raise InputError(f"an arm's id must be text, got {reprlib.repr(arm)}; use str()")
    return _text("an arm's id", arm)


def person_id(person: object) -> str | int:
    if isinstance(person, str) and person:
        return _text("a person's id", person)
    is_whole = isinstance(person, int | np.integer) and not isinstance(person, bool)
    if is_whole and 0 <= (number := operator.index(person)) <= LARGEST_ID:  # type: ignore[arg-type]
        return number
    got = reprlib.repr(person)
    raise InputError(f"person must be a whole number from 0, or text that is not empty, got {got}")


def _text(what: str, text: str) -> str:
    try:
        return text.encode().decode()
    except UnicodeError:
        raise InputError(f"{what} must be valid Unicode, got {text!r}") from None


def _collection(what: str, values: Any, of: str = "arm ids") -> list[Any]:
    # Iterating over a table gives its columns.
    if isinstance(values, str) or hasattr(values, "columns") or not isinstance(values, Iterable):
        raise InputError(f"{what} must be a collection of {of}, got {reprlib.repr(values)}")
    return list(values)


def chosen(what: str, values: Any, of: str = "arm ids") -> list[Any]:
    """The names in a collection, or those that a dict or a Series maps to True."""
    names = _collection(what, values, of)
    is_series = _is_labelled(values) and not all(isinstance(name, str) for name in names)
    if not (isinstance(values, Mapping) or is_series):
        return names
    flags = dict(values.items())
    if len(flags) < len(names):
        raise InputError(f"{what} has the same label twice")
    for name, flag in flags.items():
        if not isinstance(flag, bool | np.bool):
            raise InputError(
                f"{what} must list {of}, or map each to True or False; "
                f"got {reprlib.repr(flag)} for {name!r}"
            )
    return [name for name, flag in flags.items() if flag]


def arm_features(arm: str, features: Any, names: list[str] | None) -> Floats | None:
    what = f"the features of {arm!r}"
    row = optional_reals(
        what, _in_order(what, features, names) if _is_labelled(features) else features
    )
    if row is not None and (row.ndim != 1 or not 1 <= row.size <= MAX_DIM):
        raise InputError(f"{what} must be 1 to {MAX_DIM:,} numbers, got shape {row.shape}")
    return row


def first_arms(arms: Any) -> tuple[list[tuple[str, Floats | None]], list[str] | None]:
    """Each arm with its features, and the features' names if the first arm has labels."""
    if hasattr(arms, "columns"):
        raise InputError("arms must map ids to features; for a table, give dict(table.iterrows())")
    ids = list(map(arm_id, _collection("arms", arms)))
    if not 2 <= len(ids) <= MAX_ARMS:
        raise InputError(f"a campaign needs 2 to {MAX_ARMS:,} arms, got {len(ids):,}")
    rows = list(arms.values()) if isinstance(arms, Mapping) else [None] * len(ids)
    names = list(dict.fromkeys(_labels(rows[0]))) if _is_labelled(rows[0]) else None
    if names and set(names) == set(_positions(len(names))):
        names = None
    return [(arm, arm_features(arm, row, names)) for arm, row in zip(ids, rows, strict=True)], names


def public_array(name: str, values: Any, arms: list[str]) -> Floats:
    """A dict or a pandas Series goes by arm id, since its order need not be that of `arms`."""
    if _is_labelled(values):
        if len(set(values.keys())) < len(values.keys()):
            raise InputError(f"{name} has the same label twice")
        for arm in arms:
            if arm not in values:
                raise InputError(f"{name} has no value for the arm {arm!r}")
        values = [values[arm] for arm in arms]
    return reals(name, values)


def kinds_of_change(changes: Iterable[str], with_features: bool) -> set[str]:
    kinds = {changes} if isinstance(changes, str) else set(chosen("changes", changes, "kinds"))
    for kind in kinds - set(_CHANGES):
        raise unknown("change for a campaign", kind, _CHANGES)
    # As in the engine: an arm without features has nothing to hide until it arrives.
    return kinds if with_features else kinds - {"arrivals"}
