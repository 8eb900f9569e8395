"""What a campaign is created with, and what its policy is told before the first round."""

import math
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

import attrs
import numpy as np

from incentive_arena.campaign.log import Event, decoded
from incentive_arena.engine.nature import draw_ties
from incentive_arena.engine.players import Policies, Policy
from incentive_arena.engine.sides import Side
from incentive_arena.errors import InputError
from incentive_arena.protocol.players import CompensationPolicy
from incentive_arena.protocol.rounds import tie_order
from incentive_arena.toolkit.arrays import Floats, Ints, index_features
from incentive_arena.toolkit.streams import Rng


@attrs.frozen
class Terms:
    """What is fixed when a campaign is created."""

    arms: int
    noise: float
    horizon: int
    price: float
    seed: int
    public: dict[str, Any]
    budget: float | None = None
    """Before any top-up."""
    expires: float | None = None
    per_person: float | None = None
    unit: float | None = None
    rewards: Sequence[float] | None = None
    max_payment: float | None = None
    """For the arms that have none of their own."""
    outside: float | None = None

    def side(self, rows: Sequence[Floats], start: Start) -> Side:
        """With zeros as the features of the places that no arm has yet."""
        pool = np.zeros((start.pool, len(rows[0]))) if rows else index_features(start.pool)
        if rows:
            pool[: len(rows)] = rows
        # The first arms keep their order as the pool grows, so that old ties fall as they did.
        ties: Ints = tie_order(np.arange(1, start.pool + 1)[None])
        first = min(self.arms, start.pool)
        ties[:, :first] = draw_ties(first, [self.seed])
        return Side([pool], frozenset(start.changes), ties)

    def started(self, policy: CompensationPolicy, side: Side) -> Policy:
        public = {name: np.array([values]) for name, values in self.public.items()}
        for name, axes in policy.needs.items() if isinstance(policy.needs, Mapping) else ():
            public[name] = self._fitted(name, axes, len(side.pool[0]))[None]
        rng = Rng.seeded(Policies.purpose, [self.seed])
        price = self.price if policy.sees_price else None
        outside = -math.inf if self.outside is None else self.outside
        setting = side.setting(self.horizon, self.noise, rng, public, price, outside)
        return Policies(policy, setting, [self.seed], [-1, -1]).as_one()

    def _fitted(self, name: str, axes: Sequence[str], pool: int) -> Floats:
        """A public array of the shape that a policy declares, with zeros for arms added since."""
        shape, by_arm = np.shape(self.public[name]), [axis == "arms" for axis in axes]
        if len(shape) != len(axes) or 0 in shape or set(compress(shape, by_arm)) - {self.arms}:
            wanted = " x ".join(f"{self.arms} arms" if axis == "arms" else axis for axis in axes)
            raise InputError(f"public {name} must hold numbers for {wanted}, got shape {shape}")
        spare = max(pool - self.arms, 0)
        padded = np.pad(self.public[name], [(0, each * spare) for each in by_arm])
        return padded[tuple(slice(pool if each else None) for each in by_arm)]


@attrs.frozen
class Start:
    """What a policy must know before its first round. To change it, the log is played again."""

    mechanism: str
    parameters: dict[str, Any]
    pool: int
    changes: list[str]
    version: int | None = None
    """The mechanism's. Release 0.2.0 recorded none."""

    @classmethod
    def of(cls, event: Event) -> Start:
        return cls(**decoded(event.details))
