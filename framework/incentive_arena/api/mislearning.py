"""Finds a policy that claims a kind of change, and then plays as if it had not happened."""

import copy
from collections.abc import Collection
from typing import Any

import attrs
import numpy as np

from incentive_arena.api.lost_sales import lost_sales
from incentive_arena.api.probes import Lies, Wrapper
from incentive_arena.api.trace import play_here
from incentive_arena.protocol.changes import OPT_IN
from incentive_arena.protocol.component import state_of
from incentive_arena.protocol.players import CompensationPolicy
from incentive_arena.protocol.rounds import Offer, Outcome, Round, Setting
from incentive_arena.protocol.worlds import Scenario


def mislearning(
    policy: CompensationPolicy, scenario: Scenario, kinds: Collection[str]
) -> str | None:
    """What the policy overlooks in a scenario with these changes, found by misinforming it."""
    lies = Lies(policy, scenario)

    def shuffled(told: Any) -> Any:
        return attrs.evolve(told, features=np.roll(told.features, 1, axis=-2))

    def negated(told: Outcome) -> Outcome:
        return attrs.evolve(told, reward=-told.reward)

    if {*kinds} & {*OPT_IN} and (fault := next(lost_sales(policy, scenario, lies), None)):
        return fault
    # Where ratings are optional, a purchase does answer the latest offer.
    late = "delay" in kinds and "unrated" not in kinds
    if late and (name := _carried_to_observe(policy, scenario)):
        return f"observe() reads self.{name}, which a later offer has replaced, and not outcome.t"
    if "features" not in kinds and "arrivals" not in kinds:
        return None
    if not lies.matter(round=shuffled):
        stale = lies.matter(setting=shuffled)
        return "it plays by setting.features, and ignores round.features" if stale else None
    if "delay" in kinds and "features" in kinds and lies.matter(outcome=negated):
        watched = _Watched.on(policy, scenario)
        if not {"features", "t"} & watched.outcome_reads:
            return "it learns from a late reward without outcome.features or outcome.t"
    return None


def _spied(thing: Any, reads: set[str]) -> None:
    """From now on, add the name of each attribute read from `thing` to `reads`."""

    def note(self: object, name: str) -> Any:
        reads.add(name)
        return object.__getattribute__(self, name)

    members = {"__slots__": (), "__getattribute__": note}
    object.__setattr__(thing, "__class__", type(type(thing).__name__, (type(thing),), members))


class _Watched(Wrapper):
    """Notes what `offer` replaces on the policy, and what `observe` reads and replaces."""

    @classmethod
    def on(cls, policy: CompensationPolicy, scenario: Scenario) -> _Watched:
        watched = cls(copy.deepcopy(policy))
        play_here(watched, attrs.evolve(scenario, horizon=scenario.delay + 20), [0], None)
        return watched

    def __deepcopy__(self, memo: dict[int, Any]) -> _Watched:
        return self  # it plays one run, and is read afterwards

    def start(self, setting: Setting) -> None:
        super().start(setting)
        self.reads: set[str] = set()
        self.outcome_reads: set[str] = set()
        self.set_by_offer: set[str] = set()
        self.carried: set[str] = set()
        _spied(self.policy, self.reads)

    def offer(self, round: Round) -> Offer:
        before = state_of(self.policy)
        offer = self.policy.offer(round)
        # The clock belongs to no one offer.
        self.set_by_offer = {n for n, v in self._replaced(before).items() if v is not round.t}
        return offer

    def observe(self, outcome: Outcome) -> None:
        before = state_of(self.policy)
        _spied(outcome, self.outcome_reads)
        self.reads.clear()
        self.policy.observe(outcome)
        read = set(self.reads)
        # What both sides replace is a running count, such as that of the offers still open.
        self.carried |= (self.set_by_offer & read) - self._replaced(before).keys()

    def _replaced(self, before: dict[str, Any]) -> dict[str, Any]:
        now = state_of(self.policy).items()
        return {name: value for name, value in now if before.get(name, self) is not value}


def _carried_to_observe(policy: CompensationPolicy, scenario: Scenario) -> str | None:
    watched = _Watched.on(policy, scenario)
    return None if "t" in watched.outcome_reads else min(watched.carried, default=None)
