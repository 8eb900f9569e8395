"""What a trial of an arm is worth, for the mechanisms on both tracks that buy trials."""

import attrs
import numpy as np

from incentive_arena import CompensationPolicy, Floats, Round, Search, Setting, parameter

_LEAST_PRICE = 1e-6  # even free money is not spent for nothing
_HELP = {
    "optimism": "Multiplies the bonus.",
    "foresight": "Share of the rounds left that counts.",
    "patience": "Share of those that repays a trial.",
    "prior": "The arms' variance at first, over level^2 + noise^2.",
}


def tunable(name: str, default: float, reach: float = 3.0) -> float:
    """A parameter that both tracks have, searched within `reach` times its default."""
    search = Search(default / reach, default * reach, log=True)
    return parameter(default, _HELP[name], above=0, search=search)


@attrs.define
class TrialPolicy(CompensationPolicy):
    """Weighs what a pull may teach, over the rounds that are left, against its payment."""

    batched = True
    sees_price = True
    handles = "all"

    optimism: float
    foresight: float
    patience: float

    def start(self, setting: Setting) -> None:
        self.horizon, self.price = setting.horizon, max(setting.price, _LEAST_PRICE)
        self.before = np.zeros(setting.features.shape[:-1])

    def trial_value(self, round: Round, variances: Floats, noise: Floats) -> tuple[Floats, Floats]:
        """For each arm, the bonus for pulling it and the weight of a unit of pay. Once a round."""
        here = round.available.astype(float)
        # Where arms come and go, what is learnt serves fewer rounds, and is soon learnt for free.
        lasting = np.vecdot(here, self.before) / np.vecdot(here, here)
        self.before = here
        # A run that outlives its horizon is expected to go on for as long as it has overrun.
        rounds = self.foresight * abs(self.horizon - round.t) * lasting**2
        stake = rounds[..., None] * variances / (variances + noise)
        now = 1 / (1 + self.patience * stake)
        bonus = self.optimism * (1 - now) * np.sqrt(2 * variances * np.log1p(stake))

        # Money grows dearer as a budget runs down, by what is spent over what is left.
        if not round.t:
            self.budget = np.where(np.isfinite(round.budget), round.budget, 0.0)
        scarcity = np.maximum(self.budget / np.maximum(round.budget, 1e-100) - 1, 0.0)
        return bonus, now * (self.price + scarcity)[..., None]
