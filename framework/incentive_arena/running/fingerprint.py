"""Everything about a mechanism or a scenario that could change its results."""

import enum
import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from incentive_arena.files import file_digest
from incentive_arena.registry.kinds import KINDS
from incentive_arena.registry.registry import Named
from incentive_arena.running.sources import Code, Surveyor

_PLUGIN_BASES = tuple(kind.base for kind in KINDS[:4])


@attrs.frozen
class Fingerprint:
    digest: str | None
    """None if some part cannot be fingerprinted. Such results are not stored."""
    code: Code | None
    modules: set[str]
    """Where its classes are defined."""
    files: dict[str, tuple[Path, str]]
    """Each parameter that names a data file, with the file and the digest of its content."""


def fingerprint(named: Named[Any], surveyor: Surveyor) -> Fingerprint:
    state = _State()
    text = state.of(named.instance, "")
    files = {name: (path, file_digest(path)) for name, path in state.files.items()}
    provider = named.provider
    if provider and provider.module:
        state.modules.add(provider.module)
    code = surveyor.code(state.modules, [provider.name] if provider and provider.version else [])
    if code is None or not state.complete:
        return Fingerprint(None, code, state.modules, files)
    sources = [(source.name, source.digest) for source in code.sources]
    parts = text, [digest for _, digest in files.values()], sources, code.versions, code.builds
    return Fingerprint(hashlib.sha256(repr(parts).encode()).hexdigest(), code, state.modules, files)


def data_files(instance: object) -> dict[str, Path]:
    """The parameters that name files, found without opening any."""
    state = _State()
    state.of(instance, "")
    return state.files


@attrs.define
class _State:
    """Spells out an instance's state, noting the modules and files that it involves."""

    complete: bool = True
    modules: set[str] = attrs.Factory(set)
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
        if attrs.has(type(value)) or isinstance(value, _PLUGIN_BASES):
            fields = attrs.fields(type(value)) if attrs.has(type(value)) else ()
            state = {f.name: getattr(value, f.name, None) for f in fields}
            state |= getattr(value, "__dict__", {})
            inner = [(k, self.of(v, f"{name}.{k}".lstrip("."))) for k, v in state.items()]
            return self._class(type(value)), inner
        self.complete = False
        return None

    def _class(self, kind: type) -> str:
        # A class made inside a function can close over values that no source shows.
        if "<locals>" in kind.__qualname__:
            self.complete = False
        self.modules.add(kind.__module__)
        self.modules.update(b.__module__ for b in kind.__mro__ if issubclass(b, _PLUGIN_BASES))
        return f"{kind.__module__}.{kind.__qualname__}"
