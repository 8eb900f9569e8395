"""Runs a policy or a user for a batch, so that the loop need not know whether it is batched."""

import copy
from collections.abc import Iterator, MutableSequence, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from incentive_arena.engine.nature import stacked
from incentive_arena.engine.offers import gathered, require_allowed, well_formed
from incentive_arena.errors import RunError
from incentive_arena.protocol.players import CompensationPolicy, UserModel
from incentive_arena.protocol.rounds import Offer, Outcome, Round, Setting
from incentive_arena.protocol.worlds import Scenario
from incentive_arena.toolkit.arrays import Floats, Ints, Mask
from incentive_arena.toolkit.streams import Rng

Position = MutableSequence[int]
"""[round, run] now being played, with -1 for none in particular. It may be shared memory."""
ROUND, RUN = 0, 1

_Player = TypeVar("_Player", CompensationPolicy, UserModel)
_Item = TypeVar("_Item")


class _Players(Generic[_Player]):
    """One copy of the player for the whole batch, or one for each run."""

    def __init__(
        self,
        player: _Player,
        purpose: str,
        features: Sequence[Floats],
        scenario: Scenario,
        seeds: Sequence[int],
        position: Position,
    ) -> None:
        self._position = position
        self._batched = player.batched
        self._players: list[_Player] = []

        def start(features: Floats, seeds: int | Sequence[int]) -> None:
            rng = Rng.seeded(purpose, seeds)
            self._players.append(copy.deepcopy(player))
            self._players[-1].start(Setting(features, scenario.horizon, scenario.noise_scale, rng))

        if self._batched:
            start(stacked(features), seeds)
        else:
            for run, seed in self._in_turn(seeds):
                start(stacked([features[run]])[0], seed)

    def _in_turn(self, items: Sequence[_Item]) -> Iterator[tuple[int, _Item]]:
        """Like `enumerate`, leaving a trail to the run at fault if the caller never returns."""
        position = self._position
        for run, item in enumerate(items):
            position[RUN] = run
            yield run, item
        position[RUN] = -1

    def _observe(self, arm: Ints, reward: Floats, payment: Floats) -> list[Any]:
        players: list[Any] = self._players
        if self._batched:
            return [players[0].observe(Outcome(arm.copy(), reward.copy(), payment.copy()))]
        outcomes = list(map(Outcome, arm.tolist(), reward.tolist(), payment.tolist()))
        return [player.observe(outcomes[run]) for run, player in self._in_turn(players)]


class Policies(_Players[CompensationPolicy]):
    def offer(self, round: Round, available: Mask, whole_pool: bool) -> Offer:
        """The checked offers. `available` is the engine's own mask, which the policy never saw."""
        runs, arms = available.shape
        if self._batched:
            offer = well_formed(self._players[0].offer(round), (runs,), arms)
            require_allowed(offer, available, whole_pool)
            return offer
        offers = [
            well_formed(policy.offer(round.of_run(run)), (), arms)
            for run, policy in self._in_turn(self._players)
        ]
        return gathered(offers, available, whole_pool)

    def observe(self, arm: Ints, reward: Floats, payment: Floats) -> None:
        self._observe(arm, reward, payment)


class Users(_Players[UserModel]):
    def estimates(self, shape: tuple[int, ...]) -> Floats:
        if self._batched:
            estimates = np.asarray(self._players[0].estimates(), np.float64)
        else:
            estimates = np.array([user.estimates() for _, user in self._in_turn(self._players)])
        if estimates.shape != shape:
            raise RunError(f"the user's estimates need shape {shape}, got {estimates.shape}")
        return estimates

    def choose(self, round: Round, offer: Offer) -> Any:
        first = self._players[0]
        # The default rule has no state of its own, so it can serve every run at once.
        if self._batched or type(first).choose is UserModel.choose:
            return first.choose(round, offer)
        return np.array(
            [
                user.choose(round.of_run(run), _offer_of_run(offer, run))
                for run, user in self._in_turn(self._players)
            ]
        )

    def observe(self, arm: Ints, reward: Floats, payment: Floats) -> Floats:
        """The reported rewards."""
        reports = self._observe(arm, reward, payment)
        if self._batched:
            return reward if reports[0] is None else np.asarray(reports[0], np.float64)
        return np.array(
            [r if said is None else said for r, said in zip(reward, reports, strict=True)]
        )


def _offer_of_run(offer: Offer, run: int) -> Offer:
    if offer.arm is not None and offer.arm[run] >= 0:
        return Offer.single(offer.arm[run], offer.amount[run])
    return Offer.none() if offer.payments is None else Offer.menu(offer.payments[run])
