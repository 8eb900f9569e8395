"""The regret of choosing at random, in a world that may answer what is pulled."""

from collections.abc import Sequence

import numpy as np

from incentive_arena.engine.accounts import Accounts
from incentive_arena.engine.nature import Nature
from incentive_arena.protocol.worlds import Scenario
from incentive_arena.toolkit.arrays import Floats
from incentive_arena.toolkit.streams import Rng


class Chance:
    """Random choice in worlds of its own, so that no mechanism moves what it is scored against."""

    def __init__(self, scenario: Scenario, seeds: Sequence[int]) -> None:
        self._nature, self._rng = Nature(scenario, seeds), Rng.seeded("chance", seeds)

    def play(self) -> Floats:
        """(rounds, runs): the expected regret in the next stretch, in which nothing is paid."""
        nature, moves = self._nature, self._nature.moves
        counts = moves.available.cumsum(axis=2, dtype=np.int32)
        place = self._rng.random(len(moves.rounds)).T * counts[..., -1]
        arm = (counts > place[..., None]).argmax(axis=2)
        mean = np.take_along_axis(moves.means, arm[..., None], axis=2)[..., 0]
        regret = Accounts(moves).random_regret
        nature.advance(arm, nature.reward(mean, moves.noise), np.zeros_like(mean), mean)
        return regret
