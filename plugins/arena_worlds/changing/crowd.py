"""Many people with private tastes, after Chen, Frazier and Kempe (2018)."""

import attrs
import numpy as np

from arena_worlds.synthetic.feature_maps import unit_rows
from incentive_arena import (
    Conditions,
    Dynamics,
    Floats,
    Ints,
    Outcome,
    Scenario,
    Setting,
    UserModel,
    Visit,
    World,
    index_features,
    parameter,
    place,
)
from incentive_arena.support import require_memory

_PUBLIC_SAMPLE = 200
_NUMBERS_IN_A_STRETCH = 2**16


@attrs.frozen(kw_only=True)
class Crowd(Scenario):
    """Each round's person has private linear tastes. A pull shows all the arm's attributes."""

    arms: int = parameter(10, "Size of the pool.", at_least=2, at_most=300)
    attributes: int = parameter(4, "Attributes of an arm.", at_least=1, at_most=50)
    people: int = parameter(1000, "Size of the crowd.", at_least=1, at_most=10**8)
    quality_spread: float = parameter(
        0.0,
        "Shrinks arms by up to this share; at 0 each is some taste's best.",
        at_least=0,
        below=1,
    )
    money_spread: float = parameter(
        0.0, "Spread of the log of people's values of money (Han et al.).", at_least=0, at_most=5
    )
    signal_noise: float = parameter(0.3, "Error in the system's signal of that log.", at_least=0)

    def world(self, rng: np.random.Generator) -> World:
        require_memory(3 * 8 * self.people * (self.attributes + 1), f"{self.people:,} people")

        def directions(count: int) -> Floats:
            return unit_rows(np.abs(rng.standard_normal((count, self.attributes))))

        attributes = directions(self.arms) * (1 - self.quality_spread * rng.random((self.arms, 1)))
        sample, tastes = directions(_PUBLIC_SAMPLE), directions(self.people)
        log_values = self.money_spread * rng.standard_normal(self.people)
        average = tastes.mean(axis=0)
        return World(
            index_features(self.arms),
            _tastes_by_arm(average[None], self.arms)[0],
            attributes @ average,
            dynamics=_Visitors(self, attributes, tastes, log_values),
            public={"tastes": sample},
        )


@attrs.define
class _Visitors(Dynamics):
    scenario: Crowd
    attributes: Floats
    tastes: Floats
    log_values: Floats

    def __attrs_post_init__(self) -> None:
        self.stretch = max(1, _NUMBERS_IN_A_STRETCH // (self.scenario.arms * self.attributes.size))

    def conditions(self, t: Ints, rng: np.random.Generator) -> Conditions:
        crowd = self.scenario
        person = rng.integers(crowd.people, size=len(t))
        tastes, log_value = self.tastes[person], self.log_values[person]
        noise = crowd.noise_scale * rng.standard_normal((len(t), 1, crowd.attributes))
        signal = log_value + crowd.signal_noise * rng.standard_normal(len(t))
        return Conditions(
            person=person,
            traits=tastes,
            # Rounding can take the product of two unit vectors past 1, which no click rate is.
            means=np.minimum(tastes @ self.attributes.T, 1.0),
            user_features=_tastes_by_arm(tastes, crowd.arms),
            feedback=self.attributes + noise,
            money_value=np.exp(log_value) if crowd.money_spread else None,
            signal=signal if crowd.money_spread else None,
        )


def _tastes_by_arm(tastes: Floats, arms: int) -> Floats:
    """A person's tastes in each arm's own block, so that rewards are linear in these features."""
    features = np.zeros((len(tastes), arms, arms, tastes.shape[1]))
    features[:, np.arange(arms), np.arange(arms)] = tastes[:, None]
    return features.reshape(len(tastes), arms, -1)


@attrs.define
class PublicRecord(UserModel):
    """In a crowd: weighs each arm's average shown attributes by their own tastes."""

    batched = True
    handles = ("all", "walk-aways", "unrated")
    needs = ("tastes",)

    def start(self, setting: Setting) -> None:
        self.pulls = np.zeros(setting.features.shape[:-1])
        self.record = np.zeros((*self.pulls.shape, setting.public["tastes"].shape[-1]))

    def arrive(self, visit: Visit) -> None:
        self.tastes = visit.traits

    def estimates(self) -> Floats:
        estimates: Floats = np.matvec(self.record, self.tastes)
        return estimates

    def observe(self, outcome: Outcome) -> None:
        at = place(outcome.arm, outcome.rated)
        self.pulls[at] = pulls = self.pulls[at] + 1
        self.record[at] += (at.of(outcome.feedback) - self.record[at]) / pulls[..., None]
