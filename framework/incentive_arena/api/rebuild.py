"""Makes a results file's mechanisms and scenarios again, from what is registered here."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import attrs

from incentive_arena.errors import InputError
from incentive_arena.files import file_digest
from incentive_arena.plan import Match
from incentive_arena.protocol.parameters import former_values
from incentive_arena.protocol.players import mechanism_version
from incentive_arena.registry.kinds import Kind
from incentive_arena.registry.loading import is_built_in
from incentive_arena.registry.registry import Named, Registry
from incentive_arena.registry.specs import changed, format_spec, parse_spec, without_folders
from incentive_arena.results.assembly import origin_of
from incentive_arena.results.document import Results
from incentive_arena.results.records import MechanismInfo, Origin, ScenarioInfo
from incentive_arena.store.fingerprint import data_files, fingerprint
from incentive_arena.store.sources import SourceIndex

Info = MechanismInfo | ScenarioInfo
_NUMBERED = re.compile(r"( \((version )?\d+\))+$")


class _OtherVersionError(Exception):
    pass


@attrs.frozen
class Rebuilder:
    registry: Registry
    folder: Path
    """Where the results file is."""
    given: dict[str, Path]
    """The caller's data files, by the digest of their content."""
    records_versions: bool
    """Whether the file's format has the versions of mechanisms."""
    problems: list[str] = attrs.Factory(list)
    outdated: list[str] = attrs.Factory(list)
    """The rows that another version of their mechanism made."""
    remarks: list[str] = attrs.Factory(list)

    def all(self, kind: Kind[Any], infos: Sequence[Info]) -> list[Named[Any]]:
        """Those that can be made; the others go to `problems`."""
        built = []
        for info in infos:
            try:
                named = self._made(kind, info)
                self._require_true_identity(kind, info, named)
                # The file's tuning stands: it may be its row's, or older than a declaration.
                built.append(attrs.evolve(named, name=info.name, tuning=None))
            except _OtherVersionError as error:
                self.outdated.append(f"{kind.noun} {info.name} cannot be verified: {error}")
            except InputError as error:
                self.problems.append(f"{kind.noun} {info.name} cannot be verified: {error}")
        return built

    def _made(self, kind: Kind[Any], info: Info) -> Named[Any]:
        if info.spec is None:
            raise InputError("it was defined in a script, and no plugin provides it")
        name, settings = parse_spec(info.spec)
        if not self._is_registered(kind, name):
            raise InputError(f"install {info.origin.distribution}, or name its file with --plugin")
        qualified = f"{info.origin.distribution}/{_bare(name)}"
        if any(entry.name == qualified for entry in self.registry.entries(kind)):
            name = qualified
        data = info.origin.data
        files = {key: self._file(settings[key], data[key]) for key in data if key in settings}
        try:
            named = self.registry.resolve(kind, format_spec(name, settings | files))
        except InputError:  # another version may have had other parameters
            self._require_same_version(info, self.registry.resolve(kind, name))
            raise
        self._require_same_version(info, named)
        if former := former_values(named.instance, info.parameters):
            named = attrs.evolve(named, instance=changed(named.instance, **former))
        defaults = data_files(self.registry.resolve(kind, name).instance).values()
        for key, file in data_files(named.instance).items():
            if key not in files and file not in defaults:
                raise InputError(f"the results hold no fingerprint of its {key}")
        return named

    def _require_same_version(self, info: Info, named: Named[Any]) -> None:
        if not isinstance(info, MechanismInfo):
            return
        origin, here = info.origin, mechanism_version(named.instance)
        if here == info.version or (not self.records_versions and _is_unchanged(origin, named)):
            return
        release = f"{origin.distribution} {origin.version or 'as it was then'}"
        raise _OtherVersionError(
            f"it was made by version {info.version} of the mechanism, and this is version {here}; "
            f"{release} can replay it"
        )

    def _require_true_identity(self, kind: Kind[Any], info: Info, named: Named[Any]) -> None:
        """True numbers must not pass under another's name."""
        provider, origin, label = named.provider, info.origin, _NUMBERED.sub("", info.name)
        assert provider is not None
        # A --plugin file has no version, and may be saved under any name.
        if (provider.version or origin.version) and provider.name != origin.distribution:
            raise InputError(f"it comes from {provider.name}, not from {origin.distribution}")
        if provider.version != origin.version:
            self.remarks.append(
                f"{info.name} was made with {origin.version}, rerun with {provider}"
            )
        if _bare(label) == _bare(str(info.spec)):
            return
        if not self._is_registered(kind, label.partition(":")[0]):
            self.remarks.append(f"{info.name} is a label for {info.spec}")
        elif _bare(str(self.registry.resolve(kind, label).spec)) != _bare(str(info.spec)):
            raise InputError(f"that name is registered, yet the results made it as {info.spec}")

    def _is_registered(self, kind: Kind[Any], name: str) -> bool:
        return any(_bare(entry.name) == _bare(name) for entry in self.registry.entries(kind))

    def _file(self, recorded: str, digest: str) -> Path:
        if digest in self.given:
            return self.given[digest].absolute()
        nearby = Path(without_folders(recorded))
        for path in (nearby, self.folder / nearby, self.folder / nearby.name):
            if path.is_file() and file_digest(path) == digest:
                return path.absolute()
        raise InputError(f"no file here has the content of {nearby.name}; name it with --data")


def _is_unchanged(origin: Origin, named: Named[Any]) -> bool:
    """Whether it is a plugin whose own code is as recorded, so that its `version` is no new one."""
    now = origin_of(named, fingerprint(named, SourceIndex())).sources
    own = [name for name in now if not is_built_in(name)]
    return bool(own) and all(now[name] == origin.sources.get(name) for name in own)


def as_played(matches: Iterable[Match], results: Results) -> list[Match]:
    """Each with the price that its mechanism was shown, which may not be the one that scores it."""
    shown = {m.name: m.shown_price for m in results.mechanisms if m.shown_price is not None}
    return [attrs.evolve(match, price=shown.get(match.names[0], match.price)) for match in matches]


def _bare(spec: str) -> str:
    """A spec without its `provider/`."""
    name, colon, settings = spec.partition(":")
    return name.strip().rpartition("/")[2] + colon + settings
