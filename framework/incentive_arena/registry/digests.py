"""Stands a short digest in for a parameter that is too large to write out, such as an array."""

import collections
import contextlib
import dataclasses
import enum
import hashlib
import re
from collections.abc import Mapping, Set
from pathlib import Path
from typing import Any

import attrs
import numpy as np

_DIGEST = re.compile(r"(<\w+) [0-9a-f]{16}>")


def summary(value: object) -> str:
    """`<ndarray 0123456789abcdef>`, or only `<function>` for a thing that holds no data."""
    kind, content = type(value).__name__, _content(value, ())
    if content == kind:
        return f"<{kind}>"
    return f"<{kind} {hashlib.sha256(repr(content).encode()).hexdigest()[:16]}>"


def without_digests(value: object) -> object:
    return _DIGEST.sub(r"\1>", value) if isinstance(value, str) else value


def same_value(one: object, other: object) -> bool:
    """Whether two recorded parameters agree. Those recorded by release 0.2.0 have no digests."""
    return one in (other, without_digests(other)) or other == without_digests(one)


def _content(value: Any, within: tuple[int, ...]) -> object:
    """What a value holds, in a form whose `repr` is the same in every process."""

    def inner(item: object) -> object:
        return _content(item, (*within, id(value)))

    match value:
        case _ if id(value) in within or isinstance(value, type):
            pass
        case enum.Enum() | Path():
            return [value.name]
        case np.generic():
            return repr(value.item())
        case None | int() | float() | str() | bytes() | range():
            return repr(value)
        case Mapping():
            return sorted(repr((inner(key), inner(item))) for key, item in value.items())
        case Set():
            return sorted(repr(inner(item)) for item in value)
        case list() | tuple() | collections.deque():
            return [inner(item) for item in value]
        case _ if attrs.has(type(value)) or dataclasses.is_dataclass(value):
            fields = (attrs.fields if attrs.has(type(value)) else dataclasses.fields)(type(value))
            return [
                type(value).__name__,
                *(inner(getattr(value, f.name, None)) for f in fields if f.init),
            ]
        case _ if hasattr(value, "__array__"):
            with contextlib.suppress(Exception):  # another library's array may refuse
                array = np.asarray(value)
                if array.dtype.hasobject:
                    return inner(array.tolist())
                data = hashlib.sha256(array.tobytes()).hexdigest()
                return array.dtype.str, array.shape, data
    return type(value).__name__
