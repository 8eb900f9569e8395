"""The gap flagship. `rule.py` has its equations."""

import attrs
import numpy as np

from arena_mechanisms.trials.policy import TrialPolicy, tunable
from incentive_arena import Offer, Round, Tuning
lazy from arena_mechanisms.trials import rule


@attrs.define
class TrialAuction(TrialPolicy):
    """Bid for trials at rising prices, up to their worth, and trust the user as they learn."""

    tuning = Tuning(
        23_000, "design draws of wild and other worlds, over both versions; a rough count"
    )

    optimism: float = tunable(0.42, "Multiplies the bonus for a trial.")
    patience: float = tunable(0.027, "Share of the rounds at stake that repays a trial.")
    lead: float = tunable(88.0, "How many times its idle spell an arm stays untaken.")
    lessons: float = tunable(30.0, "Trials that a user needs to generalise.")
    trust: float = tunable(1.7, "What a unit of reluctance says of an arm.")
    wander: float = tunable(0.29, "What reluctance costs where people's tastes differ.")
    opening: float = tunable(0.19, "The first ask, in spreads.")
    plunge: float = tunable(3.5, "How far a first sale lowers an arm's ask.")
    tick: float = tunable(0.052, "A payment this small, in spreads, moves nobody.")

    def offer(self, round: Round) -> Offer:
        favourite = round.best(self.arms["liked"].reshape(self.shape))
        bids, menu = self.new_bids(round), np.empty(self.arms.shape)
        rule.batch.auction(*self.arguments(round, favourite), bids, menu)
        return Offer.menu(menu.reshape(self.shape))
