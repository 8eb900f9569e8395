"""What a policy has seen so far, as the one vector that a neural network wants."""

import math

import numpy as np
from numpy.typing import NDArray

from incentive_arena.protocol.rounds import Outcome, Round, Setting
from incentive_arena.toolkit.arrays import place
from incentive_arena.toolkit.ridge import Ridge

_REGULARIZATION = 0.1


class Observer:
    """Makes the Gymnasium environment's observations, for one run or a batch.

    It is given only what a policy is, so a mechanism can use one to feed a trained network.
    """

    ROWS = ("available", "mean", "width", "novelty", "recency", "payment", "reward")
    """An observation starts with these, each a number for every arm."""

    def __init__(self, setting: Setting) -> None:
        self._ridge, self._horizon = Ridge(setting.features, _REGULARIZATION), setting.horizon
        *runs, arms = shape = setting.features.shape[:-1]
        self._flat = (*runs, -1)
        self._novelty = np.ones(shape, np.float32)
        self._payment, self._reward = np.zeros((2, *shape), np.float32)
        self._since_bought = np.full(shape, math.inf, np.float32)
        self._since_left, self._cap = np.full(runs, math.inf), np.zeros(runs)
        # These may be counts in the thousands, which would drown every other input.
        self._public = [
            np.arcsinh(values).reshape(self._flat).astype(np.float32)
            for values in setting.public.values()
            if values.shape[: len(shape)] == (*runs, arms)
        ]

    def observe(self, outcome: Outcome) -> None:
        self._ridge.update(outcome.arm, outcome.reward, outcome.features, where=outcome.rated)
        at = place(outcome.arm, outcome.rated)
        self._reward[at] = at.of(outcome.reward)
        if outcome.follow_up:
            return
        at = place(outcome.arm, outcome.bought)
        self._since_bought += 1
        self._since_bought[at], self._payment[at] = 1, at.of(outcome.payment)
        self._novelty[at] = 1 / (1 + 1 / self._novelty[at])
        self._since_left = np.where(outcome.bought, self._since_left + 1, 1.0)

    def observation(self, round: Round) -> NDArray[np.float32]:
        """A new vector for this round, with a run axis in a batch."""
        self._ridge.set_features(round.features)
        self._cap = cap = np.maximum(self._cap, round.budget)
        capped = (cap > 0) & (cap < math.inf)
        money = np.divide(round.budget, cap, out=np.array(cap > 0, np.float64), where=capped)
        elapsed = np.full(money.shape, round.t / self._horizon)
        others = elapsed, money, 1 / self._since_left, round.person_features, round.signal
        parts = (
            round.available,
            self._ridge.means,
            np.multiply(self._ridge.widths, math.sqrt(_REGULARIZATION), dtype=np.float32),
            self._novelty,
            1 / self._since_bought,
            self._payment,
            self._reward,
            *(np.asarray(part).reshape(self._flat) for part in others if part is not None),
            *self._public,
        )
        return np.concatenate(parts, axis=-1, dtype=np.float32)
