"""How good each item of a campaign is, from its ratings in the log and its record before."""

from typing import Self

import attrs
import numpy as np
from scipy.special import softmax

from arena_worlds.market.visits import Visits
from incentive_arena import Floats, Mask

_SPREADS = np.linspace(-1.5, 1.5, 13)  # logarithms, around the expected spread
_SPREAD_DOUBT = 0.6
_DRIFT = 0.2  # in spreads: how far an item's quality may be from its old record
_PICKINESS = 0.1  # in standard deviations of a rating; both the prior's mean and its own deviation


@attrs.frozen
class Scale:
    """The ratings' overall mean, and the standard deviations of qualities and of one rating."""

    level: float
    spread: float
    noise: float

    @classmethod
    def of(cls, visits: Visits) -> Self:
        """For want of a ratings file, by an analysis of variance of the log's own ratings."""
        ratings = visits.rating[visits.is_rated]
        _, item, counts = np.unique(
            visits.bought[visits.is_rated], return_inverse=True, return_counts=True
        )
        if len(ratings) <= len(counts) or not np.ptp(ratings):
            return cls(float(ratings.mean()) if len(ratings) else 0.0, 1.0, 1.0)
        means = np.bincount(item, ratings) / counts
        within = np.sum((ratings - means[item]) ** 2) / (len(ratings) - len(counts))
        within = max(within, 1e-4 * ratings.var())
        between = max(means.var() - np.mean(within / counts), within / 25)
        return cls(float(means.mean()), float(between**0.5), float(within**0.5))

    @property
    def weight(self) -> float:
        """How many ratings weigh as much as what is presumed of an item."""
        return (self.noise / self.spread) ** 2


@attrs.frozen(eq=False)
class Qualities:
    """Draws from the posterior of: rating = level + quality + pickiness * surprise + noise.

    A purchase's surprise is minus the logarithm of its chance. Someone who takes an unlikely item
    probably has a taste for it, and someone who was paid to take it has less.
    """

    quality: Floats
    """(draws, items)"""
    pickiness: Floats
    new_lead: Floats
    """(draws,): how much better than the others the items with few ratings are, as a group."""
    is_new: Mask

    @classmethod
    def fit(
        cls, visits: Visits, scale: Scale, surprise: Floats, draws: int, rng: np.random.Generator
    ) -> Self:
        items, item = len(visits.ids), visits.bought[visits.is_rated]
        raters = visits.raters * ~np.isnan(visits.average)
        trust = raters / (raters + scale.weight)
        before = trust * np.nan_to_num(visits.average - scale.level)
        is_new = visits.raters < scale.weight
        newness = is_new * (1 - trust)
        # The shared terms are the log's own level, the lead of new items, and the pickiness.
        terms = np.column_stack([np.ones(len(item)), newness[item], surprise[visits.is_rated]])
        prior = np.array([0.0, 0.0, _PICKINESS * scale.noise])
        precision = np.array([5 * scale.noise, 3 * scale.spread, _PICKINESS * scale.noise]) ** -2
        rest = visits.rating[visits.is_rated] - scale.level - before[item] - terms @ prior
        table, noise = np.column_stack([terms, rest]), scale.noise**2
        counts = np.bincount(item, minlength=items)
        sums = np.column_stack([np.bincount(item, column, items) for column in table.T])
        products, fits, evidence = table.T @ table, [], []
        for step in _SPREADS:
            variance = scale.spread**2 * (np.exp(2 * step) * (1 - trust) + _DRIFT**2 * trust)
            shrink = variance / (noise + counts * variance)
            gram = (products - (sums.T * shrink) @ sums) / noise
            covariance = np.linalg.inv(gram[:3, :3] + np.diag(precision))
            mean = covariance @ gram[:3, 3]
            fits.append((mean, np.linalg.cholesky(covariance), shrink))
            misfit = gram[3, 3] - mean @ gram[:3, 3] + np.log1p(counts * variance / noise).sum()
            misfit += (step / _SPREAD_DOUBT) ** 2 - np.linalg.slogdet(covariance).logabsdet
            evidence.append(-misfit / 2)
        picks = rng.choice(len(fits), draws, p=softmax(evidence))
        mean, root, shrink = (np.array(part)[picks] for part in zip(*fits, strict=True))
        shared = mean + np.matvec(root, rng.standard_normal((draws, 3)))
        own = shrink * (sums[:, 3] - shared @ sums[:, :3].T)
        own += np.sqrt(shrink * noise) * rng.standard_normal((draws, items))
        quality = before + shared[:, :1] + shared[:, 1:2] * newness + own
        return cls(quality, prior[2] + shared[:, 2], shared[:, 1], is_new)
