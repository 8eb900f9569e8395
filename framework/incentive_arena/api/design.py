"""The worlds in which a rule may be designed and tuned: never those that score a board."""

import itertools
import os
from typing import Any

import attrs

from incentive_arena.api.experiment import Experiment, whole
from incentive_arena.errors import InputError
from incentive_arena.protocol.limits import SCORING_SEEDS
from incentive_arena.protocol.players import CompensationPolicy
from incentive_arena.registry.kinds import SUITE
from incentive_arena.registry.registry import Registry, StrPath
from incentive_arena.registry.specs import format_spec, parse_spec

# A batch's seeds share the cost of each round's Python, so a few scenarios on many seeds are far
# cheaper than many on few.
SCENARIOS_PER_TRIAL = 10
_LAST_DESIGN = 1_000_000


def design_experiment(
    design: int, registry: Registry, *, suite: StrPath | None, **terms: Any
) -> Experiment:
    """That set of design seeds and, for a generated suite whose draw is open, that design draw."""
    if isinstance(design, bool):
        raise InputError(f"design is the number of a set of design seeds, such as 0, not {design}")
    design = whole("design", design, 0, _LAST_DESIGN)
    experiment = Experiment.of(registry, suite=_design_suite(registry, suite, design), **terms)
    for scenario in experiment.scenarios:
        if scenario.named.instance.is_held_out:
            raise _held_out(scenario.named.name)
    start = (design + 1) * SCORING_SEEDS
    return experiment.on_seeds(start + seed for seed in experiment.setup.seeds)


class DesignWorlds:
    """A fixed suite is played whole in each trial. A generated one is dealt out ten at a time."""

    def __init__(
        self, registry: Registry, policy: CompensationPolicy, suite: StrPath | None, **terms: Any
    ) -> None:
        self._registry, self._policy, self._terms = registry, policy, terms
        self._suite, self._designs = suite, itertools.count()
        self._current = self._next_draw()
        self._seeds = itertools.count(SCORING_SEEDS)
        self._dealt = 0
        self._generated = self._current.setup.draw is not None
        self.setup, self.terms = self._current.setup, self._current.terms
        if self._generated:
            name = os.fspath(suite or "")
            if "draw" not in parse_spec(name)[1]:
                self.terms = self.terms.replace(str(self.setup.suite), f"design draws of {name}")
                self.terms += "" if terms.get("floor") is None else f", floor {terms['floor']:g}"
            count = min(SCENARIOS_PER_TRIAL, len(self._current.scenarios))
            self.terms += f", {count} scenarios a trial"

    def stage(self, trials: int) -> list[Experiment]:
        """What one setting plays in that many trials."""
        if not self._generated:
            return [self._on_new_seeds(self._current, trials)]
        return [self._on_new_seeds(self._hand(), 1) for _ in range(trials)]

    def report(self, trials: int) -> Experiment:
        """One whole suite for the winner, at about the cost of that many trials."""
        if not self._generated:
            return self._on_new_seeds(self._current, trials)
        return self._on_new_seeds(self._next_draw(), 1)

    def probe(self) -> Experiment:
        """One run of each scenario."""
        return self._current.on_seeds([SCORING_SEEDS])

    def _hand(self) -> Experiment:
        if self._dealt >= len(self._current.scenarios):
            self._current, self._dealt = self._next_draw(), 0
        first, self._dealt = self._dealt, self._dealt + SCENARIOS_PER_TRIAL
        return attrs.evolve(self._current, scenarios=self._current.scenarios[first : self._dealt])

    def _on_new_seeds(self, experiment: Experiment, trials: int) -> Experiment:
        return experiment.on_seeds(itertools.islice(self._seeds, trials * len(self.setup.seeds)))

    def _next_draw(self) -> Experiment:
        design = next(self._designs)
        experiment = design_experiment(design, self._registry, suite=self._suite, **self._terms)
        self._terms["index"] = experiment.index
        objections = [scenario.objection(self._policy) for scenario in experiment.scenarios]
        if all(objections):
            raise InputError(f"the mechanism is not applicable in any scenario: {objections[0]}")
        playable = [s for s, no in zip(experiment.scenarios, objections, strict=True) if not no]
        return attrs.evolve(experiment, scenarios=playable)


def _design_suite(registry: Registry, suite: StrPath | None, design: int) -> StrPath | None:
    """The suite itself or, if its draw is left open, one of the draws after the board's."""
    if suite is None or os.fspath(suite).lower().endswith(".toml"):
        return suite
    name, settings = parse_spec(spec := os.fspath(suite))
    others = {key: value for key, value in settings.items() if key != "draw"}
    if (board := registry.resolve(SUITE, format_spec(name, others)).instance.draw) is None:
        return suite
    if "draw" not in settings:
        return format_spec(name, settings | {"draw": board + 1 + design})
    if registry.resolve(SUITE, spec).instance.draw == board:
        raise _held_out(spec)
    return suite


def _held_out(name: str) -> InputError:
    return InputError(
        f"{name} scores a board, so nothing may be tuned on it; "
        "name another draw, or the suite with no draw"
    )
