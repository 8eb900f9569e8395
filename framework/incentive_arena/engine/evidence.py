"""What following advice gained, summed over runs so that memory is flat in their number.

An option is an arm or, one past the last, walking away. A round's advice is the option that the
policy named. Where it named none, it is the one that the person took.
"""

from collections.abc import Sequence

import attrs
import numpy as np

from incentive_arena.engine.accounts import Stretch
from incentive_arena.engine.nature import Moves, draw_world
from incentive_arena.engine.offers import Offers
from incentive_arena.engine.players import Position
from incentive_arena.engine.playing import play
from incentive_arena.protocol.players import CompensationPolicy, UserModel
from incentive_arena.protocol.rounds import Outcome, Round
from incentive_arena.protocol.worlds import Scenario, World
from incentive_arena.toolkit.arrays import Floats, Ints


@attrs.frozen(eq=False)
class Evidence:
    runs: int
    sums: Floats
    """(3, rounds, advised option, other option): the runs, their gains, and the gains squared."""
    least: float
    most: float
    """Bounds on an arm's mean: 0 and 1 for clicks, and else the extremes of these worlds."""
    random_regret: float
    """Over all rounds and runs."""

    def __add__(self, other: Evidence) -> Evidence:
        return Evidence(
            self.runs + other.runs,
            self.sums + other.sums,
            min(self.least, other.least),
            max(self.most, other.most),
            self.random_regret + other.random_regret,
        )


def evidence_bytes(horizon: int, arms: int) -> tuple[float, float]:
    """What a batch's evidence holds, and what each run adds while it is gathered."""
    return 24.0 * horizon * (arms + 1) ** 2, 48.0 * min(512 * arms, max(16 * arms, 2**17))


def gather(
    policy: CompensationPolicy,
    scenario: Scenario,
    seeds: Sequence[int],
    position: Position,
    price: float,
) -> Evidence:
    """Play one run for each seed, and keep nothing of it but its share of the sums."""
    witness = _Witness(scenario, draw_world(scenario, seeds[0]))
    for stretch in play(policy, scenario, seeds, None, position, price, witness):
        witness.add(stretch)
    return Evidence(len(seeds), witness.sums, witness.least, witness.most, witness.random_regret)


class _Witness:
    sums: Floats
    _moves: Moves

    def __init__(self, scenario: Scenario, world: World) -> None:
        self._scenario = scenario
        # A world's dynamics may give its means away, and so may a user who looks at each visit.
        blind = type(scenario.user).arrive is UserModel.arrive
        self._only_rewards_tell = blind and world.dynamics is None and world.user_means is None
        self._named: list[Ints] = []
        self.least, self.most = (0.0, 1.0) if scenario.rewards == "clicks" else (np.inf, -np.inf)
        self.random_regret = 0.0

    def offered(self, moves: Moves, round: Round, offers: Offers, estimates: Floats) -> None:
        self._moves = moves
        self._named.append(offers.advice())

    def reported(self, outcome: Outcome) -> None:
        pass

    def add(self, stretch: Stretch) -> None:
        moves, named, self._named = self._moves, np.array(self._named), []
        rounds, runs, arms = moves.means.shape
        options = arms + (moves.outside > -np.inf)
        if moves.rounds.start == 0:
            self.sums = np.zeros((3, self._scenario.horizon, options, options))
            self._seen = np.zeros((2, arms, 1, runs))
        worth = self._worth(stretch)
        if options > arms:
            worth = np.concatenate([worth, np.full((1, rounds, runs), moves.outside)])

        advice = np.where(named < 0, stretch.arm, named)
        advised = np.take_along_axis(worth, advice[None], axis=0)[0]
        cell = (advice + options * np.arange(rounds)[:, None]).ravel()
        for other in range(options):
            possible = stretch.available[..., other] if other < arms else np.ones_like(advice, bool)
            gain = (advised - worth[other]) * possible
            for sums, values in zip(self.sums, (possible, gain, gain * gain), strict=True):
                added = np.bincount(cell, values.ravel(), rounds * options)
                sums[moves.rounds, :, other] = added.reshape(rounds, options)
        self.random_regret += float(stretch.random_regret.sum())

    def _worth(self, stretch: Stretch) -> Floats:
        """(arms, rounds, runs): each arm's mean to the person, or its posterior mean.

        Advice that knows no more than the rewards drawn before it has the same expected gain under
        both, whatever the policy makes of those rewards. The posterior mean has less noise.
        """
        moves = self._moves
        means = moves.means if moves.user_means is None else moves.user_means
        if self._scenario.rewards != "clicks":
            self.least, self.most = min(self.least, means.min()), max(self.most, means.max())
        posterior = self._posterior(stretch) if self._only_rewards_tell else None
        return np.moveaxis(means if posterior is None else posterior, -1, 0)

    def _posterior(self, stretch: Stretch) -> Floats | None:
        """From every reward of the earlier rounds, even those that are late or never rated."""
        pulled = stretch.arm == np.arange(self._seen.shape[1])[:, None, None]
        added = np.array([pulled, np.where(pulled, stretch.reward, 0.0)])
        seen = np.concatenate([self._seen, added], axis=2).cumsum(axis=2)
        self._seen = seen[:, :, -1:].copy()
        return self._scenario.posterior_means(*np.moveaxis(seen[:, :, :-1], 1, -1))
