"""What each arm is worth, with the rewards' level, scale and noise learnt from the data."""

import numpy as np

from arena_mechanisms.fay_herriot import design_matrix, fay_herriot
from incentive_arena import Floats, Outcome, PerRun, Setting

_NOISE_PULLS = 12  # the stated noise counts as this many pulls; with rare clicks it is too high
_PRIOR_ARMS = 1.5  # the guess at the spread counts as this many arms, so the data soon outweigh it
_OWN = 0.05  # the share of that guess which features are expected to miss
_GROWTH = 1.2  # a fit for each fifth more data; more often gains little
_RECENT, _ALARM = 10, 4.0  # means have moved if that many pulls are off by these standard errors
_KEPT = 0.01  # of the past, after such an alarm: enough to know which arms were good


class Belief:
    """Each arm's `means` and `variances`; the variance of the `noise`, and the arms' `spread`.

    `unit` is the root of the spread. The last three have an arm axis of length 1.
    """

    def __init__(self, setting: Setting, prior: float) -> None:
        self._stated = max(setting.noise, 1e-6) ** 2  # so that nothing is divided by 0
        self._prior, self._drifts = prior, "drift" in setting.changes
        self._pulls, self._averages, self.means = np.zeros((3, *setting.features.shape[:-1]))
        self._runs = tuple(np.indices(self.means.shape[:-1]))
        self._scatter, self._repeats, self._bias, self._age = np.zeros((4, *self.means.shape[:-1]))
        self._due, self._parts = np.zeros(self._age.shape), np.zeros((*self._age.shape, 2))
        self.noise, self.spread = np.full((2, *self._age.shape, 1), self._stated)
        self.unit = np.sqrt(self.spread)
        self.variances = self.means + self._stated
        self._shown, self._design = setting.features, design_matrix(setting.features)

    def show(self, features: Floats) -> None:
        """Take the pool's features, which are zero for arms that have yet to arrive."""
        if features is self._shown:
            return
        self._shown, design = features, design_matrix(features)
        self._due = self._due * (design == self._design).all(axis=(-2, -1))  # fit any newcomers
        self._design = design

    def update(self, outcome: Outcome) -> PerRun:
        """Learn from a pull. Returns the share of the past that is kept: 1 unless means moved."""
        at, noise = (*self._runs, outcome.arm), self.noise[..., 0]
        self._pulls[at] = pulls = self._pulls[at] + 1
        error, surprise = outcome.reward - self._averages[at], outcome.reward - self.means[at]
        self._averages[at] += error / pulls
        self._scatter = self._scatter + error**2 * (1 - 1 / pulls)
        self._repeats = self._repeats + np.minimum(pulls - 1, 1)
        total = self.variances[at] + noise
        self.means[at] += surprise * self.variances[at] / total  # between fits, this arm alone
        self.variances[at] *= noise / total
        kept: PerRun = 1.0
        if self._drifts:
            self._bias = self._bias + (surprise / np.sqrt(total) - self._bias) / _RECENT
            moved = np.abs(self._bias) * np.sqrt(2 * _RECENT - 1) > _ALARM
            kept, self._bias = np.where(moved, _KEPT, 1.0), self._bias * ~moved
            self._pulls *= kept[..., None]
            self._age, self._due, kept = self._age * kept, self._due * ~moved, kept[..., None]
        self._age = self._age + 1
        if (due := self._age >= self._due).any():
            self._fit(due)
        return kept

    def _fit(self, runs: PerRun) -> None:
        # Indexing one run's arrays with a scalar mask adds the run axis, so both forms fit here.
        pulls, averages = self._pulls[runs], self._averages[runs]
        scatter = self._scatter[runs] + _NOISE_PULLS * self._stated
        noise = scatter / (self._repeats[runs] + _NOISE_PULLS)
        level = np.vecdot(pulls, averages) / pulls.sum(axis=-1)
        guess = self._prior * (level**2 + noise)
        own_share = np.where(self._design[runs][..., :-1].any(axis=(-2, -1)), _OWN, 1.0)
        prior = np.stack([guess * (1 - own_share), guess * own_share], axis=-1)
        parts = np.where(self._parts[runs] > 0, self._parts[runs], prior)
        self.means[runs], self.variances[runs], squares, freedom = fay_herriot(
            self._design[runs], pulls / noise[:, None], averages, parts
        )
        self._parts[runs] = parts = (squares + _PRIOR_ARMS * prior) / (freedom + _PRIOR_ARMS)
        self.noise[runs], self.spread[runs] = noise[:, None], parts.sum(axis=-1, keepdims=True)
        self.unit = np.sqrt(self.spread)
        self._due = np.where(runs, _GROWTH * self._age, self._due)
