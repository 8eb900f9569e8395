"""One run, round by round."""

import contextlib
import io
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import attrs
import numpy as np
from threadpoolctl import threadpool_limits

from incentive_arena.api.experiment import Experiment, one_mechanism
from incentive_arena.engine.loop import Stretch, play, whereabouts
from incentive_arena.engine.nature import draw_world
from incentive_arena.errors import RunError, explain
from incentive_arena.files import write_atomically
from incentive_arena.protocol.limits import require_memory
from incentive_arena.protocol.players import CompensationPolicy
from incentive_arena.protocol.worlds import Scenario, World
from incentive_arena.registry.registry import Plugins, Registry, StrPath
from incentive_arena.toolkit.arrays import Floats, Ints, Mask


@attrs.frozen(eq=False)
class Trace:
    """A world, with a row for each arm, and what happened in it, with a row for each round."""

    system_features: Floats
    user_features: Floats
    means: Floats
    arm: Ints
    reward: Floats
    """As reported."""
    payment: Floats
    regret: Floats
    overpayment: Floats
    refused: Mask
    available: Mask
    """(rounds, arms)"""

    def save(self, path: StrPath) -> None:
        """Write an .npz file with one array for each field."""
        buffer = io.BytesIO()
        np.savez_compressed(buffer, **attrs.asdict(self))
        write_atomically(Path(path), buffer.getvalue())


def trace(
    mechanism: str | CompensationPolicy,
    scenario: str | Scenario = "paper",
    *,
    seed: int = 0,
    horizon: int | None = None,
    budget: float | None = None,
    plugins: Plugins = (),
) -> Trace:
    """The very run that `compare` scores for this seed.

    It is played in this process, so a debugger works, and `RunError` chains the policy's error.
    """
    registry = Registry.load(plugins)
    policy = one_mechanism(registry, mechanism).instance
    experiment = Experiment.of(
        registry, scenarios=[scenario], seeds=1, first_seed=seed, horizon=horizon, budget=budget
    )
    prepared = experiment.scenarios[0].named.instance
    world = draw_world(prepared, seed)
    per_round = 100 + (2 * world.means.size if prepared.offered else 0)
    require_memory(prepared.horizon * per_round, f"a trace of {prepared.horizon:,} rounds")

    stretches = play_here(policy, prepared, experiment.setup.seeds, budget)
    names = ("arm", "reward", "payment", "regret", "overpayment", "refused")
    rounds = {name: np.concatenate([getattr(s, name)[:, 0] for s in stretches]) for name in names}
    if prepared.offered:
        available = np.concatenate([stretch.available[:, 0] for stretch in stretches])
    else:
        available = np.broadcast_to(True, (prepared.horizon, world.means.size))
    return Trace(
        world.system_features, world.user_features, world.means, available=available, **rounds
    )


def worlds(
    scenario: str | Scenario, seeds: Iterable[int], *, plugins: Plugins = ()
) -> tuple[Scenario, Iterator[World]]:
    """The prepared scenario, and the world that it gives every mechanism for each seed."""
    experiment = Experiment.of(Registry.load(plugins), scenarios=[scenario])
    prepared = experiment.scenarios[0].named.instance
    return prepared, (draw_world(prepared, seed) for seed in seeds)


def play_here(
    policy: CompensationPolicy, scenario: Scenario, seeds: Sequence[int], budget: float | None
) -> list[Stretch]:
    position = [-1, -1]
    try:
        # One BLAS thread, as in a worker, so that the rounding is the same.
        with threadpool_limits(1), contextlib.redirect_stdout(sys.stderr):
            return list(play(policy, scenario, seeds, budget, position))
    except (Exception, SystemExit) as error:
        raise RunError(f"{whereabouts(position, seeds)}: {explain(error)}") from error
