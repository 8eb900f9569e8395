"""Kinds of information gap. In each, x = P v for some matrix P (Assumption 1)."""

import attrs
import numpy as np
from numpy.random import Generator

from incentive_arena import FeatureMap, Floats, index_features, parameter


def unit_rows(matrix: Floats) -> Floats:
    scaled: Floats = matrix / np.linalg.norm(matrix, axis=-1, keepdims=True)
    return scaled


@attrs.frozen
class RandomProjection(FeatureMap):
    """Figure 1: the user's features are a random projection of the system's."""

    rescale: bool = parameter(False, "Scale P to a largest singular value of 1, as Lemma 2 needs.")

    def views(self, arms: Floats, user_dim: int, rng: Generator) -> tuple[Floats, Floats]:
        projection = unit_rows(rng.standard_normal((user_dim, arms.shape[1])))
        if self.rescale:
            projection /= np.linalg.norm(projection, ord=2)
        return arms, arms @ projection.T


@attrs.frozen
class Indices(FeatureMap):
    """Figure 2: the user sees a random projection, and the system only tells the arms apart."""

    rescale: bool = parameter(False, "Scale P to a largest singular value of 1, as Lemma 2 needs.")

    def views(self, arms: Floats, user_dim: int, rng: Generator) -> tuple[Floats, Floats]:
        _, user = RandomProjection().views(arms, user_dim, rng)
        if self.rescale:
            user = user / np.linalg.norm(user, ord=2)  # with v = e_a, P is the user's features
        return index_features(len(arms)), user


@attrs.frozen
class UselessFeatures(FeatureMap):
    """A few of the system's features matter, and only the user knows which."""

    def views(self, arms: Floats, user_dim: int, rng: Generator) -> tuple[Floats, Floats]:
        return arms, arms[:, rng.permutation(arms.shape[1])[:user_dim]]


@attrs.frozen
class PrivateAttributes(FeatureMap):
    """The user crosses an item's properties with a private attitude to its category.

    There are system_dim // user_dim categories. The system sees each item's user_dim properties
    in its category's block of coordinates; the user sees them times that category's attitude.
    """

    def views(self, arms: Floats, user_dim: int, rng: Generator) -> tuple[Floats, Floats]:
        count, system_dim = arms.shape
        categories = system_dim // user_dim
        properties = unit_rows(arms[:, :user_dim])
        category = rng.integers(categories, size=count)
        attitudes = unit_rows(rng.standard_normal(categories))
        system = np.zeros((count, system_dim))
        blocks = category[:, None] * user_dim + np.arange(user_dim)
        np.put_along_axis(system, blocks, properties, axis=1)
        return system, attitudes[category, None] * properties


@attrs.frozen
class Identity(FeatureMap):
    """No gap: both sides see all system_dim features."""

    def views(self, arms: Floats, user_dim: int, rng: Generator) -> tuple[Floats, Floats]:
        return arms, arms
