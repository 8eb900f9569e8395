"""Gives a worker process the caller's code and data, and makes sure that they are the same."""

import functools
import importlib
import importlib.metadata
import os
import platform
import sys
from collections.abc import Iterable
from pathlib import Path

import attrs

from incentive_arena.errors import RunError
from incentive_arena.files import file_digest
from incentive_arena.protocol.component import constants_of
from incentive_arena.protocol.players import CompensationPolicy
from incentive_arena.protocol.worlds import Scenario
from incentive_arena.registry.imports import import_file
from incentive_arena.registry.loading import FILE_MODULE, contributions
from incentive_arena.registry.stamps import Stamp, stamps_of, stamps_under
from incentive_arena.store.random_streams import changed_streams
from incentive_arena.store.sources import SourceTree, locate, source_digest
from incentive_arena.workers import pickling
from incentive_arena.workers.job import Payload


class Edited(RunError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path.name} was edited while the command ran; run it again")


@attrs.frozen
class _Read:
    """A top-level package or module, as this process found it."""

    root: Path
    digest: str
    unread: dict[str, tuple[str | None, Stamp]]
    """Its files that may yet be read, with their modules and stamps."""


class Unpacker:
    """One for each process. It checks each piece of code, and calls each plugin's hooks, once."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self._sources: dict[str, _Read] = {}
        self._classes: set[type] = set()
        self._hooked: set[str] = set()
        self._versions: dict[str, str | None] = {"python": platform.python_version()}

    def read(self, name: str, root: Path) -> None:
        """Note a source as it is now, before importing it. Only jobs for that code are accepted."""
        stamps, start = stamps_under(root), len(str(root))
        unread = {file: (_module(name, file[start:]), stamp) for file, stamp in stamps.items()}
        self._sources[name] = _Read(root, source_digest(root, stamps), unread)

    def unpack(self, payload: Payload) -> tuple[CompensationPolicy, Scenario]:
        if payload.streams != changed_streams():
            raise RunError("NumPy draws other random numbers on the worker; install the same there")
        self._receive(payload.shipped or {})
        new = [source for source in payload.sources if source.name not in self._sources]
        for source in payload.sources:
            self._require_same(source, payload)
        self._call_installed_hooks(payload)
        for name in (source.name for source in new if source.name.startswith(FILE_MODULE)):
            contributions(functools.partial(import_file, name, self._sources[name].root))
        policy, scenario, constants = pickling.loads(payload.pickled, self._data(payload))
        for kind in constants.keys() - self._classes:
            if differing := dict(constants[kind].items() ^ constants_of(kind).items()):
                raise RunError(
                    f"{kind.__name__}.{min(differing)} differs from its source file; "
                    "reload the module, or make that a parameter"
                )
            self._classes.add(kind)
        self.require_unedited_code(source.name for source in payload.sources)
        return policy, scenario

    def require_unedited(self, payload: Payload) -> None:
        """Refuse runs that may have read something other than what their key covers."""
        self.require_unedited_code(source.name for source in payload.sources)
        for digest, path in self._data(payload).items() if payload.shipped is None else ():
            if file_digest(path) != digest:
                raise Edited(path)

    def other_version(self, payload: Payload) -> str | None:
        """A library of which this machine has another version than the caller."""
        for name, wanted in payload.versions.items() if payload.shipped is not None else ():
            if name not in self._versions:
                found = next(iter(importlib.metadata.distributions(name=name)), None)
                self._versions[name] = found.version if found else None
            if (version := self._versions[name]) != wanted:
                return f"a worker has {name} {version or 'missing'}, not {wanted}"
        return None

    def _receive(self, files: dict[str, bytes]) -> None:
        for name, content in files.items():
            if not (path := self.scratch / name).exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
                importlib.invalidate_caches()
        if files and str(self.scratch) not in sys.path:
            sys.path.insert(0, str(self.scratch))

    def _data(self, payload: Payload) -> dict[str, Path]:
        paths = {digest: Path(path) for digest, path in payload.data.items()}
        if payload.shipped is None:
            return paths
        return {digest: self.scratch / digest / path.name for digest, path in paths.items()}

    def _require_same(self, source: SourceTree, payload: Payload) -> None:
        is_file, is_local = source.name.startswith(FILE_MODULE), payload.shipped is None
        what = source.root.name if is_file else source.name
        if source.name not in self._sources:
            copy = source.root if is_local else self.scratch / f"{source.name}.py"
            if not (root := copy if is_file else locate(source.name)):
                raise RunError(f"{what} is missing on the worker; install it there")
            self.read(source.name, root)
        if (found := self._sources[source.name]).digest != source.digest:
            if is_local:
                raise Edited(found.root)
            raise RunError(f"{what} is different on the worker; install the same code there")

    def _call_installed_hooks(self, payload: Payload) -> None:
        """A hook may set up state that its plugin's classes need, as it did in the caller."""
        for target, needed in payload.hooks.items():
            if target not in self._hooked:
                self._hooked.add(target)
                try:
                    contributions(importlib.metadata.EntryPoint("", target, "").load)
                except Exception, SystemExit:
                    if needed:  # the caller may have skipped any other
                        raise

    def require_unedited_code(self, names: Iterable[str]) -> None:
        """An edit does no harm to a module that was imported before it, or never is."""
        for unread in (self._sources[name].unread for name in names):
            for file, (module, stamp) in list(unread.items()):
                imported = module in sys.modules
                if (imported or module is None) and stamps_of([file]).get(file) != stamp:
                    raise Edited(Path(file))
                if imported:
                    del unread[file]


def _module(package: str, rest: str) -> str | None:
    """The name under which a file is imported, from the rest of its path; None if it is data."""
    if rest and not rest.endswith(".py"):
        return None
    return (package + rest.removesuffix(".py").replace(os.sep, ".")).removesuffix(".__init__")
