"""The base of all that plugins register, which is copied and pickled exactly as it stands.

Left to themselves, slotted attrs classes keep only their fields and fail on an unset one, and
running `__init__` again would apply converters twice.
"""

import copy
import functools
import types
from typing import Any, Self


class Component:
    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return object.__new__, (type(self),), state_of(self), None, None, _restore

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        _restore(twin, state_of(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = object.__new__(type(self))
        _restore(twin, copy.deepcopy(state_of(self), memo))
        return twin


def state_of(instance: object) -> dict[str, Any]:
    """Every attribute that is set on an instance, in a slot or in its dict."""
    slots = [name for name in _slots_of(type(instance)) if hasattr(instance, name)]  # type: ignore[arg-type]
    return {name: getattr(instance, name) for name in slots} | getattr(instance, "__dict__", {})


@functools.lru_cache(maxsize=256)
def _slots_of(kind: type) -> list[str]:
    members = (item for base in reversed(kind.__mro__) for item in vars(base).items())
    return [name for name, member in members if isinstance(member, types.MemberDescriptorType)]


def constants_of(kind: type) -> dict[str, str]:
    """The numbers, flags and text set on a class itself, such as `sees_user`."""
    plain = bool | int | float | str | None
    return {
        name: repr(value)
        for name, value in vars(kind).items()
        if isinstance(value, plain) and not name.startswith("__")
    }


def _restore(instance: object, state: dict[str, Any]) -> None:
    for name, value in state.items():
        object.__setattr__(instance, name, value)
