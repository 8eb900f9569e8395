"""Plays a tuning's settings against each other, always in worlds that have not been used yet."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import attrs
import numpy as np

from incentive_arena.api.design import DesignWorlds
from incentive_arena.api.experiment import Experiment, one_mechanism
from incentive_arena.api.search_space import SearchSpace
from incentive_arena.errors import InputError, RunError
from incentive_arena.results import statistics
from incentive_arena.results.document import Results
from incentive_arena.results.records import Entry
from incentive_arena.workers.runner import Runner


class Verdict(NamedTuple):
    """Sorts best first: a setting with no rank is worse than any that has one."""

    unranked: bool
    score: float


@attrs.define
class Judge:
    space: SearchSpace
    worlds: DesignWorlds
    workers: Runner
    objective: str | None
    """The scenarios' own total that takes the place of the score, if any."""
    log: Callable[[str], object]
    runs: int = 0
    _races: list[Results] = attrs.Factory(list)

    def require_objective(self) -> None:
        """Only a run shows which totals a scenario counts, so play one before the many."""
        if self.objective is not None:
            probe = self.worlds.probe()
            policy = one_mechanism(probe.registry, self.space.policy)
            for entry in probe.run([policy], self.workers).entries:
                if entry.status == "ok":
                    own_total(entry, self.objective)

    def play(self, specs: Sequence[str], experiment: Experiment) -> Results:
        registry, made = experiment.registry, self.space.mechanism
        mechanisms = [attrs.evolve(one_mechanism(registry, made(s)), name=s) for s in specs]
        self.runs += len(specs) * len(experiment.setup.seeds) * len(experiment.scenarios)
        return experiment.run(mechanisms, self.workers)

    def rank(
        self, specs: Sequence[str], trials_each: int, *, pooled: bool = False
    ) -> dict[str, Verdict]:
        """The settings that finished every run, best first; if `pooled`, over all races."""
        specs, before = list(dict.fromkeys(specs)), self.runs
        played = [self.play(specs, experiment) for experiment in self.worlds.stage(trials_each)]
        failures = [e for results in played for e in results.entries if e.status != "ok"]
        failed = {entry.mechanism for entry in failures}
        if len(failed) == len(specs):
            first = failures[0]
            raise RunError(f"{first.mechanism} failed in {first.scenario}, {first.error}")
        if pooled:
            played = self._races = self._races + played
        # Not from `ranking`, whose test for ties would take every pair of settings.
        ranks = ({m.name for m in r.mechanisms} - r.unranked.keys() for r in played)
        ranked = set(specs).intersection(*ranks)
        verdicts = {
            spec: Verdict(spec not in ranked, self.score(spec, played))
            for spec in specs
            if spec not in failed
        }
        order = sorted(verdicts, key=verdicts.__getitem__)
        unranked = len(verdicts.keys() - ranked)
        self.log(
            f"{len(specs)} settings on {(self.runs - before) // len(specs):,} new runs each"
            + (f", {len(failed)} failed" if failed else "")
            + (f", {unranked} without a rank" if unranked else "")
            + f": {order[0]} leads with {verdicts[order[0]].score:.3g}"
        )
        return {spec: verdicts[spec] for spec in order}

    def score(self, spec: str, played: Sequence[Results]) -> float:
        entries = [e for results in played for e in results.entries if e.mechanism == spec]
        if self.objective is not None:
            return float(np.concatenate([own_total(e, self.objective) for e in entries]).mean())
        setup = self.worlds.setup
        costs, baselines = defaultdict[str, float](float), defaultdict[str, float](float)
        for scenario in (scenario for results in played for scenario in results.scenarios):
            baselines[scenario.name] += sum(scenario.random_regret)
        for entry in entries:
            costs[entry.scenario] += sum(entry.costs(setup.price))
        totals = np.array([[[costs[name]], [baselines[name]]] for name in costs])
        return statistics.score(totals[:, 0], totals[:, 1], setup.floor)


def own_total(entry: Entry, name: str) -> tuple[float, ...]:
    if name not in entry.own_totals:
        counted = ", ".join(entry.own_totals) or "none"
        raise InputError(f"{entry.scenario} has no total {name!r} of its own; it counts {counted}")
    return entry.own_totals[name]
