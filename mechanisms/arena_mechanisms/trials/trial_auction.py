"""The gap flagship. `rule.py` has its equations."""

import attrs

from arena_mechanisms.trials.policy import TrialPolicy, tunable
from incentive_arena import Offer, Round, Tuning
lazy from arena_mechanisms.trials import rule


@attrs.define
class TrialAuction(TrialPolicy):
    """Bid for trials at rising prices, up to their worth, and trust the user as they learn."""

    tuning = Tuning(
        28_000,
        "design draws of wild and other worlds, over both versions of the rule; a rough count",
    )

    optimism: float = tunable(0.44, "Multiplies the bonus for a trial.")
    patience: float = tunable(0.19, "Share of the rounds at stake that repays a trial.")
    lead: float = tunable(110.0, "How many times its idle spell an arm stays untaken.")
    lessons: float = tunable(32.0, "Trials that a user needs to generalise.")
    trust: float = tunable(1.4, "What a unit of reluctance says of an arm.")
    wander: float = tunable(0.31, "What reluctance costs where people's tastes differ.")
    opening: float = tunable(0.22, "The first ask, as a share of the stated noise.")
    plunge: float = tunable(3.2, "How far a first sale lowers an arm's ask.")
    tick: float = tunable(0.047, "A payment this small, in spreads, moves nobody.")

    def offer(self, round: Round) -> Offer:
        favourite = round.best(self.liked.reshape(self.shape))
        bids = self.new_bids(round)
        rule.batch.auction(*self.arguments(round, favourite), bids)
        return Offer.menu(bids[0].reshape(self.shape))
