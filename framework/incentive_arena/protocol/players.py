"""The two sides of the game. Every run starts from a fresh copy of the registered instance."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import ClassVar

from incentive_arena.protocol.changes import HANDLED_BY_DEFAULT
from incentive_arena.protocol.component import Component
from incentive_arena.protocol.parameters import parameter_fields
from incentive_arena.protocol.rounds import Offer, Outcome, Round, Setting, Visit
from incentive_arena.toolkit.arrays import Floats, PerRun


class CompensationPolicy(Component, ABC):
    """A rule for what to offer. Its attrs fields are its parameters."""

    version: ClassVar[int] = 1
    """Raised when the same parameters come to give other results. Results record it."""
    batched: ClassVar[bool] = False
    """Whether one instance plays a batch of runs, with a leading run axis on every array."""
    sees_user: ClassVar[bool] = False
    """Whether it is shown the user's features and estimates, which puts it on the no-gap track."""
    sees_price: ClassVar[bool] = False
    """Whether it is shown `setting.price`, so that each price needs runs of its own."""
    advises: ClassVar[bool] = False
    """Whether it only recommends, so that `compare` plays it unasked only where nobody is paid."""
    handles: ClassVar[Collection[str]] = HANDLED_BY_DEFAULT
    """The `CHANGES` that it can follow, where it is applicable.

    "all" stands for every kind but "walk-aways" and "unrated", which must be named.
    """
    needs: ClassVar[Collection[str]] = ()
    """The names in `setting.public` without which it is not applicable.

    As a mapping it also names each array's axes, as in {"raters": ("arms",)}, for a campaign.
    """

    def start(self, setting: Setting) -> None:
        """Set up the state of a run."""

    @abstractmethod
    def offer(self, round: Round) -> Offer:
        """Say what this round's pull would be paid."""

    def observe(self, outcome: Outcome) -> None:
        """Learn from the pull."""


def mechanism_version(policy: CompensationPolicy) -> int:
    """The `version` of its class, plus one for each new version of a mechanism inside it.

    A plugin's own field, property or text of that name is not a version.
    """
    fields = parameter_fields(policy)
    own = inspect.getattr_static(type(policy), "version")
    if type(own) is not int or own < 1 or "version" in fields:
        own = 1
    parts = (getattr(policy, name) for name in fields)
    return own + sum(mechanism_version(p) - 1 for p in parts if isinstance(p, CompensationPolicy))


class UserModel(Component, ABC):
    """Someone who values the arms, takes one, and learns from the reward."""

    batched: ClassVar[bool] = False
    handles: ClassVar[Collection[str]] = HANDLED_BY_DEFAULT
    needs: ClassVar[Collection[str]] = ()

    def start(self, setting: Setting) -> None:
        """Set up the state of a run."""

    def arrive(self, visit: Visit) -> None:
        """Look around: before the first round, and before every round of a world that changes."""

    @abstractmethod
    def estimates(self) -> Floats:
        """What each arm is worth to the user now, in money."""

    def in_money(self, reward: float) -> PerRun:
        """What a sure reward, such as that of walking away, is worth beside `estimates`."""
        return reward

    def choose(self, round: Round, offer: Offer) -> PerRun:
        """The arm to pull: by default, the highest estimate plus payment.

        In a batch, `offer.arm` is -1 in the runs that named none. `offer.message` is an array of
        objects if the runs' messages differ in shape, or only some runs send one.
        """
        return round.choice(round.user_estimates, offer)

    def observe(self, outcome: Outcome) -> PerRun | None:
        """Learn from the pull. Return a reward to report that in place of the real one."""
        return None
