"""A third-party plugin that enters an existing library's learner."""

import attrs
import numpy as np
lazy from mabwiser.mab import MAB, LearningPolicy

from incentive_arena import CompensationPolicy, Offer, Outcome, Round, Setting, hookimpl, parameter

# MABWiser fits one model for each of its arms. The arena's arms share one model, so here it has a
# single arm, and is asked about each of the arena's arms as a context.
MODEL = "shared"


@attrs.define
class MabwiserLinUCB(CompensationPolicy):
    """MABWiser's LinUCB picks the arm, and the user is paid exactly enough to take it."""

    sees_user = True

    alpha: float = parameter(0.3, "Bonus for each unit of width.", at_least=0)
    regularization: float = parameter(0.1, "The ridge penalty lambda.", above=0)

    def start(self, setting: Setting) -> None:

        self.features = setting.features
        self.learner = MAB([MODEL], LearningPolicy.LinUCB(self.alpha, self.regularization))
        # Until its first fit, MABWiser holds lambda I where the inverse belongs. Fitting a context
        # of zeros teaches it nothing and makes it invert.
        self.learner.fit([MODEL], [0.0], np.zeros((1, self.features.shape[1])))

    def offer(self, round: Round) -> Offer:
        bounds = [row[MODEL] for row in self.learner.predict_expectations(self.features)]
        arm = round.best(bounds)
        return Offer.single(arm, round.shortfall(arm))

    def observe(self, outcome: Outcome) -> None:
        self.learner.partial_fit([MODEL], [outcome.reward], self.features[[outcome.arm]])


@hookimpl
def arena_compensation_policies() -> dict[str, CompensationPolicy]:
    return {"mabwiser-linucb": MabwiserLinUCB()}
