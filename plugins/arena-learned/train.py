"""Trains `learned-menu` by an evolution strategy, and writes its weights and what they cost.

Each generation tries pairs of opposite changes to the weights, all in one batch and on the same
new design seeds, and moves towards the changes that ranked best.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from arena_learned import HIDDEN, INPUTS, SIZE, TRAINED, LearnedMenu

from incentive_arena import Game

SCENARIOS = "paper", "changing-arms", "private-tastes"
FIRST_DESIGN_SEED = 2**32  # every scoring seed is lower
HORIZON, PLAYED, LATE = 1000, 300, 100
PAIRS, SEEDS, SPREAD, STEP = 12, 3, 0.1, 0.1
EARLIER_TRIALS = 2240
"""What a discarded run from random weights cost, in trials of all three scenarios."""


def costs(candidates, scenario, seeds):
    """Each candidate's regret plus compensation, if the late rounds' rate held to the horizon."""
    game = Game(scenario, [*seeds] * len(candidates), horizon=PLAYED)
    policy = LearnedMenu(candidates.repeat(len(seeds), axis=0))
    policy.start(game.setting)
    while not game.over:
        if game.round.t == PLAYED - LATE:
            early = game.regret + game.compensation
        for outcome in game.step(policy.offer(game.round)):
            policy.observe(outcome)
    total = game.regret + game.compensation
    total += (total - early) * (HORIZON - PLAYED) / LATE
    return total.reshape(len(candidates), -1).mean(axis=1)


def first_weights(rng):
    """A fading bonus for width. From random weights, the search settles on paying nothing."""
    weights = 0.1 * rng.standard_normal(SIZE)
    weights[:INPUTS] = 0, 1, 0, 0, 0, 0, 0.5
    weights[HIDDEN * INPUTS], weights[-2:] = 1, -1
    return weights


def train(generations):
    rng = np.random.default_rng(0)
    weights = first_weights(rng)
    for generation in range(generations):
        changes = rng.standard_normal((PAIRS, SIZE))
        changes = np.concatenate([changes, -changes])
        seeds = range(first := FIRST_DESIGN_SEED + generation * SEEDS, first + SEEDS)
        cost = sum(costs(weights + SPREAD * changes, scenario, seeds) for scenario in SCENARIOS)
        ranks = (cost[:, None] > cost).sum(axis=1)
        merit = (ranks.mean() - ranks) / (ranks.std() + 1e-9)
        weights += STEP * (1 - generation / generations) * (merit @ changes) / PAIRS
        print(f"generation {generation}: cost {cost.mean() / len(SCENARIOS):.1f}", flush=True)
    return weights


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--generations", type=int, default=55)
    parser.add_argument("--out", type=Path, default=TRAINED)
    options = parser.parse_args()
    weights = train(options.generations)
    trials = EARLIER_TRIALS + options.generations * 2 * PAIRS
    on = f"the scenarios of quick, design seeds, at most {SEEDS} a trial"
    trained = {"tuning": {"trials": trials, "on": on}, "weights": weights.round(6).tolist()}
    options.out.write_text(json.dumps(trained, indent=1) + "\n", encoding="utf-8")
