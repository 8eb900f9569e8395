"""Scores, intervals and ties, as pure functions.

`cost` and `baseline` have shape (scenarios, seeds): a mechanism's costs, and the regret of choosing
at random. A seed is the unit of chance, across all scenarios at once. docs/scoring.md has the
reasons for each method, and its measured error rates.
"""

import numpy as np

from incentive_arena.results.resampling import RESAMPLES, estimate, resampled_means, swapped_sums
from incentive_arena.toolkit.arrays import Floats, Mask

type Span = tuple[float, float]

METHOD = 3
"""Raised whenever intervals or ties would come out differently. Results files record it."""
BAND_METHODS = (2, 3)
"""Those whose `mean_intervals` are today's."""
MIN_SEEDS = 8
"""Fewer give no interval and no test."""
LEAST_RATIO = 1e-6
"""A scenario's ratio counts as at least this, or one zero cost would make the whole score zero."""
LEAST_BASELINE = 1e-9
"""With less regret than this at stake on every seed, a scenario's arms are all alike."""
_LEVEL = 0.05
# Student's 97.5% point as a series in 1 / degrees of freedom. Every table would wait for SciPy's.
_STUDENT = 2.55585, 2.8225, 2.37227, 1.95996
_PHANTOMS = 2  # as Agresti and Coull add two successes to a count


def ratios(cost: Floats, baseline: Floats) -> Floats:
    """(scenarios,): mean cost over mean baseline."""
    return quotient(cost.mean(axis=-1), baseline.mean(axis=-1))


def combined(ratios: Floats, floor: float = 0.0) -> Floats:
    """The geometric mean over the first axis, shifted by `floor`."""
    mean: Floats = np.exp(_logs(ratios, floor).mean(axis=0)) - floor
    return mean


def score(cost: Floats, baseline: Floats, floor: float = 0.0) -> float:
    return float(combined(ratios(cost, baseline), floor))


def interval(
    cost: Floats, baseline: Floats, floor: float = 0.0, spans: list[Span] | None = None
) -> Span | None:
    """The score's 95% interval: Student's on its log, with room for costly runs that were missed.

    A mean of many logs has a bias that averaging does not shrink, so the jackknife removes it.
    `spans` are the `ratio_intervals`, if the caller has them.
    """
    if (spans := spans or ratio_intervals(cost, baseline)) is None:
        return None
    # Every scenario at its own end at once. This tames the jackknife where one run is all the cost.
    limits = _logs(np.array(spans), floor).mean(axis=0)
    ends = limits if len(cost) == 1 else np.clip(_log_interval(cost, baseline, floor), *limits)
    low, high = (np.exp(ends) - floor).tolist()
    value = score(cost, baseline, floor)
    return min(low, value), max(high, value)


def ratio_intervals(cost: Floats, baseline: Floats) -> list[Span] | None:
    """Each scenario's 95% interval."""
    return None if cost.shape[1] < MIN_SEEDS else _ends(_resampled_ratios(cost, baseline))


def mean_intervals(totals: Floats) -> list[Span] | None:
    """The 95% interval of each row's mean, from (rows, seeds)."""
    return None if totals.shape[1] < MIN_SEEDS else _ends(resampled_means(totals))


def distinguishable(costs: Floats, baseline: Floats, floor: float = 0.0) -> Mask:
    """(mechanisms, mechanisms): whose scores differ. `costs` is (mechanisms, scenarios, seeds).

    Two mechanisms swap their runs on a random half of the seeds, and both are scored again.
    Westfall and Young's step-down rule holds the chance of any false difference at 5%.
    """
    shares = quotient(costs, baseline.sum(axis=1, keepdims=True))
    given, whole = swapped_sums(shares), shares.sum(axis=2, keepdims=True)
    first, second = np.triu_indices(len(costs), 1)
    gaps = np.zeros((len(first), RESAMPLES))
    for pair, (a, b) in enumerate(zip(first, second, strict=True)):
        moved = given[b] - given[a]
        gaps[pair] = np.log(combined(whole[a] + moved, floor) / combined(whole[b] - moved, floor))
    gaps = np.abs(gaps)
    gaps[gaps < 1e-9] = 0  # rounding is no evidence
    # Each pair on its own scale, or the noisiest would hide the others.
    gaps = quotient(gaps, np.sqrt(np.mean(gaps**2, axis=1, keepdims=True)))
    order = np.argsort(gaps[:, 0], kind="stable")
    chances = (np.maximum.accumulate(gaps[order]) >= gaps[order, :1] - 1e-9).mean(axis=1)
    different = np.zeros((len(costs), len(costs)), dtype=bool)
    different[first[order], second[order]] = np.maximum.accumulate(chances[::-1])[::-1] <= _LEVEL
    return different | different.T


def growth(checkpoints: Floats, curve: Floats) -> float | None:
    """The slope of log total against log rounds, over about the last half of the rounds."""
    start = int(np.searchsorted(checkpoints, checkpoints[-1] / 2, side="right")) - 1
    if start < 0 or curve[start] <= 0:
        return None
    return float(np.log(curve[-1] / curve[start]) / np.log(checkpoints[-1] / checkpoints[start]))


def quotient(top: Floats, bottom: Floats) -> Floats:
    """Zero where `bottom` is."""
    ratio: Floats = np.divide(top, bottom, out=np.zeros(top.shape), where=bottom > 0)
    return ratio


def _logs(ratios: Floats, floor: float) -> Floats:
    return np.log(np.maximum(ratios, LEAST_RATIO) + floor)


def _log_interval(cost: Floats, baseline: Floats, floor: float) -> Span:
    runs, seeds = np.array([cost, baseline]), cost.shape[1]
    totals = runs.sum(axis=2, keepdims=True)
    logs = _logs(quotient(*totals), floor)
    each_left_out = _logs(quotient(*(totals - runs)), floor).mean(axis=0)
    centre = seeds * logs.mean() - (seeds - 1) * each_left_out.mean()
    margin = np.polyval(_STUDENT, 1 / (seeds - 1)) * np.sqrt((seeds - 1) * each_left_out.var())

    worst = np.take_along_axis(runs, cost.argmax(axis=1)[None, :, None], axis=2)
    rises = _logs(quotient(*(totals + _PHANTOMS * worst)), floor) - logs
    # Scenarios do not all miss their costly runs at once, so these add as independent errors do.
    return centre - margin, centre + margin + np.linalg.norm(rises) / len(cost)


def _resampled_ratios(cost: Floats, baseline: Floats) -> Floats:
    worst = cost.argmax(axis=1, keepdims=True)
    return quotient(resampled_means(cost, worst), resampled_means(baseline, worst))


def _ends(resampled: Floats) -> list[Span]:
    return [(low, high) for _, low, high in estimate(resampled).tolist()]
