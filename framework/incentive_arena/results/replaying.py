"""The text that makes today what saved results played, after suites and defaults have moved on."""

import contextlib
from collections.abc import Iterable
from typing import Any

import attrs

from incentive_arena.errors import InputError
from incentive_arena.protocol.parameters import Tuning, former_values
from incentive_arena.protocol.players import mechanism_version
from incentive_arena.registry.kinds import MECHANISM, SCENARIO, SUITE, Kind
from incentive_arena.registry.registry import Plugins, Registry
from incentive_arena.registry.specs import format_spec, parse_spec, plain
from incentive_arena.results.records import MechanismInfo, ScenarioInfo, Setup


def suite_spec(setup: Setup, plugins: Plugins = ()) -> str:
    """The suite that was played, with its version unless the bare name means that one here."""
    name, settings = parse_spec(str(setup.suite))
    latest = _registered(Registry.load(plugins), SUITE, name)
    if latest is None or latest.version == setup.suite_version:
        return str(setup.suite)
    return format_spec(name, settings | {"version": setup.suite_version})


def spelt_today[Info: (MechanismInfo, ScenarioInfo)](
    infos: Iterable[Info], plugins: Plugins = ()
) -> list[Info]:
    """The records, with the `formerly` value of each parameter added since they were saved."""
    registry = Registry.load(plugins)
    return [_with_former_values(info, registry) for info in infos]


def _with_former_values[Info: (MechanismInfo, ScenarioInfo)](
    info: Info, registry: Registry
) -> Info:
    if info.spec is None:
        return info
    kind: Kind[Any] = MECHANISM if isinstance(info, MechanismInfo) else SCENARIO
    instance = _registered(registry, kind, info.spec.partition(":")[0])
    former = {key: plain(value) for key, value in former_values(instance, info.parameters).items()}
    if not former:
        return info
    name, settings = parse_spec(info.spec)
    spec = format_spec(name, settings | former)
    label = spec if info.name == info.spec else info.name
    return attrs.evolve(info, name=label, spec=spec, parameters=info.parameters | former)


def installed_terms(
    infos: Iterable[MechanismInfo], plugins: Plugins = ()
) -> dict[str, tuple[int, Tuning | None]]:
    """The version and the tuning that each row's spec would record here, if it makes anything."""
    registry, terms = Registry.load(plugins), {}
    for info in infos:
        spec = info.spec or ""
        for text in (spec, spec.partition(":")[0]):  # another version may have had other parameters
            with contextlib.suppress(InputError):
                found = registry.resolve(MECHANISM, text)
                terms[info.name] = mechanism_version(found.instance), found.tuning
                break
    return terms


def _registered[Thing](registry: Registry, kind: Kind[Thing], name: str) -> Thing | None:
    try:
        return registry.resolve(kind, name).instance
    except InputError:
        return None
