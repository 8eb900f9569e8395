"""From what a batch is shown to what each of its runs is, for code written for one run."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any

import attrs
import numpy as np

from incentive_arena.protocol.rounds import Outcome, Round, Setting, Visit
from incentive_arena.toolkit.arrays import Floats, unshared
from incentive_arena.toolkit.streams import Rng


class Runs:
    """Takes one side's objects apart. A run's features stay one object until they change."""

    def __init__(self, setting: Setting) -> None:
        self._setting, self._features = setting, setting.features
        self._rows = list(map(unshared, setting.features))

    def settings(self, purpose: str, seeds: Sequence[int]) -> Iterator[Setting]:
        for run, seed in enumerate(seeds):
            public = {name: values[run] for name, values in self._setting.public.items()}
            rng = Rng.seeded(purpose, seed)
            yield attrs.evolve(self._setting, features=self._rows[run], rng=rng, public=public)

    def rounds(self, round: Round) -> Iterator[Round]:
        return map(
            Round,
            repeat(round.t),
            round.available,
            round.budget,
            self._rows_of(round.features),
            round._tie_order[:, None],
            *map(_each, (round._user_estimates, round.person, round.signal)),
            repeat(round._log),
            *map(_each, (round.person_features, round._user_outside)),
            strict=False,
        )

    def visits(self, visit: Visit) -> Iterator[Visit]:
        parts = self._rows_of(visit.features), visit.means, _each(visit.person), _each(visit.traits)
        return map(Visit, repeat(visit.t), *parts, strict=False)

    def outcomes(self, outcome: Outcome) -> Iterator[Outcome]:
        o = outcome
        numbers = o.arm.tolist(), o.reward.tolist(), o.payment.tolist(), repeat(o.t)
        extras = map(_each, (o.features, o.feedback, o.person, o.person_features))
        flags = (repeat(mask) if mask is np.True_ else mask for mask in (o.bought, o.rated))
        return map(Outcome, *numbers, *extras, *flags, repeat(o.follow_up), strict=False)

    def _rows_of(self, features: Floats) -> list[Floats]:
        if features is not self._features:
            self._features, self._rows = features, list(features)
        return self._rows


def is_news(outcome: Outcome) -> bool:
    """Whether to tell one run of it. A batch gets a follow-up even where nobody rated."""
    return outcome.rated or not outcome.follow_up


def _each(values: Any) -> Any:
    """Each run's part of an array, with plain numbers for single ones; or None for ever."""
    if values is None:
        return repeat(None)
    return values.tolist() if values.ndim == 1 else values
