"""Finds all the code that a result depends on, and digests it."""

import contextlib
import functools
import hashlib
import importlib.metadata
import importlib.util
import os
import platform
import site
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path

import attrs
lazy from packaging.requirements import Requirement

from incentive_arena.registry.imports import imported_names
from incentive_arena.registry.loading import DISTRIBUTION, FILE_MODULE, installed_plugins
from incentive_arena.registry.stamps import Remembered, Stamps, installation_stamps, stamps_under

HOST = "incentive_arena"
_INSTALLED = tuple(
    f"{Path(folder).resolve()}{os.sep}"
    for folder in {
        *site.getsitepackages(),
        site.getusersitepackages(),
        sysconfig.get_path("stdlib"),
    }
)
"""Where code is known by its version, and need not be read."""


@attrs.frozen
class SourceTree:
    """A top-level package or module, read in full."""

    name: str
    place: str
    """Its file or folder, as text that any platform can unpickle."""
    digest: str

    @property
    def root(self) -> Path:
        return Path(self.place)


@attrs.frozen
class Code:
    sources: tuple[SourceTree, ...]
    versions: dict[str, str]
    """Of Python and of the libraries that the sources import."""
    builds: dict[str, str]
    """Digests of the file lists of those libraries, and of all that they require."""
    hooks: dict[str, str]
    """The entry points of the third-party plugins among all these, and the module of each."""


def is_installed(path: Path) -> bool:
    return str(path).startswith(_INSTALLED)


def locate(name: str) -> Path | None:
    """The folder or file of a top-level module, without importing it."""
    module = sys.modules.get(name)
    if module is not None and not hasattr(module, "__path__"):
        place = getattr(module, "__file__", None)
    else:
        spec = importlib.util.find_spec(name)
        place = spec and next(iter(spec.submodule_search_locations or ()), spec.origin)
    try:
        return Path(os.path.realpath(place, strict=True)) if place else None
    except OSError:
        return None


def importable(module: str) -> bool:
    """Whether a new process could find a module, as it cannot a script's or a notebook's."""
    name = module.split(".")[0]
    if name == "__main__" or locate(name) is None:
        return False
    return name.startswith(FILE_MODULE) or any(f.find_spec(name, None) for f in sys.meta_path)


def files_under(root: Path) -> list[Path]:
    return list(map(Path, stamps_under(root)))


def source_digest(root: Path, stamps: Stamps | None = None) -> str:
    """`stamps` are those under `root`, if the caller has just taken them."""
    stamps = stamps_under(root) if stamps is None else stamps
    return _digests.get(root, stamps, lambda: _digest(root, map(Path, stamps)))


def _digest(root: Path, files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for file in files:
        if file.suffix == ".py":
            _drop_stale_bytecode(file)
        digest.update(file.relative_to(root).as_posix().encode() + b"\0")
        content = file.read_bytes()
        if b"\0" not in content:  # git takes it for text, and may check it out with either ending
            content = content.replace(b"\r\n", b"\n")
        digest.update(hashlib.sha256(content).digest())
    return digest.hexdigest()


def _imported_under(root: Path, files: Iterable[Path]) -> set[str]:
    code = (file for file in files if file.suffix == ".py" or file == root)
    return set().union(*map(imported_names, code)) - {*sys.stdlib_module_names, "__main__"}


class SourceIndex:
    """Follows imports from a few modules outward. It remembers, so each command makes its own."""

    def __init__(self) -> None:
        self._sources: dict[str, tuple[SourceTree, set[str]]] = {}
        self._codes: dict[tuple[frozenset[str], frozenset[str]], Code | None] = {}
        self._locate = functools.cache(locate)

    @functools.cached_property
    def _libraries(self) -> _Libraries:
        return _libraries.get(None, installation_stamps(), _Libraries)

    def code(self, modules: Iterable[str], distributions: Iterable[str]) -> Code | None:
        """The code behind `modules` and the host, or None if one of them has no source to read."""
        key = frozenset([HOST, *(m.split(".")[0] for m in modules)]), frozenset(distributions)
        if key not in self._codes:
            self._codes[key] = self._followed(*key)
        return self._codes[key]

    def _followed(self, own: frozenset[str], distributions: frozenset[str]) -> Code | None:
        if not all(map(importable, own)):
            return None
        sources: list[SourceTree] = []
        libraries, seen, waiting = set(distributions), set(own), sorted(own)
        while waiting:
            name = waiting.pop()
            if (root := self._locate(name)) is None:
                continue
            if name not in own and is_installed(root):
                libraries.update(self._libraries.providing(name))
                continue
            source, imports = self._read(name, root)
            sources.append(source)
            waiting += imports - seen
            seen |= imports
        builds = {name: self._libraries.build(name) for name in sorted(libraries)}
        versions = {name: build[0] for name, build in builds.items() if build}
        return Code(
            tuple(sorted(sources, key=lambda source: source.name)),
            {"python": platform.python_version(), **versions},
            self._libraries.builds_required_by(libraries),
            self._libraries.hooks({source.name for source in sources} | versions.keys()),
        )

    def _read(self, name: str, root: Path) -> tuple[SourceTree, set[str]]:
        if name not in self._sources:
            stamps = stamps_under(root)
            imports = _imports.get(root, stamps, lambda: _imported_under(root, map(Path, stamps)))
            source = SourceTree(name, root.as_posix(), source_digest(root, stamps))
            self._sources[name] = source, imports
        return self._sources[name]


class _Libraries:
    """What the metadata of the installed distributions say, read when first asked for."""

    def __init__(self) -> None:
        self.build = functools.cache(_build)
        self._plugins = installed_plugins(third_party=True)
        self._owners = functools.cache(importlib.metadata.packages_distributions)

    def hooks(self, used: set[str]) -> dict[str, str]:
        return {
            point.value: point.module
            for provider, point in self._plugins
            if provider.name != DISTRIBUTION and used & {provider.name, point.module.split(".")[0]}
        }

    def providing(self, module: str) -> list[str]:
        # Finding the owners is slow, and needed only where the two names differ.
        return [module] if self.build(module) else self._owners().get(module, [])

    def builds_required_by(self, libraries: set[str]) -> dict[str, str]:
        builds, waiting = {}, list(libraries)
        while waiting:
            if (name := waiting.pop()) not in builds and (build := self.build(name)):
                builds[name] = build[1]
                waiting += build[2]
        return dict(sorted(builds.items()))


_digests: Remembered[str] = Remembered()
_imports: Remembered[set[str]] = Remembered()
_libraries: Remembered[_Libraries] = Remembered()


def _build(name: str) -> tuple[str, str, list[str]] | None:
    """An installed distribution's version, a digest of its files, and what it requires."""
    try:
        found = importlib.metadata.distribution(name)
        about = found.metadata
    except importlib.metadata.PackageNotFoundError:
        return None
    record = f"{about['Version']}\n{found.read_text('RECORD')}".encode()
    needs = [need for need in about.get_all("Requires-Dist", []) if "extra ==" not in need]
    names = [Requirement(need).name for need in needs]
    return about["Version"], hashlib.sha256(record).hexdigest(), names


def _drop_stale_bytecode(file: Path) -> None:
    """Python misses an edit of the same length in the same second, and would run the old code."""
    with contextlib.suppress(OSError):
        cached = Path(importlib.util.cache_from_source(str(file)))
        about = file.stat()
        if cached.stat().st_mtime_ns < max(about.st_mtime_ns, about.st_ctime_ns):
            cached.unlink()
