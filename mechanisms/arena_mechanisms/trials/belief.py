"""What each arm is worth, with the rewards' level, scale and noise learnt from the data."""

import numpy as np

from arena_mechanisms.trials.fay_herriot import design_matrix, fay_herriot
from incentive_arena import Outcome, PerRun, Round, Setting, place

_NOISE_PULLS = 12  # the stated noise counts as this many pulls; with rare clicks it is too high
_OWN = 1 / 16  # the share of the spread that features are expected to miss
_GROWTH = 1.2  # a fit for each fifth more data; more often gains little
_SURE = 2.0  # standard errors by which pay must seem to raise rewards, as it seldom does
_RECENT, _ALARM = 10, 4.0  # means have moved if that many pulls are off by these standard errors
_KEPT = 0.01  # of the past, after such an alarm: enough to know which arms were good


class Belief:
    """For each arm: `pulls`, `means`, `variances`, and `news`, the share that a pull would remove.

    For each run, with an arm axis of length 1: the variance of the `noise`; that of the arms,
    `spread`, and its root, `unit`; and `trials`, which is 1 plus the news so far.
    """

    def __init__(self, setting: Setting, prior: float) -> None:
        shape = setting.features.shape[:-1]
        self._stated = max(setting.noise, 1e-6) ** 2  # so that nothing is divided by 0
        self._prior, self._drifts = prior, "drift" in setting.changes
        self._features = self._fitted = setting.features
        self._design = design_matrix(setting.features)
        self._unseen = np.ones(shape, bool) if "arrivals" in setting.changes else None
        self.pulls, self.means, self._rewards, self._pay = np.zeros((4, *shape))
        self._scatter, self._repeats, self._age, self._due = np.zeros((4, *shape[:-1]))
        self._bias, self._products, self._squares, self._inflation = np.zeros((4, *shape[:-1]))
        self._parts = np.zeros((*shape[:-1], 2))
        self.noise, self.spread = np.full((2, *shape[:-1], 1), self._stated)
        self.unit, self.trials = np.sqrt(self.spread), np.ones(self.noise.shape)
        self.variances, self.news = np.full(shape, self._stated), np.full(shape, 0.5)

    def show(self, round: Round) -> None:
        """Take the features for the next fit, which is due at once if arms have arrived."""
        self._features = round.features
        if self._unseen is not None and (new := self._unseen & round.available).any():
            self._unseen &= ~new
            share = new.sum(axis=-1) / round.available.sum(axis=-1)
            self._due = self._due * (share == 0)
            self._keep_trials(1 - share)  # those of older arms need not carry over to newcomers

    def update(self, outcome: Outcome) -> None:
        at, noise = place(outcome.arm), self.noise[..., 0]
        self._record(at, outcome)
        mean, news = self.means[at], self.news[at]
        surprise = outcome.reward - self._inflation * outcome.payment - mean
        self.trials = self.trials + news[..., None]
        if self._drifts:
            self._forget_if_moved(surprise / np.sqrt(self.variances[at] + noise))
        self.means[at] = mean + news * surprise  # between fits, this arm alone
        self.variances[at] = news * noise
        self.news[at] = news / (1 + news)
        self._age = self._age + 1
        if (due := self._age >= self._due).any():
            self._fit(due)

    def _record(self, at: PerRun, outcome: Outcome) -> None:
        """Keep each arm's average reward and pay, and how the two scatter around those."""
        pulls, reward, pay = self.pulls[at] + 1, self._rewards[at], self._pay[at]
        more_reward, more_pay = outcome.reward - reward, outcome.payment - pay
        self.pulls[at] = pulls
        self._rewards[at] = reward + more_reward / pulls
        self._pay[at] = pay + more_pay / pulls

        # Some users report more when paid more. Taken at their word, they make prices spiral.
        share = 1 - 1 / pulls
        weight = share * more_pay / self.noise[..., 0]
        self._products = self._products + weight * more_reward
        self._squares = self._squares + weight * more_pay
        sure = np.maximum(self._products - _SURE * np.sqrt(self._squares), 0.0)
        self._inflation = sure / (1 + self._squares)
        self._scatter = self._scatter + share * (more_reward - self._inflation * more_pay) ** 2
        self._repeats = self._repeats + np.minimum(pulls - 1, 1)

    def _forget_if_moved(self, surprise: PerRun) -> None:
        self._bias = self._bias + (surprise - self._bias) / _RECENT
        moved = np.abs(self._bias) * np.sqrt(2 * _RECENT - 1) > _ALARM
        if moved.any():
            kept = np.where(moved, _KEPT, 1.0)
            self.pulls *= kept[..., None]
            self._age, self._due = self._age * kept, self._due * ~moved
            self._bias = self._bias * ~moved
            self._keep_trials(kept)

    def _keep_trials(self, share: PerRun) -> None:
        self.trials = np.maximum(self.trials * share[..., None], 1.0)

    def _fit(self, runs: PerRun) -> None:
        if self._features is not self._fitted:
            self._fitted, self._design = self._features, design_matrix(self._features)
        # Indexing one run's arrays with a scalar mask adds the run axis, so both forms fit here.
        pulls, design = self.pulls[runs], self._design[runs]
        averages = (self._rewards - self._inflation[..., None] * self._pay)[runs]
        scatter = self._scatter[runs] + _NOISE_PULLS * self._stated
        noise = scatter / (self._repeats[runs] + _NOISE_PULLS)
        level = np.vecdot(pulls, averages) / pulls.sum(axis=-1)
        guess = self._prior * (level**2 + noise)
        share = np.where(design[..., :-1].any(axis=(-2, -1)), _OWN, 1.0)
        first = np.stack([guess * (1 - share), guess * share], axis=-1)
        parts = np.where(self._parts[runs] > 0, self._parts[runs], first)
        self.means[runs], self.variances[runs], squares, freedom = fay_herriot(
            design, pulls / noise[:, None], averages, parts
        )
        # A guess counts as one arm. That at the arms' own part follows the linear one, if any.
        linear = (squares[:, 0] + first[:, 0]) / (freedom[:, 0] + 1)
        own_guess = np.where(share < 1, linear * _OWN / (1 - _OWN), guess)
        own = (squares[:, 1] + own_guess) / (freedom[:, 1] + 1)
        self._parts[runs] = np.stack([linear, own], axis=-1)
        self.noise[runs], self.spread[runs] = noise[:, None], (linear + own)[:, None]
        self.news[runs] = self.variances[runs] / (self.variances[runs] + noise[:, None])
        self.unit = np.sqrt(self.spread)
        self._due = np.where(runs, _GROWTH * self._age, self._due)
