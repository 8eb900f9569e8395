"""The paper's bounds for one scenario, beside what its algorithms really do there."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

import attrs

from arena_leaderboard.paper import assumptions
from arena_leaderboard.paper.lower_bound import lower_bound
from arena_leaderboard.paper.runs import ALGORITHM_1, ALGORITHM_2, play
from arena_leaderboard.paper.theorems import THEOREMS, Learner, Theorem
from incentive_arena import InputError, Results, RunError, Scenario, World, worlds

_FIRST_HORIZON = 100


@attrs.frozen
class Upper:
    """One of Theorems 1 to 3 after some rounds. The tuples have an item for each seed."""

    theorem: str
    mechanism: str
    total: str
    rounds: int
    printed: float | None
    valid: tuple[float, ...]
    measured: tuple[float, ...]

    @property
    def above_printed(self) -> int | None:
        """How many runs exceed the printed bound."""
        return None if self.printed is None else sum(m > self.printed for m in self.measured)

    @property
    def above_valid(self) -> int:
        return sum(m > bound for m, bound in zip(self.measured, self.valid, strict=True))


@attrs.frozen
class Lower:
    """Theorem 4 or Corollary 1 in one seed's world."""

    theorem: str
    seed: int
    dim: int
    rank: int | None = None
    constant: float | None = None
    duality_gap: float | None = None
    error: str | None = None
    """Why the program was not solved."""


@attrs.frozen
class Caveat:
    what: str
    theorems: tuple[str, ...]
    worlds: int
    """In how many of the seeds' worlds it is so."""


@attrs.frozen
class Bounds:
    scenario: str
    seeds: tuple[int, ...]
    upper: tuple[Upper, ...]
    lower: tuple[Lower, ...]
    caveats: tuple[Caveat, ...]

    def to_json(self) -> str:
        return json.dumps(attrs.asdict(self), indent=1, allow_nan=False) + "\n"

    def mean_constant(self, theorem: str) -> float | None:
        """Over the seeds; None unless the program was solved for all."""
        solved = [e.constant for e in self.lower if e.theorem == theorem and e.constant is not None]
        return fmean(solved) if len(solved) == len(self.seeds) else None


def bounds(
    scenario: str | Scenario = "paper",
    *,
    seeds: int = 8,
    horizon: int | None = None,
    plugins: Iterable[str | Path] = (),
    **arguments: Any,
) -> Bounds:
    """Play Algorithms 1 and 2 as printed, and work out every bound for the same worlds.

    Other arguments, such as `first_seed` and `jobs`, go to `compare`.
    """
    plugins = [plugins] if isinstance(plugins, str | Path) else list(plugins)
    prepared, (world,) = worlds(scenario, [0], plugins=plugins)
    if prepared.outside is not None or prepared.rated < 1:
        raise InputError(
            "the bounds assume a pull and a reward in every round, "
            "so they do not hold where outside is set or rated is below 1"
        )
    if world.dynamics is not None or world.user_means is not None:
        raise InputError(
            "the bounds are worked out for a fixed pool with one set of means, "
            "and in this scenario the world changes or interests differ"
        )
    arguments |= {"scenarios": [scenario], "seeds": seeds, "plugins": plugins}
    full = play([ALGORITHM_1, ALGORITHM_2], horizon=horizon, **arguments)
    (info,) = full.scenarios
    shorter = _powers_of_ten_below(info.checkpoints[-1])
    played = [*(play([ALGORITHM_1, ALGORITHM_2], horizon=t, **arguments) for t in shorter), full]

    constants: dict[str, Any] = full.mechanisms[0].parameters
    ridge, delta = constants["regularization"], constants["delta"]
    prepared, drawn = worlds(scenario, full.setup.seeds, plugins=plugins)
    learners: dict[Theorem, list[Learner]] = {theorem: [] for theorem in THEOREMS}
    breaches: Counter[assumptions.Breach] = Counter()
    lower: list[Lower] = []
    for seed, world in zip(full.setup.seeds, drawn, strict=True):
        for theorem in THEOREMS:
            learners[theorem].append(theorem.learner(world, prepared.noise_scale, ridge, delta))
        breaches.update(assumptions.of_scenario(prepared, info.parameters, ridge, world.means.size))
        breaches.update(assumptions.of_world(world))
        lower += _lower(world, seed, prepared.noise_scale)
    return Bounds(
        info.name,
        full.setup.seeds,
        tuple(_upper(each, learners[each], results) for each in THEOREMS for results in played),
        tuple(lower),
        tuple(Caveat(each.what, each.theorems, count) for each, count in breaches.items()),
    )


def _powers_of_ten_below(horizon: int) -> Iterator[int]:
    rounds = _FIRST_HORIZON
    while rounds < horizon:
        yield rounds
        rounds *= 10


def _upper(theorem: Theorem, learners: list[Learner], results: Results) -> Upper:
    rounds = results.scenarios[0].checkpoints[-1]
    (entry,) = (entry for entry in results.entries if entry.mechanism == theorem.mechanism)
    return Upper(
        theorem.name,
        theorem.mechanism,
        theorem.total,
        rounds,
        theorem.printed(learners[0], rounds),  # it depends only on the shapes, which worlds share
        tuple(theorem.valid(learner, rounds) for learner in learners),
        getattr(entry, theorem.total),
    )


def _lower(world: World, seed: int, noise: float) -> Iterator[Lower]:
    sides = {"Theorem 4": world.user_features, "Corollary 1": world.system_features}
    for theorem, features in sides.items():
        dim = features.shape[1]
        try:
            found = lower_bound(features, world.means, noise)
        except (InputError, RunError) as error:
            yield Lower(theorem, seed, dim, error=str(error))
        else:
            yield Lower(theorem, seed, dim, found.rank, found.value, found.duality_gap)
