"""Everything in a run that neither side controls: the world, the arms on offer and the noise."""

import copy
import math
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from incentive_arena.engine.conditions import Drawn, Shelves, drawn_conditions, own_totals
from incentive_arena.errors import InputError
from incentive_arena.protocol.changes import Dynamics, Pulls
from incentive_arena.protocol.players import CompensationPolicy
from incentive_arena.protocol.rounds import tie_order
from incentive_arena.protocol.worlds import Scenario, World
from incentive_arena.toolkit.arrays import Floats, Ints, Mask, are_index_features
from incentive_arena.toolkit.streams import generator

SIDES = ("system_features", "user_features")


def side_of(policy: CompensationPolicy) -> str:
    return "user_features" if policy.sees_user else "system_features"


def draw_world(scenario: Scenario, seed: int) -> World:
    """The world that every mechanism meets for this seed."""
    world = scenario.world(generator("world", seed))
    if not isinstance(world, World):
        raise InputError(f"Scenario.world must return a World, got {type(world).__name__}")
    if scenario.offered == 1 or scenario.offered > world.means.size:
        raise InputError(f"offered must be 0, or 2 to {world.means.size}, got {scenario.offered}")
    _require_click_rates(scenario, world.means, world.user_means)
    dynamics = world.dynamics
    if dynamics is not None and not (isinstance(dynamics, Dynamics) and dynamics.stretch >= 1):
        raise InputError("a world's dynamics must be a Dynamics whose stretch is at least 1")
    return world


def _require_click_rates(scenario: Scenario, *means: Floats | None) -> None:
    for each in means if scenario.rewards == "clicks" else ():
        if each is not None and not 0 <= each.min() <= each.max() <= 1:
            raise InputError("clicks need every mean reward to lie from 0 to 1")


def draw_ties(arms: int, seeds: Sequence[int]) -> Ints:
    return tie_order(np.array([1 + generator("ties", seed).permutation(arms) for seed in seeds]))


@attrs.frozen(eq=False)
class Moves:
    """Nature's moves for a stretch of rounds. Shapes are (rounds, runs, ...)."""

    rounds: range
    noise: Floats
    available: Mask
    means: Floats
    outside: float = -math.inf
    user_means: Floats | None = None
    user_noise: Floats | None = None
    person: Ints | None = None
    person_features: Floats | None = None
    signal: Floats | None = None
    traits: Floats | None = None
    shelf: Ints | None = None
    money_value: Floats | None = None
    feedback: Floats | None = None
    rates: Mask | None = None
    """Whether the person would rate a purchase, where not everyone does."""
    arrival: Ints | None = None
    """(runs, arms): the round in which each arm is first on offer, in a world where arms arrive."""
    features: dict[str, list[Floats]] = attrs.Factory(dict)
    """For each side whose features were drawn, each run's (rounds, arms, d)."""

    def sales(self, arm: Ints) -> tuple[Mask, Mask]:
        """In which of these rounds an arm was bought, and in which it was rated too."""
        bought = arm < self.means.shape[2]
        return bought, bought if self.rates is None else bought & self.rates

    def features_of(self, side: str, i: int) -> list[Floats] | None:
        """Each run's in the i-th round, if they were drawn."""
        return [run[i] for run in self.features[side]] if side in self.features else None


class Nature:
    def __init__(self, scenario: Scenario, seeds: Sequence[int]) -> None:
        self.worlds = worlds = [draw_world(scenario, seed) for seed in seeds]
        first, self.scenario = worlds[0], scenario
        self.dynamic = first.dynamics is not None
        # A scenario may hand out one object each time, whose state would pass from run to run.
        self._dynamics: list[Dynamics] = []
        self.dynamics_bytes = 0
        """The size of the arrays in one run's dynamics, such as a crowd's tastes."""
        for dynamics in (world.dynamics for world in worlds if world.dynamics is not None):
            copies: dict[int, Any] = {id(scenario): scenario}
            self._dynamics.append(copy.deepcopy(dynamics, copies))
            self.dynamics_bytes = sum(
                c.nbytes for c in copies.values() if isinstance(c, np.ndarray)
            )
        if len({_shapes(world) for world in worlds}) > 1:
            raise InputError("every seed's world must have the same parts and shapes")
        self.outside = -math.inf if scenario.outside is None else float(scenario.outside)
        if (
            self.outside > -math.inf
            and self.watches
            and "walk-aways" not in self._dynamics[0].handles
        ):
            raise InputError(
                "outside cannot be set, since this world counts the pulls and its Dynamics "
                'does not declare handles = ("walk-aways",)'
            )
        self._fixed = {"means": np.array([world.means for world in worlds])}
        if first.user_means is not None:
            self._fixed["user_means"] = np.array([world.user_means for world in worlds])
        self.shape = self._fixed["means"].shape
        self._streams: dict[str, list[np.random.Generator]] = {}
        self._seeds = seeds
        self.drawn: dict[str, tuple[int, ...]] = {}
        """The fields that the dynamics fill, and their shapes in one round."""
        longest = min(512, max(16, 2**17 // first.means.size))
        self._stretch = min(longest, first.dynamics.stretch) if first.dynamics else longest
        self._arrival = np.full(self.shape, scenario.horizon)
        self._shelves = Shelves(self.shape[1])
        self.moves = self._draw(0)

    @property
    def watches(self) -> bool:
        """Whether the worlds are shown the pulls, and so may answer them."""
        dynamics = self.worlds[0].dynamics
        return dynamics is not None and type(dynamics).observe is not Dynamics.observe

    @property
    def reacts(self) -> bool:
        """Whether what is pulled may change the rounds to come."""
        return self.watches and self._dynamics[0].reacts

    def changes(self, side: str) -> frozenset[str]:
        """The kinds of change met by someone who sees these features."""
        drawn, hidden = self.drawn, not are_index_features(getattr(self.worlds[0], side))
        kinds = {
            "drift": "means" in drawn or "user_means" in drawn,
            "people": bool(drawn.keys() & {"person", "person_features", "traits", "money_value"}),
            "interests": self.moves.user_means is not None,
            "features": side in drawn,
            "arrivals": "available" in drawn and hidden,
            "delay": self.scenario.delay > 0,
            "walk-aways": self.outside > -math.inf,
            "unrated": self.scenario.rated < 1,
        }
        # Means that follow the person, or features that this side sees, keep to one rule.
        kinds["drift"] &= not (kinds["people"] or kinds["features"])
        return frozenset(kind for kind, present in kinds.items() if present)

    def pool(self, side: str) -> list[Floats]:
        return [getattr(world, side) for world in self.worlds]

    def user_changes(self) -> frozenset[str]:
        """Those that the user model meets. One person always knows their own rewards."""
        changes = self.changes("user_features")
        return changes if "people" in changes else changes - {"unrated"}

    def features_change(self, side: str) -> bool:
        return bool(self.changes(side) & {"features", "arrivals"})

    def advance(self, arm: Ints, reward: Floats, payment: Floats, mean: Floats) -> None:
        """Show the worlds how the last moves were played, and draw the next if any are left."""
        if self.watches:
            played = arm, reward, payment, mean, *self.moves.sales(arm)
            for run, dynamics in enumerate(self._dynamics):
                columns: Any = (values[:, run].copy() for values in played)
                dynamics.observe(Pulls(*columns))
        if self.moves.rounds.stop < self.scenario.horizon:
            self.moves = self._draw(self.moves.rounds.stop)

    def reward(self, mean: Floats, noise: Floats) -> Floats:
        clicks = self.scenario.rewards == "clicks"
        return (noise < mean).astype(np.float64) if clicks else mean + noise

    def totals(self) -> list[dict[str, float]]:
        return [own_totals(each) for each in self._dynamics] or [{} for _ in self.worlds]

    def _stream(self, purpose: str) -> list[np.random.Generator]:
        if purpose not in self._streams:
            self._streams[purpose] = [generator(purpose, seed) for seed in self._seeds]
        return self._streams[purpose]

    def _draw(self, first: int) -> Moves:
        rounds = range(first, min(first + self._stretch, self.scenario.horizon))
        shape = (len(rounds), *self.shape)
        moves: Drawn = {name: np.broadcast_to(fixed, shape) for name, fixed in self._fixed.items()}
        moves["available"] = np.broadcast_to(np.ones(self.shape, dtype=bool), shape)
        if self.dynamic:
            moves |= self._changed(rounds)
        if "shelf" in moves:
            moves |= self._shelves.spread(moves["shelf"], moves["means"], "means" in self.drawn)
        elif 0 < self.scenario.offered < shape[-1]:
            moves["available"] = self._offered(moves["available"])
        if "available" in self.drawn:
            come = moves["available"].any(axis=0) & (self._arrival >= first)
            arrival = self._arrival.copy()
            arrival[come] = first + moves["available"][:, come].argmax(axis=0)
            moves["arrival"] = self._arrival = arrival
        if "user_means" in moves:
            moves["user_noise"] = self._noise("user noise", len(rounds))
        if (share := self.scenario.rated) < 1:
            moves["rates"] = self._lots("ratings", len(rounds)) < share
        return Moves(rounds, self._noise("noise", len(rounds)), outside=self.outside, **moves)

    def _changed(self, rounds: range) -> Drawn:
        streams = zip(self._dynamics, self._stream("conditions"), strict=True)
        runs = [drawn_conditions(each, self.worlds[0], rounds, rng) for each, rng in streams]
        layouts = [{name: array.shape[1:] for name, array in drawn.items()} for drawn in runs]
        fields = self.drawn = self.drawn if rounds.start else layouts[0]
        if any(layout != fields for layout in layouts):
            raise InputError("Dynamics.conditions must always fill the same fields and shapes")
        # Features are large, so they are put together one round at a time, and only if seen.
        changed: Drawn = {n: [drawn[n] for drawn in runs] for n in fields}
        features = {side: changed.pop(side) for side in SIDES if side in fields}
        for name, parts in changed.items():
            changed[name] = np.ascontiguousarray(np.stack(parts, axis=1))
        _require_click_rates(self.scenario, changed.get("means"), changed.get("user_means"))
        return changed | {"features": features}

    def _offered(self, present: Mask) -> Mask:
        offered, available = self.scenario.offered, np.empty(present.shape, dtype=bool)
        for run, rng in enumerate(self._stream("offered")):
            lots = rng.random(present[:, run].shape)
            if self.dynamic:
                lots += ~present[:, run]
            available[:, run] = lots <= np.partition(lots, offered - 1)[:, [offered - 1]]
        return available & present

    def _lots(self, purpose: str, rounds: int) -> Floats:
        return np.column_stack([rng.random(rounds) for rng in self._stream(purpose)])

    def _noise(self, purpose: str, rounds: int) -> Floats:
        if self.scenario.rewards == "clicks":
            return self._lots(purpose, rounds)
        normal = np.array([rng.standard_normal(rounds) for rng in self._stream(purpose)])
        noise: Floats = np.multiply(normal.T, float(self.scenario.noise), order="C")
        return noise  # floats in rows, as the kernels take it


def _shapes(world: World) -> tuple[object, ...]:
    public = tuple((name, np.shape(value)) for name, value in world.public.items())
    parts = world.user_means is None, world.dynamics and world.dynamics.stretch
    return world.system_features.shape, world.user_features.shape, public, parts
