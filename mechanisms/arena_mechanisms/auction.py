"""Finds what the user will take for an arm: prices rise while refused, and fall once taken."""

import numpy as np

from arena_mechanisms.belief import Belief
from incentive_arena import Floats, Outcome, PerRun, Round

# Money is counted in the arms' standard deviations.
_OPENING = 0.7  # the first ceiling: below the usual gap between arms, as a refusal is cheap
_RISE = 1.35  # a refused ceiling doubles in under three rounds, and overshoots by a third at most
_STEP = 1.2  # a first pull can change the user's mind altogether, so it halves the arm's price
_CREEP = 0.03  # and a late one hardly can, so a standing subsidy stays close to the least
_REBOUND = 2.0  # a price rises this much faster than it falls, so most bids for a known arm win
_RESTART = 0.1  # lifts a refused price off zero
_TICK = 0.007  # less than this moves nobody, so the arm was taken for its own sake
_ROUNDING = 1 - 1e-9


class Auction:
    """One ceiling for all prices, an ask for each arm, and the user's unpaid ranking."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.ranks, self._unanswered = np.zeros((2, *shape))
        self._asks, self._ceiling = np.full(shape, np.inf), np.full((*shape[:-1], 1), _OPENING)
        self._runs = tuple(np.indices(shape[:-1]))
        self._open: dict[int, tuple[Floats, PerRun, Floats, Floats]] = {}

    def menu(
        self, round: Round, favourite: PerRun, gain: Floats, cost: Floats, belief: Belief
    ) -> Floats:
        """Prices within their caps that all leave the same surplus, gain - cost * price."""
        gain = gain * round.available
        gain[(*self._runs, favourite)] = 0.0
        if waiting := round.t - 1 in self._open:
            gain /= 1 + self._unanswered
        ceiling = self._ceiling * belief.unit
        surplus = gain - cost * np.minimum(self._asks, ceiling)
        kept = np.maximum(round.highest(surplus), 0.0)
        menu: Floats = np.maximum(gain - kept[..., None], 0.0) / cost
        if waiting:  # bid for one arm at a time, or the user would keep taking the same one
            first = round.best(np.where(menu > 0, surplus, -np.inf))
            alone = np.arange(menu.shape[-1]) == first[..., None]
            menu *= alone
            self._unanswered += alone * belief.variances / (belief.variances + belief.noise)
        topped = round.highest(menu)[..., None] >= _ROUNDING * ceiling
        self._open[round.t] = menu, favourite, self._ceiling, topped
        return menu

    def settle(self, outcome: Outcome, news: Floats, belief: Belief) -> None:
        """`news` is the share of each arm's variance that one more pull would remove."""
        menu, favourite, ceiling, topped = self._open.pop(outcome.t)
        at, paid = (*self._runs, outcome.arm), np.asarray(outcome.payment)
        steps, bought = _CREEP + _STEP * np.sqrt(news), paid > 0
        tick, fall = _TICK * belief.unit[..., 0], 1 + steps[at]

        refused = (menu >= _ROUNDING * self._asks) & (menu > paid[..., None])
        raised = menu + steps * (_REBOUND * menu + _RESTART * belief.unit)
        np.copyto(self._asks, raised, where=refused)
        self._asks[at] = np.where(bought, paid / fall, np.minimum(self._asks[at], tick))
        self._ceiling = ceiling * np.where(bought, 1 / fall, _RISE ** topped[..., 0])[..., None]
        self._unanswered *= menu == 0

        # An arm taken unpaid moves just above the favourite, so it stays below better, absent arms.
        preferred = (paid <= tick) & (outcome.arm != favourite)
        above = self.ranks[(*self._runs, favourite)] + 1 / (1 + outcome.t)
        self.ranks[at] = np.maximum(self.ranks[at], preferred * above)
