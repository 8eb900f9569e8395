"""The parts of a results document. docs/results-format.md describes each field."""

import functools
import json
from typing import Any, Literal

import attrs
import numpy as np

from incentive_arena.protocol.limits import SCORING_SEEDS
from incentive_arena.protocol.parameters import Tuning
from incentive_arena.registry.specs import Plain
from incentive_arena.toolkit.arrays import Floats

Track = Literal["gap", "no-gap", "advice"]
TRACKS: tuple[Track, ...] = ("gap", "no-gap", "advice")


@attrs.frozen
class Setup:
    """What every entry of a document has in common."""

    suite: str | None
    suite_version: int | None
    seeds: tuple[int, ...]
    horizon: int | None
    """The number of rounds that replaced each scenario's own, if any did."""
    budget: float | None
    price: float
    draw: int | None = None
    """Which of a generated suite's draws was played."""
    floor: float = 0.0
    """The suite's soft floor under each scenario's ratio."""

    @property
    def is_design(self) -> bool:
        """Whether it played design seeds, which are for tuning and can be on no board."""
        return max(self.seeds, default=0) >= SCORING_SEEDS


@attrs.frozen
class Origin:
    """The code and data behind a mechanism or a scenario."""

    distribution: str | None
    """Or the name of a `--plugin` file; None for an instance from a script."""
    version: str | None
    sources: dict[str, str]
    """SHA-256 of the source of each package involved."""
    libraries: dict[str, str]
    data: dict[str, str]
    """SHA-256 of each data file, by the parameter that names it."""


@attrs.frozen
class MechanismInfo:
    name: str
    spec: str | None
    """Text that makes it again; None if only a script can."""
    track: Track
    description: str
    parameters: dict[str, Plain]
    origin: Origin
    tuning: Tuning | None = None
    """None if no tuning is recorded."""
    shown_price: float | None = None
    """For a mechanism that sees the price, the one it played for. Rescoring does not change it."""
    version: int = 1
    """The mechanism's own version. That of its package is in `origin`."""
    rule: str | None = None
    """Its package and class, which all settings of one rule share. Older files have none."""


@attrs.frozen
class ScenarioInfo:
    name: str
    spec: str | None
    description: str
    parameters: dict[str, Plain]
    origin: Origin
    notes: tuple[str, ...]
    checkpoints: tuple[int, ...]
    """Rounds played at each point of a curve. The last is the horizon."""
    random_regret: tuple[float, ...]
    """For each seed, the expected regret of choosing uniformly. Empty if nothing ran."""
    axes: dict[str, str] = attrs.Factory(dict)
    """Where it lies among the suite's scenarios, such as {"noise": "loud"}."""


@attrs.frozen
class Curve:
    """A cumulative total at each checkpoint: the mean over seeds, and 10th and 90th centiles."""

    mean: tuple[float, ...] = ()
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()
    mean_low: tuple[float, ...] = ()
    mean_high: tuple[float, ...] = ()
    """The mean's 95% interval. Empty with too few seeds, or if another method computed it."""


@attrs.frozen
class Gain:
    """What following one piece of advice gains over another option, in the runs that gave it."""

    round: int
    """Counted from 0, as `round.t` is."""
    recommended: int
    instead: int
    gain: float
    low: float
    high: float
    """Its 95% interval, which holds together with those of all other rounds and pairs."""
    runs: int


@attrs.frozen
class AuditRecord:
    """Whether following a mechanism's advice is in people's interest, in one scenario."""

    passed: bool | None
    """None if no loss was found, but the runs are too few to rule one out."""
    worst: Gain | None
    """The gain with the lowest `high`. None if nobody ever had a choice."""
    detectable_loss: float
    """Any larger loss was found or ruled out. It is a gain times the share of runs so advised."""
    tolerance: float
    """The largest `detectable_loss` that counts as a pass."""
    runs: int
    first_seed: int
    walking_away: int | None
    """The number that stands for it in `worst`, one past the last arm; None where nobody can."""

    @property
    def verdict(self) -> str:
        return {True: "passed", False: "failed", None: "inconclusive"}[self.passed]

    @property
    def weakest(self) -> str:
        """`worst` in words."""
        if not (w := self.worst):
            return "nobody had a choice"
        advice, other = (
            "walking away" if option == self.walking_away else f"arm {option}"
            for option in (w.recommended, w.instead)
        )
        return (
            f"in round {w.round:,}, {advice} gains {w.gain:.3g} over {other} "
            f"(95% interval {w.low:.3g} to {w.high:.3g})"
        )


@attrs.frozen
class Entry:
    """One mechanism in one scenario: totals, one for each seed. Empty if it did not run."""

    mechanism: str
    scenario: str
    track: Track
    status: Literal["ok", "failed", "not-applicable"]
    error: str | None
    """Why it failed, or is not applicable."""
    seeds: tuple[int, ...]
    regret: tuple[float, ...] = ()
    compensation: tuple[float, ...] = ()
    overpayment: tuple[float, ...] = ()
    paid_rounds: tuple[int, ...] = ()
    refusals: tuple[int, ...] = ()
    regret_curve: Curve = Curve()
    compensation_curve: Curve = Curve()
    own_totals: dict[str, tuple[float, ...]] = attrs.field(factory=dict, hash=False)
    """What the scenario counts for itself, by name."""
    audit: AuditRecord | None = None
    """On the advice track, from runs of its own."""

    def costs(self, price: float) -> Floats:
        """For each seed, regret + price x compensation."""
        costs: Floats = np.add(self.regret, np.multiply(price, self.compensation))
        return costs

    @property
    def money_paid(self) -> tuple[float, ...]:
        """For each seed. It is more than the compensation where that leaves out tolls."""
        return self.own_totals.get("money_paid", self.compensation)

    @functools.cached_property
    def line(self) -> str:
        """In a results file. It is the same at every price, and a board is saved at many."""
        return json_line(self)


def json_line(record: Any) -> str:
    return json.dumps(attrs.asdict(record), separators=(",", ":"), allow_nan=False)


PER_SEED = ("regret", "compensation", "overpayment", "paid_rounds", "refusals")


@attrs.frozen
class Ratio:
    """Mean cost over the mean regret of choosing at random, in one scenario."""

    value: float
    low: float | None
    high: float | None
    """Its 95% interval; None with too few seeds."""


@attrs.frozen
class WorstScenario:
    """Where a row does worst against the best of its rivals there."""

    scenario: str
    rival: str
    times: float
    """Its ratio over the rival's, with the floor added to both. Below 1, it is best everywhere."""


@attrs.frozen
class Standing:
    """A mechanism's row on its track. Totals are means for a run, over all seeds and scenarios."""

    mechanism: str
    track: Track
    rank: int
    score: float
    low: float | None
    high: float | None
    """The score's 95% interval; None with too few seeds."""
    regret: float
    compensation: float
    pareto: bool
    tied_with: tuple[str, ...]
    """The mechanisms that these seeds cannot tell from this one."""
    worst_tenth: float
    """The score, had only the costliest tenth of each scenario's runs been played."""
    refusals: float
    overpayment: float
    regret_growth: float | None
    compensation_growth: float | None
    """The exponent of the mean curve late in the run: 1 is linear. None if the curve is zero."""
    by_scenario: dict[str, float]
    """Mean cost over the mean regret of choosing at random."""
    scenario_intervals: dict[str, tuple[float, float]] = attrs.Factory(dict)
    """The 95% interval of each of those. Empty with too few seeds."""
    by_axis: dict[str, dict[str, float]] = attrs.Factory(dict)
    """For each axis and each of its values, the score over the scenarios that have that value."""
    money_paid: float | None = None
    """The compensation, and the tolls where interests differ. None only in an older file."""
    worst_scenario: WorstScenario | None = None
    """None if it has no rival."""
