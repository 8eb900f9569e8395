"""Searches a policy's declared parameter ranges, without being fooled by lucky seeds.

The best of many settings on one set of seeds is partly the luckiest: rare lock-ins decide the mean,
and a greedy setting may meet none. So every stage plays seeds that no earlier stage saw, the
finalists are judged on many more seeds and on those alone, and the winner is reported on others.
In case all the leaders were lucky, one finalist is chosen by its neighbours' scores.
"""

import math
from collections import defaultdict
from collections.abc import Callable

import attrs
import numpy as np
lazy from scipy.stats import qmc

from incentive_arena.api.design import DesignWorlds
from incentive_arena.api.experiment import Choice, Experiment, one_mechanism, runner, whole
from incentive_arena.api.rows import Row
from incentive_arena.errors import InputError, RunError
from incentive_arena.protocol.parameters import Search, Tuning, parameter_fields
from incentive_arena.protocol.players import CompensationPolicy
from incentive_arena.protocol.worlds import Scenario
from incentive_arena.registry.registry import Plugins, Registry, StrPath
from incentive_arena.registry.specs import changed, format_spec, parse_spec, plain, value_type
from incentive_arena.results import statistics
from incentive_arena.results.document import Results
from incentive_arena.toolkit.arrays import Floats
from incentive_arena.workers.runner import Runner

DEFAULT_TRIALS = 120
_SEARCH_SHARES = (0.25, 0.15, 0.15)
_RACES = ((6, 0.25), (3, 0.2))  # settings that enter, and the share of the trials that they split
_LEADERS = 4  # settings that place the next box
_KEPT = 3  # settings that play the next stage too
_EDGE = 0.05
_REPORT_TRIALS = 4


@attrs.frozen
class Tuned:
    mechanism: str | CompensationPolicy
    """Ready for `compare`: text if the search was given text, and else an instance."""
    results: Results
    """Of the winner, on seeds that played no part in choosing it."""
    settings_tried: int
    runs: int
    """The runs spent on choosing."""
    tuning: Tuning

    @property
    def row(self) -> Row:
        """For `compare` or `save_rows`, so that the results record this tuning."""
        return Row(self.mechanism, tuning=self.tuning, version=self.results.mechanisms[0].version)


def tune(
    mechanism: str | CompensationPolicy,
    *,
    suite: StrPath | None = None,
    scenarios: Choice[Scenario] = (),
    trials: int = DEFAULT_TRIALS,
    seeds: int | None = None,
    horizon: int | None = None,
    price: float = 1.0,
    budget: float | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    plugins: Plugins = (),
    cache: bool = True,
    progress: bool = False,
    log: Callable[[str], object] = lambda line: None,
) -> Tuned:
    """Find good values for the parameters that have a `Search` range and that `mechanism` omits.

    An instance omits those that it leaves at their defaults. A trial plays one setting on `seeds`
    seeds of every scenario, or of ten from a generated suite's design draws. The same call finds
    the same answer, whatever the registered values are.
    """
    registry = Registry.load(plugins)
    space = _Space.of(registry, mechanism)
    trials = whole("trials", trials, 24, 100_000)
    with runner(jobs, scheduler, timeout, cache, progress) as workers:
        worlds = DesignWorlds(
            registry,
            space.policy,
            suite,
            scenarios=scenarios,
            seeds=seeds,
            horizon=horizon,
            price=price,
            budget=budget,
        )
        judge = _Judge(space, worlds, workers, log)
        points, field = _search(space, judge, trials)
        for entrants, share in _RACES:
            field = [*judge.rank(field[:entrants], int(share * trials) // entrants, pooled=True)]
        winner, spent = field[0], judge.runs
        for key, share in zip(space.ranges, points[winner], strict=True):
            if not _EDGE < share < 1 - _EDGE:
                log(f"note: {key} ended at the edge of its range, so a wider one may do better")
        report = judge.play([winner], worlds.report(_REPORT_TRIALS))
        tuning = Tuning(trials, worlds.terms)
        return Tuned(space.mechanism(winner), report, len(points), spent, tuning)


def _search(space: _Space, judge: _Judge, trials: int) -> tuple[dict[str, Floats], list[str]]:
    """Sample ever smaller boxes. Returns the point of each setting, and the field for the races."""

    sampler = qmc.Halton(len(space.ranges), rng=0)
    points: dict[str, Floats] = {}
    field: list[str] = []
    scored: list[tuple[str, float]] = []
    low, high = np.zeros(len(space.ranges)), np.ones(len(space.ranges))
    for stage, share in enumerate(_SEARCH_SHARES, start=1):
        places = int(share * trials)
        kept = field[: min(_KEPT, places // 2)]
        drawn = low + (high - low) * sampler.random(places - len(kept))
        fresh = {space.spec(point): point for point in drawn}
        points |= fresh
        scores = judge.rank([*kept, *fresh], trials_each=1)
        scored += scores.items()
        ranked = list(scores)

        # The leaders' average owes less to luck than any one of them, so it always goes through.
        leaders = np.array([points[spec] for spec in ranked[:_LEADERS]])
        centre = np.average(leaders, axis=0, weights=np.arange(len(leaders), 0, -1))
        points[space.spec(centre)] = centre
        field = list(dict.fromkeys([ranked[0], space.spec(centre), *ranked]))
        # The margin lets the box move on when the leaders are close together.
        reach = np.maximum(1.5 * leaders.std(axis=0), 0.2 / stage)
        low, high = np.clip(centre - reach, 0, 1), np.clip(centre + reach, 0, 1)
    return points, list(dict.fromkeys([*field[:2], _steadiest(points, scored), *field]))


def _steadiest(points: dict[str, Floats], scored: list[tuple[str, float]]) -> str:
    """The setting whose nearest trials score well and alike: they meet the luck that it missed."""
    where = np.array([points[spec] for spec, _ in scored])
    scores = np.array([score for _, score in scored])
    count = max(3, len(scored) // 4)

    def neighbourhood(spec: str) -> float:
        distances = np.linalg.norm(where - points[spec], axis=1).round(9)
        nearest = scores[distances.argsort(kind="stable")[:count]]
        return float(nearest.mean() + nearest.std())

    return min(dict(scored), key=neighbourhood)


@attrs.frozen
class _Space:
    """Maps the unit cube to settings, which are named by their specs."""

    policy: CompensationPolicy
    held: bool
    """Whether the caller gave an instance, which no registered name need be able to make."""
    name: str
    fixed: dict[str, str]
    ranges: dict[str, Search]
    whole_numbers: set[str]

    @classmethod
    def of(cls, registry: Registry, mechanism: str | CompensationPolicy) -> _Space:
        found = one_mechanism(registry, mechanism)
        policy, fields = found.instance, parameter_fields(found.instance)
        if isinstance(mechanism, str):
            name, fixed = parse_spec(mechanism)
            if "=" in name:
                raise InputError(f"{mechanism}: tune takes no label")
        else:
            name, fixed = type(policy).__name__, {}
            fields = {k: f for k, f in fields.items() if plain(getattr(policy, k)) == f.default}
        searches = {k: f.metadata.get("search") for k, f in fields.items() if k not in fixed}
        if not (ranges := {key: search for key, search in searches.items() if search}):
            raise InputError(
                f"{found.name} has no parameter left to tune; "
                "declare one with parameter(..., search=Search(low, high))"
            )
        whole_numbers = {k for k in ranges if value_type(policy, fields[k])[0] is int}
        return cls(policy, found.held, name, fixed, ranges, whole_numbers)

    def mechanism(self, spec: str) -> str | CompensationPolicy:
        if not self.held:
            return spec
        texts = parse_spec(spec)[1]
        values = {k: (int if k in self.whole_numbers else float)(v) for k, v in texts.items()}
        return changed(self.policy, **values)

    def spec(self, point: Floats) -> str:
        settings: dict[str, object] = dict(self.fixed)
        for (key, search), share in zip(self.ranges.items(), point.tolist(), strict=True):
            low, high = search.low, search.high
            value = low * (high / low) ** share if search.log else low + (high - low) * share
            # Short enough to type, with extra digits only where the range is narrow.
            digits = 3 + max(0, math.floor(math.log10(max(abs(low), abs(high)) / (high - low))))
            value = min(max(float(f"{value:.{digits}g}"), low), high)
            settings[key] = round(value) if key in self.whole_numbers else value
        return format_spec(self.name, settings)


class _Judge:
    """Plays settings against each other, always in worlds that have not been used yet."""

    def __init__(
        self, space: _Space, worlds: DesignWorlds, workers: Runner, log: Callable[[str], object]
    ) -> None:
        self._space, self._worlds, self._workers, self._log = space, worlds, workers, log
        self._races: list[Results] = []
        self.runs = 0

    def play(self, specs: list[str], experiment: Experiment) -> Results:
        registry, made = experiment.registry, self._space.mechanism
        mechanisms = [attrs.evolve(one_mechanism(registry, made(s)), name=s) for s in specs]
        self.runs += len(specs) * len(experiment.setup.seeds) * len(experiment.scenarios)
        return experiment.run(mechanisms, self._workers)

    def rank(self, specs: list[str], trials_each: int, *, pooled: bool = False) -> dict[str, float]:
        """Scores of the settings that did not fail, best first; if `pooled`, over all races."""
        specs, before = list(dict.fromkeys(specs)), self.runs
        played = [self.play(specs, experiment) for experiment in self._worlds.stage(trials_each)]
        failures = [entry for results in played for entry in results.failures]
        failed = {entry.mechanism for entry in failures}
        if len(failed) == len(specs):
            first = failures[0]
            raise RunError(f"{first.mechanism} failed in {first.scenario}, {first.error}")
        if pooled:
            played = self._races = self._races + played
        scores = {spec: self._score(spec, played) for spec in specs if spec not in failed}
        ranked = sorted(scores, key=scores.__getitem__)
        self._log(
            f"{len(specs)} settings on {(self.runs - before) // len(specs):,} new runs each"
            + (f", {len(failed)} failed" if failed else "")
            + f": {ranked[0]} leads with {scores[ranked[0]]:.3g}"
        )
        return {spec: scores[spec] for spec in ranked}

    def _score(self, spec: str, played: list[Results]) -> float:
        setup = self._worlds.setup
        costs, baselines = defaultdict[str, float](float), defaultdict[str, float](float)
        for results in played:
            for scenario in results.scenarios:
                baselines[scenario.name] += sum(scenario.random_regret)
            for entry in results.entries:
                if entry.mechanism == spec:
                    costs[entry.scenario] += sum(entry.costs(setup.price))
        totals = np.array([[[costs[name]], [baselines[name]]] for name in costs])
        return statistics.score(totals[:, 0], totals[:, 1], setup.floor)
