"""How much memory a run takes, so that a plan can size its batches."""

import math

from incentive_arena.engine.nature import SIDES, Nature
from incentive_arena.toolkit.covariance import ArmSpace, Independent, cheapest_form

_OVERHEAD_BYTES = 400e3
_PENDING_BYTES = 1000  # an outcome on its way, for each side


def run_sizes(nature: Nature) -> tuple[float, float]:
    """The bytes that one run holds, and those that it touches in every round."""
    arms, delay = nature.shape[1], min(nature.scenario.delay, nature.scenario.horizon)
    held, touched = 100.0 * arms, 30.0 * arms
    for side in SIDES:
        features = getattr(nature.worlds[0], side)
        if (form := cheapest_form(features)) is Independent:
            continue
        dim = features.shape[1]
        changing = nature.features_change(side)
        # The world, the view and the ridge each have the features, and a solve needs as much again.
        held += 5 * arms * dim + 2 * (arms**2 * (form is ArmSpace) + dim**2 * changing)
        held += delay * dim * changing
        touched += arms * dim
    # What the dynamics draw is held by them, in the batch, and in the accounts. Their own arrays
    # are in the world and in the run's copy. Random choice may have worlds of its own besides.
    drawn = len(nature.moves.rounds) * sum(map(math.prod, nature.drawn.values()))
    held += (3 * drawn + 2 * nature.dynamics_bytes / 8) * (2 if nature.reacts else 1)
    held += 2 * nature.moves.means.size * ("shelf" in nature.drawn)
    return 8 * held + delay * _PENDING_BYTES + _OVERHEAD_BYTES, 8 * touched
