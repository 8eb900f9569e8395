"""What is kept of a file: all that a worker needs to make its worlds."""

import attrs
import numpy as np

from incentive_arena import Floats

_SAME = attrs.cmp_using(eq=np.array_equal)


@attrs.frozen
class Pool:
    """Arms, in an order that the data alone decides."""

    system_features: Floats | None = attrs.field(eq=_SAME)
    """(arms, d_v), or None if the system sees only indices."""
    user_features: Floats = attrs.field(eq=_SAME)
    """(arms, d_x)"""
    truth: Floats = attrs.field(eq=_SAME)
    """The mean rewards (arms,), or each person's tastes (people, d_x)."""
    notes: tuple[str, ...]
