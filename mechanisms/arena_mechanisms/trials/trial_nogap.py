"""The flagship's twin on the no-gap track, where the user's asks are known."""

import attrs
import numpy as np

from arena_mechanisms.trials.policy import TrialPolicy, tunable
from incentive_arena import Offer, Round, Tuning, place
lazy from arena_mechanisms.trials import rule


@attrs.define
class TrialNoGap(TrialPolicy):
    """Pay exactly for the arm whose mean and lesson are worth most, net of that payment."""

    sees_user = True
    tuning = Tuning(
        4_000,
        "design draws of wild and other worlds, over both versions of the rule; a rough count",
    )

    optimism: float = tunable(0.37, "Multiplies the bonus for a trial.")
    patience: float = tunable(0.14, "Share of the rounds at stake that repays a trial.")
    lead: float = tunable(93.0, "How many times its idle spell an arm stays untaken.")
    wander: float = tunable(0.96, "What reluctance costs where people's tastes differ.")
    yielding: float = tunable(4.2, "How soon the user is left to try their own favourite.")

    def offer(self, round: Round) -> Offer:
        arms, estimates = self.arms, round.user_estimates
        favourite, top = round.best(estimates), round.highest(estimates)
        asks = np.maximum(top, round.user_outside)[..., None] - estimates
        leaves = np.reshape(top < round.user_outside, -1)
        asks, net = np.ascontiguousarray(asks).reshape(arms.shape), np.empty(arms.shape)
        rule.batch.net_gains(*self.arguments(round, favourite), leaves, asks, net)

        arm = round.best(net.reshape(self.shape))
        at, usual = place(arm.reshape(-1)), place(favourite.reshape(-1))
        self.new_bids(round)[1][at] = buys = ~leaves | (net[at] > 0)
        arms["open"][at] += buys
        arms["outbid"][usual] += ~leaves * arms["cost"][at] * asks[at]
        arms["outbid"][at] = 0.0
        return Offer.single(arm, (buys * asks[at]).reshape(arm.shape))
