"""The program of Theorem 4 and Corollary 1 (Eq. 12), solved with a proof of its accuracy.

With u_a = x_a / gap_a and each arm's pulls written as effort_a 2 noise^2 / gap_a^2, it reads

    minimise the sum of effort_a / gap_a, such that every precision_a >= 1,
    where precision_a = 1 / (u_a' H^-1 u_a) and H is the sum of effort_b u_b u_b'.

A precision is concave and of degree one in the efforts, so its tangent plane passes through zero
and lies above it. The tangents thus make a linear program whose dual bounds the optimum from below.
"""

import math

import attrs
import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, optimize
from threadpoolctl import threadpool_limits

from incentive_arena import Floats, InputError, Ints, Mask, RunError, World
from incentive_arena.support import are_index_features

TOLERANCE = 1e-4
"""The largest relative duality gap that is accepted."""
MAX_RANK = 200
"""The most dimensions that linearly dependent arms may span."""
_ROUNDING = 1e-10
_LEAST_EFFORT = 1e-10  # keeps H invertible
_FIRST_ARMS, _NEW_ARMS, _MOST_ARMS, _PASSES = 150, 25, 600, 40


@attrs.frozen(eq=False)
class LowerBound:
    """The constant c for which compensation must come to grow like c ln T."""

    value: float
    """The cost of `pulls`, which meet every constraint."""
    at_least: float
    """No feasible pulls cost less."""
    pulls: Floats
    """(arms,): the paper's alpha, in pulls for each unit of ln T. Infinite for a best arm."""
    rank: int
    """Dimensions that the features span."""

    @property
    def duality_gap(self) -> float:
        return max(0.0, 1 - self.at_least / self.value) if self.value else 0.0


def best_arms(means: Floats) -> Mask:
    """The arms whose mean is the highest, within rounding."""
    best: Mask = means >= means.max() - _ROUNDING * np.abs(means).max()
    return best


def lower_bound(features: ArrayLike, means: ArrayLike, noise: float = 1.0) -> LowerBound:
    """Theorem 4 for the user's features (arms, d), and Corollary 1 for the system's.

    Best arms cost nothing to pull, so all that they span counts as known. Features that do not
    fill their space are taken in the space that they span.
    """
    world = World(features, features, means)
    if not 0 <= noise < math.inf:
        raise InputError(f"noise must be a finite number, at least 0, got {noise}")
    best, gaps = best_arms(world.means), world.means.max() - world.means
    efforts: Floats | float
    if are_index_features(world.user_features):
        rank, unknown, efforts, proven = len(gaps), ~best, 1.0, 1.0
    else:
        with threadpool_limits(1):  # threads only slow matrices this small
            rank, rest = _beyond_the_best(world.user_features, best)
            unknown = ~best & (np.linalg.norm(rest, axis=1) > _ROUNDING)
            efforts, proven = _solve(rest[unknown], gaps[unknown])
    pulls = np.where(best, np.inf, 0.0)
    pulls[unknown] = efforts * 2 * (noise / gaps[unknown]) ** 2
    value = float(pulls[unknown] @ gaps[unknown] / 3)
    return LowerBound(value, value * proven, pulls, rank)


def _beyond_the_best(features: Floats, best: Mask) -> tuple[int, Floats]:
    """The rank, and the part of each arm that the best arms leave unexplained."""
    # The program is the same in any basis, so a feature's unit must not decide the rank.
    units = np.abs(features).max(axis=0)
    left, sizes, _ = np.linalg.svd(features / np.where(units, units, 1), full_matrices=False)
    basis = left[:, sizes > _ROUNDING * sizes[0]]
    _, sizes, right = np.linalg.svd(basis[best], full_matrices=best.sum() < basis.shape[1])
    return basis.shape[1], basis @ right[np.count_nonzero(sizes > _ROUNDING) :].T


def _solve(features: Floats, gaps: Floats) -> tuple[Floats | float, float]:
    """Feasible efforts, and the share of their cost that is proven necessary.

    Few arms matter in a large pool, so it works on a subset, which grows by the arms that are
    least well known and those that would teach most for their cost.
    """
    arms, rank = features.shape
    if arms == rank:
        return 1.0, 1.0  # no arm tells anything of another, so each precision is its own effort
    if rank > MAX_RANK:
        raise InputError(
            f"the program is limited to {MAX_RANK} dimensions unless the arms are linearly "
            f"independent, and these {arms:,} arms span {rank:,} beyond the best"
        )
    directions, costs = np.linalg.qr(features / gaps[:, None])[0], gaps.min() / gaps
    spanning = linalg.qr(directions.T, mode="r", pivoting=True)[1][:rank]
    chosen = np.union1d(spanning, _largest(_variances(directions), _FIRST_ARMS))
    efforts = np.zeros(arms)
    efforts[chosen] = 1.0
    for _ in range(_PASSES):
        efforts[chosen] = _improved(directions[chosen], costs[chosen], efforts[chosen])
        whitened = _whitened(directions, efforts)
        variances = _variances(whitened)
        yields = _tangents(whitened[chosen], whitened) / costs
        prices = _dual(yields[:, chosen])
        worth = prices @ yields
        feasible = efforts * variances.max()
        # Weak duality, in plain arithmetic: it holds however well either solver did.
        proven = float(prices.sum() / worth.max() / (costs @ feasible))
        if proven >= 1 - TOLERANCE:
            return feasible, proven
        chosen = np.union1d(chosen, [_largest(variances, _NEW_ARMS), _largest(worth, _NEW_ARMS)])
        if len(chosen) > _MOST_ARMS:
            break
    raise RunError(f"the solver stopped at a duality gap of {1 - proven:.2g}, above {TOLERANCE:g}")


def _improved(directions: Floats, costs: Floats, efforts: Floats) -> Floats:
    """The cheapest efforts for these arms, by sequential quadratic programming."""
    efforts = np.maximum(efforts * _variances(_whitened(directions, efforts)).max(), _LEAST_EFFORT)
    shares = costs / (costs @ efforts)
    # Gaps span orders of magnitude. In these units the curvature is about one in every direction.
    units = np.sqrt(np.maximum(shares * efforts, np.minimum(shares, 1 / len(costs)))) / shares

    def cost(x: Floats) -> tuple[float, Floats]:
        return float(shares * units @ x), shares * units

    def precisions(x: Floats) -> Floats:
        return 1 / _variances(_whitened(directions, x * units))

    def slopes(x: Floats) -> Floats:
        whitened = _whitened(directions, x * units)
        return np.asarray(_tangents(whitened, whitened) * units)

    found = optimize.minimize(
        cost,
        efforts / units,
        jac=True,
        method="SLSQP",
        bounds=optimize.Bounds(_LEAST_EFFORT / units, np.inf),
        constraints=optimize.NonlinearConstraint(precisions, 1, np.inf, jac=slopes),
        options={"maxiter": 100, "ftol": 1e-13},
    )
    return np.asarray(np.maximum(found.x * units, _LEAST_EFFORT))


def _variances(whitened: Floats) -> Floats:
    return np.asarray(np.vecdot(whitened, whitened))


def _whitened(directions: Floats, efforts: Floats) -> Floats:
    """Rows whose inner products are u_a' H^-1 u_b. Forming H would square its condition number."""
    used = np.maximum(efforts, 0)
    root = np.linalg.qr((directions * np.sqrt(used)[:, None])[used > 0], mode="r")
    return np.asarray(linalg.solve_triangular(root, directions.T, trans="T").T, np.float64)


def _tangents(learned: Floats, pulled: Floats) -> Floats:
    """(learned, pulled): the slope of one arm's precision in another's effort."""
    return np.asarray((learned @ pulled.T / _variances(learned)[:, None]) ** 2)


def _dual(yields: Floats) -> Floats:
    """The highest prices of precision at which no arm yields more than it costs."""
    units = yields.max(axis=1)
    costs = units.min() / units
    found = optimize.linprog(-costs, (yields / units[:, None]).T, np.ones(len(yields)))
    if found.x is None:
        raise RunError(f"the solver could not check its answer: {found.message}")
    return np.asarray(np.maximum(found.x, 0) / units)


def _largest(values: Floats, count: int) -> Ints:
    return np.argsort(values, kind="stable")[-count:]
