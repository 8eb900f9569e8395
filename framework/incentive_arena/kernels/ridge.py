"""One step of ridge regression, for every run of a batch. The first axis of each array is the run.

Let c be the pulled arm's column of the covariance F A^-1 F', and v its variance. After n pulls of
that arm in a row, a streak, the covariance has lost c c' n / (1 + n v). So a streak needs c only
once, and reaches the matrices only when it ends.
"""

import math

import numpy as np

from incentive_arena.kernels.compiler import (
    Floats,
    Floats1,
    Floats2,
    Floats3,
    Ints1,
    Ints2,
    OutFloats2,
    OutFloats3,
    OutInts1,
    OutInts2,
    kernel,
    summing_kernel,
)


@kernel
def _add_product(out: Floats, scale: float, vector: Floats, matrix: Floats) -> None:
    """out += scale * vector @ matrix, four rows at a time to spare reading and writing `out`."""
    whole = len(vector) - len(vector) % 4
    for k in range(0, whole, 4):
        a, b = scale * vector[k], scale * vector[k + 1]
        c, d = scale * vector[k + 2], scale * vector[k + 3]
        w, x, y, z = matrix[k], matrix[k + 1], matrix[k + 2], matrix[k + 3]
        for j in range(len(out)):
            out[j] = out[j] + a * w[j] + b * x[j] + c * y[j] + d * z[j]
    for k in range(whole, len(vector)):
        _add(out, scale * vector[k], matrix[k])


@kernel
def _add_products(out: Floats, scale: float, left: Floats, right: Floats) -> None:
    """out += scale * left' @ right, two rows at a time to spare reading `right`."""
    rows, whole = len(out), len(left) - len(left) % 4
    for i in range(0, rows - 1, 2):
        upper, lower = out[i], out[i + 1]
        for k in range(0, whole, 4):
            a, b, c, d = left[k, i], left[k + 1, i], left[k + 2, i], left[k + 3, i]
            e, f, g, h = left[k, i + 1], left[k + 1, i + 1], left[k + 2, i + 1], left[k + 3, i + 1]
            for j in range(len(upper)):
                w, x, y, z = right[k, j], right[k + 1, j], right[k + 2, j], right[k + 3, j]
                upper[j] += scale * (a * w + b * x + c * y + d * z)
                lower[j] += scale * (e * w + f * x + g * y + h * z)
    for i in range(rows):
        for k in range(whole if i < rows - rows % 2 else 0, len(left)):
            _add(out[i], scale * left[k, i], right[k])


@kernel
def _product(out: Floats, vector: Floats, matrix: Floats) -> None:
    out[:] = 0.0
    _add_product(out, 1.0, vector, matrix)


@kernel
def _add(out: Floats, scale: float, vector: Floats) -> None:
    for j in range(len(out)):
        out[j] += scale * vector[j]


@kernel
def _copy(out: Floats, vector: Floats) -> None:
    for j in range(len(out)):
        out[j] = vector[j]


@summing_kernel
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for j in range(len(first)):
        total += first[j] * second[j]
    return total


@kernel
def _differ(first: Floats, second: Floats) -> bool:
    differences = 0
    for j in range(len(first)):
        differences += first[j] != second[j]
    return differences > 0


@kernel
def _learn(
    column: Floats, v: float, n: int, surprise: float, old: Floats, means: Floats, variances: Floats
) -> None:
    """The effect on every arm of one more pull in a streak of n."""
    before, after = 1.0 + n * v, 1.0 + (n + 1) * v
    gain, loss = surprise / after, 1.0 / (before * after)
    for a in range(len(column)):
        means[a] = old[a] + gain * column[a]
    for a in range(len(variances)):
        variances[a] -= loss * column[a] * column[a]


@kernel
def _shrinkage(v: float, n: int) -> float:
    """Potter's form of a streak: a square root W of the covariance loses this times c W[arm]."""
    spread = math.sqrt(1.0 + n * v)
    return n / (spread * (1.0 + spread))


@kernel
def _checked(arm: int, arms: int) -> int:
    if not -arms <= arm < arms:
        raise IndexError("Ridge was updated with an arm outside its pool")
    return arm + arms if arm < 0 else arm


@kernel
def pull_index(arm: Ints1, reward: Floats1, means: OutFloats2, precisions: OutFloats2) -> None:
    """With index features, a pull tells of its own arm alone."""
    for run in range(len(arm)):
        a = _checked(arm[run], means.shape[1])
        precisions[run, a] += 1.0
        means[run, a] += (reward[run] - means[run, a]) / precisions[run, a]


@kernel
def pull_arm(
    arm: Ints1,
    reward: Floats1,
    old: Floats2,
    means: OutFloats2,
    variances: OutFloats2,
    covariance: OutFloats3,
    held: OutFloats3,
    streaks: OutInts2,
    tallies: OutFloats3,
    root: OutFloats3,
) -> None:
    """Learn with the covariance itself, which is `covariance` less held' held over ended streaks.

    `streaks` has the current arm, its pulls in a row, and how many streaks are held. The next row
    of `held` is the current column. `root` is W', or has no rows.
    """
    for run in range(len(arm)):
        a = _checked(arm[run], old.shape[1])
        last, n, ended = streaks[run, 0], streaks[run, 1], streaks[run, 2]
        terms = held[run]
        if n and a != last:
            column = terms[ended]
            v = column[last]
            shrinkage = _shrinkage(v, n)
            for row in root[run]:
                _add(row, -shrinkage * row[last], column)
            weight = math.sqrt(n / (1.0 + n * v))
            for j in range(len(column)):
                column[j] *= weight
            n, ended = 0, ended + 1
        if ended == len(terms):  # one pass over the matrix serves them all
            _add_products(covariance[run], -1.0, terms, terms)
            ended = 0
        column = terms[ended]
        if n == 0:
            _copy(column, covariance[run, a])
            _add_product(column, -1.0, terms[:ended, a], terms)
        surprise = reward[run] - old[run, a]
        _learn(column, column[a], n, surprise, old[run], means[run], variances[run])
        streaks[run, 0], streaks[run, 1], streaks[run, 2] = a, n + 1, ended
        tallies[run, a, 0] += 1.0
        tallies[run, a, 1] += reward[run]


@kernel
def draw_arms(
    normal: Floats2, root: Floats3, held: Floats3, streaks: Ints2, out: OutFloats2
) -> None:
    """W z, for the state that `pull_arm` keeps."""
    for run in range(len(out)):
        _product(out[run], normal[run], root[run])
        last, n, column = streaks[run, 0], streaks[run, 1], held[run, streaks[run, 2]]
        if n:
            _add(out[run], -_shrinkage(column[last], n) * out[run, last], column)


@kernel
def _end_streak(root: Floats, vectors: Floats, n: int) -> None:
    whitened, direction = vectors[2], vectors[3]
    shrinkage = _shrinkage(_dot(whitened, whitened), n)
    for i in range(len(root)):
        _add(root[i], -shrinkage * direction[i], whitened)


@kernel
def pull_features(
    arm: Ints1,
    reward: Floats1,
    pulled: Floats2,
    old: Floats2,
    means: OutFloats2,
    variances: OutFloats2,
    features: Floats3,
    transposed: Floats3,
    root: OutFloats3,
    vectors: OutFloats3,
    columns: OutFloats2,
    streaks: OutInts1,
) -> None:
    """Learn with the weights and a square root S of A^-1, which serve any features.

    `pulled` has each run's f, or is empty if f is the arm's row of `features`. The rows of
    `vectors` are the weights, then the current streak's f, S'f and A^-1 f.
    """
    for run in range(len(arm)):
        f = pulled[run] if len(pulled) else features[run, _checked(arm[run], old.shape[1])]
        own, n = vectors[run], streaks[run]
        weights, last, whitened, direction = own[0], own[1], own[2], own[3]
        if n == 0 or _differ(f, last):
            if n:
                _end_streak(root[run], own, n)
            n = 0
            _copy(last, f)
            _product(whitened, f, root[run])
            for i in range(len(f)):
                direction[i] = _dot(root[run, i], whitened)
            _product(columns[run], direction, transposed[run])
        v, surprise = _dot(whitened, whitened), reward[run] - _dot(f, weights)
        _learn(columns[run], v, n, surprise, old[run], means[run], variances[run])
        _add(weights, surprise / (1.0 + (n + 1) * v), direction)
        streaks[run] = n + 1


@kernel
def show_features(
    shown: Floats3,
    features: Floats3,
    transposed: OutFloats3,
    means: OutFloats2,
    variances: OutFloats2,
    root: OutFloats3,
    vectors: OutFloats3,
    streaks: OutInts1,
    whitened: OutFloats2,
) -> None:
    """Estimate afresh in the runs where `shown` differs from `features`, which may be empty."""
    for run in range(len(shown)):
        arms, dim = shown[run].shape
        same = 0
        while same < features.shape[1] and not _differ(shown[run, same], features[run, same]):
            same += 1
        if same == arms:
            continue
        if streaks[run]:
            _end_streak(root[run], vectors[run], streaks[run])
            streaks[run] = 0
        for i in range(dim):
            for a in range(arms):
                transposed[run, i, a] = shown[run, a, i]
        _product(means[run], vectors[run, 0], transposed[run])
        if variances.size:
            variances[run, :], whitened[:] = 0.0, 0.0
            _add_products(whitened, 1.0, root[run], transposed[run])
            for i in range(dim):
                for a in range(arms):
                    variances[run, a] += whitened[i, a] ** 2


@kernel
def draw_weights(
    normal: Floats2,
    transposed: Floats3,
    root: Floats3,
    vectors: Floats3,
    columns: Floats2,
    streaks: Ints1,
    weights: OutFloats2,
    out: OutFloats2,
) -> None:
    """F S z, for the state that `pull_features` keeps."""
    for run in range(len(out)):
        for i in range(weights.shape[1]):
            weights[run, i] = _dot(root[run, i], normal[run])
        _product(out[run], weights[run], transposed[run])
        if streaks[run]:
            whitened = vectors[run, 2]
            shrinkage = _shrinkage(_dot(whitened, whitened), streaks[run])
            _add(out[run], -shrinkage * _dot(whitened, normal[run]), columns[run])


@kernel
def square_roots(variances: Floats2, out: OutFloats2) -> None:
    for run in range(len(out)):
        for a in range(out.shape[1]):
            # Rounding can leave a variance of zero on either side of it.
            out[run, a] = np.sqrt(abs(variances[run, a]))
