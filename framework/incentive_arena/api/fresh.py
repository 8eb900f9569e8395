"""Plays a file's mechanisms on seeds and worlds that nobody could have known in advance."""

import random
from collections.abc import Callable, Sequence

import attrs
import numpy as np

from incentive_arena.api.experiment import Experiment
from incentive_arena.api.rebuild import as_played
from incentive_arena.protocol.limits import MAX_SEEDS, SCORING_SEEDS
from incentive_arena.protocol.players import CompensationPolicy
from incentive_arena.registry.registry import Named
from incentive_arena.registry.specs import format_spec, parse_spec
from incentive_arena.results import replication, statistics
from incentive_arena.results.assembly import assemble
from incentive_arena.results.document import Results
from incentive_arena.results.replaying import suite_spec
from incentive_arena.toolkit.arrays import Floats
from incentive_arena.workers.runner import Runner

CHANCE = random.SystemRandom()
"""Unseeded, so that a forger cannot know what will be looked at."""
_FIRST_FRESH = 2**20  # of seeds and of draws: far above those that people use
_LEAST_PAIRS = 256  # published seeds times fresh ones, so that even few can show a 1 in 1,000 gap


@attrs.frozen
class FreshCheck:
    claimed: Results
    mechanisms: Sequence[Named[CompensationPolicy]]
    workers: Runner
    problems: list[str]
    remarks: list[str]

    def on_new_seeds(self, experiment: Experiment) -> None:
        ran, published = self.claimed.ratios, len(self.claimed.setup.seeds)
        count = max(published, _LEAST_PAIRS // published)
        where = f"on {count} fresh seeds"
        fresh, names = self._play(experiment, count, where, lambda m, s: s in ran.get(m, ()))
        sides = self.claimed, fresh
        runs = [np.concatenate([_runs(side, name) for side in sides], axis=2) for name in names]
        flags = replication.too_good_for_seeds(runs, published, self.claimed.setup.floor)
        for name, (overall, *each) in zip(names, flags, strict=True):
            said, found = (_ratios(side, name) for side in sides)
            self._report(
                f"the score of {name}", said, found, where, too_good=overall or each == [True]
            )
            for i in np.flatnonzero(each) if len(each) > 1 else ():
                what = f"the ratio of {name} in {list(ran[name])[i]}"
                self._report(what, said[[i]], found[[i]], where, too_good=True)

    def on_new_draw(self, experiment: Experiment) -> None:
        setup, draw = self.claimed.setup, CHANCE.randrange(_FIRST_FRESH, 2**31)
        suite, settings = parse_spec(suite_spec(setup, experiment.registry))
        drawn = Experiment.of(
            experiment.registry,
            suite=format_spec(suite, settings | {"draw": draw}),
            horizon=setup.horizon,
            price=setup.price,
            budget=setup.budget,
        )
        ran, where = self.claimed.ratios, f"in the fresh draw {draw}"
        whole = {name for name in ran if len(ran[name]) == len(self.claimed.scenarios)}
        fresh, names = self._play(drawn, len(setup.seeds), where, lambda m, _: m in whole)
        if not names:
            return
        said, found = (
            np.array([_ratios(side, n) for n in names]) for side in (self.claimed, fresh)
        )
        flags = replication.too_good_for_scenarios(said, found, setup.floor)
        for i, name in enumerate(names):
            self._report(f"the score of {name}", said[i], found[i], where, too_good=flags[i])

    def _play(
        self, experiment: Experiment, count: int, where: str, wanted: Callable[[str, str], bool]
    ) -> tuple[Results, list[str]]:
        """The results, and who finished. To fail must be no way round the test."""
        first = CHANCE.randrange(_FIRST_FRESH, SCORING_SEEDS - MAX_SEEDS)
        experiment = experiment.on_seeds(range(first, first + count))
        planned = as_played(experiment.matches(self.mechanisms), self.claimed)
        matches = [match for match in planned if wanted(*match.names)]
        fresh = assemble(experiment.setup, self.workers.run(matches), experiment.registry)
        stopped = {entry.mechanism: entry for entry in fresh.entries if entry.status != "ok"}
        for name, entry in stopped.items():
            self.problems.append(f"{name} in {entry.scenario} did not run {where}: {entry.error}")
        for standing in self.claimed.ranking:
            why = fresh.unranked.get(standing.mechanism)
            if why and why.status == "audit-failed":
                self.problems.append(f"{standing.mechanism} has no rank {where}. {why.reason}")
        return fresh, [name for name in fresh.ratios if name not in stopped]

    def _report(
        self, what: str, said: Floats, found: Floats, where: str, *, too_good: bool
    ) -> None:
        old, new = (statistics.combined(each, self.claimed.setup.floor) for each in (said, found))
        line = f"{what} is {old:.3g} in the file, and {new:.3g} {where}"
        if too_good:
            self.problems.append(f"{line}: far too good to be chance")
        else:
            self.remarks.append(line)


def _ratios(results: Results, mechanism: str) -> Floats:
    return np.array([ratio.value for ratio in results.ratios[mechanism].values()])


def _runs(results: Results, mechanism: str) -> Floats:
    """(2, scenarios, seeds): costs and baselines, in the order of the mechanism's ratios."""
    entries = {entry.scenario: entry for entry in results.entries if entry.mechanism == mechanism}
    baselines = {scenario.name: scenario.random_regret for scenario in results.scenarios}
    pairs = [
        (entries[s].costs(results.setup.price), baselines[s]) for s in results.ratios[mechanism]
    ]
    return np.array(pairs).swapaxes(0, 1)
