"""What changes during a run: drift, shocks that all arms share, and who comes.

A run is cut into equal periods, and all that happens in them is drawn with the world. A round
then costs only a look-up, and a shorter horizon plays the same story faster.
"""

from collections.abc import Callable

import attrs
import numpy as np
from numpy.random import Generator

from arena_worlds.wild.recipes import Recipe
from incentive_arena import Conditions, Dynamics, Floats, Ints

_PERIODS = 200
_TIME = np.linspace(0, 1, _PERIODS)


def drifting(
    recipe: Recipe, quality: Floats, another: Callable[[], Floats], rng: Generator
) -> Floats:
    """(periods, arms): each arm's quality over the run. Without drift, there is one period."""
    if recipe.game not in ("jumps", "glide", "upsets"):
        return quality[None]
    periods = np.tile(quality, (_PERIODS, 1))
    for moment in np.sort(rng.uniform(0.15, 0.85, size=rng.integers(1, 4))):
        later = moment <= _TIME
        if recipe.game == "jumps":
            periods[later] = another()
        elif recipe.game == "glide":
            way = np.clip((_TIME - moment + 0.15) / 0.3, 0, 1)[:, None]
            periods += way * (another() - periods)
        else:
            # The best arm falls below the average, or another passes it.
            order, step = periods[-1].argsort(), recipe.departure
            if rng.random() < 0.5:
                periods[later, order[-1]] = periods[-1].mean() - step
            else:
                periods[later, rng.choice(order[:-1])] = periods[-1].max() + step
    return periods


def shocks(kind: str, rng: Generator) -> Floats:
    """(periods,): what all arms gain together over the run, from -1 to 1."""
    if kind == "weekends":
        days = np.arange(7 * rng.integers(2, 9)) + rng.integers(7)
        return (days % 7 >= 5).astype(np.float64)
    pattern = np.zeros(_PERIODS)
    if kind == "bursts":
        for start in rng.uniform(0, 0.9, size=3):
            during = (start <= _TIME) & (start + rng.uniform(0.02, 0.1) > _TIME)
            pattern[during] = rng.choice([-1, 1])
    elif kind == "trend":
        pattern += rng.choice([-1, 1]) * _TIME
    elif kind == "wander":
        walk = rng.standard_normal(_PERIODS).cumsum()
        pattern += walk / np.abs(walk).max()
    return pattern


@attrs.define(eq=False)
class Changes(Dynamics):
    stretch = 512

    recipe: Recipe
    horizon: int
    means: Floats
    """(periods, arms)"""
    user_means: Floats | None
    shocks: Floats
    tastes: Floats | None = None
    """(people, arms): how much more each person gets from each arm than its mean."""
    money_values: Floats | None = None

    def conditions(self, t: Ints, rng: Generator) -> Conditions:
        means = self.means[t * len(self.means) // self.horizon]
        shock = self.shocks[t * len(self.shocks) // self.horizon, None]
        common = self._shocked(means, shock)
        if self.tastes is None:
            user_means = None if self.user_means is None else self._shocked(self.user_means, shock)
            return Conditions(means=common, user_means=user_means)
        person = rng.integers(len(self.tastes), size=len(t))
        own = self._shocked(means + self.tastes[person], shock)
        money_value = None if self.money_values is None else self.money_values[person]
        return Conditions(means=own, person=person, traits=own - common, money_value=money_value)

    def _shocked(self, means: Floats, shock: Floats) -> Floats:
        if self.recipe.rewards != "clicks":
            return means + self.recipe.shock_size * self.recipe.spread * shock
        # A shock multiplies the odds of a click, so that rates stay between 0 and 1.
        rates = np.clip(means, 0, 1)
        raised = rates * (1 + self.recipe.shock_size / 10) ** shock
        shocked: Floats = raised / (raised + (1 - rates))
        return shocked
