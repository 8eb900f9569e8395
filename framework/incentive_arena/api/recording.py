"""Keeps what a trace shows beyond the accounts, as one run is played."""

import math
from typing import Any

import numpy as np

from incentive_arena.engine.accounts import net_values, worth_of_leaving
from incentive_arena.engine.nature import SIDES, Moves, Nature, draw_ties
from incentive_arena.engine.offers import Offers
from incentive_arena.engine.sides import Side
from incentive_arena.errors import RunError
from incentive_arena.protocol.limits import require_memory
from incentive_arena.protocol.rounds import Outcome, Round
from incentive_arena.protocol.worlds import Scenario
from incentive_arena.toolkit.arrays import Floats

_OF_THE_WORLD = ("means", "user_means", "available", "person", "person_features", "feedback")


class Recording:
    def __init__(self, scenario: Scenario, seed: int) -> None:
        nature, rounds = Nature(scenario, [seed]), scenario.horizon
        self._world, self._rounds = nature.worlds[0], rounds
        ties = draw_ties(nature.shape[1], [seed])
        sides = {name: Side(nature.pool(name), nature.changes(name), ties) for name in SIDES}
        self._sides = {name: side for name, side in sides.items() if side.changing}
        shapes = {name: getattr(self._world, name).shape for name in self._sides}
        shapes |= {"user_estimates": nature.shape[1:], "offers": nature.shape[1:]}
        kinds = dict.fromkeys(shapes, np.dtype(np.float64))
        on_shelves = scenario.offered or "shelf" in nature.drawn
        for name in _OF_THE_WORLD:
            if name in nature.drawn or (name == "available" and on_shelves):
                values = getattr(nature.moves, name)
                shapes[name], kinds[name] = values.shape[2:], values.dtype
        size = sum(math.prod(shape) * kinds[name].itemsize for name, shape in shapes.items())
        require_memory(rounds * (size + 200), f"a trace of {rounds:,} rounds")
        self._kept = {name: np.empty((rounds, *shapes[name]), kinds[name]) for name in shapes}
        self._named, self._best = np.empty((2, rounds), np.int64)
        self._reported = np.full(rounds, np.nan)
        self._log: dict[str, dict[int, Any]] = {}

    def offered(self, moves: Moves, round: Round, offers: Offers, estimates: Floats) -> None:
        t, kept = round.t, self._kept
        if (i := t - moves.rounds.start) == 0:
            span = slice(t, moves.rounds.stop)
            for name in kept.keys() & _OF_THE_WORLD:
                kept[name][span] = getattr(moves, name)[:, 0]
            values = np.where(moves.available, net_values(moves)[0], -np.inf)
            walks = values.max(axis=2) < worth_of_leaving(moves)
            self._best[span] = np.where(walks, values.shape[2], values.argmax(axis=2))[:, 0]
        for name, side in self._sides.items():
            side.turn(moves.available[i], moves.features_of(name, i))
            kept[name][t] = side.features[0]
        kept["user_estimates"][t], kept["offers"][t] = estimates[0], offers.payments()[0]
        self._named[t] = offers.named[0]
        for name, value in (round._log or {}).items():
            # A batched policy gives each run's value, and a trace has one run.
            self._log.setdefault(name, {})[t] = value[0] if value.shape[:1] == (1,) else value

    def reported(self, outcome: Outcome) -> None:
        self._reported[outcome.t] = outcome.reward[0]

    def fields(self, accounts: dict[str, Any]) -> dict[str, Any]:
        """The rest of a `Trace`, given each round's arm and real reward."""
        world, t = self._world, np.arange(self._rounds)
        fields: dict[str, Any] = dict.fromkeys(["person", "person_features", "feedback"])
        fields |= {
            name: getattr(world, name) for name in (*SIDES, "means", "user_means", "arm_ids")
        }
        fields["available"] = np.broadcast_to(True, (self._rounds, world.means.size))
        fields |= self._kept
        if fields["feedback"] is not None:
            fields["feedback"] = fields["feedback"][t, accounts["arm"] * accounts["bought"]]
            fields["feedback"][~accounts["bought"]] = np.nan
        offers = fields["offers"]
        offers *= fields["available"]
        offered = np.where(
            (self._named < 0) & offers.any(axis=1), offers.argmax(axis=1), self._named
        )
        return fields | {
            "offered_arm": offered,
            "offered_amount": offers[t, offered],
            "best_arm": self._best,
            # An outcome still on its way at the horizon was never reported.
            "reward": np.where(np.isnan(self._reported), accounts["reward"], self._reported),
            "log": {name: self._column(name, values) for name, values in self._log.items()},
        }

    def _column(self, name: str, by_round: dict[int, Any]) -> Any:
        values = list(by_round.values())
        if len({np.shape(value) for value in values}) > 1:
            raise RunError(f"round.log was given {name} in more than one shape")
        array = np.array(values)
        if array.dtype.kind not in "biufU":
            raise RunError(f"round.log needs numbers or text, got {array.dtype} for {name}")
        if len(array) == self._rounds:
            return array
        blank = np.array("" if array.dtype.kind == "U" else np.nan)
        column = np.full((self._rounds, *array.shape[1:]), blank, np.result_type(array, blank))
        column[list(by_round)] = array
        return column
