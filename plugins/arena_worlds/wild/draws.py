"""From a version and a draw number to the settings of forty scenarios.

The order of the lines decides which random numbers each gets, so it is frozen too.
"""

import functools
from typing import Any

import numpy as np

from arena_worlds.wild.recipes import Hypercube, Recipe, log_scale, rows


@functools.lru_cache(maxsize=64)
def recipes(version: int, draw: int) -> tuple[Recipe, ...]:
    stream, columns = {1: (b"wild", _version_1), 2: (b"wild 2", _version_2)}[version]
    return rows(columns(Hypercube(np.random.default_rng([int.from_bytes(stream), draw]))))


def _version_1(cube: Hypercube) -> dict[str, Any]:
    rng, shares, between, kinds = cube.rng, cube.shares, cube.between, cube.kinds
    arms, user_dim = between(4, 200).round(), between(2, 24).round()
    rewards = kinds({"gaussian": 30, "clicks": 10})
    clicks = rewards == "clicks"
    click_rate = np.zeros(len(clicks))
    click_rate[clicks] = log_scale(0.01, 0.5, (np.arange(10) + rng.random(10)) / 10)
    spread = np.where(clicks, click_rate * between(0.2, 0.6), between(0.02, 20))
    sign = kinds({"0": 14, "1": 21, "-1": 5}).astype(int)
    whole_pool = kinds({"all": 27, "some": 13}) == "all"
    shelf = np.clip((arms * between(0.1, 0.7)).round(), 2, arms - 1)

    return {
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


def _version_2(cube: Hypercube) -> dict[str, Any]:
    arms = _arms(cube)
    rewards = _rewards(cube)
    clicks = rewards["rewards"] == "clicks"
    # Clicks say little each, so platforms that count them run longer.
    horizon = log_scale(60, 8000, cube.shares(head_start=0.5 * clicks)).round(-1)
    return arms | rewards | _people(cube) | {"horizon": horizon}


def _arms(cube: Hypercube) -> dict[str, Any]:
    """The arms, what each side sees of them, and the shape of their means."""
    between, kinds = cube.between, cube.kinds
    two = kinds({"two": 4}) == "two"
    arms = np.where(two, 2, between(3, 200, ~two).round())
    # A needle needs a haystack, and among a few arms any means are linear.
    many = arms >= 12
    needle = kinds({"needle": 4}, many) == "needle"
    link = kinds({"unrelated": 2}, needle) + kinds({"curved": 4, "unrelated": 2}, many & ~needle)
    linear = link == ""
    user_dim = np.minimum(between(2, 24).round(), np.where(linear, 24, arms // 4))
    system_dim = np.minimum(np.ceil(user_dim * between(1.5, 15)), np.where(linear, 120, arms // 2))
    shelf = kinds({"shelf": 10}, arms >= 5) == "shelf"
    offered = np.clip((arms * between(0.1, 0.7, shelf)).round(), 2, None)
    shapes = {"bell": 15, "long-tail": 9, "standout": 5, "close-race": 7}
    return {
        "arms": arms,
        "offered": offered * shelf,
        "user_dim": user_dim,
        "system_dim": system_dim,
        "user_features": kinds({"complete": 24, "partial": 7, "indices": 9}),
        "system_features": kinds(
            {"mixed": 9, "padded": 7, "categories": 4, "indices": 10, "blurred": 6, "same": 4}
        ),
        "structure": kinds({"gaussian": 12, "clusters": 8, "tags": 7, "positive": 7, "uneven": 6}),
        "system_length": between(0.5, 3),
        "imperfection": between(0.15, 0.6),
        "shape": np.where(needle, "needle", kinds(shapes, ~needle)),
        "link": np.where(linear, "linear", link),
    }


def _rewards(cube: Hypercube) -> dict[str, Any]:
    """Their level and noise, what the user expects of them, and what disturbs them."""
    between, kinds = cube.between, cube.kinds
    height = kinds({"clicks": 8, "zero": 6, "low": 12, "high": 14})
    clicks, zero, low, high = (height == name for name in ("clicks", "zero", "low", "high"))
    rate = between(0.02, 0.5, clicks)
    spread = rate * between(0.2, 0.6, clicks) + between(0.02, 20, ~clicks)
    sign = np.where(kinds({"negative": 5}, low | high) == "negative", -1, 1)
    level = rate + sign * spread * (between(0.5, 10, low) + between(10, 1000, high))

    prior = (
        kinds({"near": 4, "zero": 4}, clicks)
        + kinds({"near": 4, "below": 1, "above": 1}, zero)
        + kinds({"near": 5, "zero": 5, "below": 1, "above": 1}, low)
        + kinds({"near": 8, "zero": 4, "below": 1, "above": 1}, high)
    )
    near, below, above = (prior == name for name in ("near", "below", "above"))
    prior_error = (2 * cube.shares(near) - 1) * near + between(2, 30, above) - between(2, 30, below)

    shocks = kinds({"weekends": 3, "bursts": 2, "trend": 2, "wander": 2}, rest="none")
    errors = kinds({"typos": 4, "freaks": 3}, ~clicks)
    typos, freaks = errors == "typos", errors == "freaks"
    stated = kinds({"low": 4, "high": 4}, ~clicks)
    misjudged = between(1.5, 4, stated != "")
    return {
        "rewards": np.where(clicks, "clicks", "gaussian"),
        "level": level,
        "spread": spread,
        "noise": spread * between(0.05, 4, ~clicks),
        "stated_noise": np.maximum(misjudged, 1) ** np.where(stated == "low", -1, 1),
        "prior": prior,
        "prior_error": prior_error,
        "shocks": shocks,
        "shock_size": between(1, 20, shocks != "none"),
        "errors": np.where(typos | freaks, errors, "none"),
        "error_count": between(1, 6, typos | freaks).round(),
        "error_size": between(30, 10_000, typos) + between(5, 30, freaks),
    }


def _people(cube: Hypercube) -> dict[str, Any]:
    """Who chooses, and whether what they want stays the same."""
    between, kinds = cube.between, cube.kinds
    drifts = {"jumps": 3, "glide": 2, "upsets": 2}
    game = kinds(drifts | {"crowd": 3, "unequal crowd": 3, "interests": 3}, rest="steady")
    crowd, interests = np.isin(game, ["crowd", "unequal crowd"]), game == "interests"
    quirks = {"logit": 2, "forgetful": 3, "biased": 2, "money-scaled": 4, "inflating": 2}
    quirks |= {"habit-forming": 3, "whimsical": 2, "small-sum-blind": 2, "deal-loving": 2}
    drift = np.isin(game, list(drifts))
    departure = between(0.5, 1, drift) + between(0.2, 1, crowd) + between(0.8, 1, interests)
    # A habit belongs to one person, and tolls are counted for someone who takes money at par.
    user = (
        kinds(quirks | {"sample-mean": 3}, ~crowd & ~interests, rest="myopic")
        + kinds({"whimsical": 1, "small-sum-blind": 1, "deal-loving": 1}, crowd, rest="myopic")
        + kinds({"informed": 1, "sample-mean": 1}, interests, rest="myopic")
    )
    return {
        "game": game,
        "departure": departure,
        "people": between(5, 500, crowd).round(),
        "user": user,
        "strength": cube.shares(),
        "regularization": between(0.01, 3),
    }
