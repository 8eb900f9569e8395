"""One generated scenario."""

from collections.abc import Callable
from typing import Any, Self

import attrs
import numpy as np

from arena_worlds.wild.axes import USUAL, axis_values
from arena_worlds.wild.draws import recipes
from arena_worlds.wild.people import make_user
from arena_worlds.wild.recipes import SCENARIOS_PER_DRAW, Recipe
from arena_worlds.wild.worlds import make_world
from incentive_arena import Scenario, UserModel, World, parameter
from incentive_arena.support import MAX_HORIZON


def _drawn(read: Callable[[Recipe], Any]) -> Any:
    """A field that the draw fixes."""
    default = attrs.Factory(lambda wild: read(wild.recipe), takes_self=True)
    return attrs.field(init=False, default=default)


@attrs.frozen(kw_only=True)
class Wild(Scenario):
    """A generated scenario: one of the forty in a draw of the wild suite."""

    draw: int = parameter(0, "Picks the forty scenarios; 0 is the board's.", at_least=0)
    number: int = parameter(0, "Which of them.", at_least=0, below=SCENARIOS_PER_DRAW)
    horizon: int = parameter(0, "Rounds in a run; 0 is as drawn.", at_least=0, at_most=MAX_HORIZON)
    version: int = parameter(2, "The generator's version.", at_least=1, at_most=2, formerly=1)
    user: UserModel = _drawn(make_user)
    rewards: str = _drawn(lambda recipe: recipe.rewards)
    noise: float = _drawn(lambda recipe: recipe.noise)
    offered: int = _drawn(lambda recipe: recipe.offered)

    @property
    def recipe(self) -> Recipe:
        # attrs validates only after it has made the drawn fields, which need these three.
        fields: Any = attrs.fields(Wild)
        for field in (fields.draw, fields.number, fields.version):
            field.validator(self, field, getattr(self, field.name))
        return recipes(self.version, self.draw)[self.number]

    @property
    def is_held_out(self) -> bool:
        return self.draw == 0

    @property
    def noise_scale(self) -> float:
        return super().noise_scale * self.recipe.stated_noise

    def prepare(self) -> Self:
        r = self.recipe
        noise = "as clicks" if r.rewards == "clicks" else f"with noise {r.noise:g}"
        shelf = f", {r.offered} on offer" if r.offered else ""
        description = (
            f"{r.arms} arms{shelf}; means of {r.level:g} ± {r.spread:g} {noise}; {r.user} user; "
            f"the user's features are {r.user_features} and the system's {r.system_features}."
        )
        axes = self.axis_values()
        if unusual := [
            f"{a}: {axes[a]}" for a, usual in USUAL.items() if axes.get(a, usual) != usual
        ]:
            description += f" Also {'; '.join(unusual)}."
        return attrs.evolve(
            self, horizon=self.horizon or r.horizon, description=self.description or description
        )

    def world(self, rng: np.random.Generator) -> World:
        # A stream of its own, so that no two scenarios share a world's luck on the same seed.
        own = np.random.default_rng([self.draw, self.number, int(rng.integers(2**63))])
        return make_world(self.recipe, self.horizon or self.recipe.horizon, own)

    def axis_values(self) -> dict[str, str]:
        return axis_values(self.recipe, self.horizon or self.recipe.horizon, self.version)
