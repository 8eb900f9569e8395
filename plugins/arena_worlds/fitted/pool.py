"""What is kept of a file: all that a worker needs to make its worlds."""

import attrs
import numpy as np

from incentive_arena import Floats, World, index_features

_SAME = attrs.cmp_using(eq=np.array_equal)


@attrs.frozen
class Pool:
    """Arms, in an order that the data alone decides."""

    system_features: Floats | None = attrs.field(eq=_SAME)
    """(arms, d_v), or None if the system sees only indices."""
    user_features: Floats | None = attrs.field(eq=_SAME)
    """(arms, d_x), or None likewise."""
    truth: Floats = attrs.field(eq=_SAME)
    """The mean rewards (arms,), or each person's tastes (people, d_x)."""
    ids: tuple[str, ...] | None = attrs.field(eq=False)
    notes: tuple[str, ...] = attrs.field(default=(), eq=False)

    def world(self, means: Floats, rng: np.random.Generator | None = None) -> World:
        """With `rng` the arms get a new order, so that an arm's index says nothing about it."""
        order = rng.permutation(len(means)) if rng else np.arange(len(means))
        system, user = (
            index_features(len(means)) if side is None else side[order]
            for side in (self.system_features, self.user_features)
        )
        ids = self.ids and [self.ids[arm] for arm in order]
        return World(system, user, means[order], arm_ids=ids)
