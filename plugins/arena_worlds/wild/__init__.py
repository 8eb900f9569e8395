"""The `wild` suite and its generator, which is frozen: any change means a new suite version."""

from arena_worlds.wild.recipes import SCENARIOS_PER_DRAW
from arena_worlds.wild.scenario import Wild
from incentive_arena import Suite


def _suite(version: int, settings: str = "", earlier: tuple[Suite, ...] = ()) -> Suite:
    return Suite(
        tuple(f"wild:draw={{draw}},number={n}{settings}" for n in range(SCENARIOS_PER_DRAW)),
        version=version,
        seeds=16,
        draw=0,
        floor=0.01,
        description="The suite to cite: forty generated scenarios that nobody has tuned on.",
        earlier=earlier,
    )


SCENARIOS = {"wild": Wild()}

SUITES = {"wild": _suite(2, earlier=(_suite(1, ",version=1"),))}
