"""The work for each item that a visitor looks at. numba compiles this file."""

import sys
import types

from incentive_arena import Floats
from incentive_arena.support import compiler


@compiler.summing_kernel
def _liking(factors: Floats, taste: Floats) -> float:
    total = 0.0
    for k in range(len(taste)):
        total += factors[k] * taste[k]
    return total


@compiler.kernel
def draw(
    on_sale: compiler.Ints1,
    lots: compiler.Floats2,
    tastes: compiler.Floats2,
    by_age: compiler.Ints1,
    quality: compiler.Floats1,
    factors: compiler.Floats2,
    drawn_in: compiler.OutInts1,
    shelf: compiler.OutInts2,
    means: compiler.OutFloats2,
) -> None:
    """Different items among each round's `on_sale` oldest, by Floyd's method, and their means.

    Where too few are on sale, the oldest fills the rest. `drawn_in` must start below 0.
    """
    size = shelf.shape[1]
    for t in range(len(shelf)):
        for slot in range(size):
            top = max(on_sale[t] - size + slot, 0)
            pick = int(lots[t, slot - size] * (top + 1))
            pick = top if drawn_in[pick] == t else pick
            drawn_in[pick], item = t, by_age[pick]
            shelf[t, slot], means[t, slot] = item, quality[item] + _liking(factors[item], tastes[t])


@compiler.kernel
def appraise(
    shelf: compiler.Ints2,
    factors: compiler.Floats3,
    tastes: compiler.Floats2,
    whims: compiler.Floats2,
    whim_size: compiler.Floats2,
    beliefs: compiler.Floats2,
    out: compiler.OutFloats2,
) -> None:
    """What each item on each run's shelf is worth to its visitor."""
    for run in range(len(shelf)):
        for slot, item in enumerate(shelf[run]):
            appeal = _liking(factors[run, item], tastes[run]) + whim_size[run, 0] * whims[run, slot]
            out[run, item] = beliefs[run, item] + appeal


compiled = types.SimpleNamespace(**compiler.compiled([sys.modules[__name__]], ("draw", "appraise")))
