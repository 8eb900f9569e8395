"""One generated scenario, and where it lies along each axis."""

import bisect
from collections.abc import Callable
from typing import Any, Self

import attrs
import numpy as np

from arena_worlds import users
from arena_worlds.wild.recipes import SCENARIOS_PER_DRAW, Recipe, log_scale, recipes, rounded
from arena_worlds.wild.worlds import make_world
from incentive_arena import MAX_HORIZON, Scenario, UserModel, World, parameter


def _user(recipe: Recipe) -> UserModel:
    def between(mild: float, strong: float, unit: float = 1.0) -> float:
        return rounded(unit * log_scale(mild, strong, recipe.strength))

    penalty = recipe.regularization
    return {
        "myopic": users.Myopic(penalty),
        "logit": users.Logit(penalty, temperature=between(0.01, 0.3, recipe.spread)),
        "forgetful": users.Forgetful(penalty, period=round(between(500, 25))),
        "biased": users.Biased(penalty, taste=between(0.05, 0.8, recipe.spread)),
        "money-scaled": users.MoneyScaled(penalty, value=between(4, 0.1)),
        "inflating": users.Inflating(penalty, inflation=between(0.2, 2)),
    }[recipe.user]


def _drawn(read: Callable[[Recipe], Any]) -> Any:
    """A field that the draw fixes."""
    default = attrs.Factory(lambda wild: read(wild.recipe), takes_self=True)
    return attrs.field(init=False, default=default)


def _band(value: float, limits: list[float], *names: str) -> str:
    return names[bisect.bisect_right(limits, value)]


@attrs.frozen(kw_only=True)
class Wild(Scenario):
    """A generated scenario: one of the forty in a draw of the wild suite."""

    draw: int = parameter(0, "Picks the forty scenarios; 0 is the board's.", at_least=0)
    number: int = parameter(0, "Which of them.", at_least=0, below=SCENARIOS_PER_DRAW)
    horizon: int = parameter(0, "Rounds in a run; 0 is as drawn.", at_least=0, at_most=MAX_HORIZON)
    user: UserModel = _drawn(_user)
    rewards: str = _drawn(lambda recipe: recipe.rewards)
    noise: float = _drawn(lambda recipe: recipe.noise)
    offered: int = _drawn(lambda recipe: recipe.offered)

    @property
    def recipe(self) -> Recipe:
        # attrs validates only after it has made the drawn fields, which need these two.
        fields: Any = attrs.fields(Wild)
        for field in (fields.draw, fields.number):
            field.validator(self, field, getattr(self, field.name))
        return recipes(self.draw)[self.number]

    @property
    def is_held_out(self) -> bool:
        return self.draw == 0

    def prepare(self) -> Self:
        r = self.recipe
        noise = "as clicks" if r.rewards == "clicks" else f"with noise {r.noise:g}"
        shelf = f", {r.offered} on offer" if r.offered else ""
        description = (
            f"{r.arms} arms{shelf}; means of {r.level:g} ± {r.spread:g} {noise}; {r.user} user; "
            f"the user's features are {r.user_features} and the system's {r.system_features}."
        )
        return attrs.evolve(
            self, horizon=self.horizon or r.horizon, description=self.description or description
        )

    def world(self, rng: np.random.Generator) -> World:
        # A stream of its own, so that no two scenarios share a world's luck on the same seed.
        own = np.random.default_rng([self.draw, self.number, int(rng.integers(2**63))])
        return make_world(self.recipe, own)

    def axis_values(self) -> dict[str, str]:
        r = self.recipe
        clicks = r.rewards == "clicks"
        noise = (r.level * (1 - r.level)) ** 0.5 if clicks else r.noise
        system_dim = {"indices": r.arms, "same": r.user_dim, "blurred": r.user_dim}.get(
            r.system_features, r.system_dim
        )
        user_dim = r.arms if r.user_features == "indices" else r.user_dim
        strength = _band(r.strength, [0.5], "mild", "strong")
        if r.user == "money-scaled":
            strength = _band(r.strength, [0.376], "cheap money", "dear money")  # where value is 1
        return {
            "arms": _band(r.arms, [15, 55], "few", "some", "many"),
            "user dimensions": _band(user_dim, [5, 12], "few", "some", "many"),
            "system dimensions": _band(system_dim, [12, 40], "few", "some", "many"),
            "user features": r.user_features,
            "system features": r.system_features,
            "structure": r.structure,
            "means": r.shape,
            "level": _band(r.level / r.spread, [0, 0.1, 2.5], "negative", "zero", "low", "high"),
            "scale": _band(r.spread, [0.1, 1.5], "small", "medium", "large"),
            "noise": _band(noise / r.spread, [0.3, 1.5], "quiet", "medium", "loud"),
            "rewards": _band(r.level, [0.07], "rare clicks", "clicks") if clicks else "gaussian",
            "horizon": _band(self.horizon or r.horizon, [900, 3300], "short", "medium", "long"),
            "on offer": "some" if r.offered else "all",
            "user": r.user,
            "user's quirk": "none" if r.user == "myopic" else strength,
        }
