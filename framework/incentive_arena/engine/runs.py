"""From what a batch is shown to what each of its runs is, for code written for one run."""

from collections.abc import Iterator, Sequence

import attrs
import numpy as np

from incentive_arena.protocol.rounds import Outcome, Round, Setting, Visit
from incentive_arena.toolkit.arrays import Floats, Ints, unshared
from incentive_arena.toolkit.streams import Rng

_ROUND_EXTRAS = "_user_estimates", "_user_outside", "person", "person_features", "signal"


class Runs:
    """Takes one side's objects apart. A run's features stay one object until they change."""

    def __init__(self, setting: Setting) -> None:
        self._setting, self._features = setting, setting.features
        self._rows = list(map(unshared, setting.features))
        self._ties: Ints | None = None
        self._tie_rows: list[tuple[int, Ints]] = []

    def settings(self, purpose: str, seeds: Sequence[int]) -> Iterator[Setting]:
        for run, seed in enumerate(seeds):
            public = {name: values[run] for name, values in self._setting.public.items()}
            rng = Rng.seeded(purpose, seed)
            yield attrs.evolve(self._setting, features=self._rows[run], rng=rng, public=public)

    def rounds(self, round: Round) -> list[Round]:
        r, rows = round, self._rows_of(round.features)
        if r._tie_order is not self._ties:
            self._ties, self._tie_rows = r._tie_order, list(enumerate(r._tie_order[:, None]))
        # Indexing is quicker than iterating over an array, which ends by raising an error.
        t, available, budget = r.t, r.available, r.budget
        rounds = [Round(t, available[i], budget[i], rows[i], ties) for i, ties in self._tie_rows]
        if not (r._user_estimates is r.person is r.signal is r.person_features is r._log is None):
            _share(r, rounds, _ROUND_EXTRAS)
            for own in rounds:
                own._log = r._log
        return rounds

    def visits(self, visit: Visit) -> list[Visit]:
        rows = self._rows_of(visit.features)
        visits = [Visit(visit.t, features, visit.means[i]) for i, features in enumerate(rows)]
        _share(visit, visits, ("person", "traits", "shelf"))
        return visits

    def outcomes(self, outcome: Outcome) -> list[Outcome]:
        o = outcome
        t, rewards, payments = o.t, o.reward.tolist(), o.payment.tolist()
        each = [Outcome(arm, rewards[i], payments[i], t) for i, arm in enumerate(o.arm.tolist())]
        if not (o.features is o.feedback is o.person is o.person_features is None):
            _share(o, each, ("features", "feedback", "person", "person_features"))
        if not (o.bought is o.rated is np.True_):
            bought, rated = (np.full(len(each), mask) for mask in (o.bought, o.rated))
            for i, own in enumerate(each):
                own.bought, own.rated, own.follow_up = bought[i], rated[i], o.follow_up
        return each

    def _rows_of(self, features: Floats) -> list[Floats]:
        if features is not self._features:
            self._features, self._rows = features, list(features)
        return self._rows


def is_news(outcome: Outcome) -> bool:
    """Whether to tell one run of it. A batch gets a follow-up even where nobody rated."""
    return outcome.rated or not outcome.follow_up


def _share(whole: object, runs: Sequence[object], names: Sequence[str]) -> None:
    """Give each run its part of those arrays that are there, with plain numbers for single ones."""
    for name in names:
        if (values := getattr(whole, name)) is not None:
            parts = values.tolist() if values.ndim == 1 else values
            for i, own in enumerate(runs):
                setattr(own, name, parts[i])
