"""Reaching one arm of each run by `take` and `put`, which cost a fraction of indexing two axes."""

import numpy as np

from incentive_arena import Floats, PerRun


def first_arms(values: Floats) -> PerRun:
    """Each run's arm 0 as a flat index into arrays like `values`. Add an arm to reach that one."""
    return np.arange(0, values.size, values.shape[-1]).reshape(values.shape[:-1])
