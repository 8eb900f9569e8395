"""Runs a policy or a user for a batch, so that the loop need not know whether it is batched."""

import copy
from collections.abc import Iterator, MutableSequence, Sequence
from typing import Any

import numpy as np

from incentive_arena.engine.offers import Offers
from incentive_arena.engine.runs import Runs, is_news
from incentive_arena.errors import RunError
from incentive_arena.protocol.players import CompensationPolicy, UserModel
from incentive_arena.protocol.rounds import Offer, Outcome, Round, Setting, Visit
from incentive_arena.toolkit.arrays import Floats, Ints

Position = MutableSequence[int]
"""[round, run] now being played, with -1 for none in particular. It may be shared memory."""
ROUND, RUN = 0, 1
type Policy = CompensationPolicy | Policies


class _Players[Player: (CompensationPolicy, UserModel)]:
    """One copy of the player for the whole batch, or one for each run.

    Callers speak of whole batches, and hand over arrays that the player may keep or change.
    """

    purpose: str

    def __init__(
        self, player: Player, setting: Setting, seeds: Sequence[int], position: Position
    ) -> None:
        """`setting` is the batch's. Each run's player gets random numbers from its own seed."""
        self._position, self._batched = position, player.batched
        self._players: list[Player] = [
            copy.deepcopy(player) for _ in ([None] if self._batched else seeds)
        ]
        if self._batched:
            self._players[0].start(setting)
            return
        self._runs = Runs(setting)
        for own, its in zip(self._in_turn(), self._runs.settings(self.purpose, seeds), strict=True):
            own.start(its)

    def _in_turn(self) -> Iterator[Player]:
        """Each run's player, leaving a trail to the run at fault if the caller never returns."""
        position = self._position
        for position[RUN], player in enumerate(self._players):
            yield player
        position[RUN] = -1


class Policies(_Players[CompensationPolicy]):
    purpose = "policy"

    def as_one(self) -> Policy:
        """What plays the batch. A batched policy needs nothing between it and the game."""
        return self._players[0] if self._batched else self

    def offer(self, round: Round) -> list[Offer]:
        # `_in_turn` written out, here and below, since a generator would slow every round.
        position, policies, offers = self._position, self._players, []
        for run, own in enumerate(self._runs.rounds(round)):
            position[RUN] = run
            offers.append(policies[run].offer(own))
        position[RUN] = -1
        return offers

    def observe(self, outcome: Outcome) -> None:
        position, policies = self._position, self._players
        for run, own in enumerate(self._runs.outcomes(outcome)):
            position[RUN] = run
            if is_news(own):
                policies[run].observe(own)
        position[RUN] = -1


class Users(_Players[UserModel]):
    purpose = "user"

    @property
    def choose_for_themselves(self) -> bool:
        return type(self._players[0]).choose is not UserModel.choose

    def arrive(self, visit: Visit) -> None:
        if self._batched:
            self._players[0].arrive(visit)
            return
        for user, own in zip(self._in_turn(), self._runs.visits(visit), strict=False):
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

    def in_money(self, reward: float, runs: int) -> Floats:
        worth = [user.in_money(reward) for user in self._players]
        array = np.full(runs, worth[0] if self._batched else worth, np.float64)
        if not np.isfinite(array).all():
            raise RunError("in_money() must return a finite number")
        return array

    def choose(self, round: Round, offers: Offers) -> Ints:
        if self._batched:
            arm = np.asarray(self._players[0].choose(round, offers.of_batch()))
        else:
            turns = enumerate(zip(self._in_turn(), self._runs.rounds(round), strict=False))
            arm = np.array([user.choose(own, offers.of_run(run)) for run, (user, own) in turns])
        if arm.dtype.kind not in "iu" or arm.shape not in ((), round.budget.shape):
            raise RunError("choose() must return one arm, a whole number, for each run")
        return arm

    def observe(self, outcome: Outcome) -> Floats | None:
        """The reported rewards, or None if they are the real ones."""
        real = outcome.reward
        if not self._batched:
            turns = zip(self._in_turn(), self._runs.outcomes(outcome), real, strict=False)
            each = [(felt, user.observe(own)) for user, own, felt in turns]
            reports: Any = [felt if said is None else said for felt, said in each]
        elif (reports := self._players[0].observe(outcome)) is None:
            return None
        reported, unrated = np.array(reports, np.float64), ~outcome.rated
        if reported.shape not in ((), real.shape) or not (np.isfinite(reported) | unrated).all():
            raise RunError("it reported a reward that is not finite, or not one for each run")
        return np.where(unrated, np.full(real.shape, np.nan), reported)
