"""Where runs take place: worlds, and the feature maps and scenarios that make them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Self

import attrs
import numpy as np

from incentive_arena.errors import InputError
from incentive_arena.protocol.changes import Dynamics
from incentive_arena.protocol.component import Component
from incentive_arena.protocol.limits import AUDIT_RUNS, MAX_ARMS, MAX_DIM, MAX_HORIZON
from incentive_arena.protocol.parameters import parameter
from incentive_arena.protocol.players import UserModel
from incentive_arena.toolkit.arrays import Floats, are_index_features

_LONGEST_DELAY = 100_000


def _floats(values: Any) -> Floats:
    return np.asarray(values, dtype=np.float64)


@attrs.frozen(eq=False)
class World:
    """One seed's arms, as each side sees them and as they are."""

    system_features: Floats = attrs.field(converter=_floats)
    """(arms, d_v)"""
    user_features: Floats = attrs.field(converter=_floats)
    """(arms, d_x)"""
    means: Floats = attrs.field(converter=_floats)
    """(arms,): the true expected rewards."""
    user_means: Floats | None = attrs.field(
        default=None, converter=attrs.converters.optional(_floats), kw_only=True
    )
    """(arms,): the user's own expected rewards, where they differ from the system's."""
    dynamics: Dynamics | None = attrs.field(default=None, kw_only=True)
    """How all this changes from round to round, and what the scenario counts."""
    public: Mapping[str, Floats] = attrs.field(factory=dict, kw_only=True)
    """Arrays that both sides are given as `setting.public`."""
    arm_ids: Sequence[str] | None = attrs.field(default=None, kw_only=True)
    """The arms' real names, for traces. No policy sees them, and no results file holds them."""

    def __attrs_post_init__(self) -> None:
        if self.means.ndim != 1 or not 2 <= self.means.size <= MAX_ARMS:
            raise InputError(f"a world needs 2 to {MAX_ARMS:,} means, got shape {self.means.shape}")
        for name, means in [("means", self.means), ("user_means", self.user_means)]:
            if means is not None and not np.isfinite(means).all():
                raise InputError(f"a world's {name} must be finite")
        for name, each in [("user_means", self.user_means), ("arm_ids", self.arm_ids)]:
            if each is not None and np.shape(each) != self.means.shape:
                raise InputError(f"a world needs {self.means.size} {name}, got {np.shape(each)}")
        for side, features in [("system", self.system_features), ("user", self.user_features)]:
            if features.shape[:-1] != self.means.shape:
                raise InputError(
                    f"{side} features need one row for each of {self.means.size} arms, "
                    f"got shape {features.shape}"
                )
            if are_index_features(features):
                continue
            if not 1 <= features.shape[1] <= MAX_DIM or not np.isfinite(features).all():
                raise InputError(f"{side} features must be finite, in 1 to {MAX_DIM:,} dimensions")


class FeatureMap(Component, ABC):
    """Makes the information gap: two views of the same arms."""

    @abstractmethod
    def views(self, arms: Floats, user_dim: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """The system's features and the user's, from the arms' raw attributes (arms, d)."""


def _require_user(scenario: object, field: object, user: Any) -> None:
    if not isinstance(user, UserModel):
        raise InputError(
            f"a scenario's user must be a UserModel instance, such as "
            f"arena_worlds.users.Myopic(); got {user!r}"
        )


@attrs.frozen(kw_only=True)
class Scenario(Component, ABC):
    """Fixes the arms, the user model, the noise and the horizon."""

    user: UserModel = attrs.field(validator=_require_user, metadata={"help": "The user model."})
    horizon: int = parameter(10_000, "Rounds in a run.", at_least=1, at_most=MAX_HORIZON)
    rewards: str = parameter(
        "gaussian", "gaussian (mean plus noise) or clicks (0 or 1).", choices=("gaussian", "clicks")
    )
    noise: float = parameter(0.1, "Standard deviation of Gaussian rewards.", at_least=0)
    offered: int = parameter(0, "Arms on offer, drawn anew each round; 0 offers all.", at_least=0)
    delay: int = parameter(
        0, "Rounds until both sides learn a reward.", at_least=0, at_most=_LONGEST_DELAY
    )
    outside: float | None = parameter(
        None, "What walking away is worth, in reward; none: nobody can.", above=-1e50, below=1e50
    )
    rated: float = parameter(
        1.0, "Share of pulls whose reward anyone but the buyer learns.", at_least=0, at_most=1
    )
    description: str = ""

    @abstractmethod
    def world(self, rng: np.random.Generator) -> World:
        """Draw one seed's world. Every seed's must have the same shapes."""

    def prepare(self) -> Self:
        """Read any files. This is called once per command, and workers get what it returns."""
        return self

    def notes(self) -> tuple[str, ...]:
        """What a reader of the results should know about the prepared scenario's data."""
        return ()

    def axis_values(self) -> dict[str, str]:
        """Where it lies among a suite's scenarios, such as {"arms": "few", "noise": "loud"}."""
        return {}

    @property
    def is_held_out(self) -> bool:
        """Whether its worlds score a board, so that no mechanism may be tuned on them."""
        return False

    @property
    def allows_pay(self) -> bool:
        """Whether there is money in its game. If not, offers are cut to advice, and audited."""
        return True

    @property
    def audit_runs(self) -> int:
        """The runs in the audit that a mechanism must pass for a rank, where there is no money."""
        return AUDIT_RUNS

    def posterior_means(self, pulls: Floats, rewards: Floats) -> Floats | None:
        """Each arm's exact expected mean after that many pulls with that total reward, if known.

        The arms are on the last axis. With it, an audit needs fewer runs.
        """
        return None

    @property
    def noise_scale(self) -> float:
        """The sub-Gaussian scale of a reward; for a number in [0, 1] that is one half."""
        return 0.5 if self.rewards == "clicks" else self.noise
