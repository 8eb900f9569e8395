"""How much exploring a prior can hide, found by playing the rule in worlds drawn from it.

Let G[i, j] be what option i gains over j where it has the best posterior mean, times the chance of
that. Advising i blindly loses D[i, j], by which j's prior mean is higher. So i stays worth
following while the odds of blind advice for it are at most G[i, j] / D[i, j], for every j.
"""

import functools
import math

import numpy as np

from incentive_arena import Floats, Ints

MOST_STEPS = 500
"""Later steps keep the odds of the last one planned."""
_REVIEWS = frozenset(int(1.1**power) - 1 for power in range(66))
"""The steps at which the odds are worked out anew: each at first, then 10% apart."""
_WORLDS = 10_000
_MARGIN = 3
"""Standard errors taken off each gain, since it is only estimated."""


@functools.lru_cache(64)
def plan(
    prior: tuple[float, ...], outside: float, boldness: float, steps: int, *, warm_start: bool
) -> tuple[Floats, float]:
    """Each arm's odds of blind advice, as (MOST_STEPS, arms), and the step at which that ends.

    It ends after `steps`. A warm start goes on until Thompson sampling is worth following, and
    explores only the arms for which it is not yet.
    """
    rng, worlds = np.random.default_rng(0), np.arange(_WORLDS)
    clicks, misses = (np.tile(prior[side::2], (_WORLDS, 1)) for side in (0, 1))
    arms = clicks.shape[1]
    away = np.full((_WORLDS, int(outside > -math.inf)), outside)
    first = np.hstack([clicks / (clicks + misses), away])[0]
    ties, odds = 1e-12 * rng.random((_WORLDS, len(first))), np.zeros((MOST_STEPS, arms))
    for step in range(MOST_STEPS):
        if step >= steps and not warm_start:
            break
        means = np.hstack([clicks / (clicks + misses), away])
        best = (means + ties).argmax(axis=1)
        if step in _REVIEWS or step == steps:
            odds[step:] = boldness * _safe_odds(_least_gains(best, means), first)[:arms]
            if warm_start:
                sampled = np.hstack([rng.beta(clicks, misses), away]).argmax(axis=1)
                # Advice that only a few worlds give could never clear the margin.
                unready = _least_gains(sampled, means).min(axis=1) < -1 / _WORLDS
                if step >= steps and not unready.any():
                    return odds, step
                odds[step:] *= unready[:arms]
        blind = np.searchsorted(odds[step].cumsum(), rng.random(_WORLDS) * (1 + odds[step].sum()))
        option = np.where(blind < arms, blind, best)
        clicked = rng.random(_WORLDS) < means[worlds, option]
        pulled = option[:, None] == np.arange(arms)
        clicks += pulled & clicked[:, None]
        misses += pulled & ~clicked[:, None]
    return odds, math.inf if warm_start else steps


def _safe_odds(gains: Floats, prior_means: Floats) -> Floats:
    deficit = (prior_means - prior_means[:, None]).round(12)
    limits = gains.clip(0) / np.where(deficit > 0, deficit, np.nan)
    safe: Floats = np.fmin.reduce(limits, axis=1, initial=1.0)
    # A favourite needs no hiding, but also no more trials than the others get.
    if (behind := (deficit > 0).any(axis=1)).any():
        safe[~behind] = safe[behind].max()
    return safe


def _least_gains(advice: Ints, means: Floats) -> Floats:
    """(advised, other): the gain in the worlds with that advice times their share, at least."""
    gains = np.take_along_axis(means, advice[:, None], axis=1) - means
    shares = (advice == np.arange(means.shape[1])[:, None]) / _WORLDS
    mean = shares @ gains
    least: Floats = mean - _MARGIN * np.sqrt((shares @ gains**2 - mean**2).clip(0) / _WORLDS)
    return least
