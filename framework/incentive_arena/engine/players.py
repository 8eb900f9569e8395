"""Runs a policy or a user for a batch, so that the loop need not know whether it is batched."""

import copy
from collections.abc import Iterator, MutableSequence, Sequence
from itertools import repeat
from typing import Any

import attrs
import numpy as np

from incentive_arena.engine.offers import Offers
from incentive_arena.errors import RunError
from incentive_arena.protocol.players import CompensationPolicy, UserModel
from incentive_arena.protocol.rounds import Outcome, Round, Setting, Visit
from incentive_arena.toolkit.arrays import Floats, Ints, Mask, unshared
from incentive_arena.toolkit.streams import Rng

Position = MutableSequence[int]
"""[round, run] now being played, with -1 for none in particular. It may be shared memory."""
ROUND, RUN = 0, 1


def _each(values: Any) -> Any:
    """Each run's part of an array, with plain numbers for single ones; or None for ever."""
    if values is None:
        return repeat(None)
    return values.tolist() if values.ndim == 1 else values


class _Players[Player: (CompensationPolicy, UserModel)]:
    """One copy of the player for the whole batch, or one for each run.

    Callers speak of whole batches, and hand over arrays that the player may keep or change.
    """

    purpose: str

    def __init__(
        self, player: Player, setting: Setting, seeds: Sequence[int], position: Position
    ) -> None:
        """`setting` is the batch's. Each player gets random numbers from its own seeds."""
        self._position, self._batched = position, player.batched
        self._features, self._rows = setting.features, list(map(unshared, setting.features))
        self._players: list[Player] = [
            copy.deepcopy(player) for _ in ([None] if self._batched else seeds)
        ]
        if self._batched:
            self._players[0].start(attrs.evolve(setting, rng=Rng.seeded(self.purpose, seeds)))
            return
        for run, own in enumerate(self._in_turn()):
            public = {name: values[run] for name, values in setting.public.items()}
            rng = Rng.seeded(self.purpose, seeds[run])
            own.start(attrs.evolve(setting, features=self._rows[run], rng=rng, public=public))

    def _in_turn(self) -> Iterator[Player]:
        """Each run's player, leaving a trail to the run at fault if the caller never returns."""
        position = self._position
        for position[RUN], player in enumerate(self._players):
            yield player
        position[RUN] = -1

    def _rows_of(self, features: Floats) -> list[Floats]:
        """Each run's features, which are the same objects for as long as they do not change."""
        if features is not self._features:
            self._features, self._rows = features, list(features)
        return self._rows

    def _each_round(self, round: Round) -> Iterator[Round]:
        return map(
            Round,
            repeat(round.t),
            round.available,
            round.budget,
            self._rows_of(round.features),
            round._tie_order[:, None],
            *map(_each, (round._user_estimates, round.person, round.signal)),
            repeat(round._log),
        )

    def _each_observes(self, outcome: Outcome) -> list[Any]:
        numbers = outcome.arm.tolist(), outcome.reward.tolist(), outcome.payment.tolist()
        extras = repeat(outcome.t), _each(outcome.features), _each(outcome.feedback)
        outcomes: Any = zip(
            self._in_turn(), map(Outcome, *numbers, *extras, strict=False), strict=False
        )
        return [player.observe(own) for player, own in outcomes]


class Policies(_Players[CompensationPolicy]):
    """The policy's side of a round, in a simulation or in a live campaign."""

    purpose = "policy"

    def offer(self, round: Round, offers: Offers, available: Mask, budget: Floats) -> None:
        """Fill `offers`, checked and capped by a mask and a budget that the policy never saw."""
        offers.clear()
        if self._batched:
            offers.put(self._players[0].offer(round))
        else:
            turns = zip(self._in_turn(), self._each_round(round), strict=False)
            for run, (policy, own) in enumerate(turns):
                offers.put(policy.offer(own), run)
        offers.screen(available, budget)

    def observe(self, outcome: Outcome) -> None:
        if self._batched:
            self._players[0].observe(outcome)
        else:
            self._each_observes(outcome)


class Users(_Players[UserModel]):
    purpose = "user"

    @property
    def choose_for_themselves(self) -> bool:
        return type(self._players[0]).choose is not UserModel.choose

    def arrive(self, visit: Visit) -> None:
        if self._batched:
            self._players[0].arrive(visit)
            return
        parts = self._rows_of(visit.features), visit.means, _each(visit.person), _each(visit.traits)
        for user, own in zip(self._in_turn(), map(Visit, repeat(visit.t), *parts), strict=False):
            user.arrive(own)

    def estimates(self, shape: tuple[int, ...]) -> Floats:
        if self._batched:
            estimates: Any = self._players[0].estimates()
        else:
            estimates = [user.estimates() for user in self._in_turn()]
        array: Floats = np.ascontiguousarray(estimates, np.float64)
        if array.shape != shape:
            wanted, got = (shape, array.shape) if self._batched else (shape[1:], array.shape[1:])
            raise RunError(f"its estimates need shape {wanted}, got {got}")
        return array

    def choose(self, round: Round, offers: Offers) -> Ints:
        if self._batched:
            arm = np.asarray(self._players[0].choose(round, offers.of_batch()))
        else:
            turns = enumerate(zip(self._in_turn(), self._each_round(round), strict=False))
            arm = np.array([user.choose(own, offers.of_run(run)) for run, (user, own) in turns])
        if arm.dtype.kind not in "iu" or arm.shape not in ((), round.budget.shape):
            raise RunError("choose() must return one arm, a whole number, for each run")
        return arm

    def observe(self, outcome: Outcome) -> Floats | None:
        """The reported rewards, or None if they are the real ones."""
        real = outcome.reward
        if not self._batched:
            each = zip(real, self._each_observes(outcome), strict=True)
            reports: Any = [felt if said is None else said for felt, said in each]
        elif (reports := self._players[0].observe(outcome)) is None:
            return None
        reported = np.array(reports, np.float64)
        if reported.shape not in ((), real.shape) or not np.isfinite(reported).all():
            raise RunError("it reported a reward that is not finite, or not one for each run")
        return reported + np.zeros(real.shape)
