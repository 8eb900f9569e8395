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
    """The system's, as it really was; NaN after a walk-away."""
    payment: Floats
    compensation: Floats
    """The payment beyond the arm's toll."""
    regret: Floats
    random_regret: Floats
    """The expected regret of choosing uniformly among the arms on offer."""
    overpayment: Floats
    refused: Mask
    bought: Mask
    rated: Mask
    available: Mask
    """(rounds, runs, arms)"""
    own_totals: Sequence[dict[str, float]] = ()
    """Each run's, in the last stretch."""


class Accounts:
    """The rounds of one draw of nature's moves, as they are played."""

    def __init__(self, moves: Moves) -> None:
        self.moves, (rounds, runs) = moves, moves.noise.shape
        self.arm, self.record = np.empty((rounds, runs), np.int64), np.empty((rounds, 5, runs))
        """What `kernels.settle` writes in each round."""
        values, self._tolls = net_values(moves)
        self._best, self._average = _best_and_average(values, moves.available)
        if moves.outside > -np.inf:
            self._best = np.maximum(self._best, worth_of_leaving(moves))

    @property
    def random_regret(self) -> Floats:
        return self._best - self._average

    def costs(self, rounds: slice) -> tuple[Floats, Floats]:
        """The regret and the compensation of these rounds."""
        payment, mean = self.record[rounds, 1], self.record[rounds, 4]
        if self._tolls is None:
            return self._best[rounds] - mean, payment
        arm, last = self.arm[rounds, :, None], self._tolls.shape[2] - 1
        tolls = np.take_along_axis(self._tolls[rounds], arm.clip(max=last), 2) * (arm <= last)
        # A user who walks away by mistake may do the system a favour, which is not counted.
        regret = np.maximum(self._best[rounds] - (mean - tolls[..., 0]), 0.0)
        return regret, np.maximum(payment - tolls[..., 0], 0.0)

    def stretch(self) -> Stretch:
        reward, payment, shortfall, declined, mean = self.record.transpose(1, 0, 2)
        regret, compensation = self.costs(slice(None))
        bought, rated = self.moves.sales(self.arm)
        return Stretch(
            arm=self.arm,
            mean=mean,
            reward=reward,
            payment=payment,
            compensation=compensation,
            regret=regret,
            random_regret=self.random_regret,
            overpayment=np.maximum(payment - shortfall, 0.0),
            refused=declined > LEAST_PAYMENT,
            bought=bought,
            rated=rated,
            available=self.moves.available,
        )


def net_values(moves: Moves) -> tuple[Floats, Floats | None]:
    """What each arm is worth to the system net of its toll, and the tolls, if interests differ.

    An arm's toll is the least payment at which a fully informed user takes it.
    """
    if moves.user_means is None:
        return moves.means, None
    best = np.maximum(_best_and_average(moves.user_means, moves.available)[0], moves.outside)
    tolls = best[..., None] - moves.user_means
    if moves.money_value is not None:
        tolls /= moves.money_value[..., None]
    return moves.means - tolls, tolls


def worth_of_leaving(moves: Moves) -> Floats | float:
    """What a walk-away is worth to the system, or minus infinity where it cannot have one.

    Nobody can be paid to leave, so it can have one only where a fully informed user would go.
    """
    if moves.user_means is None:
        return moves.outside
    stays = _best_and_average(moves.user_means, moves.available)[0] >= moves.outside
    return np.where(stays, -np.inf, moves.outside)


def _best_and_average(values: Floats, available: Mask) -> tuple[Floats, Floats]:
    rounds, runs, arms = values.shape
    if values.strides[0] == available.strides[0] == 0:  # every round is alike
        values, available = values[:1], available[:1]
    best, average = np.empty((2, len(values), runs))
    values, available = values.reshape(-1, arms), available.reshape(-1, arms)
    values, available = np.ascontiguousarray(values), np.ascontiguousarray(available)
    kernels.best_and_average(values, available, best.reshape(-1), average.reshape(-1))
    return np.broadcast_to(best, (rounds, runs)), np.broadcast_to(average, (rounds, runs))
