"""`audit`: whether following a rule's advice is in people's interest."""

import json

import attrs

from incentive_arena.api.experiment import Experiment, one_mechanism, runner, whole
from incentive_arena.errors import InputError, RunError
from incentive_arena.protocol.limits import MAX_AUDIT_RUNS, SCORING_SEEDS
from incentive_arena.protocol.players import CompensationPolicy
from incentive_arena.protocol.worlds import Scenario
from incentive_arena.registry.registry import Plugins, Registry
from incentive_arena.results.gains import Gains, judged
from incentive_arena.results.records import AuditRecord


@attrs.frozen(repr=False)
class Audit(AuditRecord):
    """An audit's findings. It is true only if it passed."""

    mechanism: str
    scenario: str
    horizon: int
    gains: Gains = attrs.field(eq=False)

    def to_json(self) -> str:
        fields = attrs.asdict(self, filter=lambda field, _: field.name != "gains")
        return json.dumps(fields, indent=2, allow_nan=False) + "\n"

    def __bool__(self) -> bool:
        return self.passed is True

    def __repr__(self) -> str:
        return "\n".join(self.lines())

    def lines(self) -> list[str]:
        sizes = f"{self.runs:,} runs of {self.horizon:,} rounds"
        lines = [f"{self.mechanism} in {self.scenario}, {sizes}: {self.verdict}."]
        if self.worst:
            lines.append(f"The weakest advice: {self.weakest}.")
        if self.passed is False:
            return [
                *lines,
                "A gain below zero is a loss, so people do better to ignore that advice.",
            ]
        lines.append(
            f"These runs would have shown any loss above {self.detectable_loss:.2g} a person in a "
            f"round. A pass needs that figure to be {self.tolerance:.2g} or less."
        )
        if self.passed is None:
            lines.append("No loss was found, but these runs are too few to say so; use more seeds.")
        return lines


def audit(
    mechanism: str | CompensationPolicy,
    scenario: str | Scenario = "recommendations",
    *,
    seeds: int | None = None,
    first_seed: int = 0,
    horizon: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    plugins: Plugins = (),
    progress: bool = False,
) -> Audit:
    """Test whether each person gains by following the mechanism's advice, in every round at once.

    `passed` is False if some advice surely loses, None if the runs are too few to tell, and else
    True. `seeds` is the number of runs: by default, that of the audit behind a rank.

    The intervals are betting bounds for the mean of a bounded number, so they hold for skewed gains
    and for rare advice. Rewards other than clicks have no known limits, so the extreme means of the
    runs stand in for them. To cut the noise, each run's true means are replaced by their expected
    values given all earlier rewards, unless the scenario has no `posterior_means`, the world has
    dynamics, or the user model has `arrive`. Memory grows with the rounds and with the square of
    the arms, but not with the runs.

    Bad input raises `InputError`, and a run that fails raises `RunError`.
    """
    registry = Registry.load(plugins)
    found = one_mechanism(registry, mechanism)
    experiment = Experiment.of(registry, scenarios=[scenario], horizon=horizon)
    (match,) = experiment.matches([found])
    (name, where), world = match.names, match.scenario.named.instance
    if world.allows_pay:
        raise InputError(
            f"{where} has money, and only advice is audited; "
            "give a scenario without it, such as recommendations"
        )
    if match.unhandled:
        raise InputError(f"{name} is not applicable in {where}: {match.unhandled}")
    count = whole("seeds", world.audit_runs if seeds is None else seeds, 1, MAX_AUDIT_RUNS)
    first = whole("the first seed", first_seed, 0, MAX_AUDIT_RUNS * SCORING_SEEDS)
    match = match.as_audit(range(first, first + count))
    with runner(jobs, scheduler, timeout, cache=False, progress=progress) as workers:
        (evidence,) = workers.gather([match])
    if isinstance(evidence, str):
        raise RunError(f"{name} failed in {where}, {evidence}")
    record, gains = judged(evidence, world.outside, first)
    fields = attrs.asdict(record, recurse=False)
    return Audit(**fields, mechanism=name, scenario=where, horizon=world.horizon, gains=gains)
