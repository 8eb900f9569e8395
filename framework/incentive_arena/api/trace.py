"""One run, round by round."""

import contextlib
import csv
import io
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from threadpoolctl import threadpool_limits

from incentive_arena import kernels
from incentive_arena.api.experiment import Experiment, one_mechanism
from incentive_arena.api.recording import Recording
from incentive_arena.engine.accounts import Stretch
from incentive_arena.engine.game import Recorder
from incentive_arena.engine.nature import draw_world
from incentive_arena.engine.playing import play, whereabouts
from incentive_arena.errors import InputError, RunError, explain
from incentive_arena.files import spreadsheet_text, write_atomically
from incentive_arena.protocol.players import CompensationPolicy
from incentive_arena.protocol.worlds import Scenario, World
from incentive_arena.registry.registry import Plugins, Registry, StrPath
from incentive_arena.toolkit.arrays import Floats, Ints, Mask

_FROM_ACCOUNTS = (
    "arm",
    "payment",
    "compensation",
    "regret",
    "overpayment",
    "refused",
    "bought",
    "rated",
)
_COLUMNS = (
    "person",
    "offered_arm",
    "offered_amount",
    "arm",
    "best_arm",
    "reward",
    *_FROM_ACCOUNTS[1:],
)


@attrs.frozen(eq=False, kw_only=True)
class Trace:
    """A world, with a row for each arm, and what happened in it, with a row for each round.

    A part of the world that changes has a leading rounds axis too.
    """

    system_features: Floats
    user_features: Floats
    means: Floats
    user_means: Floats | None
    """Where interests differ."""
    arm_ids: Sequence[str] | None
    """The arms' real names, where the world has them."""
    available: Mask
    """(rounds, arms)"""
    person: Ints | None
    person_features: Floats | None
    user_estimates: Floats
    """(rounds, arms), in money."""
    offers: Floats
    """(rounds, arms): what each arm would have been paid."""
    offered_arm: Ints
    """The arm named, or a menu's best paid; -1 if there is neither."""
    offered_amount: Floats
    arm: Ints
    """One past the last arm where the person walked away."""
    best_arm: Ints
    """The arm against which regret is counted, or one past the last if walking away was best."""
    bought: Mask
    rated: Mask
    reward: Floats
    """As reported, or as it would have been; NaN after a walk-away."""
    feedback: Floats | None
    payment: Floats
    compensation: Floats
    """The payment, less the arm's toll where interests differ."""
    regret: Floats
    overpayment: Floats
    refused: Mask
    log: dict[str, Any]
    """What the policy gave to `round.log`, with NaN or "" for the rounds in which it did not."""
    totals: dict[str, float]
    """The scenario's own."""

    def save(self, path: StrPath) -> None:
        """Write an .npz file with an array for each field, or a .csv with a row for each round."""
        write = {".npz": self._npz, ".csv": self._csv}.get(Path(path).suffix.lower())
        if write is None:
            raise InputError(f"a trace is saved as .npz or .csv, got {Path(path).name}")
        write_atomically(Path(path), write())

    def columns(self) -> dict[str, Any]:
        """The CSV's columns. A logged array has one for each of its entries."""
        columns: dict[str, Any] = {"t": np.arange(len(self.arm))}
        columns |= {name: got for name in _COLUMNS if (got := getattr(self, name)) is not None}
        if not self.totals.keys() & {"purchases", "ratings"}:  # then these cannot vary
            del columns["bought"], columns["rated"]
        if self.arm_ids is not None:
            ids = np.array([*self.arm_ids, ""])
            columns |= {f"{n}_id": ids[columns[n]] for n in ("offered_arm", "arm", "best_arm")}
        pulled = self.user_estimates[columns["t"], self.arm * self.bought]
        columns["user_estimate"] = np.where(self.bought, pulled, np.nan)
        for name, values in self.log.items():
            name = f"log_{name}" if name in columns else name
            for index in np.ndindex(values.shape[1:]):
                columns["_".join([name, *map(str, index)])] = values[(slice(None), *index)]
        return columns

    def _npz(self) -> bytes:
        arrays = attrs.asdict(self, recurse=False, filter=lambda _, value: value is not None)
        for group in ("log", "totals"):
            arrays |= {f"{group}_{name}": values for name, values in arrays.pop(group).items()}
        buffer = io.BytesIO()
        np.savez_compressed(buffer, **arrays)
        return buffer.getvalue()

    def _csv(self) -> bytes:
        columns, text = self.columns(), io.StringIO()
        # A walk-away has no arm, and no reward.
        for name in ("arm", "best_arm"):
            columns[name] = np.where(columns[name] < self.offers.shape[1], columns[name], None)
        for name in ("reward", "user_estimate"):
            columns[name] = np.where(self.bought, columns[name], None)
        cells = [
            map(spreadsheet_text, each.tolist()) if each.dtype.kind == "U" else each.tolist()
            for each in columns.values()
        ]
        csv.writer(text).writerows([map(spreadsheet_text, columns), *zip(*cells, strict=True)])
        return text.getvalue().encode()


def trace(
    mechanism: str | CompensationPolicy,
    scenario: str | Scenario = "paper",
    *,
    seed: int = 0,
    horizon: int | None = None,
    budget: float | None = None,
    price: float = 1.0,
    plugins: Plugins = (),
) -> Trace:
    """The very run that `compare` scores for this seed.

    It is played in this process, so a debugger works, and `RunError` chains the policy's error.
    """
    registry = Registry.load(plugins)
    named = one_mechanism(registry, mechanism)
    rules: dict[str, Any] = {"horizon": horizon, "budget": budget, "price": price}
    experiment = Experiment.of(registry, scenarios=[scenario], seeds=1, first_seed=seed, **rules)
    (match,) = experiment.matches([named])
    if match.unhandled:
        raise InputError(f"{' is not applicable in '.join(match.names)}: {match.unhandled}")
    prepared = match.scenario.named.instance
    recording = Recording(prepared, seed)
    stretches = play_here(named.instance, prepared, [seed], budget, price, recording)
    rounds: dict[str, Any] = {
        name: np.concatenate([getattr(stretch, name)[:, 0] for stretch in stretches])
        for name in (*_FROM_ACCOUNTS, "reward")
    }
    return Trace(**rounds | recording.fields(rounds), totals=stretches[-1].own_totals[0])


def worlds(
    scenario: str | Scenario, seeds: Iterable[int], *, plugins: Plugins = ()
) -> tuple[Scenario, Iterator[World]]:
    """The prepared scenario, and the world that it gives every mechanism for each seed."""
    experiment = Experiment.of(Registry.load(plugins), scenarios=[scenario])
    prepared = experiment.scenarios[0].named.instance
    return prepared, (draw_world(prepared, seed) for seed in seeds)


def play_here(
    policy: CompensationPolicy,
    scenario: Scenario,
    seeds: Sequence[int],
    budget: float | None,
    price: float = 1.0,
    recorder: Recorder | None = None,
) -> list[Stretch]:
    position = [-1, -1]
    kernels.load()
    try:
        # One BLAS thread, as in a worker, so that the rounding is the same.
        with threadpool_limits(1), contextlib.redirect_stdout(sys.stderr):
            return list(play(policy, scenario, seeds, budget, position, price, recorder))
    except (Exception, SystemExit) as error:
        raise RunError(f"{whereabouts(position, seeds)}: {explain(error)}") from error
