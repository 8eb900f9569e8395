"""Imports plugins one by one, so that a broken one costs nothing but itself."""

import contextlib
import functools
import importlib.machinery
import importlib.metadata
import importlib.util
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs
import pluggy

from incentive_arena import hookspecs
from incentive_arena.errors import InputError, unknown
from incentive_arena.files import file_digest
from incentive_arena.registry.kinds import KINDS, Kind
from incentive_arena.registry.stamps import Remembered, installation_stamps

DISTRIBUTION = "incentive-arena"
FILE_MODULE = "arena_plugin_"
NAME = re.compile(r"\w[\w.+-]*")
"""What may be registered: the other marks have a meaning in `provider/name:key=value,...`."""


@attrs.frozen
class Provider:
    """Where a name came from: a distribution, or a file named by the caller."""

    name: str
    version: str | None = None
    module: str | None = None
    file: Path | None = None

    def __str__(self) -> str:
        return f"{self.name} {self.version}" if self.version else self.name


type Installed = list[tuple[Provider, importlib.metadata.EntryPoint]]
_installed: Remembered[Installed] = Remembered()


def installed_plugins(*, third_party: bool) -> Installed:
    """Each entry point and its provider, in an order that ignores how they were installed."""
    if not third_party:
        return _own_plugins()
    find = functools.partial(importlib.metadata.entry_points, group=hookspecs.PROJECT)
    return _installed.get(None, installation_stamps(), lambda: _provided(find()))


@functools.cache
def _own_plugins() -> Installed:
    own = importlib.metadata.distribution(DISTRIBUTION)
    return _provided(own.entry_points.select(group=hookspecs.PROJECT))


def _provided(points: importlib.metadata.EntryPoints) -> Installed:
    named = [(point.dist.metadata, point) for point in points if point.dist]
    return [
        (Provider(about["Name"], about["Version"], point.value.split(":")[0]), point)
        for about, point in sorted(named, key=lambda pair: (pair[0]["Name"], pair[1].name))
    ]


@functools.cache
def own_packages() -> tuple[str, ...]:
    """The host, and the packages of the built-in plugins."""
    modules = [__name__, *(provider.module for provider, _ in _own_plugins())]
    return tuple(dict.fromkeys(str(module).split(".")[0] for module in modules))


def is_built_in(module: str) -> bool:
    return module.split(".")[0] in own_packages()


def file_provider(path: Path) -> Provider:
    # Named by content: an edited file is a new module, and a moved one is the same.
    return Provider(path.name, None, FILE_MODULE + file_digest(path)[:16], path.resolve())


def contributions(load: Callable[[], object]) -> list[tuple[Kind[Any], str, object]]:
    """All that one plugin registers. Raises if any of it is wrong."""
    manager = pluggy.PluginManager(hookspecs.PROJECT)
    manager.add_hookspecs(hookspecs)
    hooks = {kind.hook: kind for kind in KINDS}
    found: list[tuple[Kind[Any], str, object]] = []
    with daemon_threads():
        plugin = load()
        manager.register(plugin)
        for caller in manager.get_hookcallers(plugin) or []:
            if caller.name not in hooks:
                raise unknown("hook", caller.name, hooks)
            for mapping in caller():
                found += _checked(hooks[caller.name], mapping)
    if not found:
        raise InputError("it contributes nothing; mark a hook with @hookimpl and return a mapping")
    return found


@contextlib.contextmanager
def daemon_threads() -> Iterator[None]:
    """No thread that the block starts can keep the process from exiting."""
    start, caller = threading.Thread.start, threading.current_thread()

    def start_as_daemon(self: threading.Thread) -> None:
        if threading.current_thread() is caller:
            self.daemon = True
        start(self)

    # The caller's own flag would be inherited, but cannot be set while it runs.
    threading.Thread.start = start_as_daemon  # type: ignore[method-assign]
    try:
        yield
    finally:
        threading.Thread.start = start  # type: ignore[method-assign]


def _checked(kind: Kind[Any], mapping: object) -> Iterator[tuple[Kind[Any], str, object]]:
    if not isinstance(mapping, Mapping):
        raise InputError(f"{kind.hook} must return a mapping, got {type(mapping).__name__}")
    for name, thing in mapping.items():
        if not (isinstance(name, str) and NAME.fullmatch(name)):
            raise InputError(f"{kind.hook}: {name!r} is no name; use letters, digits and - _ . +")
        if not isinstance(thing, kind.base):
            got = f"the class {thing.__name__}" if isinstance(thing, type) else type(thing).__name__
            raise InputError(
                f"{kind.hook}: {name!r} must be a {kind.base.__name__} instance, got {got}"
            )
        yield kind, name, thing
