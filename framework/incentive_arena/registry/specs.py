"""The text form of a configured thing: `name` or `name:key=value,key=value`."""

import annotationlib
import ast
import contextlib
import enum
import math
import re
import typing
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

import attrs
import numpy as np

from incentive_arena.errors import InputError, explain
from incentive_arena.protocol.component import state_of
from incentive_arena.protocol.parameters import Tuning
from incentive_arena.registry.digests import summary, without_digests

Plain = bool | int | float | str | None

# A comma separates only before another key, so that a file name may contain one.
_SEPARATOR = re.compile(r",\s*(?=[\w.-]+\s*=)")
_ROOT = r"(?:[/~\\]|[A-Za-z]:[/\\])"
_WORD = re.compile(rf"""(?<='){_ROOT}[^']*(?=')|(?<="){_ROOT}[^"]*(?=")|[^\s'"(=]+""")
_DECIMAL = re.compile(r"[+-]?(\d+\.\d*|\.\d+|\d+(?=e))(e[+-]?\d+)?", re.IGNORECASE)
_BOOLEANS = {"true": True, "false": False, "yes": True, "no": False, "1": True, "0": False}


def parse_spec(spec: str) -> tuple[str, dict[str, str]]:
    name, _, rest = spec.partition(":")
    settings: dict[str, str] = {}
    for pair in _SEPARATOR.split(rest) if rest else ():
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not equals:
            raise InputError(f"{spec}: expected key=value after the colon, got {pair!r}")
        if key in settings:
            raise InputError(f"{spec}: {key} is given twice")
        settings[key] = value
    return name.strip(), settings


def format_spec(name: str, settings: Mapping[str, object]) -> str:
    pairs = (f"{k}={str(v).lower() if isinstance(v, bool) else v}" for k, v in settings.items())
    return f"{name}:{','.join(pairs)}" if settings else name


def canonical_spec(spec: str) -> str:
    """The same text for each spelling of a spec: parameters in any order, 0.10 or 1e-1.

    A label that is no spec stands for itself.
    """
    try:
        name, settings = parse_spec(spec)
    except InputError:
        return spec
    return format_spec(name, {key: _canonical_value(settings[key]) for key in sorted(settings)})


def _canonical_value(text: str) -> str:
    return repr(float(text)).removesuffix(".0") if _DECIMAL.fullmatch(text) else text


def without_folders(text: str) -> str:
    """`text`, cut to the file's name if it is a path that says where things are on this machine."""
    path = PureWindowsPath(text)  # reads both kinds of separator
    is_local = path.root or text.startswith("~") or ".." in path.parts
    return path.name if is_local and path.name else text


def without_paths(message: str) -> str:
    """`message`, with `without_folders` applied to each word and each quotation."""
    # The home folder may hold a space, and `repr` doubles the backslashes in it.
    home = r"[/\\]+".join(map(re.escape, re.split(r"[/\\]+", str(Path.home()))))
    if Path.home().name:
        message = re.sub(rf"(?<![\w/\\]){home}(?![\w-])", "~", message, flags=re.IGNORECASE)
    return _WORD.sub(lambda word: without_folders(word[0]), message)


def plain(value: object) -> Plain:
    """A parameter's value as a results file can hold it."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, enum.Enum):
        return value.name
    if isinstance(value, Path):
        return value.name
    if isinstance(value, str):
        return without_folders(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, tuple | list):
        return str([plain(item) for item in value])
    return summary(value)


def plain_state(instance: object) -> dict[str, Plain]:
    state = state_of(instance).items()
    return {name: plain(value) for name, value in state if not isinstance(value, Tuning)}


def changed[Thing](instance: Thing, **changes: object) -> Thing:
    """A copy of an attrs instance with some parameters changed, and the rest as they are."""
    original: Any = instance
    try:
        result: Thing = attrs.evolve(original, **changes)
        again = plain_state(attrs.evolve(original))
    except Exception as error:  # a plugin's own validator may raise anything
        raise InputError(explain(error)) from None
    # The copy comes from __init__, which may convert a value twice or lose one that was set later.
    given = {field.name for field in attrs.fields(type(original)) if field.init}
    for name, value in plain_state(instance).items():
        # Any other array or dict is working state, such as a cache, and may well differ.
        one, other = (v if name in given else without_digests(v) for v in (value, again.get(name)))
        if name not in changes and one != other:
            raise InputError(
                f"its parameters cannot be changed, as building it again would alter {name}; "
                "keep fields as they are given, and derive other values in start()"
            )
    return result


def differences(values: Mapping[str, Plain], defaults: Mapping[str, Plain]) -> dict[str, Plain]:
    return {key: value for key, value in values.items() if (key, value) not in defaults.items()}


def value_type(owner: object, field: attrs.Attribute[Any]) -> tuple[Any, bool]:
    """A field's type, from its annotation or else its value, and whether it may be None."""
    current = getattr(owner, field.name)
    kind = type(owner)
    declaring = next((base for base in kind.__mro__ if field.name in annotations_of(base)), kind)
    hint: Any = field.type
    if isinstance(hint, annotationlib.ForwardRef):
        hint = annotations_of(declaring).get(field.name)
    options = list(_alternatives(hint, declaring))
    readable = [option for option in (Path, float, int, bool, str) if option in options]
    return (readable[0] if readable else type(current)), type(None) in options


def annotations_of(kind: type) -> dict[str, str]:
    """What a class itself annotates, as text, so that the types need not be defined."""
    return annotationlib.get_annotations(kind, format=annotationlib.Format.STRING)


def _alternatives(hint: Any, owner: type, seen: tuple[Any, ...] = ()) -> Iterator[Any]:
    """The plain types that an annotation allows, through unions, aliases and quotes."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    inner: Sequence[Any] = ()
    if hint in seen:
        return
    if isinstance(hint, str):  # each side of a bar apart, as only one of them may be defined
        with contextlib.suppress(SyntaxError):
            match ast.parse(hint, mode="eval").body:
                case ast.BinOp(left, ast.BitOr(), right):
                    inner = [ast.unparse(left), ast.unparse(right)]
                case _:
                    inner = [annotationlib.ForwardRef(hint)]
    elif isinstance(hint, annotationlib.ForwardRef):
        with contextlib.suppress(Exception):  # it may name what only a type checker imports
            inner = [hint.evaluate(owner=owner, format=annotationlib.Format.FORWARDREF)]
    elif isinstance(alias := origin or hint, typing.TypeAliasType):
        with contextlib.suppress(Exception):
            value = alias.__value__
            given = dict(zip(alias.__type_params__, arguments, strict=False))
            inner = [given.get(each, each) for each in _alternatives(value, owner, (*seen, hint))]
    elif isinstance(hint, typing.NewType):
        inner = [hint.__supertype__]
    elif origin is typing.Union:
        inner = arguments
    elif origin in (typing.Annotated, typing.Final):
        inner = arguments[:1]
    elif origin is typing.Literal:
        inner = list(map(type, arguments))
    else:
        yield type(None) if hint is None else hint
    for each in inner:
        yield from _alternatives(each, owner, (*seen, hint))


def parse_value(owner: object, field: attrs.Attribute[Any], text: str) -> object:
    kind, optional = value_type(owner, field)
    if optional and text.lower() == "none":
        return None
    if issubclass(kind, Path):
        return Path(text).expanduser().absolute()
    if issubclass(kind, enum.Enum):
        expected = f"one of {', '.join(kind.__members__)}"
        value = kind.__members__.get(text)
    elif kind is bool:
        expected, value = "true or false", _BOOLEANS.get(text.lower())
    elif issubclass(kind, float):
        expected, value = "a finite number", _number(text)
    elif kind is int:
        expected, value = "a whole number", _whole_number(text)
    elif kind is str or field.converter is not None:
        return text
    else:
        raise InputError(f"{field.name} can be set only from Python, not as text")
    if value is None:
        raise InputError(f"{field.name} must be {expected}, got {text!r}")
    return value


def _number(text: str) -> float | None:
    try:
        return number if math.isfinite(number := float(text)) else None
    except ValueError:
        return None


def _whole_number(text: str) -> int | None:
    if text.isdecimal():
        return int(text)
    number = _number(text)  # such as 1e6
    return int(number) if number is not None and number.is_integer() else None
