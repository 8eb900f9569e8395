"""The `wild` suite and its generator, which is frozen: any change means a new suite version."""

from arena_worlds.wild.recipes import SCENARIOS_PER_DRAW
from arena_worlds.wild.scenario import Wild
from incentive_arena import Suite

SCENARIOS = {"wild": Wild()}

SUITES = {
    "wild": Suite(
        tuple(f"wild:draw={{draw}},number={number}" for number in range(SCENARIOS_PER_DRAW)),
        version=1,
        seeds=16,
        draw=0,
        floor=0.01,
        description="The suite to cite: forty generated scenarios that nobody has tuned on.",
    )
}
