"""Fits the model of rewards now and then. In between, `rule.py` updates the arm that is rated."""

from typing import Any

import numpy as np

from arena_mechanisms.trials.regression import OWN, Regression
from incentive_arena import Floats, Mask, Setting
from incentive_arena.support import are_index_features
lazy from arena_mechanisms.trials import rule

GROWTH = 1.2  # the model is fitted again whenever the ratings have grown by this factor


class Belief:
    """Keeps `mean` and `variance` of the arms, and `noise` and `spread` of the runs."""

    def __init__(self, setting: Setting, runs: Any, arms: Any) -> None:
        self._runs, self._arms = runs, arms
        self._is_public = {"raters", "average"} <= setting.public.keys()
        # Where ratings are public, new items may be unlike the rest, so being new is a feature.
        self._extra = np.ones((*arms.shape, 1 + self._is_public))
        if self._is_public:
            known = np.shape(setting.public["raters"])[-1]  # a campaign may have added arms since
            arms["pulls"][:, :known] = setting.public["raters"]
            arms["average"][:, :known] = setting.public["average"]
            self._extra[..., 0] = arms["pulls"] == 0
        self.is_fresh = "features" in setting.changes
        self._changing = self.is_fresh or "arrivals" in setting.changes
        self._shown, self._features = setting.features, self._columns(setting.features)
        self._centres, dim = self._features.copy(), self._features.shape[-1]
        self._scatter, self._model = (
            np.zeros((len(runs), dim + 1, dim + 1)),
            Regression(len(runs), dim),
        )
        if self._is_public:
            runs["is_public"] = True
            if setting.outside > -np.inf:  # only the keen buy, so ratings will top the record
                runs["since_jump"] = 1
            runs["trials"] += np.count_nonzero(arms["pulls"], axis=1)
            for _ in range(rule.MEMORY):  # MacKay's rule takes a few steps to settle
                self._fit(arms["pulls"].any(axis=1))
        else:  # arms with unusual features may be unusually good, and the first choice is cheap
            far = np.square(self._features - self._features.mean(axis=1, keepdims=True)).sum(axis=2)
            size = far.mean(axis=1, keepdims=True)
            arms["variance"] *= np.where(size > 0, OWN + far / np.where(size > 0, size, 1), 1)

    def show(self, features: Floats) -> None:
        if self._changing and features is not self._shown:
            changed = (features != self._shown).any(axis=(-2, -1))
            self._shown, self._features = features, self._columns(features)
            self._centres = self._centres if self.is_fresh else self._features
            self._predict(changed & (self._runs["due"] > 0))

    def recall(self, at: Any, features: Floats) -> Floats:
        """Estimate fresh arms as they were when pulled, and return their rows for `add`."""
        arms, rows = self._arms, np.hstack([features, self._extra[at]])
        known = rows, self._centres[at], arms["average"][at], arms["pulls"][at]
        means, variances = self._model.predict(at[0], *(each[:, None] for each in known))
        fitted = self._runs["due"][at[0]] > 0
        arms["mean"][at] = means[:, 0]
        arms["variance"][at] = np.where(fitted, variances[:, 0], arms["variance"][at])
        return rows

    def add(self, at: Any, rows: Floats) -> None:
        """Take fresh arms' rows into their centres, and into the scatter around those."""
        run, moved = self._runs[at[0]], rows - self._centres[at]
        self._centres[at] += run["step"][:, None] * moved
        both, weight = np.column_stack([moved, run["more"]]), (1 - run["step"]) * (run["step"] > 0)
        self._scatter[at[0]] += weight[:, None, None] * both[:, None] * both[..., None]

    def fit_where_due(self) -> None:
        self._fit(self._runs["ratings"] > self._runs["due"])

    def _fit(self, due: Mask) -> None:
        runs, arms, scatter = self._runs[due], self._arms[due], self._scatter[due]
        scatter[:, -1, -1] = runs["squares"]
        size = self._features[due].var(axis=1).sum(axis=1, keepdims=True)
        known = self._centres[due], arms["average"], arms["pulls"], scatter, runs["noise"][:, None]
        guess = runs["noise"] / (1 + runs["trials"] / rule.MEMORY)
        squares = self._model.fit(due, size, *known, guess[:, None])
        runs["noise"] = (squares + rule.MEMORY * runs["stated"]) / (runs["repeats"] + rule.MEMORY)
        runs["spread"] = (self._model.linear + self._model.own)[due, 0]
        runs["due"] = np.maximum(GROWTH * runs["ratings"], rule.TINY)
        self._runs[due] = runs
        self._predict(due)

    def _predict(self, where: Mask) -> None:
        arms = self._arms
        known = self._features, self._centres, arms["average"], arms["pulls"]
        found = self._model.predict(where, *(each[where] for each in known))
        arms["mean"][where], arms["variance"][where] = found

    def _columns(self, features: Floats) -> Floats:
        """The features as the regression takes them."""
        if are_index_features(features):
            return self._extra  # the arms' own parts do their job
        features = features.reshape(*self._arms.shape, -1)
        if not self._changing:
            features = features - features[:, :1]
            if features.shape[2] > features.shape[1]:  # the same distances, in fewer columns
                features = np.asarray(np.linalg.qr(features.mT, mode="r")).mT
        return np.concatenate([features, self._extra], axis=2)
