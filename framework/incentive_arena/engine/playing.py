"""Lets a policy play a game."""

from collections.abc import Iterator, Sequence

from incentive_arena.engine.accounts import Stretch
from incentive_arena.engine.game import BatchGame, Recorder
from incentive_arena.engine.offers import InvalidOffer
from incentive_arena.engine.players import ROUND, RUN, Policies, Position
from incentive_arena.errors import RunError
from incentive_arena.protocol.changes import objection
from incentive_arena.protocol.players import CompensationPolicy
from incentive_arena.protocol.worlds import Scenario


def play(
    policy: CompensationPolicy,
    scenario: Scenario,
    seeds: Sequence[int],
    budget: float | None,
    position: Position,
    price: float = 1.0,
    recorder: Recorder | None = None,
) -> Iterator[Stretch]:
    """Play one run for each seed, a stretch at a time so that memory stays flat."""
    game = BatchGame(
        scenario,
        seeds,
        position,
        sees_user=policy.sees_user,
        budget=budget,
        price=price if policy.sees_price else None,
        recorder=recorder,
    )
    if reason := objection(policy, game.setting.changes, game.setting.public):
        raise RunError(f"the mechanism is not applicable: {reason}")
    players = Policies(policy, game.setting, seeds, position).as_one()
    try:
        while not game.over:
            for outcome in game.step(players.offer(game.round())):
                players.observe(outcome)
            if game.ended:
                yield game.ended
    except InvalidOffer as invalid:
        if invalid.run is not None:
            position[RUN] = invalid.run
        raise


def whereabouts(position: Position, seeds: Sequence[int]) -> str:
    """`position` in words, such as "seed 3, round 17"."""
    if position[RUN] >= 0 or len(seeds) == 1:
        who = f"seed {seeds[position[RUN]]}"
    else:
        who = f"seeds {seeds[0]} to {seeds[-1]}"
    return f"{who}, round {position[ROUND]}" if position[ROUND] >= 0 else f"{who}, at the start"
