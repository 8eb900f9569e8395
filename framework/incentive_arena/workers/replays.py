"""Which runs to play a second time, and whether they came out the same.

No key can cover all that a plugin might read or remember, but a replay shows any of it that counts.
"""

from collections.abc import Sequence

import numpy as np

from incentive_arena.engine.ledger import TOTALS, RunRecord
from incentive_arena.plan import Batch, Match
from incentive_arena.store.database import Runs

_TOLERANCE = 1e-8  # room for the BLAS of another machine in a cluster


def witness(runs: Runs) -> int:
    """The seed in which the policy acted most.

    Not the first, if there is another: a new process starts it from the same state as before.
    """
    paid_rounds = TOTALS.index("paid_rounds")
    seeds = list(runs)
    return max(seeds[1:] or seeds, key=lambda seed: (runs[seed].totals[paid_rounds], seed))


def repeats(match: Match, played: Sequence[Runs], *, drew_globally: bool) -> list[Batch]:
    """Batches that put runs just played in other company, which shows any state that they share."""
    fullest = max(played, key=lambda runs: (len(runs), max(runs)))
    was_alone = len(fullest) == 1 and match.largest_batch > 1
    batches = [(match, [witness(fullest)] * (2 if was_alone else 1))]
    if drew_globally:  # it may do no harm, or harm only a few runs
        batches += [(match, list(runs)[::-1]) for runs in played]
    return batches


def agree(first: RunRecord, second: RunRecord) -> bool:
    if first.own_totals.keys() != second.own_totals.keys():
        return False
    ours, theirs = (
        np.concatenate(
            [run.totals, run.curves.ravel(), [*map(run.own_totals.get, first.own_totals)]]
        )
        for run in (first, second)
    )
    # A total that is all rounding is judged on the scale of the rewards, however small that is.
    scale = abs(first.totals[TOTALS.index("random_regret")])
    return np.allclose(ours, theirs, rtol=_TOLERANCE, atol=1e-12 * scale, equal_nan=True)
