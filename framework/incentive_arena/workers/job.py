"""A batch of runs, packed so that another process or machine can play it.

Paths travel as text, since Linux cannot unpickle a `WindowsPath`.
"""

from collections.abc import Sequence
from pathlib import Path

import attrs

from incentive_arena.engine.evidence import Evidence
from incentive_arena.engine.ledger import RunRecord
from incentive_arena.plan import Match
from incentive_arena.protocol.worlds import Scenario
from incentive_arena.registry.loading import FILE_MODULE
from incentive_arena.store.random_streams import changed_streams
from incentive_arena.store.sources import SourceTree, files_under
from incentive_arena.workers import pickling


@attrs.frozen
class Report:
    """How a job ended."""

    records: Sequence[RunRecord] = ()
    error: str | None = None
    edited: bool = False
    """Whether the job never began, because its code is no longer what the command started with."""
    other_version: str | None = None
    """How the worker's libraries differ from those in the store's key, if they do."""
    drew_globally: bool = False
    """Whether the state of `random` or `numpy.random` moved."""
    printed: bytes = b""
    seconds: float = 0.0
    """How long the runs took, without loading."""
    evidence: Evidence | None = None
    """What an audit's job has in place of records."""


@attrs.frozen
class Payload:
    """What a match needs wherever it runs."""

    pickled: bytes
    sources: tuple[SourceTree, ...]
    hooks: dict[str, bool]
    """The entry points of the installed plugins involved, and whether each is needed to play."""
    third_party: bool
    versions: dict[str, str]
    streams: dict[str, str]
    data: dict[str, str]
    """The paths of the data files, by the digest of their content."""
    shipped: dict[str, bytes] | None
    """For a machine that shares no disk with the caller: files by relative path."""

    @classmethod
    def pack(cls, match: Match, *, remote: bool) -> Payload:
        prints = match.mechanism.fingerprint, match.scenario.fingerprint
        codes = [each.code for each in prints if each.code]
        sources = tuple(dict.fromkeys(source for code in codes for source in code.sources))
        scenario = match.scenario.named.instance
        # A scenario that prepares itself carries what it read, so its files can stay behind.
        readers = prints if type(scenario).prepare is Scenario.prepare else prints[:1]
        data = {digest: path for each in readers for path, digest in each.files.values()}
        constants = {kind: found for each in prints for kind, found in each.constants.items()}
        versions = {name: version for code in codes for name, version in code.versions.items()}
        plugins = prints[0].plugins | prints[1].plugins
        sent = match.mechanism.named.instance, scenario, constants
        return cls(
            pickled=pickling.dumps(sent, data, prints[0].by_value | prints[1].by_value),
            sources=sources,
            hooks={
                target: module in plugins for code in codes for target, module in code.hooks.items()
            },
            third_party=bool(match.third_party),
            versions=versions,
            streams=changed_streams(),
            data={digest: path.as_posix() for digest, path in data.items()},
            shipped=_shipment(sources, data) if remote else None,
        )


@attrs.frozen
class Job:
    pool: str
    """Names the command, whose jobs alone may share a worker process."""
    replay: bool
    """Replays get processes of their own, free of whatever the first playing left behind."""
    names: tuple[str, str]
    payload: Payload
    seeds: Sequence[int]
    budget: float | None
    price: float
    timeout: float | None
    timed_runs: int
    """How many times `timeout` the whole job may take."""
    is_audit: bool = False


def _shipment(sources: Sequence[SourceTree], data: dict[str, Path]) -> dict[str, bytes]:
    """Data files, `--plugin` files and the modules beside them. The rest must be installed."""
    files = {f"{digest}/{path.name}": path for digest, path in data.items()}
    plugins = {f"{s.name}.py": s.root for s in sources if s.name.startswith(FILE_MODULE)}
    for source in sources:
        if source.root.parent in {path.parent for path in plugins.values()}:
            beside = files_under(source.root)
            files |= {file.relative_to(source.root.parent).as_posix(): file for file in beside}
    return {name: path.read_bytes() for name, path in (files | plugins).items()}
