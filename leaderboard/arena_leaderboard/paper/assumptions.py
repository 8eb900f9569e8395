"""Where a scenario leaves the ground on which the theorems stand."""

from collections.abc import Iterator, Mapping

import attrs

from arena_leaderboard.paper.lower_bound import best_arms
from incentive_arena import Scenario, World
from incentive_arena.support import Assumptions

_UPPER, _LOWER = ("Theorem 1", "Theorem 2", "Theorem 3"), ("Theorem 4", "Corollary 1")
_UNDER_GAP = ("Theorem 2", "Theorem 3")


@attrs.frozen
class Breach:
    what: str
    theorems: tuple[str, ...]
    """Those that assume otherwise."""


def of_scenario(
    scenario: Scenario, parameters: Mapping[str, object], regularization: float, arms: int
) -> Iterator[Breach]:
    if parameters["user"] != "myopic":
        yield Breach(f"the user is {parameters['user']}, not myopic", _UPPER + _LOWER)
    elif parameters["user.regularization"] != regularization:
        yield Breach(f"the user's ridge penalty is not the system's {regularization:g}", _UPPER)
    elif parameters["user.prior"]:
        yield Breach("the user's prior is not zero", _UPPER)
    if scenario.offered not in (0, arms):
        yield Breach("the arms on offer change, while the program is for the whole pool", _LOWER)
    if scenario.delay:
        yield Breach(f"rewards come {scenario.delay:,} rounds late", _UPPER)
    if scenario.rewards != "gaussian":
        yield Breach("the noise is not Gaussian", _LOWER)


def of_world(world: World) -> Iterator[Breach]:
    found = Assumptions(world)
    sides = [
        ("user", _UPPER, _UPPER + _LOWER),
        ("system", _UNDER_GAP, (*_UNDER_GAP, "Corollary 1")),
    ]
    for side, upper, every in sides:
        theta = found.theta(side)
        if not theta.holds:
            yield Breach(f"the means are not linear in the {side}'s features", every)
        elif found.exceeds_one(theta.norm):
            yield Breach(f"the {side}'s theta is longer than 1", upper)
        if found.exceeds_one(found.longest(side)):
            yield Breach(f"some of the {side}'s features are longer than 1", upper)
    if not found.projection.holds:
        yield Breach("no P gives x = P v", (*_UNDER_GAP, "Corollary 1"))
    elif found.exceeds_one(found.projection.norm):
        yield Breach("P has a singular value above 1, against Lemma 2", _UNDER_GAP)
    if world.user_features.shape[1] > world.system_features.shape[1]:
        yield Breach("the user sees more dimensions than the system", _UNDER_GAP)
    if best_arms(world.means).sum() > 1:
        yield Breach("several arms tie for best, and the program pulls them all for free", _LOWER)
