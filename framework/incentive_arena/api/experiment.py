"""Checks a caller's arguments and turns them into a plan, before anything runs."""

import math
import numbers
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from incentive_arena.api.rows import Row
from incentive_arena.errors import ArenaWarning, InputError
from incentive_arena.plan import Match, PlannedMechanism, PlannedScenario
from incentive_arena.protocol.limits import MAX_HORIZON, MAX_SEEDS, SCORING_SEEDS, require_memory
from incentive_arena.protocol.parameters import Tuning
from incentive_arena.protocol.players import CompensationPolicy, mechanism_version
from incentive_arena.protocol.suites import DEFAULT_FLOOR, Suite
from incentive_arena.protocol.worlds import Scenario
from incentive_arena.registry.kinds import MECHANISM, SCENARIO, SUITE, Kind
from incentive_arena.registry.loading import DISTRIBUTION
from incentive_arena.registry.registry import Named, Registry, StrPath
from incentive_arena.registry.specs import (
    canonical_spec,
    changed,
    differences,
    format_spec,
    parse_spec,
)
from incentive_arena.results.assembly import assemble
from incentive_arena.results.document import Results, checked_price
from incentive_arena.results.records import Setup
from incentive_arena.store.sources import SourceIndex
from incentive_arena.workers.runner import Runner

type Choice[Thing] = (
    str | Thing | Row | Iterable[str | Thing | Row] | Mapping[str, str | Thing | Row]
)
"""One name, instance or row, several, or a mapping that labels them."""
type Listed = list[tuple[str | None, Any]]
"""Names or instances, each with the label that the caller gave it, if any."""

DEFAULT_SUITE = "standard"
DEFAULT_SEEDS = 32
_RECORD_BYTES = 2000


@attrs.frozen
class Experiment:
    """Scenarios, seeds and rules, ready for any mechanisms."""

    registry: Registry
    index: SourceIndex
    setup: Setup
    scenarios: Sequence[PlannedScenario]

    @classmethod
    def of(
        cls,
        registry: Registry,
        *,
        suite: StrPath | None = None,
        scenarios: Choice[Scenario] = (),
        seeds: int | None = None,
        first_seed: int = 0,
        horizon: int | None = None,
        price: float = 1.0,
        budget: float | None = None,
        floor: float | None = None,
        index: SourceIndex | None = None,
    ) -> Experiment:
        chosen = named(registry, SCENARIO, scenarios)
        if chosen and suite is not None:
            raise InputError("give a suite or scenarios, not both")
        suite_name, terms = None, Suite((), seeds=DEFAULT_SEEDS, floor=DEFAULT_FLOOR)
        if floor is not None:
            terms = attrs.evolve(terms, floor=floor)
        if not chosen:
            found = _suite(registry, os.fspath(DEFAULT_SUITE if suite is None else suite), floor)
            suite_name, terms = found.name, found.instance
            if not (chosen := named(registry, SCENARIO, terms.members)):
                raise InputError(f"the suite {suite_name} has no scenario")

        count = whole("seeds", terms.seeds if seeds is None else seeds, 1, MAX_SEEDS)
        first = whole("the first seed", first_seed, 0, SCORING_SEEDS - count)
        if horizon is not None:
            horizon = whole("horizon", horizon, 1, MAX_HORIZON)
            chosen = [
                attrs.evolve(each, instance=changed(each.instance, horizon=horizon))
                for each in chosen
            ]
        setup = Setup(
            suite_name,
            None if suite_name is None else terms.version,
            tuple(range(first, first + count)),
            horizon,
            checked_budget(budget),
            checked_price(price),
            terms.draw,
            float(terms.floor),
        )
        _require_one_kind(chosen)
        index = index or SourceIndex()
        return cls(
            registry, index, setup, [PlannedScenario.of(each, first, index) for each in chosen]
        )

    @property
    def terms(self) -> str:
        """What is played, in a few words, as a tuning record gives it."""
        setup = self.setup
        where = setup.suite or " and ".join(each.named.name for each in self.scenarios)
        if (setup.suite_version or 1) > 1:
            where += f" version {setup.suite_version}"
        rules = {"horizon": setup.horizon, "budget": setup.budget}
        rules["price"] = None if setup.price == 1 else setup.price
        rules["floor"] = None if setup.suite or setup.floor == DEFAULT_FLOOR else setup.floor
        said = (f"{key} {value:g}" for key, value in rules.items() if value is not None)
        return ", ".join([where, f"seeds {len(setup.seeds)}", *said])

    def on_seeds(self, seeds: Iterable[int]) -> Experiment:
        return attrs.evolve(self, setup=attrs.evolve(self.setup, seeds=tuple(seeds)))

    def matches(self, mechanisms: Sequence[Named[CompensationPolicy]]) -> list[Match]:
        require_room(len(mechanisms) * len(self.scenarios) * len(self.setup.seeds))
        planned = [PlannedMechanism.of(mechanism, self.index) for mechanism in mechanisms]
        return [
            Match(mechanism, scenario, self.setup.seeds, self.setup.budget, self.setup.price)
            for mechanism in planned
            for scenario in self.scenarios
        ]

    def applicable(
        self, mechanisms: Sequence[Named[CompensationPolicy]]
    ) -> list[Named[CompensationPolicy]]:
        """Those that are meant for such a game, and can play at least one of the scenarios.

        A plugin need not say that it advises, so all plugins play where there is no money.
        """

        def is_meant(mechanism: Named[CompensationPolicy]) -> bool:
            if self.scenarios[0].named.instance.allows_pay:
                return not mechanism.instance.advises
            provider = mechanism.provider
            return mechanism.instance.advises or not provider or provider.name != DISTRIBUTION

        meant = filter(is_meant, mechanisms)
        return [m for m in meant if not all(s.objection(m.instance) for s in self.scenarios)]

    def run(self, mechanisms: Sequence[Named[CompensationPolicy]], runner: Runner) -> Results:
        return assemble(self.setup, runner.run(self.matches(mechanisms)), self.registry)


def _require_one_kind(scenarios: Sequence[Named[Scenario]]) -> None:
    kinds = {bool(each.instance.allows_pay): each.name for each in reversed(scenarios)}
    if len(kinds) > 1:
        raise InputError(
            f"{kinds[True]} has money and {kinds[False]} has none, so they are ranked on different "
            "tracks; compare them in two commands"
        )


def listed(choice: Choice[Any]) -> Listed:
    if isinstance(choice, Mapping):
        return [(str(label), item) for label, item in choice.items()]
    items = choice if isinstance(choice, Iterable) and not isinstance(choice, str) else [choice]
    distinct = {item if isinstance(item, str) else id(item): item for item in list(items)}
    return [(None, item) for item in distinct.values()]


def as_rows(choice: Choice[Any]) -> list[Row]:
    return [
        _row(item) if label is None else attrs.evolve(_row(item), label=label)
        for label, item in listed(choice)
    ]


def named[Thing](
    registry: Registry, kind: Kind[Thing], choice: Choice[Thing]
) -> list[Named[Thing]]:
    """What the caller chose, each under a name of its own. A spec counts once, however spelt."""
    rows = as_rows(choice)
    labels = [row.label for row in rows if row.label is not None]
    chosen: dict[str, Named[Thing]] = {}
    spelt: set[tuple[str, str]] = set()
    for row in rows:
        item: Any = row.mechanism
        found = (
            _resolved(registry, kind, item) if isinstance(item, str) else registry.adopt(kind, item)
        )
        if row.label is None and isinstance(item, str):
            # The values keep apart text that only looks like one number, such as 1.1 and 1.10.
            if (form := (canonical_spec(item), repr(registry.parameters(found.instance)))) in spelt:
                continue
            spelt.add(form)
        name = found.name if row.label is None else row.label
        if row.label is None and (name in chosen or name in labels):
            name = f"{name} ({len(chosen) + 1})"
        if name in chosen:
            raise InputError(f"two {kind.noun}s are labelled {name!r}")
        chosen[name] = attrs.evolve(found, name=name, tuning=_tuning(row, found))
    return list(chosen.values())


def _resolved[Thing](registry: Registry, kind: Kind[Thing], text: str) -> Named[Thing]:
    try:
        return registry.resolve(kind, text)
    except InputError as error:
        # A label with a colon reads as a spec, in which the real name is a parameter's value.
        values = {part.partition(":")[0].strip() for part in text.partition(":")[2].split("=")[1:]}
        if values.isdisjoint(entry.name for entry in registry.entries(kind)):
            raise
        raise InputError(
            f"{text}: a label may not hold a colon, since that starts a {kind.noun}'s parameters. "
            f"Read without a label: {error}"
        ) from None


def _tuning(row: Row, found: Named[Any]) -> Tuning | None:
    if row.tuning is None:
        return found.tuning
    if row.version in (None, here := mechanism_version(found.instance)):
        return row.tuning
    warnings.warn(
        f"{row.label or found.name} was tuned for version {row.version} of its mechanism, and this "
        f"is version {here}; tune it again",
        ArenaWarning,
        stacklevel=4,
    )
    return row.tuning.before([f"version {here}"])


def _row(item: Any) -> Row:
    """Text may start with `LABEL=`, since no name holds an equals sign."""
    if isinstance(item, Row):
        return item
    if not isinstance(item, str) or "=" not in item.partition(":")[0]:
        return Row(item)
    cut = item.partition(":")[0].rindex("=")
    if not (label := item[:cut].strip()):
        raise InputError(f"{item}: there is no label before the equals sign")
    return Row(item[cut + 1 :].strip(), label)


def one_mechanism(
    registry: Registry, choice: str | CompensationPolicy
) -> Named[CompensationPolicy]:
    return named(registry, MECHANISM, [choice])[0]


def whole(what: str, value: object, least: int, most: int) -> int:
    if not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        raise InputError(f"{what} must be a whole number from {least:,} to {most:,}, got {value!r}")
    return int(value)


def checked_budget(budget: float | None) -> float | None:
    if budget is not None and not 0 <= budget < math.inf:
        raise InputError(f"budget must be a finite number, at least 0, got {budget}")
    return None if budget is None else float(budget)


def require_room(runs: int) -> None:
    require_memory(runs * _RECORD_BYTES, f"holding the results of {runs:,} runs")


def runner(
    jobs: int | None, scheduler: str | None, timeout: float | None, cache: bool, progress: bool
) -> Runner:
    if timeout is not None and not timeout > 0:
        raise InputError(f"timeout must be above 0 seconds, got {timeout}")
    if jobs is not None:
        whole("jobs", jobs, 1, 1024)
    return Runner(jobs=jobs, scheduler=scheduler, timeout=timeout, cache=cache, progress=progress)


def _suite(registry: Registry, spec: str, floor: float | None) -> Named[Suite]:
    """Its name is the registered one only if no setting differs, such as the draw.

    The version is no part of the name, since results record it beside that.
    """
    if spec.lower().endswith(".toml"):
        provider = registry.add_file(Path(spec))
        found = next(entry for entry in registry.entries(SUITE) if entry.provider == provider)
        name, registered = found.name, found.instance
    else:
        name, settings = parse_spec(spec)
        if floor is not None and "floor" in settings:
            raise InputError(f"the floor is given twice: as {floor:g}, and in {spec}")
        found = registry.resolve(SUITE, spec)
        registered = registry.resolve(SUITE, name).instance.at_version(found.instance.version)
    suite = found.instance if floor is None else attrs.evolve(found.instance, floor=float(floor))
    if (suite.draw is None) != (registered.draw is None):
        needs = "is not generated, so it has no draw" if registered.draw is None else "needs a draw"
        raise InputError(f"the suite {name} {needs}")
    changes = differences(registry.parameters(suite), registry.parameters(registered))
    return attrs.evolve(found, name=format_spec(name, changes), instance=suite)
