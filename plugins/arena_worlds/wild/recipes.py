"""From a draw number to the settings of its scenarios.

A draw is a Latin hypercube: every draw covers each range evenly and has each kind in the same
shares, and only the combinations differ.
"""

import functools
from typing import Any

import attrs
import numpy as np

SCENARIOS_PER_DRAW = 40
_STREAM = int.from_bytes(b"wild")


@attrs.frozen
class Recipe:
    """One scenario's settings. docs/wild.md says what each means."""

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


def log_scale(low: float, high: float, share: Any) -> Any:
    """The point that lies `share` of the way from low to high, in the logarithm."""
    return low * (high / low) ** share


def rounded(value: float) -> float:
    """Three digits, so that a platform's last bit cannot change a scenario."""
    return float(f"{value:.3g}")


@functools.lru_cache(maxsize=64)
def recipes(draw: int) -> tuple[Recipe, ...]:
    rng = np.random.default_rng([_STREAM, draw])
    count = SCENARIOS_PER_DRAW

    def shares(head_start: Any = 0.0) -> Any:
        """One number from each fortieth of (0, 1), shuffled."""
        ranks = (rng.random(count) + head_start).argsort().argsort()
        return (ranks + rng.random(count)) / count

    def between(low: float, high: float) -> Any:
        return log_scale(low, high, shares())

    def kinds(counts: dict[str, int]) -> Any:
        return np.repeat(list(counts), list(counts.values()))[rng.random(count).argsort()]

    arms, user_dim = between(4, 200).round(), between(2, 24).round()
    rewards = kinds({"gaussian": 30, "clicks": 10})
    clicks = rewards == "clicks"
    click_rate = np.zeros(count)
    click_rate[clicks] = log_scale(0.01, 0.5, (np.arange(10) + rng.random(10)) / 10)
    spread = np.where(clicks, click_rate * between(0.2, 0.6), between(0.02, 20))
    sign = kinds({"0": 14, "1": 21, "-1": 5}).astype(int)
    whole_pool = kinds({"all": 27, "some": 13}) == "all"
    shelf = np.clip((arms * between(0.1, 0.7)).round(), 2, arms - 1)

    columns = {
        "arms": arms,
        "user_dim": user_dim,
        "system_dim": np.minimum(np.ceil(user_dim * between(1.5, 15)), 120),
        "user_features": kinds({"complete": 26, "partial": 8, "indices": 6}),
        "system_features": kinds(
            {"mixed": 10, "padded": 7, "categories": 5, "indices": 8, "blurred": 6, "same": 4}
        ),
        "structure": kinds({"gaussian": 12, "clusters": 8, "tags": 7, "positive": 7, "uneven": 6}),
        "system_length": between(0.5, 3),
        "imperfection": between(0.15, 0.6),
        "shape": kinds({"bell": 16, "long-tail": 9, "standout": 7, "close-race": 8}),
        "rewards": rewards,
        "level": np.where(clicks, click_rate, sign * spread * between(0.5, 10)),
        "spread": spread,
        "noise": np.where(clicks, 0.0, spread * between(0.05, 4)),
        # Clicks say little each, so platforms that count them run longer.
        "horizon": log_scale(250, 12_000, shares(head_start=0.5 * clicks)).round(-1),
        "offered": np.where(whole_pool, 0, shelf),
        "user": kinds(
            {"myopic": 14, "logit": 5, "forgetful": 5, "biased": 5}
            | {"money-scaled": 7, "inflating": 4}
        ),
        "strength": shares(),
        "regularization": between(0.01, 3),
    }
    plain: dict[Any, Any] = {int: int, float: rounded, str: str}
    return tuple(
        Recipe(**{f.name: plain[f.type](columns[f.name][number]) for f in attrs.fields(Recipe)})
        for number in range(count)
    )
