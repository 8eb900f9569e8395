"""Choosing an arm and paying for it, for every run of a batch. The first axis is the run.

An offer is three arrays: the `named` arm or -1, its `amount`, and a `menu`, which may be empty.
"""

import math
import sys
from typing import Any

import numpy as np

from incentive_arena.kernels.algebra import width
from incentive_arena.kernels.compiler import (
    Flag,
    Float,
    Floats,
    Floats1,
    Floats2,
    Floats3,
    Int,
    Ints,
    Ints1,
    Ints2,
    Ints3,
    Mask,
    Mask2,
    OutFloats1,
    OutFloats2,
    OutFloats3,
    OutInts1,
    OutInts2,
    OutMask3,
    exact_kernel,
    kernel,
    summing_kernel,
)

_ROUNDING, _LARGEST = 1e-10, sys.float_info.max
_ARM_BITS, _UNSIGNED_BITS = 2**32 - 1, 2**63 - 1
_LOWEST_KEY = int(np.float64(-math.inf).view(np.int64)) ^ _UNSIGNED_BITS


@kernel
def _ordered(bits: Any) -> Any:
    """A float's bits as an integer that sorts as the float does, and the way back."""
    return bits ^ ((bits >> 63) & _UNSIGNED_BITS)


@kernel
def _key(score: float, available: bool) -> Any:
    """An integer to sort by, with NaN on top, since a maximum of floats does not vectorise."""
    key = _UNSIGNED_BITS if math.isnan(score) else _ordered(np.float64(score).view(np.int64))
    return key if available else _LOWEST_KEY


@kernel
def _score(key: Any) -> float:
    return np.int64(_ordered(key)).view(np.float64)


@kernel
def _highest(scores: Floats, available: Mask) -> float:
    """NaN if any is."""
    top = _LOWEST_KEY
    for a in range(len(scores)):
        top = max(top, _key(scores[a], available[a]))
    return _score(top)


@summing_kernel
def _mean(values: Floats, available: Mask) -> float:
    total, count = 0.0, 0.0
    for a in range(len(values)):
        total += values[a] * available[a]
        count += available[a]
    return total / count


@kernel
def _least_tie(top: float) -> float:
    """The lowest score that equals `top` within rounding. Infinities tie only with themselves."""
    return top * (1.0 - math.copysign(_ROUNDING, top)) - _ROUNDING


@kernel
def _first_tied(scores: Floats, top: float, available: Mask, tie_order: Ints) -> int:
    """`tie_order` has each arm's rank in its high bits and the arm in its low ones."""
    least, winner = _least_tie(top), 0
    for a in range(len(scores)):
        winner = max(winner, tie_order[a] * (available[a] & (scores[a] >= least)))
    return winner & _ARM_BITS


@kernel
def _choice(
    values: Floats,
    top: float,
    available: Mask,
    tie_order: Ints,
    named: int,
    amount: float,
    outside: float,
) -> int:
    """One past the last arm if walking away is worth more than any."""
    if named >= 0 and values[named] + amount >= _least_tie(max(top, outside)):
        return named
    if top < _least_tie(outside):
        return len(values)
    return _first_tied(values, top, available, tie_order)


@kernel
def highest(scores: Floats2, available: Mask2, out: OutFloats1) -> None:
    for run in range(len(out)):
        out[run] = _highest(scores[run], available[run])


@kernel
def best_and_average(
    means: Floats2, available: Mask2, top: OutFloats1, average: OutFloats1
) -> None:
    for row in range(len(top)):
        top[row], average[row] = (
            _highest(means[row], available[row]),
            _mean(means[row], available[row]),
        )


@kernel
def spread(
    shelf: Ints3, given: Floats3, last: Ints3, available: OutMask3, means: OutFloats3
) -> None:
    """From (rounds, runs, k) to all the arms. `means` is empty, or holds the `last` shelves."""
    for t, run in np.ndindex(shelf.shape[:2]):
        for a in shelf[t, run]:
            available[t, run, a] = True
        if len(means):
            for a in last[t, run]:
                means[t, run, a] = 0.0
            for slot, a in enumerate(shelf[t, run]):
                means[t, run, a] = given[t, run, slot]


@kernel
def best(scores: Floats2, available: Mask2, tie_order: Ints2, out: OutInts1) -> bool:
    """Returns False if a score is NaN."""
    for run in range(len(out)):
        top = _highest(scores[run], available[run])
        if math.isnan(top):
            return False
        out[run] = _first_tied(scores[run], top, available[run], tie_order[run])
    return True


@exact_kernel
def optimistic(
    means: Floats2,
    variances: Floats2,
    limit: Float,
    radius: Floats2,
    available: Mask2,
    tie_order: Ints2,
    scores: OutFloats1,
    arm: OutInts1,
    top: OutFloats1,
    length: OutFloats1,
) -> bool:
    """The arm whose interval reaches highest, and that interval. `radius` has one column.

    Returns False if a score is NaN or a variance is above `limit`.
    """
    for run in range(len(arm)):
        own, above, key = radius[run, 0], 0, _LOWEST_KEY
        for a in range(len(scores)):
            scores[a] = means[run, a] + own * width(variances[run, a])
            above += variances[run, a] > limit
            key = max(key, _key(scores[a], available[run, a]))  # free, beside a square root
        highest = _score(key)
        if above or math.isnan(highest):
            return False
        a = arm[run] = _first_tied(scores, highest, available[run], tie_order[run])
        top[run], length[run] = scores[a], 2 * (own * width(variances[run, a]))
    return True


@kernel
def choose(
    values: Floats2,
    available: Mask2,
    tie_order: Ints2,
    named: Ints1,
    amount: Floats1,
    outside: Floats1,
    out: OutInts1,
) -> bool:
    """The highest value plus payment, where a tie goes to the named arm.

    Returns False if a value is NaN or a named arm is past the last.
    """
    for run in range(len(out)):
        top = _highest(values[run], available[run])
        if math.isnan(top) or named[run] >= values.shape[1]:
            return False
        out[run] = _choice(
            values[run], top, available[run], tie_order[run], named[run], amount[run], outside[run]
        )
    return True


@kernel
def screen(
    named: Ints1, amount: OutFloats1, menu: OutFloats2, available: Mask2, budget: Floats1
) -> tuple[int, int]:
    """Cut every promise to what is left.

    Returns the first run whose offer is invalid, or -1, and how many runs name no arm.
    """
    unnamed = 0
    for run in range(len(named)):
        arm, left = named[run], budget[run]
        faults, unusual, most = int(not 0 <= amount[run] < math.inf), 0, min(left, _LARGEST)
        for a in range(menu.shape[1]):
            unusual += not (menu[run, a] >= 0) & (menu[run, a] <= most)
        for a in range(menu.shape[1] if unusual else 0):
            pay = menu[run, a]
            valid = (pay >= 0) & (pay < math.inf)
            faults, menu[run, a] = faults + (not valid), min(pay, left) if valid else pay
        if faults or not (arm == -1 or (0 <= arm < available.shape[1] and available[run, arm])):
            return run, unnamed
        unnamed += arm == -1
        if left < math.inf:
            amount[run] = min(amount[run], left)
            if arm >= 0 and menu.shape[1]:
                amount[run] = min(amount[run], left - menu[run, arm])
    return -1, unnamed


@kernel
def settle(
    estimates: Floats2,
    user_outside: Floats1,
    available: Mask2,
    tie_order: Ints2,
    named: Ints1,
    amount: Floats1,
    menu: Floats2,
    means: Floats2,
    outside: Float,
    clicks: Flag,
    chosen: Flag,
    arm: OutInts1,
    reward: OutFloats1,
    payment: OutFloats1,
    budget: OutFloats1,
    values: OutFloats1,
    i: Int,
    noises: Floats2,
    arms: OutInts2,
    records: OutFloats3,
) -> int:
    """Let the user choose, unless `arm` is `chosen` already; then pay, and draw the reward.

    It is round `i` of the last three arrays, whose first axis is the round. The rows of its record
    get the reward, the payment, the arm's shortfall, any refusal and the mean.
    Returns the first run whose estimates are not finite or whose arm is not on offer, or -1.
    """
    noise, record = noises[i], records[i]
    for run in range(len(arm)):
        own, present, ties = estimates[run], available[run], tie_order[run]
        top, away = _highest(own, present), user_outside[run]
        if chosen:
            a = arm[run]
        elif menu.shape[1]:
            for j in range(len(own)):
                values[j] = own[j] + menu[run, j]
            best = _highest(values, present)
            a = _choice(values, best, present, ties, named[run], amount[run], away)
        else:
            a = _choice(own, top, present, ties, named[run], amount[run], away)
        arm[run] = arms[i, run] = a
        record[3, run] = 0.0 if a == named[run] else amount[run]
        if a == len(own) and away > -math.inf and top < math.inf:
            mean, felt, paid, shortfall = outside, math.nan, 0.0, 0.0
        elif 0 <= a < len(own) and present[a] and math.isfinite(top - own[a]):
            mean, shortfall = means[run, a], max(top, away) - own[a]
            felt = (1.0 if noise[run] < mean else 0.0) if clicks else mean + noise[run]
            paid = amount[run] * (a == named[run]) + (menu[run, a] if menu.shape[1] else 0.0)
        else:
            return run
        budget[run] -= paid
        reward[run], payment[run] = felt, paid
        record[0, run], record[1, run], record[2, run], record[4, run] = felt, paid, shortfall, mean
    return -1
