"""The ridge and confidence bound that the paper's algorithms share."""

import math

import attrs

from incentive_arena import CompensationPolicy, Outcome, Ridge, Search, Setting, parameter


@attrs.define
class ConfidencePolicy(CompensationPolicy):
    """Learns by ridge regression, and knows the radius alpha of Lemma 1."""

    batched = True
    handles = "all"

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
        self.noise, self.dim = setting.noise, setting.features.shape[-1]

    def alpha(self) -> float:
        """An arm's confidence bound CB is alpha times its width."""
        log_term = math.log((1 + self.ridge.updates / self.regularization) / self.delta)
        radius = self.noise * math.sqrt(self.dim * log_term) + math.sqrt(self.regularization)
        return self.width * radius

    def observe(self, outcome: Outcome) -> None:
        self.ridge.update(outcome.arm, outcome.reward, outcome.features)
