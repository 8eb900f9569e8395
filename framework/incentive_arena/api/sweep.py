"""`compare` at every point of a grid, with all the runs planned together."""

import functools
from collections.abc import Iterable, Mapping
from typing import Any

import attrs

from incentive_arena.api import grid
from incentive_arena.api.experiment import (
    Choice,
    Experiment,
    Listed,
    checked_budget,
    listed,
    named,
    require_room,
    runner,
)
from incentive_arena.api.grid import Settings, Value
from incentive_arena.api.rows import Row
from incentive_arena.errors import InputError, unknown
from incentive_arena.plan import Match
from incentive_arena.protocol.parameters import parameter_fields
from incentive_arena.protocol.players import CompensationPolicy
from incentive_arena.protocol.worlds import Scenario
from incentive_arena.registry.kinds import MECHANISM, SCENARIO, Kind
from incentive_arena.registry.registry import Named, Plugins, Registry, StrPath
from incentive_arena.registry.specs import format_spec, without_folders
from incentive_arena.results.assembly import assemble
from incentive_arena.results.document import checked_price
from incentive_arena.results.records import Setup
from incentive_arena.results.sweeps import Point, Sweep
from incentive_arena.store.sources import SourceIndex

DEFAULT_SCENARIO = "paper"


def sweep(
    mechanisms: Choice[CompensationPolicy],
    vary: Mapping[str, Iterable[Any]],
    *,
    suite: StrPath | None = None,
    scenarios: Choice[Scenario] = (),
    seeds: int | None = None,
    first_seed: int = 0,
    horizon: int | None = None,
    price: float | None = None,
    budget: float | None = None,
    floor: float | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    plugins: Plugins = (),
    cache: bool = True,
    progress: bool = False,
) -> Sweep:
    """Compare mechanisms at every combination of the values in `vary`.

    Its keys are "budget", "price", "horizon", "scenario.NAME" and "mechanism.NAME". A mechanism
    that lacks the parameter NAME is played as it is, for reference. The other arguments are those
    of `compare`, but the default is the one scenario `paper`.
    """
    points = grid.points(vary)
    fixed = {"horizon": horizon, "price": price, "budget": budget}
    for key in vary:
        if fixed.get("horizon" if key == "scenario.horizon" else key) is not None:
            raise InputError(f"{key} is both fixed and varied; give one or the other")
    if suite is not None and grid.settings(points[0], "scenario"):
        raise InputError("a suite's scenarios cannot be varied; name the scenarios instead")
    registry = Registry.load(plugins)
    places = listed(scenarios) or ([(None, DEFAULT_SCENARIO)] if suite is None else [])
    common = {"suite": suite, "seeds": seeds, "first_seed": first_seed, "floor": floor}
    planner = _Planner(registry, listed(mechanisms), places, common)
    planner.require_known(grid.settings(points[0], "mechanism"))

    with runner(jobs, scheduler, timeout, cache, progress) as workers:
        plans = [planner.plan(point, fixed) for point in points]
        require_room(sum(len(match.seeds) for _, matches in plans for match in matches))
        played = workers.run(list(dict.fromkeys(m for _, matches in plans for m in matches)))
    found = (
        Point(
            {key: value.shown for key, value in point.items()},
            assemble(setup, {match: played[match] for match in matches}, registry),
        )
        for point, (setup, matches) in zip(points, plans, strict=True)
    )
    return Sweep(tuple(vary), tuple(each.name for each in planner.mechanisms), tuple(found))


class _Planner:
    """Plans each point. Points that differ only in what a match ignores share that match."""

    def __init__(
        self, registry: Registry, mechanisms: Listed, scenarios: Listed, common: dict[str, Any]
    ) -> None:
        self._registry, self._scenarios, self._common = registry, scenarios, common
        self._index = SourceIndex()
        self.mechanisms: dict[Named[CompensationPolicy], Any] = {}
        for label, item in mechanisms:
            choice: Any = [item] if label is None else {label: item}
            (found,) = named(registry, MECHANISM, choice)
            if any(found.name == other.name for other in self.mechanisms):
                raise InputError(f"two mechanisms are named {found.name}; label them apart")
            self.mechanisms[found] = item
        if not mechanisms:
            raise InputError("a sweep needs at least one mechanism")
        self._experiment = functools.cache(self._new_experiment)
        self._matches = functools.cache(self._new_matches)

    def require_known(self, settings: Settings) -> None:
        known = {name for each in self.mechanisms for name in parameter_fields(each.instance)}
        for key, _ in settings:
            if (head := key.split(".")[0]) not in known:
                raise unknown("mechanism parameter", head, known)

    def plan(self, point: Mapping[str, Value], fixed: dict[str, Any]) -> tuple[Setup, list[Match]]:
        rules: dict[str, Any] = fixed | {
            key: point[key].shown for key in grid.RULES if key in point
        }
        world = grid.settings(point, "scenario"), rules["horizon"]
        budget = checked_budget(rules["budget"])
        price = checked_price(1.0 if rules["price"] is None else rules["price"])
        matches: list[Match] = []
        for mechanism in self.mechanisms:
            has = parameter_fields(mechanism.instance)
            own = tuple(s for s in grid.settings(point, "mechanism") if s[0].split(".")[0] in has)
            seen = price if mechanism.instance.sees_price else 1.0
            matches += self._matches(mechanism, own, world, budget, seen)
        return attrs.evolve(self._experiment(*world).setup, budget=budget, price=price), matches

    def _new_experiment(self, settings: Settings, horizon: int | None) -> Experiment:
        varied = [(label, self._with(SCENARIO, item, settings)) for label, item in self._scenarios]
        labelled = {_extended(label, settings): item for label, item in varied if label is not None}
        return Experiment.of(
            self._registry,
            scenarios=labelled or [item for _, item in varied],
            horizon=horizon,
            index=self._index,
            **self._common,
        )

    def _new_matches(
        self,
        mechanism: Named[CompensationPolicy],
        settings: Settings,
        world: tuple[Settings, int | None],
        budget: float | None,
        price: float,
    ) -> list[Match]:
        label = _extended(mechanism.name, tuple((k, without_folders(v)) for k, v in settings))
        varied = {label: self._with(MECHANISM, self.mechanisms[mechanism], settings)}
        experiment = self._experiment(*world)
        setup = attrs.evolve(experiment.setup, budget=budget, price=price)
        return attrs.evolve(experiment, setup=setup).matches(
            named(self._registry, MECHANISM, varied)
        )

    def _with(self, kind: Kind[Any], item: Any, settings: Settings) -> Any:
        """A name or an instance, as the caller of `compare` would give it for one point."""
        if not settings:
            return item
        if isinstance(item, Row):
            tuning = item.tuning and item.tuning.before(dict(settings))
            varied = self._with(kind, item.mechanism, settings)
            return attrs.evolve(item, mechanism=varied, tuning=tuning)
        if isinstance(item, str):
            return _extended(item, settings)
        return self._registry.configure(self._registry.adopt(kind, item).instance, dict(settings))


def _extended(spec: str, settings: Settings) -> str:
    added = format_spec("", dict(settings))
    return f"{spec},{added[1:]}" if added and ":" in spec else spec + added
