"""Wrappers that play one run of a policy while misinforming it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from incentive_arena.api.trace import play_here
from incentive_arena.protocol.players import CompensationPolicy
from incentive_arena.protocol.rounds import Offer, Outcome, Round, Setting
from incentive_arena.protocol.worlds import Scenario


class Wrapper(CompensationPolicy):
    """Plays as the policy inside it does."""

    def __init__(self, policy: CompensationPolicy) -> None:
        self.policy = policy
        for name in ("batched", "sees_user", "sees_price", "handles", "needs"):
            setattr(self, name, getattr(policy, name))

    def start(self, setting: Setting) -> None:
        self.policy.start(setting)

    def offer(self, round: Round) -> Offer:
        return self.policy.offer(round)


def _same(told: Any) -> Any:
    return told


class _Misinformed(Wrapper):
    lies: dict[str, Callable[[Any], Any]]
    keep: Callable[[Offer], None]

    def start(self, setting: Setting) -> None:
        super().start(self.lies.get("setting", _same)(setting))

    def offer(self, round: Round) -> Offer:
        offer = self.policy.offer(self.lies.get("round", _same)(round))
        self.keep(offer)
        return offer

    def observe(self, outcome: Outcome) -> None:
        if (told := self.lies.get("outcome", _same)(outcome)) is not None:
            self.policy.observe(told)


class Lies:
    """Tells whether a policy offers any differently when it is misinformed."""

    def __init__(self, policy: CompensationPolicy, scenario: Scenario) -> None:
        self._policy, self._scenario = policy, scenario
        self._truthful = self._offers({})

    def matter(self, **lies: Callable[[Any], Any]) -> bool:
        """Each lie rewrites the `setting`, `round` or `outcome`. None withholds an outcome."""
        return self._offers(lies) != self._truthful

    def _offers(self, lies: dict[str, Callable[[Any], Any]]) -> list[Any]:
        offers: list[Any] = []

        def keep(offer: Offer) -> None:
            offers.extend(np.ravel(x).tolist() for x in (offer.arm, offer.amount, offer.payments))

        told = _Misinformed(self._policy)
        told.lies, told.keep = lies, keep
        play_here(told, self._scenario, [0], None)
        return offers
