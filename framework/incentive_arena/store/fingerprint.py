"""Everything about a mechanism or a scenario that could change its results."""

import enum
import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from incentive_arena.files import file_digest
from incentive_arena.protocol.component import Component, constants_of, state_of
from incentive_arena.registry.loading import FILE_MODULE, is_built_in
from incentive_arena.registry.registry import Named
from incentive_arena.store.sources import Code, SourceIndex, importable, is_installed, locate


@attrs.frozen
class Fingerprint:
    digest: str | None
    """None if some part cannot be fingerprinted. Such results are not stored."""
    code: Code | None
    files: dict[str, tuple[Path, str]]
    """Each parameter that names a data file, with the file and the digest of its content."""
    by_value: set[str]
    """Modules whose classes must be sent as they are in memory, not imported from a file."""
    constants: dict[type, dict[str, str]]
    """The class attributes that a worker must find when it imports the other classes."""
    plugins: frozenset[str]
    """The modules whose hooks registered it and its parts."""
    third_party: bool
    """Whether it involves code that is not built in, which may depend on more than its digest."""


def fingerprint(named: Named[Any], index: SourceIndex) -> Fingerprint:
    state = _State()
    text = state.of(named.instance, "")
    files = {name: (path, file_digest(path)) for name, path in state.files.items()}
    modules = {kind.__module__ for kind in state.classes}
    others = (module for module in modules if not is_built_in(module))
    by_value = {m for m in others if not importable(m) or (named.held and _is_work_in_progress(m))}
    constants = {k: constants_of(k) for k in state.classes if k.__module__ not in by_value}

    providers = [each for each in (named.provider, *named.part_providers) if each]
    plugins = frozenset(provider.module for provider in providers if provider.module)
    modules |= plugins
    code = index.code(modules - by_value, [each.name for each in providers if each.version])
    digest = None
    if code and state.complete and not by_value:
        sources = [(source.name, source.digest) for source in code.sources]
        contents = [content for _, content in files.values()]
        parts = text, list(constants.values()), contents, sources, code.versions, code.builds
        digest = hashlib.sha256(repr(parts).encode()).hexdigest()
    third_party = not (state.complete and all(map(is_built_in, modules)))
    return Fingerprint(digest, code, files, by_value, constants, plugins, third_party)


def _is_work_in_progress(module: str) -> bool:
    """Whether a script may well have patched this module, or edited it since importing it."""
    package = module.split(".")[0]
    if package.startswith(FILE_MODULE):
        return False
    root = locate(package)
    return not (root and is_installed(root))


def data_files(instance: object) -> dict[str, Path]:
    """The parameters that name files, found without opening any."""
    state = _State()
    state.of(instance, "")
    return state.files


@attrs.define
class _State:
    """Spells out an instance's state, noting the classes and files that it involves."""

    complete: bool = True
    classes: list[type] = attrs.Factory(list)
    files: dict[str, Path] = attrs.Factory(dict)

    def of(self, value: Any, name: str) -> Any:
        if isinstance(value, enum.Enum):
            return self._class(type(value)), value.name
        if value is None or isinstance(value, int | float | str | bytes | np.generic):
            return repr(value)
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()
        if isinstance(value, Path) and not value.is_dir():
            self.files[name] = value
            return "file"
        if type(value) in (tuple, list):
            return type(value).__name__, [self.of(v, f"{name}.{i}") for i, v in enumerate(value)]
        if isinstance(value, Mapping):
            return [(self.of(k, name), self.of(v, f"{name}.{k}")) for k, v in value.items()]
        if attrs.has(type(value)) or isinstance(value, Component):
            inner = [(k, self.of(v, f"{name}.{k}".lstrip("."))) for k, v in state_of(value).items()]
            return self._class(type(value)), inner
        self.complete = False
        return None

    def _class(self, kind: type) -> str:
        # A class made inside a function can close over values that no source shows.
        if "<locals>" in kind.__qualname__:
            self.complete = False
        self.classes += [b for b in kind.__mro__ if b is kind or issubclass(b, Component)]
        return f"{kind.__module__}.{kind.__qualname__}"
