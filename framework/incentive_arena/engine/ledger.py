"""Adds up the rounds of a batch into one small record for each run."""

from collections.abc import Iterable

import attrs
import numpy as np

from incentive_arena.engine.accounts import LEAST_PAYMENT, Stretch
from incentive_arena.errors import RunError
from incentive_arena.toolkit.arrays import Floats, Ints

_CHECKPOINTS_PER_DECADE = 8
TOTALS = ("regret", "compensation", "random_regret", "overpayment", "paid_rounds", "refusals")


def checkpoints(horizon: int) -> Ints:
    """Log-spaced numbers of rounds played, from 1 to the horizon."""
    count = 1 + int(np.ceil(_CHECKPOINTS_PER_DECADE * np.log10(horizon)))
    return np.unique(np.geomspace(1, horizon, count).round().astype(np.int64))


@attrs.frozen(eq=False)
class RunRecord:
    totals: Floats
    """In the order of `TOTALS`."""
    curves: Floats
    """(2, checkpoints): cumulative regret (Eq. 4) and compensation (Eq. 5)."""
    own_totals: dict[str, float] = attrs.Factory(dict)
    """What the scenario counts for itself, by name."""


class Ledger:
    """The totals of a batch so far, and its curves."""

    def __init__(self, runs: int, horizon: int) -> None:
        self._marks, self._played = checkpoints(horizon), 0
        self.totals = np.zeros((len(TOTALS), runs))
        self.curves = np.zeros((2, runs, len(self._marks)))

    def add(self, s: Stretch) -> None:
        marks, played, paid = self._marks, self._played, s.payment > LEAST_PAYMENT
        per_round = [s.regret, s.compensation, s.random_regret, s.overpayment, paid, s.refused]
        # Each run's rounds lie together, or the order of a sum would depend on the batch's shape.
        by_run = np.array([values.T for values in per_round], order="C")
        due = (played < marks) & (marks <= played + len(s.arm))
        starts = [0, *(mark for mark in marks[due] - played if mark < len(s.arm))]
        with np.errstate(over="ignore"):
            running = np.add.reduceat(by_run, starts, axis=2).cumsum(axis=2)
            running += self.totals[..., None]
        self.curves[..., due] = running[:2, :, : due.sum()]
        self.totals, self._played = running[..., -1], played + len(s.arm)


def tally(stretches: Iterable[Stretch], runs: int, horizon: int) -> list[RunRecord]:
    ledger = Ledger(runs, horizon)
    for stretch in stretches:
        ledger.add(stretch)
    # Statistics square the totals, which must therefore stay well inside the range of a float.
    if not (ledger.totals < 1e100).all():
        raise RunError("the totals are too large to score (above 1e100)")
    return [
        RunRecord(ledger.totals[:, run].copy(), ledger.curves[:, run].copy(), own)
        for run, own in enumerate(stretch.own_totals)
    ]
