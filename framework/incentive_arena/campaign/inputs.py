"""Checks what a campaign is given, since the log keeps it for ever."""

import reprlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from incentive_arena.errors import InputError, unknown
from incentive_arena.protocol.changes import CHANGES
from incentive_arena.protocol.limits import MAX_ARMS, MAX_DIM
from incentive_arena.toolkit.arrays import Floats

LARGEST_ID = 2**63 - 1
_LARGEST = 1e100  # squares and sums of these stay finite
_CHANGES = [kind for kind in CHANGES if kind != "features"]


def reals(what: str, values: Any) -> Floats:
    try:
        # NumPy would read text as numbers.
        array = np.asarray(np.nan if np.asarray(values).dtype.kind in "SUc" else values, np.float64)
    except TypeError, ValueError, OverflowError:
        array = np.array(np.nan)
    if not (np.abs(array) <= _LARGEST).all():
        got = reprlib.repr(values)
        raise InputError(f"{what} must be numeric, finite and within ±{_LARGEST:g}, got {got}")
    return array


def optional_reals(what: str, values: Any) -> Floats | None:
    return None if values is None else reals(what, values)


def real(what: str, value: Any, least: float = -_LARGEST) -> float:
    if (number := reals(what, value)).ndim:
        raise InputError(f"{what} must be one number, got shape {number.shape}")
    if number < least:
        raise InputError(f"{what} must be at least {least:g}, got {value}")
    return float(number)


def arm_id(arm: object) -> str:
    if not isinstance(arm, str):
        raise InputError(f"an arm's id must be text, got {reprlib.repr(arm)}; use str()")
    try:
        return arm.encode().decode()
    except UnicodeError:
        raise InputError(f"an arm's id must be valid Unicode, got {arm!r}") from None


def arm_ids(what: str, arms: object) -> Iterable[Any]:
    if isinstance(arms, str) or not isinstance(arms, Iterable):
        raise InputError(f"{what} must be a collection of arm ids, got {reprlib.repr(arms)}")
    return arms


def arm_features(arm: str, features: Any) -> Floats | None:
    row = optional_reals(f"the features of {arm!r}", features)
    if row is not None and (row.ndim != 1 or not 1 <= row.size <= MAX_DIM):
        raise InputError(
            f"the features of {arm!r} must be 1 to {MAX_DIM:,} numbers, got shape {row.shape}"
        )
    return row


def first_arms(arms: Any) -> list[tuple[str, Floats | None]]:
    if hasattr(arms, "columns"):  # iterating over it gives its columns
        raise InputError("arms must map ids to features; for a table, give dict(zip(ids, rows))")
    ids = list(arm_ids("arms", arms))
    if not 2 <= len(ids) <= MAX_ARMS:
        raise InputError(f"a campaign needs 2 to {MAX_ARMS:,} arms, got {len(ids):,}")
    rows = arms.values() if isinstance(arms, Mapping) else [None] * len(ids)
    return [(arm_id(arm), arm_features(arm, row)) for arm, row in zip(ids, rows, strict=True)]


def public_array(name: str, values: Any, arms: list[str]) -> Floats:
    """A dict or a pandas Series goes by arm id, since its order need not be that of `arms`."""
    if hasattr(values, "keys"):
        for arm in arms:
            if arm not in values:
                raise InputError(f"{name} has no value for the arm {arm!r}")
        values = [values[arm] for arm in arms]
    return reals(name, values)


def kinds_of_change(changes: Iterable[str], with_features: bool) -> set[str]:
    kinds = {changes} if isinstance(changes, str) else set(changes)
    for kind in kinds - set(_CHANGES):
        raise unknown("change for a campaign", kind, _CHANGES)
    # As in the engine: an arm without features has nothing to hide until it arrives.
    return kinds if with_features else kinds - {"arrivals"}
