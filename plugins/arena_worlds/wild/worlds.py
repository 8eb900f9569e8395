"""From a recipe and a seed to a world."""

import attrs
import numpy as np
from numpy.random import Generator

from arena_worlds.wild.changes import Changes, drifting, shocks
from arena_worlds.wild.recipes import Recipe
from incentive_arena import Floats, World, index_features


def make_world(recipe: Recipe, horizon: int, rng: Generator) -> World:
    raw = _attributes(recipe.structure, recipe.arms, recipe.user_dim, rng)
    theta = rng.standard_normal(recipe.user_dim)
    theta /= np.linalg.norm(theta)
    score = raw @ theta
    merit = _linked(recipe.link, _standardised(score), rng)
    quality = _standardised(_shaped(recipe.shape, merit))
    attributes = raw
    if recipe.link == "linear":
        # Moving each arm along theta keeps the reshaped quality linear in its attributes.
        attributes = _of_length(raw + np.outer(quality * score.std() - score, theta), 1.0)
    if recipe.user_features == "partial":
        quality = _standardised(quality + recipe.imperfection * rng.standard_normal(recipe.arms))

    def finished(features: Floats, length: float) -> Floats:
        if recipe.level:
            features = np.column_stack([_of_length(features, 1.0), np.ones(recipe.arms)])
        return _of_length(features, length)

    user = system = index_features(recipe.arms)
    if recipe.user_features != "indices":
        user = finished(attributes, 1.0)
    if recipe.system_features != "indices":
        system = finished(_system_view(recipe, attributes, rng), recipe.system_length)
    world = World(system, user, _means(recipe, quality))
    return _with_departures(world, recipe, horizon, quality, attributes, rng)


def _with_departures(
    world: World, recipe: Recipe, horizon: int, quality: Floats, attributes: Floats, rng: Generator
) -> World:
    """Add the ways in which the recipe departs from one user, one reward and fixed means."""

    def another_quality() -> Floats:
        """As another taste for the attributes would have it, in the recipe's share."""
        other = _standardised(attributes @ rng.standard_normal(recipe.user_dim))
        mixed: Floats = (1 - recipe.departure**2) ** 0.5 * quality + recipe.departure * other
        return mixed

    periods = _means(recipe, drifting(recipe, quality, another_quality, rng))
    user_means = _means(recipe, another_quality()) if recipe.game == "interests" else None
    changes = Changes(recipe, horizon, periods, user_means, shocks(recipe.shocks, rng))
    if recipe.people:
        leanings = rng.standard_normal((recipe.people, recipe.user_dim))
        changes.tastes = recipe.departure * recipe.spread * leanings @ attributes.T
    if recipe.game == "unequal crowd":
        changes.money_values = np.exp(0.7 * rng.standard_normal(recipe.people))
    still = recipe.game in ("steady", "interests") and recipe.shocks == "none"
    dynamics = None if still else changes
    return attrs.evolve(world, means=periods[0], user_means=user_means, dynamics=dynamics)


def _attributes(structure: str, arms: int, dim: int, rng: Generator) -> Floats:
    normal = rng.standard_normal((arms, dim))
    if structure == "clusters":
        centres = rng.standard_normal((max(2, round(arms**0.5)), dim))
        normal = centres[rng.integers(len(centres), size=arms)] + 0.25 * normal
    elif structure == "tags":
        # The jitter tells apart arms that have the same tags.
        normal = (rng.random((arms, dim)) < min(0.5, 3 / dim)) + 0.05 * normal
    elif structure == "positive":
        normal = np.abs(normal + rng.standard_normal((arms, 1)))
    elif structure == "uneven":
        normal *= np.exp(0.5 * rng.standard_normal((arms, 1))) / np.arange(1, dim + 1)
    return _of_length(normal, 1.0)


def _linked(link: str, score: Floats, rng: Generator) -> Floats:
    if link == "curved":
        return _standardised(np.cos(2 * score + 2 * np.pi * rng.random()))
    if link == "unrelated":
        return _standardised(rng.standard_normal(len(score)))
    return score


def _shaped(shape: str, score: Floats) -> Floats:
    if shape == "long-tail":
        return np.exp(score)
    if shape == "close-race":
        return -np.exp(-score)
    if shape == "standout":
        return np.where(score == score.max(), score + 2.0, score)
    if shape == "needle":
        return np.where(score == score.max(), 1.0, 0.01 * score)
    return score


def _system_view(recipe: Recipe, attributes: Floats, rng: Generator) -> Floats:
    arms, dim = attributes.shape
    if recipe.system_features == "same":
        return attributes
    if recipe.system_features == "blurred":
        return rng.normal(attributes, 2 * recipe.imperfection / dim**0.5)
    if recipe.system_features == "categories":
        count = max(2, recipe.system_dim // dim)
        attitudes = np.copysign(0.5 + rng.random(count), rng.standard_normal(count))
        blocks = np.eye(count)[rng.integers(count, size=arms)] / attitudes
        crossed: Floats = (blocks[:, :, None] * attributes[:, None, :]).reshape(arms, -1)
        return crossed
    extra = recipe.system_dim - dim
    useless = _attributes(recipe.structure, arms, extra, rng) * (extra / dim) ** 0.5
    padded: Floats = np.hstack([attributes, useless])[:, rng.random(recipe.system_dim).argsort()]
    if recipe.system_features == "padded":
        return padded
    q, r = np.linalg.qr(rng.standard_normal((recipe.system_dim, recipe.system_dim)))
    rotation: Floats = q * np.sign(r.diagonal())  # the signs make it the same with any LAPACK
    return padded @ rotation


def _means(recipe: Recipe, quality: Floats) -> Floats:
    spread = recipe.spread
    if recipe.rewards == "clicks":
        room = min(recipe.level / -quality.min(), (1 - recipe.level) / quality.max())
        spread = min(spread, 0.95 * room)
    return recipe.level + spread * quality


def _standardised(values: Floats) -> Floats:
    standard: Floats = (values - values.mean()) / values.std()
    return standard


def _of_length(rows: Floats, length: float) -> Floats:
    """`rows`, all scaled alike to that root-mean-square length."""
    scaled: Floats = rows * (length * len(rows) ** 0.5 / np.linalg.norm(rows))
    return scaled
