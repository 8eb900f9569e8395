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
    unshared,
)


def stacked(features: Sequence[Floats]) -> Floats:
    """A copy with a run axis."""
    if all(map(are_index_features, features)):
        arms = len(features[0])
        return unshared(np.broadcast_to(index_features(arms), (len(features), arms, arms)))
    # Row-major whatever the source, since BLAS rounds differently for each layout.
    return unshared(np.array(features, order="C"))


class View:
    def __init__(self, nature: Nature, side: str) -> None:
        self.changes, self.changing = nature.changes(side), nature.features_change(side)
        self._side, self._pool = side, [getattr(world, side) for world in nature.worlds]
        if self.changing:
            self.turn(nature.moves, 0)
        self.features: Floats = self.features.copy() if self.changing else stacked(self._pool)
        """(runs, arms, d). It is replaced, never changed."""

    def turn(self, moves: Moves, i: int) -> None:
        """Move on to the i-th round of these moves. Only a view that is `changing` needs to."""
        t, drawn = moves.rounds[i], moves.features.get(self._side)
        arrival = moves.arrival if "arrivals" in self.changes else None
        if drawn is None and not np.count_nonzero(arrival == t):
            return
        features = np.array([run[i] for run in drawn] if drawn else self._pool, order="C")
        if arrival is not None:
            features[arrival > t] = 0.0
        self.features = read_only(features)

    def of_arm(self, arm: Ints) -> Floats | None:
        return pick(self.features, arm) if self.changing else None
