"""Finds a policy that takes a walk-away for a pull, or silence for a reward.

A policy may learn much from either, such as that its price was too low. So only what cannot be
right is reported: play that matches a false story exactly, or a count that must be wrong.
"""

import copy
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import attrs
import numpy as np

from incentive_arena.api.probes import Lies, Wrapper
from incentive_arena.api.trace import play_here
from incentive_arena.errors import RunError
from incentive_arena.protocol.component import state_of
from incentive_arena.protocol.players import CompensationPolicy
from incentive_arena.protocol.rounds import Offer, Outcome, Round, Setting
from incentive_arena.protocol.worlds import Scenario
from incentive_arena.toolkit.arrays import Floats
from incentive_arena.toolkit.ridge import Ridge

_ZERO = {"rated": True, "reward": 0.0}
_ENOUGH = 3  # times that a count must rise in each way, so that it is no coincidence


def lost_sales(policy: CompensationPolicy, scenario: Scenario, lies: Lies) -> Iterator[str]:
    """Each way in which the policy misreads an outcome that lacks a purchase or a reward."""
    audit = _Audit(copy.deepcopy(policy))
    play_here(audit, scenario, [0], None)

    def differs(event: str, **values: Any) -> bool:
        try:
            return lies.matter(outcome=_retold(event, values))
        except RunError:
            return True

    if "walk-away" in audit.events and differs("walk-away"):
        # A policy that only asks whether its offer was taken cannot tell these from a walk-away.
        unasked = [1 + (arm == 1) for arm in audit.asked]
        stories = {"arm 0": 0, "the last arm": audit.arms - 1, "the arm it named": audit.asked}
        # Advice never returns to an arm that it has given up, so more zeros there prove nothing.
        ratings = [{}, _ZERO] if scenario.allows_pay else [{}]
        for (name, arm), rating in itertools.product(stories.items(), ratings):
            pull = {"bought": True, **rating}
            if not differs("walk-away", arm=arm, **pull) and differs(
                "walk-away", arm=unasked, **pull
            ):
                yield f"it takes a walk-away for a pull of {name}"
    if (
        "unrated" in audit.events
        and differs("unrated")
        and not differs("unrated", **_ZERO)
        and differs("unrated", rated=True, reward=1.0)
    ):
        yield "it learns from an unrated purchase as if its reward were 0"
    yield from audit.faults()


def _event(outcome: Outcome) -> str:
    """What an outcome of one run reports."""
    if outcome.follow_up:
        return "follow-up" if outcome.rated else "nothing"
    return "rated" if outcome.rated else "unrated" if outcome.bought else "walk-away"


def _retold(event: str, values: dict[str, Any]) -> Callable[[Outcome], Outcome | None]:
    """A lie that gives each such event these values, or withholds it if there are none.

    A list holds a value for each round.
    """

    def lie(outcome: Outcome) -> Outcome | None:
        if _event(outcome) != event:
            return outcome
        now = {name: v[outcome.t] if isinstance(v, list) else v for name, v in values.items()}
        shaped: Any = {name: np.full(np.shape(outcome.arm), v)[()] for name, v in now.items()}
        return attrs.evolve(outcome, **shaped) if values else None

    return lie


class _Audit(Wrapper):
    """Notes how each outcome moves the policy's ridges, and its numbers for each arm."""

    def __deepcopy__(self, memo: dict[int, Any]) -> _Audit:
        return self  # it plays one run, and is read afterwards

    def start(self, setting: Setting) -> None:
        super().start(setting)
        self.arms = setting.features.shape[-2]
        self.events: list[str] = []
        self.asked: list[int] = []
        self._counted: dict[str, list[bool]] = {name: [] for name in self._per_arm()}
        self._updates: dict[str, list[int]] = {name: [] for name in self._ridges()}
        self._finite = {name for name, v in self._per_arm().items() if np.isfinite(v).all()}
        self._spoilt: set[str] = set()
        self._rewarded: set[str] = set()

    def offer(self, round: Round) -> Offer:
        offer = self.policy.offer(round)
        self.asked.append(0 if offer.arm is None else max(0, np.asarray(offer.arm).item()))
        return offer

    def observe(self, outcome: Outcome) -> None:
        event, pulled = _event(outcome), np.arange(self.arms) == outcome.arm
        arrays, updates = self._per_arm(), {n: r.updates for n, r in self._ridges().items()}
        twin = None
        if outcome.rated and self._suspects() - self._rewarded:
            # A ridge that another reward would move elsewhere is one that learns rewards.
            twin = copy.deepcopy(self.policy)
            twin.observe(attrs.evolve(copy.deepcopy(outcome), reward=outcome.reward + 1))
        self.policy.observe(outcome)
        self.events.append(event)

        now, ridges = self._per_arm(), self._ridges()
        for name, counted in self._counted.items():
            before, after = arrays.get(name, np.zeros(self.arms)), now.get(name, -1.0 * pulled)
            if event == "walk-away":  # a count of the offers that were refused is no fault
                pulled = np.arange(self.arms) == (after - before).argmax()
                pulled &= np.arange(self.arms) != self.asked[outcome.t]
            counted.append(pulled.any() and np.array_equal(after, before + pulled))
            if event in ("rated", "follow-up") and np.isnan([before, after])[:, pulled].all():
                self._spoilt.add(name)
        for name, rises in self._updates.items():
            rises.append(int(np.sum(ridges[name].updates - updates[name])))
            if twin and not np.array_equal(getattr(twin, name).means, ridges[name].means):
                self._rewarded.add(name)

    def faults(self) -> Iterator[str]:
        events = np.array(self.events)
        for name in sorted(self._spoilt & self._finite):
            yield f"self.{name} takes in the NaN of an outcome that has no reward"
        ratings = np.isin(events, ["rated", "follow-up"])
        for name in sorted(self._suspects() & self._rewarded):
            rises = np.array(self._updates[name])
            if rises.sum() > ratings.sum():
                event = events[(rises > 0) & ~ratings][0]
                what = "a walk-away" if event == "walk-away" else "an unrated purchase"
                yield f"self.{name} learns a reward from {what}, which has none"
        for name, counted in self._counted.items():
            rose = {event: np.array(counted)[events == event] for event in self.events}
            always = {event for event, each in rose.items() if each.all() and len(each) >= _ENOUGH}
            if always >= {"unrated", "follow-up"}:
                yield f"self.{name} counts a follow-up as a second purchase"
            if always - {"walk-away"} and np.sum(rose.get("walk-away", 0)) >= _ENOUGH:
                yield f"self.{name} counts a walk-away as a pull of some arm"

    def _suspects(self) -> set[str]:
        """The ridges that were updated by an outcome with no reward."""
        silent = [event not in ("rated", "follow-up") for event in self.events]
        return {name for name, rises in self._updates.items() if np.dot(rises, silent)}

    def _ridges(self) -> dict[str, Ridge]:
        return {n: v for n, v in state_of(self.policy).items() if isinstance(v, Ridge)}

    def _per_arm(self) -> dict[str, Floats]:
        found = {}
        for name, value in state_of(self.policy).items():
            is_array = isinstance(value, np.ndarray) and value.dtype.kind in "iuf"
            is_list = isinstance(value, list) and all(isinstance(v, int | float) for v in value)
            if (is_array or is_list) and np.size(value) == self.arms:
                found[name] = np.array(value, float).ravel()
        return found
