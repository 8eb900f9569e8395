"""What one side is shown, in a game or in a live campaign. It shares no memory with the worlds."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from incentive_arena.protocol.rounds import Outcome, Round, Setting
from incentive_arena.toolkit.arrays import (
    Floats,
    Ints,
    Mask,
    are_index_features,
    index_features,
    pick,
    read_only,
    unshared,
)
from incentive_arena.toolkit.streams import Rng


class Side:
    """Makes one side's setting, rounds and outcomes, for a batch of runs."""

    features: Floats
    """(runs, arms, d). It is replaced, never changed."""

    def __init__(self, pool: Sequence[Floats], changes: frozenset[str], ties: Ints) -> None:
        self.pool, self.changes, self._ties = pool, changes, read_only(ties.copy())
        self.changing = bool(changes & {"features", "arrivals"})
        self._arrived = np.zeros(ties.shape, bool) if "arrivals" in changes else None
        if not self.changing:
            self.features = _stacked(pool)

    def turn(self, available: Mask, drawn: Sequence[Floats] | None = None) -> None:
        """Move a side that is `changing` on to a round, with its features if they are new."""
        arrived = self._arrived
        if arrived is not None and np.count_nonzero(available > arrived):
            arrived |= available
        elif drawn is None:
            return
        features = np.array(self.pool if drawn is None else drawn, order="C")
        if arrived is not None:
            features[~arrived] = 0.0  # an arm is unknown until it is first on offer
        self.features = read_only(features)

    def setting(
        self,
        horizon: int,
        noise: float,
        rng: Rng,
        public: Mapping[str, Floats],
        price: float | None = None,
        outside: float = -math.inf,
    ) -> Setting:
        features = self.features.copy() if self.changing else self.features
        return Setting(features, horizon, noise, rng, self.changes, public, price, outside)

    def round(self, t: int, available: Mask, budget: Floats) -> Round:
        return Round(t, available.copy(), budget.copy(), self.features, self._ties)

    def outcome(self, t: int, arm: Ints, reward: Floats, payment: Floats) -> Outcome:
        outcome = Outcome(arm.copy(), reward.copy(), payment.copy(), t)
        if "walk-aways" in self.changes:
            outcome.bought, outcome.rated = arm < self._ties.shape[1], arm < self._ties.shape[1]
        if self.changing:
            outcome.features = of_arm(self.features, outcome)
        return outcome


def of_arm(values: Floats, outcome: Outcome) -> Any:
    """From (runs, arms, ...), the part of each run's pulled arm, and NaN where none was."""
    if outcome.bought is np.True_:
        return pick(values, outcome.arm)
    return _only(pick(values, outcome.arm * outcome.bought), outcome.bought)


def rated_only(outcome: Outcome, rated: Mask) -> Outcome:
    """The outcome for someone who learns of a reward only in these runs."""
    reward, feedback = _only(outcome.reward, rated), _only(outcome.feedback, rated)
    return attrs.evolve(outcome, reward=reward, feedback=feedback, rated=rated & outcome.bought)


def purchase(o: Outcome) -> Outcome:
    """A copy without the reward, for someone who may be told of that later."""
    parts = o.arm, o.reward, o.payment, o.t, o.features, o.feedback, o.person, o.person_features
    copies: Any = [p.copy() if isinstance(p, np.ndarray) else p for p in (*parts, o.bought)]
    told = Outcome(*copies)
    told.reward[:], told.rated = np.nan, np.zeros(len(o.arm), bool)
    if told.feedback is not None:
        told.feedback[:] = np.nan
    return told


def follow_up(outcome: Outcome) -> Outcome:
    """The rating alone, for someone who has been told of the purchase and its payment."""
    nothing = np.zeros(len(outcome.arm))
    return attrs.evolve(outcome, payment=nothing, bought=nothing > 0, follow_up=True)


def _only(values: Any, runs: Mask) -> Any:
    return None if values is None else np.where(runs, values.T, np.nan).T


def _stacked(features: Sequence[Floats]) -> Floats:
    """A copy with a run axis."""
    if all(map(are_index_features, features)):
        arms = len(features[0])
        return unshared(np.broadcast_to(index_features(arms), (len(features), arms, arms)))
    # Row-major whatever the source, since BLAS rounds differently for each layout.
    return unshared(np.array(features, order="C"))
