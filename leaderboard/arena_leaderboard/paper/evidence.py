"""Estimates with their intervals, and the verdict that an interval allows."""

import math
from collections.abc import Sequence
from typing import Literal

import attrs
import numpy as np

from incentive_arena import Floats, estimate

Verdict = Literal["holds", "fails", "undecided"]


@attrs.frozen
class Estimate:
    """A measured value and its 95% interval. NaN where it is undefined, as for 0 / 0."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, resampled: Floats) -> Estimate:
        """From any arithmetic on `resampled_means`."""
        return cls(*estimate(resampled).tolist())


@attrs.frozen
class Criterion:
    """The range in which a claim needs a value to lie."""

    least: float = -math.inf
    most: float = math.inf

    def judge(self, estimate: Estimate) -> Verdict:
        if self.least <= estimate.low and estimate.high <= self.most:
            return "holds"
        if estimate.high < self.least or self.most < estimate.low:
            return "fails"
        return "undecided"

    def __str__(self) -> str:
        if self.least == -math.inf:
            return f"<= {self.most:g}"
        return f">= {self.least:g}" if self.most == math.inf else f"{self.least:g} to {self.most:g}"


def overtaking(
    rounds: Sequence[int], chaser: Sequence[float], rival: Sequence[float]
) -> int | None:
    """The round, to two digits, from which `chaser` stays below `rival`. None if it ends behind."""
    lead = np.subtract(rival, chaser)
    if lead[-1] <= 0:
        return None
    if (lead > 0).all():
        return rounds[0]
    last = np.flatnonzero(lead <= 0)[-1]
    crossing = np.interp(0, lead[last : last + 2], rounds[last : last + 2])
    return round(float(f"{crossing:.2g}"))
