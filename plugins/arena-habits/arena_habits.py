"""A third-party plugin that adds a user model and a feature map.

Try: arena compare --scenario paper:user=habitual,features=brands
"""

import attrs
import numpy as np

from incentive_arena import (
    FeatureMap,
    Floats,
    Outcome,
    Ridge,
    Setting,
    UserModel,
    hookimpl,
    parameter,
)


@attrs.define
class Habitual(UserModel):
    """Learns by ridge regression, but dislikes leaving the arm pulled last."""

    handles = ("drift", "people", "interests", "walk-aways", "unrated")

    inertia: float = parameter(0.05, "What it takes to make the user switch.", at_least=0)

    def start(self, setting: Setting) -> None:
        self.ridge = Ridge(setting.features, regularization=0.1)
        self.habit = np.zeros(len(setting.features))

    def estimates(self) -> Floats:
        return self.ridge.means + self.habit

    def observe(self, outcome: Outcome) -> None:
        self.ridge.update(outcome.arm, outcome.reward, where=outcome.rated)
        if outcome.bought:  # someone who walks away keeps their habit
            self.habit[:] = 0.0
            self.habit[outcome.arm] = self.inertia


@attrs.frozen
class Brands(FeatureMap):
    """The system sees a few products under many brand names, which the user sees through."""

    products: int = parameter(10, "Distinct products among the arms.", at_least=2)

    def views(self, arms: Floats, user_dim: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        product = rng.permutation(len(arms)) % self.products
        substance = arms[product, :user_dim]
        system = np.column_stack([substance, arms[:, user_dim:]])
        scale = np.linalg.norm(system, axis=1).max()
        return system / scale, substance / scale


@hookimpl
def arena_user_models() -> dict[str, UserModel]:
    return {"habitual": Habitual()}


@hookimpl
def arena_feature_maps() -> dict[str, FeatureMap]:
    return {"brands": Brands()}
