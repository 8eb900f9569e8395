"""A batch of runs, packed so that another process or machine can play it."""

import contextlib
import importlib.metadata
import io
import pickle
import platform
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import attrs
import cloudpickle

from incentive_arena.engine.ledger import RunRecord
from incentive_arena.errors import RunError
from incentive_arena.files import file_digest
from incentive_arena.plan import Match
from incentive_arena.protocol.component import constants_of
from incentive_arena.protocol.players import CompensationPolicy
from incentive_arena.protocol.worlds import Scenario
from incentive_arena.registry.imports import import_file
from incentive_arena.registry.loading import FILE_MODULE
from incentive_arena.store.sources import Source, files_under, locate, source_digest


@attrs.frozen
class Report:
    """How a job ended."""

    records: Sequence[RunRecord] = ()
    error: str | None = None
    uncovered: str | None = None
    """Why the store's key does not cover these records, if it does not."""


@attrs.frozen
class Payload:
    """What a match needs wherever it runs."""

    pickled: bytes
    sources: tuple[Source, ...]
    versions: dict[str, str]
    data: dict[str, Path]
    """The data files, by the digest of their content."""
    shipped: dict[str, bytes] | None
    """For a machine that shares no disk with the caller: files by relative path."""

    @classmethod
    def pack(cls, match: Match, *, remote: bool) -> "Payload":
        prints = match.mechanism.fingerprint, match.scenario.fingerprint
        codes = [each.code for each in prints if each.code]
        sources = tuple(dict.fromkeys(source for code in codes for source in code.sources))
        scenario = match.scenario.named.instance
        # A scenario that prepares itself carries what it read, so its files can stay behind.
        readers = prints if type(scenario).prepare is Scenario.prepare else prints[:1]
        data = {digest: path for each in readers for path, digest in each.files.values()}
        constants = {kind: found for each in prints for kind, found in each.constants.items()}
        buffer = io.BytesIO()
        with _sending_by_value(prints[0].by_value | prints[1].by_value):
            _Packer(buffer, data).dump((match.mechanism.named.instance, scenario, constants))
        versions = {name: version for code in codes for name, version in code.versions.items()}
        return cls(
            buffer.getvalue(), sources, versions, data, _shipment(sources, data) if remote else None
        )

    def unpack(self, scratch: Path) -> tuple[CompensationPolicy, Scenario]:
        """The policy and the scenario, once this process is known to have the caller's code."""
        if self.shipped is not None:
            for name, content in self.shipped.items():
                (scratch / name).parent.mkdir(parents=True, exist_ok=True)
                (scratch / name).write_bytes(content)
            if str(scratch) not in sys.path:
                sys.path.insert(0, str(scratch))
            importlib.invalidate_caches()
        for source in self.sources:
            if source not in _verified:
                self._load(source, scratch)
                _verified.add(source)
        unpickler = _Unpacker(io.BytesIO(self.pickled))
        unpickler.data = self.local_data(scratch)
        policy, scenario, constants = unpickler.load()
        for kind in constants.keys() - _verified:
            if differing := dict(constants[kind].items() ^ constants_of(kind).items()):
                raise RunError(
                    f"{kind.__name__}.{min(differing)} differs from its source file; "
                    "reload the module, or make that a parameter"
                )
            _verified.add(kind)
        return policy, scenario

    def require_unchanged_data(self) -> None:
        for digest, path in self.data.items() if self.shipped is None else ():
            if file_digest(path) != digest:
                raise RunError(f"{path.name} was edited while the command ran; run it again")

    def local_data(self, scratch: Path) -> dict[str, Path]:
        if self.shipped is None:
            return self.data
        return {digest: scratch / digest / path.name for digest, path in self.data.items()}

    def other_version(self) -> str | None:
        """A library of which this machine has another version than the caller."""
        for name, wanted in self.versions.items() if self.shipped is not None else ():
            found = next(iter(importlib.metadata.distributions(name=name)), None)
            version = platform.python_version() if name == "python" else found and found.version
            if version != wanted:
                return f"a worker has {name} {version or 'missing'}, not {wanted}"
        return None

    def _load(self, source: Source, scratch: Path) -> None:
        is_file = source.name.startswith(FILE_MODULE)
        if is_file:
            root: Path | None = (
                source.root if self.shipped is None else scratch / f"{source.name}.py"
            )
        else:
            root = locate(source.name)
        what = source.root.name if is_file else source.name
        if root is None:
            raise RunError(f"{what} is missing on the worker; install it there")
        if source_digest(root) != source.digest:
            if self.shipped is None:
                raise RunError(f"{what} was edited while the command ran; run it again")
            raise RunError(f"{what} is different on the worker; install the same code there")
        if is_file and source.name not in sys.modules:
            import_file(source.name, root)


@attrs.frozen
class Job:
    pool: str
    """Names the command, whose jobs alone may share a worker process."""
    payload: Payload
    seeds: Sequence[int]
    budget: float | None
    timeout: float | None


_verified: set[Source | type] = set()


@contextlib.contextmanager
def _sending_by_value(names: set[str]) -> Iterator[None]:
    modules = (names & sys.modules.keys()) - cloudpickle.cloudpickle.list_registry_pickle_by_value()
    with contextlib.ExitStack() as stack:
        for module in map(sys.modules.get, modules):
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        yield


def _shipment(sources: Sequence[Source], data: dict[str, Path]) -> dict[str, bytes]:
    """Data files, `--plugin` files and the modules beside them. The rest must be installed."""
    files = {f"{digest}/{path.name}": path for digest, path in data.items()}
    plugins = {f"{s.name}.py": s.root for s in sources if s.name.startswith(FILE_MODULE)}
    for source in sources:
        if source.root.parent in {path.parent for path in plugins.values()}:
            beside = files_under(source.root)
            files |= {file.relative_to(source.root.parent).as_posix(): file for file in beside}
    return {name: path.read_bytes() for name, path in (files | plugins).items()}


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """Pickles a data file as its digest, so that the other side can point it at its own copy."""

    def __init__(self, file: io.BytesIO, data: dict[str, Path]) -> None:
        super().__init__(file)
        self._digests = {path: digest for digest, path in data.items()}

    def persistent_id(self, value: object) -> str | None:
        return self._digests.get(value) if isinstance(value, Path) else None


class _Unpacker(pickle.Unpickler):
    data: dict[str, Path]

    def persistent_load(self, digest: Any) -> Path:
        return self.data[digest]
