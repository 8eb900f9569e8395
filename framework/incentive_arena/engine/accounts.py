"""Regret and compensation, round by round."""

from collections.abc import Sequence

import attrs
import numpy as np

from incentive_arena import kernels
from incentive_arena.engine.nature import Moves
from incentive_arena.toolkit.arrays import Floats, Ints, Mask

LEAST_PAYMENT = 1e-9
"""Less than this is rounding, and does not count as a paid round or a refused offer."""


@attrs.frozen
class Stretch:
    """The record of consecutive rounds. Shapes are (rounds, runs) unless noted."""

    arm: Ints
    mean: Floats
    reward: Floats
    """The system's, as it really was."""
    payment: Floats
    compensation: Floats
    """The payment beyond the arm's toll."""
    regret: Floats
    random_regret: Floats
    """The expected regret of choosing uniformly among the arms on offer."""
    overpayment: Floats
    refused: Mask
    available: Mask
    """(rounds, runs, arms)"""
    own_totals: Sequence[dict[str, float]] = ()
    """Each run's, in the last stretch."""


def accounts(moves: Moves, arm: Ints, record: Floats) -> Stretch:
    """`record` is what `kernels.settle` wrote in each round."""
    reward, payment, shortfall, declined, mean = record.transpose(1, 0, 2)
    values, tolls = net_values(moves)
    best, average = _best_and_average(values, moves.available)
    toll = 0.0 if tolls is None else np.take_along_axis(tolls, arm[..., None], axis=2)[..., 0]
    return Stretch(
        arm=arm,
        mean=mean,
        reward=reward,
        payment=payment,
        compensation=np.maximum(payment - toll, 0.0),
        regret=best - (mean - toll),
        random_regret=best - average,
        overpayment=np.maximum(payment - shortfall, 0.0),
        refused=declined > LEAST_PAYMENT,
        available=moves.available,
    )


def random_regret(moves: Moves) -> Floats:
    best, average = _best_and_average(net_values(moves)[0], moves.available)
    return best - average


def net_values(moves: Moves) -> tuple[Floats, Floats | None]:
    """What each arm is worth to the system net of its toll, and the tolls, if interests differ.

    An arm's toll is the least payment at which a fully informed user takes it.
    """
    if moves.user_means is None:
        return moves.means, None
    tolls = _best_and_average(moves.user_means, moves.available)[0][..., None] - moves.user_means
    if moves.money_value is not None:
        tolls /= moves.money_value[..., None]
    return moves.means - tolls, tolls


def _best_and_average(values: Floats, available: Mask) -> tuple[Floats, Floats]:
    rounds, runs, arms = values.shape
    if values.strides[0] == available.strides[0] == 0:  # every round is alike
        values, available = values[:1], available[:1]
    best, average = np.empty((2, len(values), runs))
    values, available = values.reshape(-1, arms), available.reshape(-1, arms)
    values, available = np.ascontiguousarray(values), np.ascontiguousarray(available)
    kernels.best_and_average(values, available, best.reshape(-1), average.reshape(-1))
    return np.broadcast_to(best, (rounds, runs)), np.broadcast_to(average, (rounds, runs))
