"""Round-robin exploration, for pools whose arms come and go."""

import numpy as np

from incentive_arena import PerRun, Round, Setting, place


class Rotation:
    """Gives the turn to the available arm that has had the fewest."""

    def __init__(self, setting: Setting) -> None:
        self._turns = np.zeros(setting.features.shape[:-1])

    def next(self, round: Round, *, counted: PerRun = True) -> PerRun:
        """Whose turn it is. In runs where `counted` is false, the turn is not used up."""
        arm = round.best(-self._turns)
        self._turns[place(arm)] += counted
        return arm
