"""Asks a world's dynamics for the coming rounds, and checks what it says."""

import math
from typing import Any

import attrs
import numpy as np

from incentive_arena import kernels
from incentive_arena.errors import InputError
from incentive_arena.protocol.changes import Conditions, Dynamics
from incentive_arena.protocol.worlds import World
from incentive_arena.toolkit.arrays import Floats, Ints

Drawn = dict[str, Any]
"""The fields of some `Conditions` that are filled, as arrays."""


def drawn_conditions(
    dynamics: Dynamics, world: World, rounds: range, rng: np.random.Generator
) -> Drawn:
    given = dynamics.conditions(np.arange(rounds.start, rounds.stop), rng)
    if not isinstance(given, Conditions):
        raise InputError(f"Dynamics.conditions must return Conditions, got {type(given).__name__}")
    arms = world.means.shape
    # What follows the rounds axis. The plugin chooses any axes where the dots are.
    layouts: dict[str, tuple[Any, ...]] = {
        "system_features": world.system_features.shape,
        "user_features": world.user_features.shape,
        "person": (),
        "money_value": (),
        "person_features": (...,),
        "signal": (...,),
        "traits": (...,),
        "feedback": (*arms, ...),
    }
    if given.shelf is not None:
        layouts["shelf"] = layouts["means"] = np.shape(given.shelf)[-1:]
    drawn = {
        name: _checked(name, value, (len(rounds), *layouts.get(name, arms)), rounds)
        for name, value in attrs.asdict(given, recurse=False).items()
        if value is not None
    }
    if (shelf := drawn.get("shelf")) is not None:
        if "available" in drawn or not shelf.size:
            raise InputError("Conditions.shelf needs at least one arm, and no `available`")
        _require((shelf >= 0) & (shelf < arms[0]), "the shelf has an unknown arm", rounds)
    return drawn


def _checked(name: str, value: Any, layout: tuple[Any, ...], rounds: range) -> Any:
    array = np.asarray(value)
    kinds, wanted, dtype = {
        "available": ("b", "True or False", np.bool_),
        "person": ("iu", "whole numbers", np.int64),
        "shelf": ("iu", "whole numbers", np.int64),
    }.get(name, ("biuf", "numbers", np.float64))
    if array.dtype.kind not in kinds:
        raise InputError(f"Conditions.{name} must hold {wanted}, got {array.dtype}")
    fixed = layout[:-1] if layout[-1] is ... else layout
    if array.shape[: len(fixed) if layout[-1] is ... else None] != fixed:
        shape = str(layout).replace("Ellipsis", "...")
        raise InputError(f"Conditions.{name} needs shape {shape}, got {array.shape}")
    array = array.astype(dtype, copy=False)
    if name == "available":
        _require(array.any(axis=1), "no arm is on offer", rounds)
    elif name == "money_value":
        _require((array > 0) & (array < math.inf), "money_value is not above 0", rounds)
    elif dtype is np.float64:
        _require(np.isfinite(array), f"Conditions.{name} is not finite", rounds)
    return array


def _require(holds: Any, fault: str, rounds: range) -> None:
    if not holds.all():
        raise InputError(f"{fault} in round {rounds[np.argwhere(~holds)[0, 0]]}")


class Shelves:
    """Lays out what was drawn for each round's shelf as arrays over all the arms."""

    def __init__(self, arms: int) -> None:
        self._arms, self._means, self._last = arms, np.zeros((0, 0, 0)), np.zeros((0, 0, 0), int)

    def spread(self, shelf: Ints, means: Floats, has_means: bool) -> Drawn:
        """`available`, and `means` if they are the shelf's. The next call overwrites those."""
        available = np.zeros((*shelf.shape[:2], self._arms), bool)
        if has_means and not len(self._means):  # fresh memory would cost more than all the rest
            self._means, self._last = np.zeros(available.shape), shelf
        given = means if has_means else self._means
        kernels.spread(shelf, given, self._last, available, self._means)
        self._last = shelf
        return {"available": available, "means": self._means[: len(shelf)] if has_means else means}


def own_totals(dynamics: Dynamics) -> dict[str, float]:
    totals = dict(dynamics.totals())
    for name, total in totals.items():
        if not (isinstance(name, str) and np.ndim(total) == 0 and math.isfinite(total)):
            raise InputError(f"totals need names and finite numbers, got {name!r}: {total!r}")
    return {name: float(total) for name, total in totals.items()}
