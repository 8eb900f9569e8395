import attrs
import numpy as np

from arena_mechanisms.belief import Belief
from arena_mechanisms.trial_value import TrialPolicy, tunable
from incentive_arena import Floats, Offer, Outcome, Ridge, Round, Setting


class FreshArms:
    """In place of a `Belief` where features are new each round, so that no arm has a history."""

    def __init__(self, setting: Setting, prior: float) -> None:
        self.noise = np.array(max(setting.noise, 1e-6) ** 2)
        self._ridge = Ridge(setting.features)

    def show(self, features: Floats) -> None:
        self._ridge.set_features(features)
        self.means, self.variances = self._ridge.means, self.noise * self._ridge.widths**2

    def update(self, outcome: Outcome) -> None:
        self._ridge.update(outcome.arm, outcome.reward, outcome.features)


@attrs.define
class TrialNoGap(TrialPolicy):
    """Pay exactly for the arm whose mean and lesson are worth most, net of that payment."""

    sees_user = True

    optimism: float = tunable("optimism", 0.7, reach=2)
    foresight: float = tunable("foresight", 0.45)
    patience: float = tunable("patience", 0.07)
    prior: float = tunable("prior", 0.08)

    def start(self, setting: Setting) -> None:
        super().start(setting)
        self.belief = (FreshArms if "features" in setting.changes else Belief)(setting, self.prior)

    def offer(self, round: Round) -> Offer:
        belief, estimates = self.belief, round.user_estimates
        belief.show(round.features)
        bonus, weight = self.trial_value(round, belief.variances, belief.noise)
        shortfalls = round.highest(estimates)[..., None] - estimates
        affordable = shortfalls <= np.asarray(round.budget)[..., None]
        arm = round.best(np.where(affordable, belief.means + bonus - weight * shortfalls, -np.inf))
        return Offer.single(arm, round.shortfall(arm))

    def observe(self, outcome: Outcome) -> None:
        self.belief.update(outcome)
