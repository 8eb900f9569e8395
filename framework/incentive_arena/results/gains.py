"""Whether advice is worth following: bounds on its gains, in all rounds and pairs at once.

Each bound is a bet against a mean. For independent Y >= 0 with mean c, and a stake s below 1, the
product of 1 + s (Y / c - 1) has mean 1, so it reaches 1 / p with chance at most p. The inequality
of Fan, Grama and Liu (2015) bounds its logarithm from the count, the sum and the sum of squares.
Nothing is approximated, so the bound holds for skewed gains and for advice that few runs gave.
"""

import math

import attrs
import numpy as np

from incentive_arena.engine.evidence import Evidence
from incentive_arena.results.records import AuditRecord, Gain
from incentive_arena.toolkit.arrays import Floats

ERROR = 0.025
"""The chance that any upper bound of an audit is wrong, and likewise any lower bound."""
TOLERANCE = 0.2
"""A pass must rule out any loss above this share of what random choice loses in a round."""
_STAKES = (0.99, 0.85, 0.65, 0.4, 0.2, 0.1, 0.05, 0.02, 0.007)


@attrs.frozen(eq=False)
class Gains:
    """Each array is (rounds, recommended, instead). It has NaN where no run gave that advice."""

    runs: Floats
    gain: Floats
    low: Floats
    high: Floats


def judged(evidence: Evidence, outside: float | None, first_seed: int) -> tuple[AuditRecord, Gains]:
    runs, total, squares = evidence.sums
    rounds, options, _ = runs.shape
    least, most = np.full(options, evidence.least), np.full(options, evidence.most)
    if outside is not None:
        least[-1] = most[-1] = outside
    bottom, top = least[:, None] - most, most[:, None] - least
    pairs = ~np.eye(options, dtype=bool)
    level = math.log(rounds * pairs.sum() * len(_STAKES) / ERROR)

    runs = runs * pairs
    given = np.where(runs > 0, runs, np.nan)
    gains = Gains(runs, total / given, *_bounds(given, total, squares, bottom, top, level))
    # Rare advice is never known closely, but it harms few. So a loss is spread over all the runs.
    spread = np.minimum(bottom, 0), np.maximum(top, 0)
    low, high = _bounds(np.full(1, evidence.runs), total, squares, *spread, level)
    detectable = _short(max(0.0, (np.minimum(high, 0) - low)[:, pairs].max()))
    tolerance = _short(TOLERANCE * evidence.random_regret / (evidence.runs * rounds))

    worst = None
    if runs.any():
        # Rounded, so that the order of a sum cannot decide between equal gains.
        highs = gains.high / (top.max() or 1)
        at = np.unravel_index(np.nanargmin(highs.round(9)), runs.shape)
        t, recommended, instead = map(int, at)
        gain, below, above = (_short(each[at]) for each in (gains.gain, gains.low, gains.high))
        worst = Gain(t, recommended, instead, gain, below, above, int(runs[at]))
    passed = verdict(worst, detectable, tolerance)
    away = None if outside is None else options - 1
    return AuditRecord(passed, worst, detectable, tolerance, evidence.runs, first_seed, away), gains


def verdict(worst: Gain | None, detectable_loss: float, tolerance: float) -> bool | None:
    if worst and worst.high < 0:
        return False
    return True if detectable_loss <= tolerance else None


def _bounds(
    runs: Floats, total: Floats, squares: Floats, bottom: Floats, top: Floats, level: float
) -> tuple[Floats, Floats]:
    """On the mean of values from `bottom` to `top`, each wrong with chance e^-level for a stake."""
    mean = total / runs
    variance = (squares / runs - mean**2).clip(0)
    low = bottom + _least_mean(runs, mean - bottom, variance, level)
    return low, top - _least_mean(runs, top - mean, variance, level)


def _least_mean(runs: Floats, mean: Floats, variance: Floats, level: float) -> Floats:
    """The largest c at which some stake s wins: s E[Y/c - 1] - psi E[(Y/c - 1)^2] >= level / runs.

    With psi = -s - ln(1 - s), that is a quadratic in c.
    """
    least = np.zeros_like(mean)
    for stake in _STAKES:
        psi = -stake - math.log1p(-stake)
        a, b, c = stake + psi + level / runs, (stake + 2 * psi) * mean, psi * (variance + mean**2)
        room = b * b - 4 * a * c
        least = np.maximum(least, (room >= 0) * (b + np.sqrt(room.clip(0))) / (2 * a))
    return least


def _short(value: float) -> float:
    """Eight digits, which leaves out what the order of a sum can change."""
    return float(f"{value:.8g}")
