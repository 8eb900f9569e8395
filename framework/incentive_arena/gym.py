"""Gymnasium environments, for one run and for a batch. Importing this registers `Arena-v0`."""

import warnings
from collections.abc import Sequence
from numbers import Real
from typing import Any

import attrs
import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from incentive_arena.api.experiment import whole
from incentive_arena.api.game import Game
from incentive_arena.api.observer import Observer
from incentive_arena.errors import ArenaWarning, InputError
from incentive_arena.protocol.limits import MAX_SEEDS, SCORING_SEEDS
from incentive_arena.protocol.rounds import Offer
from incentive_arena.protocol.worlds import Scenario
from incentive_arena.registry.registry import Plugins
from incentive_arena.toolkit.arrays import PerRun
from incentive_arena.toolkit.streams import generator

type Observation = NDArray[np.float32]
type Info = dict[str, Any]

_LARGEST = float(np.finfo(np.float32).max)


class _Episodes:
    """What both environments do. Nothing here depends on whether there is a run axis."""

    game: Game
    """The episode under way."""
    _seeds: Sequence[int] = ()
    _scenario: Scenario
    _budget: float | None
    _price: float
    _spaces: tuple[Box[np.float32], Box[np.float32]]

    def __init__(
        self,
        scenario: str | Scenario = "paper",
        *,
        horizon: int | None = None,
        budget: float | None = None,
        price: float = 1.0,
        max_payment: float = 1.0,
        plugins: Plugins = (),
        render_mode: str | None = None,
    ) -> None:
        if not (isinstance(max_payment, Real) and 0 < max_payment < _LARGEST):
            raise InputError(f"max_payment must be finite and above 0, got {max_payment!r}")
        if render_mode is not None:
            # Libraries that ask for pictures by default try again without, after a TypeError.
            raise TypeError(f"the arena draws no pictures, got render_mode={render_mode!r}")
        self._budget, self._price = budget, price
        game = Game(
            scenario, SCORING_SEEDS, horizon=horizon, budget=budget, price=price, plugins=plugins
        )
        self._scenario = game.scenario
        seen = Observer(game.setting).observation(game.round)
        self._spaces = (
            Box(-_LARGEST, _LARGEST, seen.shape, np.float32),
            Box(0.0, max_payment, game.round.available.shape, np.float32),
        )

    def _seeded(self, given: Sequence[int | None], rng: np.random.Generator) -> list[int]:
        """These seeds, with a design seed for each None. A run's seed decides its next one."""
        if None in given and self._scenario.is_held_out:
            advice = "this scenario scores a board, so train on another draw"
            warnings.warn(advice, ArenaWarning, stacklevel=3)
        seeds = []
        for run, seed in enumerate(given):
            if seed is None:
                own = generator("next episode", self._seeds[run]) if self._seeds else rng
                seed = int(own.integers(SCORING_SEEDS, 2**63))
            seeds.append(whole("a seed", seed, 0, 2**63 - 1))
        self._seeds = seeds
        return seeds

    def _start(self, seeds: int | list[int]) -> Observation:
        self.game = game = Game(self._scenario, seeds, budget=self._budget, price=self._price)
        self._observer = Observer(game.setting)
        return self._observer.observation(game.round)

    def _play(self, action: ArrayLike) -> tuple[Observation, PerRun, Info]:
        if not self._seeds:
            raise gymnasium.error.ResetNeeded("call reset() before step()")
        game, scenario, round = self.game, self._scenario, self.game.round
        offer = Offer.menu(action) if scenario.allows_pay else Offer.recommend(round.best(action))
        outcomes, last = game.step(offer), game.last
        # Money counts at once, or the last offers before the horizon would be free under a delay.
        reward = -game.setting.price * last.payment
        for outcome in outcomes:
            self._observer.observe(outcome)
            reward = reward + np.where(outcome.rated, outcome.reward, 0.0)
            if scenario.outside is not None and not outcome.follow_up:
                # Counted in full, a walk-away would beat a better purchase that is seldom rated.
                reward = reward + np.where(outcome.bought, 0.0, scenario.rated * scenario.outside)
        if game.over:
            round = attrs.evolve(round, t=scenario.horizon, budget=round.budget - last.payment)
        seen = self._observer.observation(round if game.over else game.round)
        return seen, reward, attrs.asdict(last, recurse=False)


class ArenaEnv(_Episodes, gymnasium.Env[Observation, ArrayLike]):
    """One run of a scenario. An action is a payment for each arm."""

    def __init__(self, scenario: str | Scenario = "paper", **options: Any) -> None:
        super().__init__(scenario, **options)
        self.observation_space, self.action_space = self._spaces

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        (own,) = self._seeded([seed], self.np_random)
        super().reset(seed=None if seed is None else own)
        return self._start(own), {"seed": own}

    def step(self, action: ArrayLike) -> tuple[Observation, float, bool, bool, Info]:
        seen, reward, info = self._play(action)
        return seen, float(reward), self.game.over, False, info


class ArenaVectorEnv(_Episodes, VectorEnv[Observation, ArrayLike, NDArray[Any]]):
    """`num_envs` runs as one batch. They end together, and the next step resets them all."""

    def __init__(self, num_envs: int = 1, scenario: str | Scenario = "paper", **options: Any):
        self.num_envs = whole("num_envs", num_envs, 1, MAX_SEEDS)
        super().__init__(scenario, **options)
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}
        self.single_observation_space, self.single_action_space = self._spaces
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        """With one seed s, the runs play s, s + 1 and so on. A list gives each run its own."""
        runs = self.num_envs
        if not np.all((options or {}).get("reset_mask", True)):
            raise InputError("the runs play in lockstep, so reset_mask must include them all")
        if seed is None:
            seed = [None] * runs
        elif not isinstance(seed, Sequence | np.ndarray):
            super().reset(seed=(first := whole("a seed", seed, 0, 2**63 - 1)))
            seed = range(first, first + runs)
        if len(seed) != runs:
            raise InputError(f"{runs} runs need {runs} seeds, got {len(seed)}")
        seeds = self._seeded(list(seed), self.np_random)
        return self._start(seeds), self._masked({"seed": np.array(seeds)})

    def step(self, actions: ArrayLike) -> tuple[Observation, Any, Any, Any, Info]:
        if self._seeds and self.game.over:
            (seen, info), reward = self.reset(), np.zeros(self.num_envs)
        else:
            seen, reward, info = self._play(actions)
            info = self._masked(info)
        over = np.full(self.num_envs, self.game.over)
        return seen, reward, over, np.zeros(self.num_envs, bool), info

    def _masked(self, info: Info) -> Info:
        """Gymnasium wants a mask beside each entry, of the runs that have it."""
        return info | {f"_{name}": np.ones(self.num_envs, bool) for name in info}


gymnasium.register(
    "Arena-v0", f"{__name__}:ArenaEnv", vector_entry_point=f"{__name__}:ArenaVectorEnv"
)
