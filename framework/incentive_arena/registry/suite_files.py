"""Reads scenarios and a suite from a TOML file."""

import tomllib
from pathlib import Path
from typing import Any

import attrs

from incentive_arena.errors import InputError, unknown
from incentive_arena.files import read_text
from incentive_arena.protocol.parameters import parameter_fields
from incentive_arena.protocol.suites import Suite
from incentive_arena.protocol.worlds import Scenario
from incentive_arena.registry.loading import NAME
from incentive_arena.registry.specs import value_type

FORMAT_VERSION = 1
DEFAULT_BASE = "paper"
_KEYS = {
    "format_version": int,
    "name": str,
    "version": int,
    "description": str,
    "seeds": int,
    "floor": float,
    "include": list,
    "scenarios": dict,
}
_TYPE_NAMES = {
    int: "a whole number",
    float: "a decimal such as 0.01",
    str: "text",
    list: "a list",
    dict: "a table",
}


@attrs.frozen
class Recipe:
    """A scenario as a file gives it: a registered one with some parameters changed."""

    base: str
    description: str
    settings: dict[str, str]


def with_files_from(folder: Path, base: Scenario, settings: dict[str, str]) -> dict[str, str]:
    """`settings`, with data files found from the suite file's own folder."""
    files = [key for key, f in parameter_fields(base).items() if value_type(base, f)[0] is Path]
    return {
        key: str(folder / Path(value).expanduser()) if key in files else value
        for key, value in settings.items()
    }


def read_suite_file(path: Path) -> tuple[str, Suite, dict[str, Recipe]]:
    """The suite's name, the suite, and the scenarios that the file defines."""
    text = read_text(path)
    try:
        document = tomllib.loads(text)
        _require_known(document)
        recipes = {name: _recipe(name, t) for name, t in document.get("scenarios", {}).items()}
        scenarios = [*document.get("include", ()), *recipes]
        if not scenarios:
            raise InputError("it has no scenario; add a [scenarios.NAME] table")
        about = {
            key: document[key]
            for key in ("version", "seeds", "floor", "description")
            if key in document
        }
        return document.get("name", path.stem), Suite(tuple(scenarios), **about), recipes
    except (tomllib.TOMLDecodeError, InputError) as error:
        raise InputError(f"{path}: {error}") from None


def _require_known(document: dict[str, Any]) -> None:
    if (version := document.get("format_version", FORMAT_VERSION)) != FORMAT_VERSION:
        raise InputError(f"format_version is {version!r}; this release reads {FORMAT_VERSION}")
    for key, value in document.items():
        if key not in _KEYS:
            raise unknown("key", key, _KEYS)
        if type(value) is not _KEYS[key]:
            raise InputError(f"{key} must be {_TYPE_NAMES[_KEYS[key]]}, got {value!r}")
    if not all(isinstance(spec, str) for spec in document.get("include", ())):
        raise InputError('include must list scenarios as text, such as ["paper"]')


def _recipe(name: str, table: object) -> Recipe:
    if not NAME.fullmatch(name):
        raise InputError(f"{name!r} is no name for a scenario; use letters, digits and - _ . +")
    if not isinstance(table, dict):
        raise InputError(f"scenarios.{name} must be a table, such as [scenarios.{name}]")
    settings = _flattened(table)
    return Recipe(settings.pop("base", DEFAULT_BASE), settings.pop("description", ""), settings)


def _flattened(table: dict[str, Any], prefix: str = "") -> dict[str, str]:
    """`user = {name = "logit", temperature = 1}` becomes `user=logit,user.temperature=1`."""
    flat: dict[str, str] = {}
    for key, value in table.items():
        if isinstance(value, dict):
            flat |= _flattened(value, f"{prefix}{key}.")
        else:
            flat[prefix[:-1] if prefix and key == "name" else prefix + key] = str(value)
    return flat
