"""The gap flagship. Asks and bids are counted in the arms' standard deviations."""

import attrs
import numpy as np

from arena_mechanisms.trials.belief import Belief
from arena_mechanisms.trials.trial_value import TrialPolicy, tunable
from incentive_arena import Floats, Offer, Outcome, Round, Setting, Tuning, parameter, place

_OPENING = 0.5  # the first ask: below the usual gap between arms, as a refusal is cheap
_CREEP, _STRIDE = 0.1, 0.45  # a refused ask rises by a tenth if well tried, and by half if new
_PLUNGE = 6.0  # a first pull may win the user over, and an ask that is too high is never found out
_COMMON_FALL = 0.25  # of a rise; a sale hints that other arms have got cheaper too
_RESTART, _LEAST = 0.07, 1e-4  # a refused ask leaves zero quickly, and none ever reaches it
_TICK = 0.07  # so little moves hardly anyone, so the arm was taken for its own sake
_DIGITS = 9  # of a bid, so that rounding errors neither make one nor tell equal ones apart


@attrs.define
class TrialAuction(TrialPolicy):
    """Bid for trials at rising prices, up to their worth, and trust the user as they learn."""

    tuning = Tuning(20_000, "design draws of wild, with standard and other worlds; a rough count")

    optimism: float = tunable(0.55, "Multiplies the bonus.")
    patience: float = tunable(0.015, "Share of the rounds left that repays a trial.")
    prior: float = tunable(0.4, "The arms' variance at first, over level^2 + noise^2.")
    lessons: float = tunable(20.0, "Trials that a user needs to generalise.")
    trust: float = tunable(1.5, "What a unit of reluctance says of an arm.")
    learning: float = parameter(3.0, "Power by which trials shrink the user's error.", above=0)
    misfit: float = parameter(0.02, "Share of the spread that the user never learns.", above=0)

    def start(self, setting: Setting) -> None:
        super().start(setting)
        self.belief = Belief(setting, self.prior)
        self.last_liked, self.unanswered = np.zeros((2, *self.belief.means.shape))
        self.asks = np.full(self.belief.means.shape, _OPENING)
        self.open: dict[int, Floats] = {}

    def offer(self, round: Round) -> Offer:
        belief = self.belief
        belief.show(round)
        favourite = place(round.best(self.last_liked))

        # The user's error shrinks with the trials, and sets whose opinion of an arm counts.
        unlearnt = (self.lessons / belief.trials) ** self.learning
        error = unlearnt * (belief.noise + belief.spread) + self.misfit * belief.spread
        heed = belief.variances / (belief.variances + error)

        # Buying an arm with a bid b, in place of the favourite, is worth gain - cost * b.
        bonus, weight = self.trial_value(round, heed * error, belief.noise, belief.trials)
        lead = self.loyalty[..., None] * (belief.means - belief.means[favourite][..., None])
        gain = (bonus + (1 - heed) * lead) * round.available
        cost = (weight + heed * self.trust) * belief.unit
        if waiting := round.t - 1 in self.open:  # the lessons of open offers are on their way
            gain[favourite] = 0.0
            gain /= 1 + self.unanswered
        gain -= gain[favourite][..., None].copy()

        # All bids leave the same surplus, the least that keeps each within its ask. So as
        # the asks rise, the first arm taken is the one worth most.
        surplus = gain - cost * self.asks
        kept = np.maximum(round.highest(surplus), 0.0)[..., None]
        self.open[round.t] = bids = (np.maximum(gain - kept, 0.0) / cost).round(_DIGITS)
        if waiting:  # bid for one arm at a time, or the user would keep taking the same one
            first = round.best(np.where(bids > 0, surplus, -np.inf))
            bids *= np.arange(bids.shape[-1]) == first[..., None]
            self.unanswered += (bids > 0) * belief.news
        round.log(trials=belief.trials[..., 0])
        return Offer.menu(bids * belief.unit)

    def observe(self, outcome: Outcome) -> None:
        bids, taken = self.open.pop(outcome.t), place(outcome.arm)
        sway = 1 / (1 + self.belief.pulls)  # how far one pull can change the user's mind
        paid, steps = bids[taken], _CREEP + _STRIDE * np.sqrt(sway)

        # A sale lowers every ask, and its own arm's most. A higher bid that lost raises its own.
        self.asks /= 1 + (_COMMON_FALL * steps[taken] * (paid > 0))[..., None]
        self.asks[taken] = paid / (1 + _PLUNGE * sway[taken])
        raised = (bids > paid[..., None]) * (bids + steps * (bids + _RESTART))
        self.asks = np.maximum(self.asks, np.maximum(raised, _LEAST))

        liked = paid <= _TICK
        self.last_liked[place(outcome.arm, liked)] = outcome.t + 1
        self.note_favourite(outcome.arm, liked)
        self.unanswered *= bids == 0
        self.belief.update(outcome)
