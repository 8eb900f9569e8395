"""Everything in a run that neither side controls: the world, the arms on offer and the noise."""

from collections.abc import Sequence

import attrs
import numpy as np

from incentive_arena.errors import InputError
from incentive_arena.protocol.worlds import Scenario, World
from incentive_arena.toolkit.arrays import (
    Floats,
    Mask,
    are_index_features,
    index_features,
    read_only,
)
from incentive_arena.toolkit.streams import generator


def draw_world(scenario: Scenario, seed: int) -> World:
    """The world that every mechanism meets for this seed."""
    world = scenario.world(generator("world", seed))
    if not isinstance(world, World):
        raise InputError(f"Scenario.world must return a World, got {type(world).__name__}")
    if scenario.offered == 1 or scenario.offered > world.means.size:
        raise InputError(f"offered must be 0, or 2 to {world.means.size}, got {scenario.offered}")
    if scenario.rewards == "clicks" and not 0 <= world.means.min() <= world.means.max() <= 1:
        raise InputError("clicks need every mean reward to lie from 0 to 1")
    return world


def stacked(features: Sequence[Floats]) -> Floats:
    """A copy with a run axis, sharing no memory with the worlds."""
    if all(map(are_index_features, features)):
        arms = len(features[0])
        return np.broadcast_to(index_features(arms), (len(features), arms, arms))
    # Row-major whatever the source, since BLAS rounds differently for each layout.
    return np.array(features, order="C")


@attrs.frozen
class Conditions:
    """Nature's moves for a stretch of rounds. Shapes are (rounds, runs, ...)."""

    noise: Floats
    available: Mask
    best_mean: Floats
    average_mean: Floats


class Nature:
    def __init__(self, scenario: Scenario, seeds: Sequence[int], worlds: Sequence[World]) -> None:
        self.means = np.array([world.means for world in worlds])
        arms = self.means.shape[1]
        self.whole_pool = scenario.offered in (0, arms)
        self.tie_order = np.array(
            [1 + generator("ties", seed).permutation(arms) for seed in seeds], dtype=np.int32
        )
        self._scenario = scenario
        self._clicks = scenario.rewards == "clicks"
        self._noise = [generator("noise", seed) for seed in seeds]
        self._subsets = [] if self.whole_pool else [generator("offered", seed) for seed in seeds]

    def conditions(self, rounds: int) -> Conditions:
        if self._clicks:
            noise = np.column_stack([rng.random(rounds) for rng in self._noise])
        else:
            noise = np.column_stack([rng.standard_normal(rounds) for rng in self._noise])
            noise *= self._scenario.noise
        shape = (rounds, *self.means.shape)
        if self.whole_pool:
            return Conditions(
                noise,
                np.broadcast_to(read_only(np.ones(self.means.shape, dtype=bool)), shape),
                np.broadcast_to(self.means.max(axis=1), noise.shape),
                np.broadcast_to(self.means.mean(axis=1), noise.shape),
            )
        offered = self._scenario.offered
        available = np.empty(shape, dtype=bool)
        best, average = np.empty(noise.shape), np.empty(noise.shape)
        for run, (rng, means) in enumerate(zip(self._subsets, self.means, strict=True)):
            lots = rng.random((rounds, means.size))
            available[:, run] = drawn = lots <= np.partition(lots, offered - 1)[:, [offered - 1]]
            best[:, run] = np.where(drawn, means, -np.inf).max(axis=1)
            average[:, run] = (drawn * means).sum(axis=1) / offered
        return Conditions(noise, available, best, average)

    def reward(self, mean: Floats, noise: Floats) -> Floats:
        return (noise < mean).astype(np.float64) if self._clicks else mean + noise
