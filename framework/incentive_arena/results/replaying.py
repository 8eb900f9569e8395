"""The text that makes today what saved results played, after suites and defaults have moved on."""

from collections.abc import Iterable
from typing import Any

import attrs

from incentive_arena.errors import InputError
from incentive_arena.protocol.parameters import former_values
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


def _registered[Thing](registry: Registry, kind: Kind[Thing], name: str) -> Thing | None:
    try:
        return registry.resolve(kind, name).instance
    except InputError:
        return None
