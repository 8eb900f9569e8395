import attrs
import numpy as np

from arena_mechanisms.auction import Auction
from arena_mechanisms.belief import Belief
from arena_mechanisms.trial_value import TrialPolicy, tunable
from incentive_arena import Offer, Outcome, Round, Search, Setting, parameter, pick


@attrs.define
class TrialAuction(TrialPolicy):
    """Bid for trials at rising prices, up to their worth, and trust the user as they learn."""

    optimism: float = tunable("optimism", 0.95, reach=2)
    foresight: float = tunable("foresight", 0.25)
    patience: float = tunable("patience", 0.037)
    prior: float = tunable("prior", 0.5)
    lessons: float = parameter(
        13.3, "Trials that a user needs to generalise.", above=0, search=Search(7, 30, log=True)
    )
    trust: float = parameter(
        3.3, "What a unit of reluctance says of an arm.", above=0, search=Search(1.2, 9, log=True)
    )
    learning: float = parameter(3.5, "Power by which trials shrink the user's error.", above=0)
    misfit: float = parameter(0.025, "Share of the spread that the user never learns.", above=0)

    def start(self, setting: Setting) -> None:
        super().start(setting)
        # Arms that are new each round make the user explore for free (Kannan et al. 2018).
        self.idle = "features" in setting.changes
        self.belief, self.auction = Belief(setting, self.prior), Auction(self.before.shape)
        self.trials = np.zeros(self.belief.noise.shape)
        self.unseen = np.ones(self.before.shape) if "arrivals" in setting.changes else None

    def offer(self, round: Round) -> Offer:
        if self.idle:
            return Offer.none()
        belief, favourite = self.belief, round.best(self.auction.ranks)
        belief.show(round.features)
        if self.unseen is not None:  # trials of older arms need not carry over to newcomers
            new = np.vecdot(self.unseen, round.available) / round.available.sum(axis=-1)
            self.trials *= 1 - new[..., None]
            self.unseen *= ~round.available

        # The user's error shrinks with the trials bought, and sets whose opinion of an arm counts.
        unlearnt = (self.lessons / (1 + self.trials)) ** self.learning
        error = unlearnt * (belief.noise + belief.spread) + self.misfit * belief.spread
        heed = belief.variances / (belief.variances + error)

        # Buying an arm for p, in place of the favourite, is worth gain - cost * p.
        bonus, weight = self.trial_value(round, heed * error, belief.noise)
        lead = belief.means - pick(belief.means, favourite)[..., None]
        gain, cost = bonus + (1 - heed) * lead, weight + heed * self.trust
        round.log(trials=self.trials[..., 0])
        return Offer.menu(self.auction.menu(round, favourite, gain, cost, belief))

    def observe(self, outcome: Outcome) -> None:
        if self.idle:
            return
        belief = self.belief
        news = belief.variances / (belief.variances + belief.noise)
        self.auction.settle(outcome, news, belief)
        self.trials += (pick(news, outcome.arm) * (outcome.payment > 0))[..., None]
        self.trials *= belief.update(outcome)
