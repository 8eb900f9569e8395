"""The runs behind the figures and claims of section 5."""

from collections.abc import Callable, Mapping
from typing import Any

import attrs

from arena_leaderboard.paper.runs import ALGORITHM_1, ALGORITHM_2, NO_COMPENSATION, finished, play
from incentive_arena import Results, Sweep, parameter, sweep
from incentive_arena.support import Entry

FEATURES, INDICES = "paper", "paper-indices"
DIMENSION = "scenario.system_dim"
SYSTEM_DIMS = (5, 20, 50, 100, 150, 200)
TOTALS = ("regret", "compensation")
UCB1 = "wang-huang-ucb:width=10"
"""Its bonus is scaled to the noise of 0.1, which this width undoes."""


@attrs.frozen
class Widths:
    """The paper's two algorithms, with some multiple of its confidence widths."""

    name: str
    first: float
    second: float

    @property
    def algorithm_1(self) -> str:
        return f"{ALGORITHM_1}:width={self.first:g}"

    @property
    def algorithm_2(self) -> str:
        return f"{ALGORITHM_2}:width={self.second:g}"

    def __str__(self) -> str:
        return (
            f"{self.name.capitalize()} widths are the paper's times {self.first:g} in "
            f"Algorithm 1 and {self.second:g} in Algorithm 2."
        )


PRINTED = Widths("printed", 1, 1)
NARROW = Widths("narrow", 0.05, 0.3)
"""These bring alpha, after 10,000 rounds, from 4.3 to 0.22 and from 1.2 to 0.36."""
WIDTHS = (PRINTED, NARROW)


@attrs.frozen(kw_only=True)
class Size:
    """How much to play. Fewer than eight seeds would give no usable interval."""

    seeds: int = parameter(128, "Worlds for each figure.", at_least=8, at_most=4096)
    horizon: int = parameter(10_000, "Rounds in each figure.", at_least=10, at_most=10**9)
    long_seeds: int = parameter(32, "Worlds for the long run.", at_least=8, at_most=4096)
    long_horizon: int = parameter(1_000_000, "Rounds in the long run.", at_least=10, at_most=10**9)


@attrs.frozen
class Runs:
    """Each experiment's results, by name, and the sweep of which "dimensions" is the whole."""

    size: Size
    results: Mapping[str, Results]
    dimensions: Sweep

    def entry(self, experiment: str, mechanism: str, scenario: str = FEATURES) -> Entry:
        entries = self.results[experiment].entries
        return next(e for e in entries if (e.mechanism, e.scenario) == (mechanism, scenario))

    def checkpoints(self, experiment: str) -> tuple[int, ...]:
        return self.results[experiment].scenarios[0].checkpoints


def with_dim(system_dim: int) -> str:
    return f"{FEATURES}:system_dim={system_dim}"


def plan(size: Size) -> dict[str, tuple[list[str], list[str], int, int]]:
    """Each comparison's mechanisms, scenarios, seeds and rounds."""
    firsts = [widths.algorithm_1 for widths in WIDTHS]
    everyone = [NO_COMPENSATION, *firsts, *(widths.algorithm_2 for widths in WIDTHS)]
    racers = [NO_COMPENSATION, PRINTED.algorithm_1]
    # Results keep each seed's totals but only the mean curve. A shorter run is the start of a
    # longer one, so playing it too gives each seed's growth, and with that an interval.
    return {
        "features": (everyone, [FEATURES], size.seeds, size.horizon),
        "features-start": (everyone, [FEATURES], size.seeds, size.horizon // 2),
        "indices": ([*firsts, UCB1], [INDICES], size.seeds, size.horizon),
        "long": (racers, [FEATURES], size.long_seeds, size.long_horizon),
        "long-start": (racers, [FEATURES], size.long_seeds, size.long_horizon // 10),
    }


def run(size: Size, log: Callable[[str], None], **arguments: Any) -> Runs:
    """Other arguments, such as `jobs`, go to `compare` and `sweep`."""
    planned, results = plan(size), {}
    steps = len(planned) + 1
    log(f"1 of {steps}: dimensions, {size.seeds:,} seeds of {size.horizon:,} rounds")
    dimensions = sweep_dimensions(size, **arguments)
    points = [finished(point.results) for point in dimensions.points]
    results["dimensions"] = attrs.evolve(
        points[0],
        scenarios=tuple(scenario for point in points for scenario in point.scenarios),
        entries=tuple(entry for point in points for entry in point.entries),
    )
    for step, (name, (mechanisms, scenarios, seeds, horizon)) in enumerate(planned.items(), 2):
        log(f"{step} of {steps}: {name}, {seeds:,} seeds of {horizon:,} rounds")
        arguments |= {"scenarios": scenarios, "seeds": seeds, "horizon": horizon}
        results[name] = play(mechanisms, **arguments)
    return Runs(size, results, dimensions)


def sweep_dimensions(size: Size, **arguments: Any) -> Sweep:
    firsts = [widths.algorithm_1 for widths in WIDTHS]
    return sweep(
        firsts, {DIMENSION: SYSTEM_DIMS}, seeds=size.seeds, horizon=size.horizon, **arguments
    )
