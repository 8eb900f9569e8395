"""What is registered, and what a typed name means."""

import contextlib
import os
import sys
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, cast

import attrs

from incentive_arena.errors import ArenaWarning, InputError, culprit, explain, unknown
from incentive_arena.protocol.parameters import Tuning, parameter_fields
from incentive_arena.protocol.suites import Suite
from incentive_arena.registry import loading
from incentive_arena.registry.imports import import_file
from incentive_arena.registry.kinds import MECHANISM, SCENARIO, SUITE, Kind, part_kind
from incentive_arena.registry.loading import Provider
from incentive_arena.registry.specs import (
    Plain,
    annotations_of,
    changed,
    differences,
    format_spec,
    parse_spec,
    parse_value,
    plain,
    plain_state,
    without_folders,
)
from incentive_arena.registry.suite_files import DEFAULT_BASE, read_suite_file, with_files_from
from incentive_arena.registry.tunings import declared_tuning

StrPath = str | os.PathLike[str]


@attrs.frozen(eq=False)
class Named[Thing]:
    """A configured instance and how to speak of it."""

    name: str
    instance: Thing
    provider: Provider | None
    spec: str | None
    """Text that makes it again from plugins alone; None if only a script can."""
    held: bool = False
    """Whether the caller passed the instance itself, whose class may differ from its file."""
    tuning: Tuning | None = None
    part_providers: tuple[Provider, ...] = ()
    """The plugins that register its class or a part's, such as a scenario's user model."""


class Registry:
    def __init__(self) -> None:
        self._entries: list[tuple[Kind[Any], Named[Any]]] = []
        self._files: list[Provider] = []
        self.broken: list[tuple[Provider, str]] = []
        """The plugins that could not be loaded, and why."""

    @classmethod
    def load(cls, files: Plugins = (), *, third_party: bool = True) -> Registry:
        """The installed plugins, then the given Python and TOML files."""
        if isinstance(files, Registry):
            return files
        registry = cls()
        for provider, point in loading.installed_plugins(third_party=third_party):
            registry._add(provider, point.load)
        paths = [files] if isinstance(files, str | os.PathLike) else files
        # Suite files go last, as they may build on what the others register.
        for path in sorted(map(Path, paths), key=lambda path: path.suffix.lower() == ".toml"):
            registry.add_file(path)
        return registry

    def add_file(self, path: Path) -> Provider:
        provider = loading.file_provider(path)
        if known := next((p for p in self._files if p.module == provider.module), None):
            return known
        if any(known.name == provider.name for known in self._files):
            provider = attrs.evolve(
                provider, name=f"{path.stem}-{len(self._files) + 1}{path.suffix}"
            )
        self._files.append(provider)
        if path.suffix.lower() == ".toml":
            self._add_suite_file(path, provider)
        else:
            self._add(provider, lambda: import_file(str(provider.module), path.resolve()))
        return provider

    def entries[Thing](self, kind: Kind[Thing]) -> list[Named[Thing]]:
        """Everything of a kind, named `provider/name` where the bare name is claimed twice."""
        entries = self._of(kind)
        names = [entry.name for entry in entries]
        return [
            attrs.evolve(entry, name=_qualified(entry)) if names.count(entry.name) > 1 else entry
            for entry in entries
        ]

    def resolve[Thing](self, kind: Kind[Thing], spec: str) -> Named[Thing]:
        """What `[provider/]name[:key=value,...]` means."""
        name, settings = parse_spec(spec)
        entry = self._find(kind, name)
        try:
            instance = self.configure(entry.instance, settings)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        public = {key: without_folders(value) for key, value in settings.items()}
        base, inherited = parse_spec(entry.spec or name)
        kept = {k: v for k, v in inherited.items() if k.split(".")[0] not in public}
        label = spec if public == settings else format_spec(name, public)
        return self._named(label, instance, entry, format_spec(base, kept | public))

    def adopt[Thing](self, kind: Kind[Thing], instance: Thing) -> Named[Thing]:
        """Name an instance from a script: by its spec, if plugins alone can make it."""
        if not isinstance(instance, kind.base):
            got = f"the class {instance.__name__}" if isinstance(instance, type) else repr(instance)
            raise InputError(
                f"a {kind.noun} is a name or a {kind.base.__name__} instance, got {got}"
            )
        values = self.parameters(instance)
        for entry in self.entries(kind):
            if type(entry.instance) is type(instance):
                spec = format_spec(entry.name, differences(values, self.parameters(entry.instance)))
                with contextlib.suppress(InputError):
                    if plain_state(self.resolve(kind, spec).instance) == plain_state(instance):
                        return self._named(spec, instance, entry, spec, held=True)
        name = format_spec(type(instance).__name__, values)
        return self._named(name, instance, None, None, held=True)

    def configure[Thing](self, instance: Thing, settings: Mapping[str, str]) -> Thing:
        """A copy with parameters set from text. `user.temperature` reaches into a part."""
        fields = parameter_fields(instance)
        if isinstance(instance, Suite) and "version" in settings:
            version: Any = parse_value(instance, fields["version"], settings["version"])
            instance = cast(Thing, instance.at_version(version))
        changes: dict[str, Any] = {}
        for head in dict.fromkeys(key.split(".")[0] for key in settings):
            if not attrs.has(type(instance)):
                raise InputError(
                    "it has no parameters; they are the fields of an @attrs.define class"
                )
            if head not in fields and head in _undeclared(type(instance)):
                raise InputError(
                    f"{head} is no parameter until its class is decorated, as with @attrs.frozen"
                )
            if head not in fields:
                raise unknown("parameter", head, fields)
            inner = {k[len(head) + 1 :]: v for k, v in settings.items() if k.startswith(f"{head}.")}
            value = getattr(instance, head)
            if kind := part_kind(value):
                part = self.resolve(kind, settings[head]).instance if head in settings else value
                try:
                    changes[fields[head].alias or head] = self.configure(part, inner)
                except InputError as error:
                    raise InputError(f"{head}: {error}") from None
            elif inner:
                raise InputError(f"{head} has no parameters of its own")
            else:
                changes[fields[head].alias or head] = parse_value(
                    instance, fields[head], settings[head]
                )
        return changed(instance, **changes) if changes else instance

    def parameters(self, instance: object) -> dict[str, Plain]:
        """Every parameter as a plain value, those of its parts included, and no local folders."""
        values: dict[str, Any] = {}
        for name in parameter_fields(instance):
            value = getattr(instance, name)
            if kind := part_kind(value):
                same = (e.name for e in self._of(kind) if type(e.instance) is type(value))
                values[name] = next(same, type(value).__name__)
                values |= {f"{name}.{key}": v for key, v in self.parameters(value).items()}
            else:
                values[name] = plain(value)
        return values

    def _named[Thing](
        self,
        name: str,
        instance: Thing,
        entry: Named[Thing] | None,
        spec: str | None,
        *,
        held: bool = False,
    ) -> Named[Thing]:
        provider = entry.provider if entry else None
        tuning = declared_tuning(instance, entry.instance if entry else instance)
        classes = {kind for kind in _classes(instance) if not loading.is_built_in(kind.__module__)}
        if provider and not held:
            classes.discard(type(instance))  # another plugin that registers it plays no part
        others = (e.provider for _, e in self._entries if type(e.instance) in classes)
        return Named(name, instance, provider, spec, held, tuning, tuple(filter(None, others)))

    def _of[Thing](self, kind: Kind[Thing]) -> list[Named[Thing]]:
        return [entry for its_kind, entry in self._entries if its_kind is kind]

    def _find[Thing](self, kind: Kind[Thing], name: str) -> Named[Thing]:
        claims = [entry for entry in self._of(kind) if name == entry.name]
        claims = claims or [entry for entry in self._of(kind) if name == _qualified(entry)]
        if len(claims) > 1:
            providers = " and ".join(str(claim.provider) for claim in claims)
            options = " or ".join(map(_qualified, claims))
            raise InputError(f"{kind.noun} {name!r} is claimed by {providers}; say {options}")
        if not claims:
            error = unknown(kind.noun, name, [entry.name for entry in self.entries(kind)])
            if other := next((k for k, entry in self._entries if entry.name == name), None):
                error = InputError(f"{name!r} is a {other.noun}, not a {kind.noun}")
            elif name.endswith(".py"):
                error = InputError(f"{name!r} is not a {kind.noun}; load a file with --plugin")
            elif kind is MECHANISM:
                error = InputError(f"{error} (a rule in a file of yours needs --plugin FILE)")
            skipped = "".join(f" (plugin {provider} was skipped)" for provider, _ in self.broken)
            raise InputError(f"{error}{skipped}")
        return claims[0]

    def _add(self, provider: Provider, load: Callable[[], object]) -> None:
        """Register all that a plugin offers, or else none of it, with a warning."""
        try:
            with contextlib.redirect_stdout(sys.stderr):  # standard output is for results
                found = loading.contributions(load)
        except (Exception, SystemExit) as error:
            fault = explain(error) + culprit(error, [str(provider.module).split(".")[0]])
            self.broken.append((provider, fault))
            warnings.warn(f"plugin {provider} was skipped: {fault}", ArenaWarning, stacklevel=3)
            return
        self._entries += [(kind, Named(name, thing, provider, name)) for kind, name, thing in found]

    def _add_suite_file(self, path: Path, provider: Provider) -> None:
        def located(spec: str, settings: Mapping[str, str]) -> str:
            name, own = parse_spec(spec)
            base = self._find(SCENARIO, name).instance
            return format_spec(
                name, with_files_from(path.absolute().parent, base, {**own, **settings})
            )

        suite_name, suite, recipes = read_suite_file(path)
        try:
            for name, recipe in recipes.items():
                where = f"scenarios.{name}"
                made = self.resolve(SCENARIO, located(recipe.base, recipe.settings))
                self._vacate(name)
                instance = changed(made.instance, description=recipe.description)
                self._entries.append((SCENARIO, attrs.evolve(made, name=name, instance=instance)))
            where = "include"
            suite = attrs.evolve(suite, scenarios=[located(spec, {}) for spec in suite.scenarios])
        except InputError as error:
            raise InputError(f"{path}: {where}: {error}") from None
        self._entries.append((SUITE, Named(suite_name, suite, provider, None)))

    def _vacate(self, name: str) -> None:
        """Free a scenario's name for a suite file, which may be older than the plugin that has it.

        The plugin's scenario becomes `provider/name`, also in the suites that play it.
        """
        for taken in (entry for entry in self._of(SCENARIO) if entry.name == name):
            if taken.spec != name or name == DEFAULT_BASE:
                raise InputError("a scenario of that name is registered already")
            full = _qualified(taken)
            for i, (kind, entry) in enumerate(self._entries):
                if entry is taken:
                    self._entries[i] = kind, attrs.evolve(entry, name=full, spec=full)
                elif kind is SUITE:
                    suite = entry.instance.renamed(name, full)
                    self._entries[i] = kind, attrs.evolve(entry, instance=suite)


type Plugins = StrPath | Iterable[StrPath] | Registry
"""Files to load beside the installed plugins, or a registry that has loaded them."""


def _qualified(entry: Named[Any]) -> str:
    return f"{entry.provider.name}/{entry.name}" if entry.provider else entry.name


def _undeclared(kind: type) -> Collection[str]:
    """What a subclass annotates in vain, since it only inherits its attrs fields."""
    return () if "__attrs_attrs__" in vars(kind) else annotations_of(kind)


def _classes(instance: object) -> set[type]:
    """The class of an instance, and those of its parts."""
    values = (getattr(instance, name) for name in parameter_fields(instance))
    return {type(instance)}.union(*(_classes(value) for value in values if part_kind(value)))
