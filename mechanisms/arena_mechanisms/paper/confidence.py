"""The ridge and confidence bound that the paper's algorithms share."""

import math
from typing import Any

import attrs
import numpy as np

from incentive_arena import CompensationPolicy, Outcome, PerRun, Ridge, Search, Setting, parameter


@attrs.define
class ConfidencePolicy(CompensationPolicy):
    """Learns by ridge regression, and knows the radius alpha of Lemma 1."""

    batched = True
    handles = ("all", "walk-aways", "unrated")

    regularization: float = parameter(
        0.1, "The ridge penalty lambda.", above=0, search=Search(0.0001, 30, log=True)
    )
    delta: float = parameter(0.01, "Chance that the confidence bounds fail.", above=0, below=1)
    width: float = parameter(
        1.0, "Multiplies alpha; 1 is the paper's.", at_least=0, search=Search(0.0001, 2, log=True)
    )
    description: str = ""

    def start(self, setting: Setting) -> None:
        self.ridge = Ridge(setting.features, self.regularization)
        self.outside = setting.outside
        self.noise, self.dim = setting.noise, setting.features.shape[-1]

    def alpha(self) -> PerRun:
        """An arm's confidence bound CB is alpha times its width. t counts the rewards seen."""
        t: Any = self.ridge.updates
        maths: Any = math  # several times as quick as NumPy for one number
        if isinstance(t, np.ndarray):
            t, maths = t[:, None], np
        log_term = maths.log((1 + t / self.regularization) / self.delta)
        radius = self.noise * maths.sqrt(self.dim * log_term) + math.sqrt(self.regularization)
        return self.width * radius

    def observe(self, outcome: Outcome) -> None:
        self.ridge.update(outcome.arm, outcome.reward, outcome.features, where=outcome.rated)
