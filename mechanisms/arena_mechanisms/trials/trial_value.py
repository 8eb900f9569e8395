"""What a trial of an arm is worth, for the mechanisms on both tracks that buy trials."""

import attrs
import numpy as np

from incentive_arena import CompensationPolicy, Floats, PerRun, Round, Search, Setting, parameter

_LEAST_PRICE = 1e-6  # even free money is not spent for nothing
_TRIALS_A_FREEDOM = 4  # trials are of alike arms, so it takes several to learn much of the spread
_RECENT = 5  # choices that loyalty averages, so that it recovers soon after a change of mind


def tunable(default: float, help: str) -> float:
    """A positive parameter that is searched from half its default to twice."""
    return parameter(default, help, above=0, search=Search(default / 2, default * 2, log=True))


@attrs.define
class TrialPolicy(CompensationPolicy):
    """Weighs what a pull may teach, over the rounds that are left, against its payment."""

    batched = True
    sees_price = True
    handles = "all"

    optimism: float
    patience: float

    def start(self, setting: Setting) -> None:
        self.horizon, self.price = setting.horizon, max(setting.price, _LEAST_PRICE)
        self.loyalty = np.ones(setting.features.shape[:-2])
        self.last = np.zeros(self.loyalty.shape, np.int64)

    def trial_value(
        self, round: Round, variances: Floats, noise: Floats, trials: Floats
    ) -> tuple[Floats, Floats]:
        """For each arm, the bonus for pulling it and the weight of a unit of pay."""
        # A run that outlives its horizon is expected to go on for as long as it has overrun.
        rounds = abs(self.horizon - round.t) * self.loyalty**2
        stake = rounds[..., None] * variances / (variances + noise)
        now, rarity = 1 / (1 + self.patience * stake), np.log1p(stake)
        # The spread is only an estimate, so this is Student's quantile, to first order.
        tails = 1 + _TRIALS_A_FREEDOM / trials * rarity
        bonus = self.optimism * (1 - now) * np.sqrt(2 * variances * rarity * tails)

        # Money grows dearer as a budget runs down, by what is spent over what is left.
        if not round.t:
            self.budget = np.where(np.isfinite(round.budget), round.budget, 0.0)
        scarcity = np.maximum(self.budget / np.maximum(round.budget, 1e-100) - 1, 0.0)
        return bonus, now * (self.price + scarcity)[..., None]

    def note_favourite(self, arm: PerRun, seen: PerRun = True) -> None:
        """Track `loyalty`: how often the user's unpaid choice is the same as their last one.

        A user who wanders explores for free, and would often take a paid arm anyway.
        """
        self.loyalty = self.loyalty + seen * ((arm == self.last) - self.loyalty) / _RECENT
        self.last = np.where(seen, arm, self.last)
