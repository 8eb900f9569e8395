"""Where a scenario leaves the ground on which the theorems stand."""

from collections.abc import Iterator, Mapping

import attrs
import numpy as np

from arena_leaderboard.paper.lower_bound import best_arms
from incentive_arena import Floats, Scenario, World, are_index_features

_SLACK = 1e-6
_UPPER, _LOWER = ("Theorem 1", "Theorem 2", "Theorem 3"), ("Theorem 4", "Corollary 1")
_UNDER_GAP = ("Theorem 2", "Theorem 3")


@attrs.frozen
class Breach:
    what: str
    theorems: tuple[str, ...]
    """Those that assume otherwise."""


def stretch(source: Floats, target: Floats) -> float | None:
    """The norm of the least linear map from each arm's `source` row to its `target`, if any."""
    if are_index_features(source):
        return 1.0 if are_index_features(target) else float(np.linalg.norm(target, ord=2))
    if are_index_features(target) and len(target) > source.shape[1]:
        return None
    mapping = np.linalg.lstsq(source, target)[0]
    if np.abs(source @ mapping - target).max() > _SLACK * np.abs(target).max():
        return None
    return float(np.linalg.norm(mapping, ord=2))


def longest(features: Floats) -> float:
    return 1.0 if are_index_features(features) else float(np.linalg.norm(features, axis=1).max())


def exceeds_one(norm: float) -> bool:
    return norm > 1 + _SLACK


def of_scenario(
    scenario: Scenario, parameters: Mapping[str, object], regularization: float, arms: int
) -> Iterator[Breach]:
    if parameters["user"] != "myopic":
        yield Breach(f"the user is {parameters['user']}, not myopic", _UPPER + _LOWER)
    elif parameters["user.regularization"] != regularization:
        yield Breach(f"the user's ridge penalty is not the system's {regularization:g}", _UPPER)
    if scenario.offered not in (0, arms):
        yield Breach("the arms on offer change, while the program is for the whole pool", _LOWER)
    if scenario.rewards != "gaussian":
        yield Breach("the noise is not Gaussian", _LOWER)


def of_world(world: World) -> Iterator[Breach]:
    sides = [
        ("user", world.user_features, _UPPER, _UPPER + _LOWER),
        ("system", world.system_features, _UNDER_GAP, (*_UNDER_GAP, "Corollary 1")),
    ]
    for side, features, upper, every in sides:
        theta = stretch(features, world.means[:, None])
        if theta is None:
            yield Breach(f"the means are not linear in the {side}'s features", every)
        elif exceeds_one(theta):
            yield Breach(f"the {side}'s theta is longer than 1", upper)
        if exceeds_one(longest(features)):
            yield Breach(f"some of the {side}'s features are longer than 1", upper)
    projection = stretch(world.system_features, world.user_features)
    if projection is None:
        yield Breach("no P gives x = P v", (*_UNDER_GAP, "Corollary 1"))
    elif exceeds_one(projection):
        yield Breach("P has a singular value above 1, against Lemma 2", _UNDER_GAP)
    if world.user_features.shape[1] > world.system_features.shape[1]:
        yield Breach("the user sees more dimensions than the system", _UNDER_GAP)
    if best_arms(world.means).sum() > 1:
        yield Breach("several arms tie for best, and the program pulls them all for free", _LOWER)
