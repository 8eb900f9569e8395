"""A third-party plugin whose rule is learned. `train.py` writes its weights."""

import json
from pathlib import Path

import attrs
import numpy as np

from incentive_arena import (
    CompensationPolicy,
    Floats,
    Observer,
    Offer,
    Outcome,
    Round,
    Setting,
    Tuning,
    hookimpl,
    pick,
    with_tuning,
)

TRAINED = Path(__file__).with_name("weights.json")
HIDDEN, INPUTS = 4, 7
SIZE = HIDDEN * INPUTS + HIDDEN + 2


@attrs.define
class LearnedMenu(CompensationPolicy):
    """A small network scores each arm, which is paid its lead over the user's latest choice."""

    batched = True
    handles = ("all", "walk-aways", "unrated")

    weights: Floats
    """(SIZE,), or (runs, SIZE) to give each run of a batch its own, as training does."""

    def start(self, setting: Setting) -> None:
        self.observer = Observer(setting)
        first, self.second, self.level = np.split(self.weights, [-HIDDEN - 2, -2], axis=-1)
        self.first = first.reshape(*first.shape[:-1], HIDDEN, INPUTS)

    def offer(self, round: Round) -> Offer:
        *runs, arms = round.available.shape
        seen = self.observer.observation(round)[..., : len(Observer.ROWS) * arms]
        rows = np.moveaxis(seen.reshape(*runs, -1, arms), -2, 0)
        _, mean, width, novelty, recency, payment, _ = rows
        age = np.log1p(round.t) / 3 - 1

        inputs = np.ones((*runs, INPUTS, arms))  # the last row stays 1, for the bias
        lead = mean - round.highest(mean)[..., None]
        for row, values in enumerate((lead, width, novelty, recency, payment, age)):
            inputs[..., row, :] = values
        scores = np.vecmat(self.second, np.maximum(self.first @ inputs, 0.0))
        scores -= pick(scores, round.best(recency))[..., None]
        return Offer.menu(np.maximum(scores, 0.0) * np.exp(self.level @ [1, age])[..., None])

    def observe(self, outcome: Outcome) -> None:
        self.observer.observe(outcome)


@hookimpl
def arena_compensation_policies() -> dict[str, CompensationPolicy]:
    trained = json.loads(TRAINED.read_text(encoding="utf-8"))
    policy = LearnedMenu(np.array(trained["weights"]))
    return {"learned-menu": with_tuning(policy, Tuning(**trained["tuning"]))}
