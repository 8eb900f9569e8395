"""Searches a policy's declared parameter ranges, without being fooled by lucky seeds.

The best of many settings on one set of seeds is partly the luckiest: rare lock-ins decide the mean,
and a greedy setting may meet none. So every stage plays seeds that no earlier stage saw, the
finalists are judged on many more seeds and on those alone, and the winner is reported on others.
In case all the leaders were lucky, one finalist is chosen by its neighbours' scores.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, overload

import attrs
import numpy as np
lazy from scipy.stats import qmc

from incentive_arena.api.design import DesignWorlds
from incentive_arena.api.experiment import Choice, as_rows, named, runner, whole
from incentive_arena.api.judge import Judge, Verdict
from incentive_arena.api.rows import Row
from incentive_arena.api.search_space import SearchSpace
from incentive_arena.errors import InputError, RunError
from incentive_arena.protocol.parameters import Tuning
from incentive_arena.protocol.players import CompensationPolicy
from incentive_arena.protocol.worlds import Scenario
from incentive_arena.registry.kinds import MECHANISM
from incentive_arena.registry.registry import Plugins, Registry, StrPath
from incentive_arena.results.document import Results
from incentive_arena.toolkit.arrays import Floats

DEFAULT_TRIALS = 120
_SEARCH_SHARES = (0.25, 0.15, 0.15)
_RACES = ((6, 0.25), (3, 0.2))  # settings that enter, and the share of the trials that they split
_FOUND = 3  # settings from the search that enter a race, however many presets do
_LEADERS = 4  # settings that place the next box
_KEPT = 3  # settings that play the next stage too
_REPORT_TRIALS = 4


@attrs.frozen
class Tuned:
    """The winner of a search by `tune`, and the effort behind it."""

    mechanism: str | CompensationPolicy
    """Ready for `compare`: text if the search was given text, and else an instance."""
    results: Results
    """Of the winner, on seeds that played no part in choosing it."""
    settings_tried: int
    runs: int
    """The runs spent on choosing."""
    tuning: Tuning
    label: str | None = None

    @property
    def row(self) -> Row:
        """For `compare` or `save_rows`, so that the results record this tuning."""
        return Row(self.mechanism, self.label, self.tuning, self.results.mechanisms[0].version)


type _One = str | CompensationPolicy | Row


@overload
def tune(mechanism: _One, **options: Any) -> Tuned: ...
@overload
def tune(mechanism: Iterable[_One] | Mapping[str, _One], **options: Any) -> list[Tuned]: ...
def tune(  # type: ignore[misc]
    mechanism: Choice[CompensationPolicy],
    *,
    suite: StrPath | None = None,
    scenarios: Choice[Scenario] = (),
    trials: int = DEFAULT_TRIALS,
    objective: str | None = None,
    seeds: int | None = None,
    horizon: int | None = None,
    price: float = 1.0,
    budget: float | None = None,
    floor: float | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    plugins: Plugins = (),
    cache: bool = True,
    progress: bool = False,
    log: Callable[[str], object] = lambda line: None,
    done: Callable[[Tuned], object] = lambda found: None,
) -> Tuned | list[Tuned]:
    """Find good values for the parameters that have a `Search` range and that `mechanism` omits.

    An instance omits those that it leaves at their defaults. A trial plays one setting on `seeds`
    seeds of every scenario, or of ten from a generated suite's design draws. `objective` names a
    total of the scenarios' own to minimise, in place of the score.

    Given a list, or a mapping from labels, it tunes each alike and returns a list. `done` is called
    with each result as it comes. If a search fails, `RunError` is raised once the others are done.
    """
    registry, rows = Registry.load(plugins), as_rows(mechanism)
    if not named(registry, MECHANISM, rows):
        raise InputError("name at least one mechanism to tune")
    spaces = [SearchSpace.of(registry, row) for row in rows]
    trials = whole("trials", trials, 24, 100_000)
    with runner(jobs, scheduler, timeout, cache, progress) as workers:
        # All are checked before any is searched.
        judges = []
        for space in spaces:
            worlds = DesignWorlds(
                registry,
                space.policy,
                suite,
                scenarios=scenarios,
                seeds=seeds,
                horizon=horizon,
                price=price,
                budget=budget,
                floor=floor,
            )
            judges.append(Judge(space, worlds, workers, objective, log))
            judges[-1].require_objective()
        found, failures = [], []
        for judge in judges:
            try:
                found.append(_tuned(judge, judge.space.presets(registry), trials))
                done(found[-1])
            except RunError as error:
                failures.append(str(error))
    if failures:
        raise RunError("; ".join(failures))
    return found if isinstance(mechanism, Iterable) and not isinstance(mechanism, str) else found[0]


def _tuned(judge: Judge, presets: dict[str, str], trials: int) -> Tuned:
    """Search, race the finalists twice, and measure the winner.

    A setting that explores too little is very cheap until, in a rare run, the user settles on a
    wrong arm. So each stage has new seeds, the races ignore the scores that got a setting into
    them, and one finalist is chosen for its neighbours, which can hardly all have been lucky.
    """
    space, worlds = judge.space, judge.worlds
    points, field = _search(space, judge, trials)
    # Presets play both races, so that the final compares all its settings on the same runs.
    (places, share), (final_places, final_share) = _RACES
    field = [spec for spec in field if spec not in presets][: max(_FOUND, places - len(presets))]
    verdicts = _race(judge, [*field, *presets], int(share * trials))
    field = [spec for i, spec in enumerate(verdicts) if i < final_places or spec in presets]
    verdicts = _race(judge, field, int(final_share * trials))
    winner, spent = next(iter(verdicts)), judge.runs
    if verdicts[winner].unranked:
        raise RunError(f"no setting of {space.name} earned a rank; the cheapest was {winner}")
    if winner in presets:
        judge.log(f"note: the search found nothing better than the values of {presets[winner]}")
    for key in space.at_edge(winner):
        judge.log(f"note: {key} ended at the edge of its range, so a wider one may do better")
    report = judge.play([winner], worlds.report(_REPORT_TRIALS))
    aim = "" if judge.objective is None else f", minimising {judge.objective}"
    tuning, tried = Tuning(trials, worlds.terms + aim), len(points.keys() | presets)
    return Tuned(space.mechanism(winner), report, tried, spent, tuning, space.label)


def _race(judge: Judge, field: list[str], trials: int) -> dict[str, Verdict]:
    return judge.rank(field, max(1, trials // len(field)), pooled=True)


def _search(space: SearchSpace, judge: Judge, trials: int) -> tuple[dict[str, Floats], list[str]]:
    """Sample ever smaller boxes. Returns the point of each setting, and the field for the races."""
    sampler = qmc.Halton(len(space.ranges), rng=0)
    points: dict[str, Floats] = {}
    field: list[str] = []
    scored: list[tuple[str, Verdict]] = []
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
        feasible = [spec for spec in ranked if not scores[spec].unranked] or ranked

        # The leaders' average owes less to luck than any one of them, so it always goes through.
        leaders = np.array([points[spec] for spec in feasible[:_LEADERS]])
        centre = np.average(leaders, axis=0, weights=np.arange(len(leaders), 0, -1))
        points[space.spec(centre)] = centre
        field = list(dict.fromkeys([ranked[0], space.spec(centre), *ranked]))
        # The margin lets the box move on when the leaders are close together.
        reach = np.maximum(1.5 * leaders.std(axis=0), 0.2 / stage)
        low, high = np.clip(centre - reach, 0, 1), np.clip(centre + reach, 0, 1)
    return points, list(dict.fromkeys([*field[:2], _steadiest(points, scored), *field]))


def _steadiest(points: dict[str, Floats], scored: list[tuple[str, Verdict]]) -> str:
    """The setting whose nearest trials score well and alike: they meet the luck that it missed."""
    where = np.array([points[spec] for spec, _ in scored])
    worst = max(verdict.score for _, verdict in scored)
    scores = np.array([worst if unranked else score for _, (unranked, score) in scored])
    count = max(3, len(scored) // 4)

    def neighbourhood(spec: str) -> float:
        distances = np.linalg.norm(where - points[spec], axis=1).round(9)
        nearest = scores[distances.argsort(kind="stable")[:count]]
        return float(nearest.mean() + nearest.std())

    verdicts = dict(scored)
    return min(verdicts, key=lambda spec: (verdicts[spec].unranked, neighbourhood(spec)))
