"""Distributions that are drawn by rejection, for every run of a batch. The first axis is the run.

A draw uses up a varying count of random bits, so each run has a generator of its own: SFC64, whose
state is four words. Each kernel fills `out`, or returns False at a parameter that is out of range.
"""

import math
from typing import Annotated, Any

import numpy as np
from numba import uint64
from numpy.typing import NDArray

from incentive_arena.kernels.compiler import Floats2, OutFloats2, kernel

type State = NDArray[np.uint64]
type States = Annotated[State, uint64[:, ::1]]

_FEW = 16
"""Up to this many events are counted one by one."""
_MOST = 2.0**53


@kernel
def _uniform(state: State) -> Any:
    """Strictly between 0 and 1."""
    a, b, c, count = state[0], state[1], state[2], state[3]
    bits = a + b + count
    state[0] = b ^ (b >> np.uint64(11))
    state[1] = c + (c << np.uint64(3))
    state[2] = (c << np.uint64(24) | c >> np.uint64(40)) + bits
    state[3] = count + np.uint64(1)
    return (np.int64(bits >> np.uint64(12)) + 0.5) * 2.0**-52


@kernel
def _normal(state: State) -> Any:
    """A ratio of uniforms. Leva's (1992) two ellipses spare the logarithm 99 times in 100."""
    while True:
        u, v = _uniform(state), 1.7156 * (_uniform(state) - 0.5)
        x, y = u - 0.449871, abs(v) + 0.386595
        q = x * x + y * (0.196 * y - 0.25472 * x)
        if q < 0.27597 or (q < 0.27846 and v * v < -4 * u * u * math.log(u)):
            return v / u


@kernel
def _gamma(state: State, shape: float) -> Any:
    """Marsaglia and Tsang's (2000) method, for a shape of at least 1."""
    d = shape - 1 / 3
    c = 1 / math.sqrt(9 * d)
    while True:
        x, u = _normal(state), _uniform(state)
        root, square = 1 + c * x, x * x
        v = root * root * root
        if v > 0 and (
            u < 1 - 0.0331 * square * square or math.log(u) < square / 2 + d * (1 - v + math.log(v))
        ):
            return d * v


@kernel
def _log_gamma(state: State, shape: float) -> Any:
    """For any shape. The draw itself may be too small for a float."""
    return math.log(_gamma(state, shape + 1)) + math.log(_uniform(state)) / shape


@kernel
def _beta(state: State, a: float, b: float) -> Any:
    """For shapes of at least 1."""
    x = _gamma(state, a)
    return x / (x + _gamma(state, b))


@kernel
def _binomial(state: State, n: float, p: float) -> float:
    """How many of n uniforms lie below p. Drawing the middle one settles half of them."""
    count = 0.0
    while n > _FEW:
        half = n // 2
        middle = _beta(state, half, n + 1 - half)
        if middle < p:
            count, n, p = count + half, n - half, (p - middle) / (1 - middle)
        else:
            n, p = half - 1, p / middle
    for _ in range(int(n)):
        count += _uniform(state) < p
    return count


@kernel
def _poisson(state: State, time: float) -> float:
    """How many arrivals come before `time`. A gamma draw is the time of a late one."""
    count = 0.0
    while time > _FEW:
        many = 0.875 * time // 1
        arrival = _gamma(state, many)
        if arrival >= time:
            return count + _binomial(state, many - 1, time / arrival)
        count, time = count + many, time - arrival
    least, product = math.exp(-time), _uniform(state)
    while product > least:
        count, product = count + 1, product * _uniform(state)
    return count


@kernel
def draw_beta(states: States, a: Floats2, b: Floats2, out: OutFloats2) -> bool:
    for r in range(len(out)):
        state = states[r]
        for i in range(out.shape[1]):
            if not (0 < a[r, i] < math.inf and 0 < b[r, i] < math.inf):
                return False
            if min(a[r, i], b[r, i]) >= 1:
                out[r, i] = _beta(state, a[r, i], b[r, i])
            else:
                odds = math.exp(_log_gamma(state, b[r, i]) - _log_gamma(state, a[r, i]))
                out[r, i] = 1 / (1 + odds)
    return True


@kernel
def draw_log_gamma(states: States, shape: Floats2, out: OutFloats2) -> bool:
    for r in range(len(out)):
        for i in range(out.shape[1]):
            if not 0 < shape[r, i] < math.inf:
                return False
            out[r, i] = _log_gamma(states[r], shape[r, i])
    return True


@kernel
def draw_binomial(states: States, n: Floats2, p: Floats2, out: OutFloats2) -> bool:
    for r in range(len(out)):
        for i in range(out.shape[1]):
            if not (0 <= n[r, i] < _MOST and n[r, i] % 1 == 0 and 0 <= p[r, i] <= 1):
                return False
            out[r, i] = _binomial(states[r], n[r, i], p[r, i])
    return True


@kernel
def draw_poisson(states: States, mean: Floats2, out: OutFloats2) -> bool:
    for r in range(len(out)):
        for i in range(out.shape[1]):
            if not 0 <= mean[r, i] < _MOST:
                return False
            out[r, i] = _poisson(states[r], mean[r, i])
    return True
