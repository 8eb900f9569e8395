"""Worlds that change from round to round, and which players can follow them."""

import inspect
from collections.abc import Collection, Mapping
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike

from incentive_arena.errors import unknown
from incentive_arena.protocol.component import Component
from incentive_arena.toolkit.arrays import Floats, Ints, Mask

CHANGES = {
    "drift": "means that change",
    "people": "many people",
    "interests": "a user with other rewards than the system's",
    "features": "new features each round",
    "arrivals": "arms that arrive",
    "delay": "late outcomes",
    "walk-aways": "people who buy nothing",
    "unrated": "purchases that are not rated",
}
"""The ways in which a game can differ from one user and a fixed pool."""

OPT_IN = ("walk-aways", "unrated")
"""With these, an outcome may lack an arm or a reward, so "all" does not stand for them."""

HANDLED_BY_DEFAULT = ("drift", "people", "interests")
"""With these, an outcome still answers the last offer, and `setting.features` still hold."""


@attrs.frozen(eq=False, kw_only=True)
class Conditions:
    """One run's conditions, with a leading rounds axis. What is left out is as in the `World`."""

    means: ArrayLike | None = None
    """(rounds, arms): the system's expected rewards, from this round's person."""
    user_means: ArrayLike | None = None
    """(rounds, arms): the user's own, where interests differ."""
    available: ArrayLike | None = None
    """(rounds, arms): the arms on offer. An arm's features are zero until it first is."""
    shelf: ArrayLike | None = None
    """(rounds, k): the only arms on offer, by number, in place of `available` and `offered`.

    `means` is then (rounds, k) too, which spares a large pool the work for arms that nobody sees.
    """
    system_features: ArrayLike | None = None
    """(rounds, arms, d_v)"""
    user_features: ArrayLike | None = None
    """(rounds, arms, d_x)"""
    person: ArrayLike | None = None
    """(rounds,): who comes, as a whole number. Both sides are told."""
    person_features: ArrayLike | None = None
    """(rounds, k): what the system knows about the person."""
    signal: ArrayLike | None = None
    """(rounds, ...): whatever else the system learns before it offers."""
    traits: ArrayLike | None = None
    """(rounds, ...): what only the user model is told, such as the person's tastes."""
    money_value: ArrayLike | None = None
    """(rounds,): the reward that one unit of money is worth to the person."""
    feedback: ArrayLike | None = None
    """(rounds, arms, ...): what pulling each arm would show both sides, beside the reward."""


@attrs.frozen(eq=False)
class Pulls:
    """What happened in one run under some `Conditions`. Each array has shape (rounds,)."""

    arm: Ints
    """One past the last arm where the person walked away."""
    reward: Floats
    """The system's, as it really was; NaN after a walk-away."""
    payment: Floats
    mean: Floats
    """The expected value of `reward`, or what walking away is worth."""
    bought: Mask
    rated: Mask


class Dynamics(Component):
    """How one run's world changes, and what it counts. Each run plays a copy of its own."""

    stretch: int = 128
    """The most rounds to draw at once. With 1, the world can answer every pull."""
    handles: Collection[str] = ()
    """Has "walk-aways" if `observe` can be shown rounds in which nothing was pulled."""
    reacts: bool = True
    """False if `observe` only counts, so that random choice needs no world of its own."""

    def conditions(self, t: Ints, rng: np.random.Generator) -> Conditions:
        """Draw the consecutive rounds `t`. Every call must fill the same fields."""
        return Conditions()

    def observe(self, pulls: Pulls) -> None:
        """Take note of the rounds last drawn, now that they have been played."""

    def totals(self) -> Mapping[str, float]:
        """The scenario's own totals for the run, such as a fairness count."""
        return {}


def objection(player: Any, changes: Collection[str], public: Collection[str]) -> str | None:
    """Why a policy or user model is not applicable in such a world, if it is not."""
    handles, needs = ([n] if isinstance(n, str) else n for n in (player.handles, player.needs))
    for kind in set(handles) - {"all", *CHANGES}:
        raise unknown(f"change in {type(player).__name__}.handles", kind, ["all", *CHANGES])
    handled = {*handles, *(CHANGES.keys() - OPT_IN if "all" in handles else ())}
    if missing := [f"{CHANGES[k]} ({k})" for k in CHANGES if k in changes and k not in handled]:
        return f"it does not handle {' or '.join(missing)}"
    if (named := [kind for kind in OPT_IN if kind in changes]) and _only_inherits(player):
        return (
            f"{type(player).__name__} has methods of its own, so it must name "
            f"{' and '.join(named)} in a `handles` of its own"
        )
    if missing := [name for name in needs if name not in public]:
        return f"it needs a world that makes {' and '.join(missing)} public"
    return None


def _only_inherits(player: Any) -> bool:
    """Whether its `handles` were declared in another package than some of its methods.

    Such methods may have been written when every outcome had an arm and a reward.
    """
    if "handles" in getattr(player, "__dict__", ()):
        return False
    packages = set()
    for kind in type(player).__mro__:
        members, package = vars(kind), kind.__module__.partition(".")[0]
        if "handles" in members:
            break
        if any(inspect.isfunction(members[name]) for name in members if not name.startswith("__")):
            packages.add(package)
    return bool(packages - {package})
