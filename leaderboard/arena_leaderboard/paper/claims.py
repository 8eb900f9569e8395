"""Each empirical claim of section 5, as a measure and the range that the claim needs."""

import math
from collections.abc import Iterator

import attrs
import numpy as np

from arena_leaderboard.paper.evidence import Criterion, Estimate, Verdict
from arena_leaderboard.paper.experiments import (
    FEATURES,
    INDICES,
    PRINTED,
    SYSTEM_DIMS,
    TOTALS,
    UCB1,
    WIDTHS,
    Runs,
    with_dim,
)
from arena_leaderboard.paper.runs import NO_COMPENSATION
from incentive_arena import Floats, resampled_means, worlds
from incentive_arena.support import Assumptions

_LINEAR, _SUBLINEAR = Criterion(least=0.9), Criterion(most=0.9)
_MORE, _LESS, _MUCH_MORE = Criterion(least=1), Criterion(most=1), Criterion(least=1.5)
_ALIKE = Criterion(0.67, 1.5)
_ALWAYS, _RARELY = Criterion(least=0.99), Criterion(most=0.1)

_Claim = tuple[str, str, Criterion, dict[str, Floats]]
"""Its words, its measure, the range that it needs, and the resampled measure in each case."""


@attrs.frozen
class ClaimResult:
    claim: str
    measure: str
    criterion: Criterion
    case: str
    estimate: Estimate

    @property
    def verdict(self) -> Verdict:
        return self.criterion.judge(self.estimate)


def findings(runs: Runs) -> tuple[ClaimResult, ...]:
    # A very short run may have paid nothing yet. Its ratios are NaN, which decides nothing.
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        claims = [*_figure_1ab(runs), *_figure_1c(runs), *_figure_2(runs)]
        claims.sort(key=lambda claim: claim[0].partition(":")[0])  # by figure
        return tuple(
            ClaimResult(claim, measure, criterion, case, Estimate.of(resampled))
            for claim, measure, criterion, cases in [*_recipe(runs), *claims]
            for case, resampled in cases.items()
        )


def _mean(runs: Runs, total: str, experiment: str, mechanism: str, at: str = FEATURES) -> Floats:
    return resampled_means(getattr(runs.entry(experiment, mechanism, at), total))


def _recipe(runs: Runs) -> Iterator[_Claim]:
    short, shrinking = [], []
    for world in worlds(FEATURES, range(runs.size.seeds))[1]:
        found = Assumptions(world)
        short.append(not found.exceeds_one(found.longest("user")))
        shrinking.append(found.projection.holds and not found.exceeds_one(found.projection.norm))
    cases = {"arms in the pool": resampled_means(short), "every vector": resampled_means(shrinking)}
    yield "Setup: P makes no features longer", "share of worlds", _ALWAYS, cases


def _figure_1ab(runs: Runs) -> Iterator[_Claim]:
    def late(experiment: str) -> tuple[int, int]:
        return runs.checkpoints(f"{experiment}-start")[-1], runs.checkpoints(experiment)[-1]

    def growth(total: str, mechanism: str, experiment: str = "features") -> Floats:
        start, end = late(experiment)
        before = _mean(runs, total, f"{experiment}-start", mechanism)
        return np.log(_mean(runs, total, experiment, mechanism) / before) / math.log(end / start)

    def ratio(top: str, bottom: str, experiment: str = "features") -> Floats:
        return _mean(runs, "regret", experiment, top) / _mean(runs, "regret", experiment, bottom)

    def paid_late(mechanism: str) -> Floats:
        start, end = late("features")
        before = _mean(runs, "paid_rounds", "features-start", mechanism)
        return (_mean(runs, "paid_rounds", "features", mechanism) - before) / (end - start)

    firsts = {widths.name: widths.algorithm_1 for widths in WIDTHS}
    seconds = {widths.name: widths.algorithm_2 for widths in WIDTHS}
    long = f"{PRINTED.name}, long run"

    cases = {"main run": growth("regret", NO_COMPENSATION)}
    cases["long run"] = growth("regret", NO_COMPENSATION, "long")
    yield "1(a): regret is linear without compensation", "growth", _LINEAR, cases

    for panel, total in zip(("1(a)", "1(b)"), TOTALS, strict=True):
        cases = {name: growth(total, each) for name, each in firsts.items()}
        cases[long] = growth(total, PRINTED.algorithm_1, "long")
        yield f"{panel}: Algorithm 1 has sublinear {total}", "growth", _SUBLINEAR, cases
        cases = {name: growth(total, each) for name, each in seconds.items()}
        yield f"{panel}: Algorithm 2 has sublinear {total}", "growth", _SUBLINEAR, cases

    cases = {name: ratio(each, NO_COMPENSATION) for name, each in firsts.items()}
    cases[long] = ratio(PRINTED.algorithm_1, NO_COMPENSATION, "long")
    yield "1(a): Algorithm 1 has less regret than paying nothing", "ratio", _LESS, cases
    cases = {name: ratio(each, NO_COMPENSATION) for name, each in seconds.items()}
    yield "1(a): Algorithm 2 has less regret than paying nothing", "ratio", _LESS, cases
    cases = {name: ratio(firsts[name], seconds[name]) for name in firsts}
    yield "1(a): Algorithm 1 has more regret than Algorithm 2", "ratio", _MORE, cases

    cases = {name: paid_late(each) for name, each in firsts.items()}
    yield "1(b): Algorithm 1 always has to pay", "late rounds paid", _ALWAYS, cases
    cases = {name: paid_late(each) for name, each in seconds.items()}
    yield "1(b): Algorithm 2 rarely pays later on", "late rounds paid", _RARELY, cases


def _figure_1c(runs: Runs) -> Iterator[_Claim]:
    for total in TOTALS:
        lines = {
            widths.name: np.array(
                [
                    _mean(runs, total, "dimensions", widths.algorithm_1, with_dim(dim))
                    for dim in SYSTEM_DIMS
                ]
            )
            for widths in WIDTHS
        }
        cases = {name: (line[1:] / line[:-1]).min(axis=0) for name, line in lines.items()}
        yield f"1(c): {total} rises with d_v", "least step", _MORE, cases
        cases = {name: slope_ratio(line) for name, line in lines.items()}
        yield f"1(c): {total} rises linearly with d_v", "slope ratio", _ALIKE, cases


def slope_ratio(line: Floats) -> Floats:
    """The slope from the middle d_v to the last, over the slope from the first to the middle.

    A line that does not rise in its first half gets an infinite ratio, even if it is straight.
    """
    ends = [0, len(SYSTEM_DIMS) // 2, -1]
    lower, upper = (np.diff(line[ends], axis=0).T / np.diff(np.take(SYSTEM_DIMS, ends))).T
    return np.asarray(upper / np.maximum(lower, 0))


def _figure_2(runs: Runs) -> Iterator[_Claim]:
    for total in TOTALS:
        cases = {
            widths.name: _mean(runs, total, "indices", widths.algorithm_1, INDICES)
            / _mean(runs, total, "features", widths.algorithm_1)
            for widths in WIDTHS
        }
        yield f"2: {total} is larger with indices alone", "ratio", _MORE, cases
        yield f"2: {total} is much larger with indices alone", "ratio", _MUCH_MORE, cases
    ucb1 = _mean(runs, "regret", "indices", UCB1, INDICES)
    cases = {
        w.name: _mean(runs, "regret", "indices", w.algorithm_1, INDICES) / ucb1 for w in WIDTHS
    }
    yield "2: Algorithm 1 explores much as UCB1 does", "ratio", _ALIKE, cases
