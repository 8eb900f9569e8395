"""One step of ridge regression, for every run of a batch. The first axis of each array is the run.

Let c be the pulled arm's column of the covariance F A^-1 F', and v its variance. After n pulls of
that arm in a row, a streak, the covariance has lost c c' n / (1 + n v). So a streak needs c only
once, and reaches the matrices only when it ends.

All that is kept between pulls, but for means and variances, is padded as `algebra.py` needs.
"""

import math

from incentive_arena.kernels.algebra import (
    add,
    combine,
    copy,
    differ,
    dot,
    estimate,
    fold,
    product,
    shrink,
    width,
)
from incentive_arena.kernels.compiler import (
    Float,
    Floats,
    Floats1,
    Floats2,
    Floats3,
    Floats4,
    Ints,
    Ints1,
    Ints2,
    Mask,
    Mask1,
    OutFloats1,
    OutFloats2,
    OutFloats3,
    OutFloats4,
    OutInts1,
    OutInts2,
    kernel,
)

_ANY_POOL = 2**62


@kernel
def _learn(
    column: Floats, v: float, n: int, surprise: float, old: Floats, means: Floats, variances: Floats
) -> None:
    """The effect on every arm of one more pull in a streak of n."""
    before, after = 1.0 + n * v, 1.0 + (n + 1) * v
    gain, loss = surprise / after, 1.0 / (before * after)
    for a in range(len(means)):
        means[a] = old[a] + gain * column[a]
    for a in range(len(variances)):
        variances[a] -= loss * column[a] * column[a]


@kernel
def _shrinkage(v: float, n: int) -> float:
    """Potter's form of a streak: a square root W of the covariance loses this times c W[arm]."""
    spread = math.sqrt(1.0 + n * v)
    return n / (spread * (1.0 + spread))


@kernel
def _check(arm: Ints, reward: Floats, learns: Mask, arms: int) -> None:
    """Every run, before any learns, so that a refused update leaves no trace."""
    for run in range(len(arm)):
        if learns[run] and not 0 <= arm[run] < arms:
            raise IndexError("Ridge was updated with an arm outside its pool")
        if learns[run] and not math.isfinite(reward[run]):
            raise ValueError("Ridge was updated with a reward that is not a finite number")


@kernel
def _check_features(f: Floats) -> None:
    faults = 0
    for i in range(len(f)):
        faults += not abs(f[i]) < math.inf
    if faults:
        raise ValueError("Ridge was updated with features that are not finite")


@kernel
def pull_index(
    arm: Ints1, reward: Floats1, learns: Mask1, means: OutFloats2, precisions: OutFloats2
) -> None:
    """With index features, a pull tells of its own arm alone."""
    _check(arm, reward, learns, means.shape[1])
    for run, a in enumerate(arm):
        if learns[run]:
            precisions[run, a] += 1.0
            means[run, a] += (reward[run] - means[run, a]) / precisions[run, a]


@kernel
def pull_arm(
    arm: Ints1,
    reward: Floats1,
    learns: Mask1,
    old: Floats2,
    means: OutFloats2,
    variances: OutFloats2,
    covariance: OutFloats3,
    held: OutFloats3,
    streaks: OutInts2,
    tallies: OutFloats3,
    root: OutFloats4,
) -> None:
    """Learn with the covariance itself, which is `covariance` less held' held over ended streaks.

    `streaks` has the current arm, its pulls in a row, and how many streaks are held. The next row
    of `held` is the current column. `root` is W, or has no panels.
    """
    _check(arm, reward, learns, old.shape[1])
    for run, a in enumerate(arm):
        if not learns[run]:
            copy(means[run], old[run])
            continue
        last, n, ended = streaks[run, 0], streaks[run, 1], streaks[run, 2]
        terms = held[run]
        if n and a != last:
            column = terms[ended]
            v = column[last]
            shrink(root[run], _shrinkage(v, n), column, last)
            weight = math.sqrt(n / (1.0 + n * v))
            for j in range(len(column)):
                column[j] *= weight
            n, ended = 0, ended + 1
        if ended == len(terms):  # one pass over the matrix serves them all
            fold(covariance[run], terms, old.shape[1])
            ended = 0
        column = terms[ended]
        if n == 0:
            combine(column, terms[:, a], terms[:ended])
            for j in range(len(column)):
                column[j] = covariance[run, a, j] - column[j]
        surprise = reward[run] - old[run, a]
        _learn(column, column[a], n, surprise, old[run], means[run], variances[run])
        streaks[run, 0], streaks[run, 1], streaks[run, 2] = a, n + 1, ended
        tallies[run, a, 0] += 1.0
        tallies[run, a, 1] += reward[run]


@kernel
def draw_arms(
    normal: Floats2, root: Floats4, held: Floats3, streaks: Ints2, draw: OutFloats1, out: OutFloats2
) -> None:
    """W z, for the state that `pull_arm` keeps."""
    for run in range(len(out)):
        product(draw, root[run], normal[run])
        last, n, column = streaks[run, 0], streaks[run, 1], held[run, streaks[run, 2]]
        if n:
            add(draw, -_shrinkage(column[last], n) * draw[last], column)
        copy(out[run], draw)


@kernel
def _end_streak(root: Floats, vectors: Floats, n: int) -> None:
    whitened, direction = vectors[2], vectors[3]
    shrinkage = _shrinkage(dot(whitened, whitened), n)
    for i in range(len(root)):
        add(root[i], -shrinkage * direction[i], whitened)


@kernel
def end_streaks(root: OutFloats3, vectors: Floats3, streaks: Ints1) -> None:
    for run in range(len(root)):
        _end_streak(root[run], vectors[run], streaks[run])


@kernel
def pull_features(
    arm: Ints1,
    reward: Floats1,
    learns: Mask1,
    pulled: Floats2,
    old: Floats2,
    means: OutFloats2,
    variances: OutFloats2,
    features: Floats3,
    panels: Floats4,
    root: OutFloats3,
    vectors: OutFloats3,
    columns: OutFloats2,
    streaks: OutInts1,
) -> None:
    """Learn with the weights and a square root S of A^-1, which serve any features.

    `pulled` has each run's f, or is empty if f is the arm's row of `features`. The rows of
    `vectors` are the weights, then the current streak's f, S'f and A^-1 f.
    """
    # An arm that comes with its features may be from an earlier and larger pool.
    _check(arm, reward, learns, _ANY_POOL if len(pulled) else old.shape[1])
    for run in range(len(arm)):
        if learns[run]:
            _check_features(pulled[run] if len(pulled) else features[run, arm[run]])
    for run in range(len(arm)):
        if not learns[run]:
            copy(means[run], old[run])
            continue
        f = pulled[run] if len(pulled) else features[run, arm[run]]
        own, n = vectors[run], streaks[run]
        weights, last, whitened, direction = own[0], own[1], own[2], own[3]
        if n == 0 or differ(f, last):
            if n:
                _end_streak(root[run], own, n)
            n = 0
            copy(last, f)
            combine(whitened, f, root[run])
            for i in range(len(f)):
                direction[i] = dot(root[run, i], whitened)
            product(columns[run], panels[run], direction)
        v, surprise = dot(whitened, whitened), reward[run] - dot(last, weights)
        _learn(columns[run], v, n, surprise, old[run], means[run], variances[run])
        add(weights, surprise / (1.0 + (n + 1) * v), direction)
        streaks[run] = n + 1


@kernel
def show_features(
    shown: Floats3,
    features: Floats3,
    panels: OutFloats4,
    means: OutFloats2,
    variances: OutFloats2,
    root: OutFloats3,
    vectors: OutFloats3,
    columns: OutFloats2,
    streaks: OutInts1,
    room: OutFloats1,
) -> None:
    """Estimate afresh in the runs where `shown` differs from `features`, which may be empty."""
    for run in range(len(shown)):
        same = 0
        while same < features.shape[1] and not differ(shown[run, same], features[run, same]):
            same += 1
        if same == shown.shape[1]:
            continue
        if streaks[run]:
            _end_streak(root[run], vectors[run], streaks[run])
            streaks[run] = 0
        padded = columns[run]  # free, now that no streak is under way
        wanted = root[run] if variances.size else root[run, :0]  # no rows, no work for widths
        estimate(padded, room, panels[run], shown[run], vectors[run, 0], wanted)
        copy(means[run], padded)
        copy(variances[run], room)


@kernel
def draw_weights(
    normal: Floats2,
    panels: Floats4,
    root: Floats3,
    vectors: Floats3,
    columns: Floats2,
    streaks: Ints1,
    room: OutFloats2,
    draw: OutFloats1,
    out: OutFloats2,
) -> None:
    """F S z, for the state that `pull_features` keeps."""
    z, weights = room[0], room[1]
    for run in range(len(out)):
        copy(z, normal[run])
        for i, row in enumerate(root[run]):
            weights[i] = dot(row, z)
        product(draw, panels[run], weights)
        if streaks[run]:
            whitened = vectors[run, 2]
            shrinkage = _shrinkage(dot(whitened, whitened), streaks[run])
            add(draw, -shrinkage * dot(whitened, z), columns[run])
        copy(out[run], draw)


@kernel
def square_roots(variances: Floats2, limit: Float, out: OutFloats2) -> int:
    """Returns how many variances are above `limit`."""
    above = 0
    for run in range(len(out)):
        for a in range(out.shape[1]):
            out[run, a] = width(variances[run, a])
            above += variances[run, a] > limit
    return above
