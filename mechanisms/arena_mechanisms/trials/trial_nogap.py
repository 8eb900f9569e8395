"""The flagship's twin on the no-gap track."""

import attrs
import numpy as np

from arena_mechanisms.trials.belief import Belief
from arena_mechanisms.trials.trial_value import TrialPolicy, tunable
from incentive_arena import Offer, Outcome, PerRun, Ridge, Round, Setting, Tuning, place

_VAGUE = 0.01  # weights may be ten times the noise; a firmer prior locks onto the first arms


class FreshArms:
    """In place of a `Belief` where features are new each round, so that no arm has a history."""

    def __init__(self, setting: Setting, prior: float) -> None:
        self.noise = np.array(max(setting.noise, 1e-6) ** 2)
        self.trials = np.array(np.inf)  # no spread is estimated, so it leaves no doubt
        self.pulls = np.full(setting.features.shape[:-1], np.inf)  # and no place has a lesson
        self._ridge = Ridge(setting.features, _VAGUE)

    def show(self, round: Round) -> None:
        self._ridge.set_features(round.features)
        self.means, self.variances = self._ridge.means, self.noise * self._ridge.widths**2

    def update(self, outcome: Outcome) -> None:
        self._ridge.update(outcome.arm, outcome.reward, outcome.features)


@attrs.define
class TrialNoGap(TrialPolicy):
    """Pay exactly for the arm whose mean and lesson are worth most, net of that payment."""

    sees_user = True
    tuning = Tuning(3_000, "design draws of wild, with standard and other worlds; a rough count")

    optimism: float = tunable(0.42, "Multiplies the bonus.")
    patience: float = tunable(0.03, "Share of the rounds left that repays a trial.")
    prior: float = tunable(0.15, "The arms' variance at first, over level^2 + noise^2.")
    yielding: float = tunable(2.5, "How soon the user is left to try their own favourite.")

    def start(self, setting: Setting) -> None:
        super().start(setting)
        self.belief = (FreshArms if "features" in setting.changes else Belief)(setting, self.prior)
        self.outbid, self.unanswered = np.zeros((2, *self.belief.pulls.shape))
        self.open: dict[int, PerRun] = {}

    def offer(self, round: Round) -> Offer:
        belief, estimates = self.belief, round.user_estimates
        belief.show(round)
        self.note_favourite(round.best(estimates))
        variances = belief.variances
        if round.t - 1 in self.open:  # the lessons of open offers are on their way
            variances = variances / (1 + self.unanswered * variances / belief.noise)
        bonus, weight = self.trial_value(round, variances, belief.noise, belief.trials)
        favourite = place(self.last)
        shortfalls = round.highest(estimates)[..., None] - estimates
        costs = weight * shortfalls
        worth = belief.means + bonus - costs

        # Rent or buy: one pull of an overrated favourite may end the need to outbid it.
        outbid = self.outbid[favourite]
        lesson = self.yielding * outbid / np.sqrt(1 + belief.pulls[favourite])
        worth[favourite] = worth[favourite] + lesson

        affordable = shortfalls <= np.asarray(round.budget)[..., None]
        arm = round.best(np.where(affordable, worth, -np.inf))
        self.open[round.t] = at = place(arm)
        self.unanswered[at] = self.unanswered[at] + 1
        self.outbid[favourite] = outbid + costs[at]
        self.outbid[at] = 0.0
        return Offer.single(arm, shortfalls[at])

    def observe(self, outcome: Outcome) -> None:
        at = self.open.pop(outcome.t)
        self.unanswered[at] = self.unanswered[at] - 1
        self.belief.update(outcome)
