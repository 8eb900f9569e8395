"""What walking away must be worth for a given share of a market's visitors to buy."""

import attrs
import numpy as np
from scipy.optimize import curve_fit
from scipy.special import expit, logit

from incentive_arena import Game, Offer
lazy from arena_worlds.market.scenario import Market

_SEEDS = range(2**40, 2**40 + 32)
_FIRST_VISITS, _MOST_VISITS = 128, 100_000
_TRIED = np.linspace(-0.5, 1.0, len(_SEEDS))  # in standard deviations of a shelf's best


def outside_for(market: Market) -> float:
    """Played over the whole campaign, since choosy buyers rate highly, which draws more buyers."""
    plain = attrs.evolve(market, buying=1.0, outside=None, sway=1.0)
    unrated = attrs.evolve(plain, delay=_FIRST_VISITS)
    game, best = Game(unrated, _SEEDS, horizon=_FIRST_VISITS, sees_user=True), []
    while not game.over:
        best.append(game.round.highest(game.round.user_estimates))
        game.step(Offer.none())
    start, spread = np.quantile(best, 1 - market.buying), np.std(best)

    # Paying the same for every item is as good as lowering `outside`, so each run tries a value.
    highest = float(start + spread * _TRIED[-1])
    menu = np.repeat(spread * (_TRIED[-1] - _TRIED[:, None]), len(market.pool.ids), axis=1)
    visits = min(market.horizon, _MOST_VISITS)
    game = Game(attrs.evolve(plain, outside=highest), _SEEDS, horizon=visits)
    while not game.over:
        game.step(Offer.menu(menu))
    bought = game.totals["purchases"]
    (shift, _), *_ = curve_fit(
        lambda tried, shift, slope: expit(logit(market.buying) - slope * (tried - shift)),
        _TRIED,
        bought / visits,
        p0=(0.0, 2.0),
        bounds=([-2.0, 0.1], [3.0, 50.0]),
    )
    return float(f"{start + spread * shift:.4g}")
