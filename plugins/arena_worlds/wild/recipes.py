"""The settings of one scenario, and the Latin hypercube from which a draw takes forty."""

from typing import Any

import attrs
import numpy as np

SCENARIOS_PER_DRAW = 40
_ALL = np.ones(SCENARIOS_PER_DRAW, dtype=bool)


@attrs.frozen
class Recipe:
    """One scenario's settings. docs/wild.md has the outline, and draws.py the ranges."""

    arms: int
    user_dim: int
    system_dim: int
    user_features: str
    system_features: str
    structure: str
    system_length: float
    imperfection: float
    shape: str
    rewards: str
    level: float
    spread: float
    noise: float
    horizon: int
    offered: int
    user: str
    strength: float
    regularization: float
    # Version 1 leaves the rest at their defaults.
    link: str = "linear"
    prior: str = "zero"
    prior_error: float = 0.0
    """The user's prior less the level, in spreads, unless the prior is zero."""
    game: str = "steady"
    departure: float = 0.0
    """How far the game departs from a steady one, from 0 to 1."""
    people: int = 0
    shocks: str = "none"
    shock_size: float = 0.0
    errors: str = "none"
    error_count: int = 0
    error_size: float = 0.0
    stated_noise: float = 1.0
    """The noise that both sides are told, over the real one."""

    @property
    def user_prior(self) -> float:
        return 0.0 if self.prior == "zero" else self.level + self.prior_error * self.spread


def log_scale(low: float, high: float, share: Any) -> Any:
    """The point that lies `share` of the way from low to high, in the logarithm."""
    return low * (high / low) ** share


def rounded(value: float) -> float:
    """Three digits, so that a platform's last bit cannot change a scenario."""
    return float(f"{value:.3g}")


@attrs.frozen
class Hypercube:
    """Makes columns of settings, each with one value for every scenario of a draw.

    Every draw covers each range evenly and has each kind in the same shares, and only the
    combinations differ. `among` keeps a column to some scenarios, and leaves 0 or "" for the rest.
    """

    rng: np.random.Generator

    def shares(self, among: Any = _ALL, head_start: Any = 0.0) -> Any:
        """One number from each of as many equal parts of (0, 1), shuffled."""
        count, column = among.sum(), np.zeros(SCENARIOS_PER_DRAW)
        ranks = (self.rng.random(count) + head_start).argsort().argsort()
        column[among] = (ranks + self.rng.random(count)) / count
        return column

    def between(self, low: float, high: float, among: Any = _ALL) -> Any:
        return log_scale(low, high, self.shares(among)) * among

    def kinds(self, counts: dict[str, int], among: Any = _ALL, rest: str = "") -> Any:
        """So many of each kind, and `rest` for those of `among` that are left over."""
        names = [name for name, count in counts.items() for _ in range(count)]
        names += [rest] * (among.sum() - len(names))
        column = np.full(SCENARIOS_PER_DRAW, "", dtype=object)
        column[among] = np.array(names, dtype=object)[self.rng.random(len(names)).argsort()]
        return column


def rows(columns: dict[str, Any]) -> tuple[Recipe, ...]:
    plain: dict[Any, Any] = {int: int, float: rounded, str: str}
    fields = attrs.fields_dict(Recipe)
    return tuple(
        Recipe(**{name: plain[fields[name].type](each[number]) for name, each in columns.items()})
        for number in range(SCENARIOS_PER_DRAW)
    )
