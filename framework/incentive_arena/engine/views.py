"""One side's view of the arms, round by round. It shares no memory with the worlds."""

from collections.abc import Sequence

import numpy as np

from incentive_arena.engine.nature import Moves, Nature
from incentive_arena.toolkit.arrays import (
    Floats,
    Ints,
    are_index_features,
    index_features,
    pick,
    read_only,
)


def stacked(features: Sequence[Floats]) -> Floats:
    """A copy with a run axis."""
    if all(map(are_index_features, features)):
        arms = len(features[0])
        return np.broadcast_to(index_features(arms), (len(features), arms, arms))
    # Row-major whatever the source, since BLAS rounds differently for each layout.
    return np.array(features, order="C")


class View:
    def __init__(self, nature: Nature, side: str) -> None:
        self.changes = nature.changes(side)
        self.changing = bool(self.changes & {"features", "arrivals"})
        self._side, self._pool = side, [getattr(world, side) for world in nature.worlds]
        self._arrived = np.zeros(nature.shape, dtype=bool)
        if self.changing:
            self.turn(nature.moves, 0)
        self.features: Floats = self.features.copy() if self.changing else stacked(self._pool)
        """(runs, arms, d). It is replaced, never changed."""
        self._arrived[:] = False

    def turn(self, moves: Moves, i: int) -> None:
        """Move on to the i-th round of these moves. Only a view that is `changing` needs to."""
        drawn = moves.features.get(self._side)
        if "arrivals" in self.changes:
            if drawn is None and not (moves.available[i] > self._arrived).any():
                return
            self._arrived |= moves.available[i]
        features = np.array([run[i] for run in drawn] if drawn else self._pool, order="C")
        if "arrivals" in self.changes:
            features[~self._arrived] = 0.0
        self.features = read_only(features)

    def of_arm(self, arm: Ints) -> Floats | None:
        return pick(self.features, arm) if self.changing else None
