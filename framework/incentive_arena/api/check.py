"""The conformance checks: what must hold for a mechanism's results to mean anything."""

import copy
import pickle
import random
import time
from collections.abc import Iterator, Sequence
from typing import Literal

import attrs
import numpy as np

from incentive_arena.api.experiment import Experiment, one_mechanism, runner
from incentive_arena.api.trace import play_here
from incentive_arena.protocol.players import CompensationPolicy
from incentive_arena.registry.registry import Named, Plugins, Registry
from incentive_arena.workers.runner import MatchResult

# No two sizes are equal, so that a mistaken axis cannot pass by luck.
_SMALL = "paper:arms=13,system_dim=7,user_dim=3,horizon=300"
_VARIED = (_SMALL, f"{_SMALL},features=indices", f"{_SMALL},rewards=clicks,user=logit")
_CHANGING = f"{_SMALL},offered=4"
_SEEDS = (0, 1, 2, 3, 4)
_TIMED_SECONDS = 0.5


@attrs.frozen
class Finding:
    check: str
    status: Literal["ok", "failed", "skipped"]
    detail: str = ""
    fix: str = ""

    def __str__(self) -> str:
        line = f"{self.status:8}{self.check}" + (f": {self.detail}" if self.detail else "")
        return f"{line}\n{'':8}fix: {self.fix}" if self.status == "failed" else line


class CheckFailed(AssertionError):
    """A mechanism failed a check. The message lists every finding."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        super().__init__("\n".join(map(str, findings)))
        self.findings = tuple(findings)


def check(
    mechanism: str | CompensationPolicy, *, plugins: Plugins = (), timeout: float | None = 60
) -> tuple[Finding, ...]:
    """Run the checks of `arena check`. Raises `CheckFailed` if any fails, so it is a whole test."""
    registry = Registry.load(plugins)
    named = one_mechanism(registry, mechanism)
    # A registered class is imported by the workers, as it will be on other people's machines.
    named = attrs.evolve(named, held=named.provider is None)
    findings = tuple(_Examiner(registry, named, timeout).findings())
    if any(finding.status == "failed" for finding in findings):
        raise CheckFailed(findings)
    return findings


@attrs.frozen
class _Examiner:
    registry: Registry
    mechanism: Named[CompensationPolicy]
    timeout: float | None

    def findings(self) -> Iterator[Finding]:
        together, *others, changing = self._play([(s, _SEEDS) for s in (*_VARIED, _CHANGING)])
        errors = [result.error for result in (together, *others) if result.error]
        yield _finding(
            "valid offers",
            errors[0] if errors else None,
            "return an Offer with an arm from round.best and finite pay of at least 0; "
            "incentive_arena.trace replays a run in your own process, with the traceback",
        )
        if errors:
            yield Finding("the other checks", "skipped", "they need valid offers")
            return
        yield _finding(
            "changing arm sets",
            changing.error,
            "choose with round.best(scores), which skips the arms outside round.available",
        )
        last = (_SMALL, _SEEDS[-1:])
        (alone,), (again, repeated) = self._play([last]), self._play([last, last])
        forms = self._both_forms(together)
        # Only now is it played in this process, where it could leave state on its class.
        yield self._own_randomness()

        repeats = _agree(alone, again)
        yield _finding(
            "same seed, same run",
            None if repeats else "two processes played one seed differently",
            "draw only from setting.rng; do not read the clock or loop over a set of strings",
        )
        if not repeats:
            yield Finding("the other checks", "skipped", "they need repeatable runs")
            return
        independent = _agree(alone, MatchResult(together.runs[-1:])) and _agree(alone, repeated)
        yield _finding(
            "no state shared between runs",
            None if independent else "a seed's run depends on the runs before or beside it",
            "create all state on self in start(), never on the class or the module; "
            "in a batch, reduce with axis=-1 and do not branch on what other runs hold",
        )
        yield forms
        yield self._speed()

    def _play(
        self, plays: Sequence[tuple[str, Sequence[int]]], policy: CompensationPolicy | None = None
    ) -> list[MatchResult]:
        """Play each scenario on its seeds as one batch, one after another in one new process."""
        mechanism = attrs.evolve(self.mechanism, instance=policy or self.mechanism.instance)
        experiment = Experiment.of(
            self.registry, scenarios={str(i): p[0] for i, p in enumerate(plays)}
        )
        matches = zip(experiment.matches([mechanism]), plays, strict=True)
        with runner(1, None, self.timeout, cache=False, progress=False) as workers:
            return [
                result
                for match, (_, seeds) in matches
                for result in workers.run([attrs.evolve(match, seeds=seeds)], repeat=False).values()
            ]

    def _own_randomness(self) -> Finding:
        def states() -> bytes:
            return pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002

        scenario = Experiment.of(self.registry, scenarios=_SMALL).scenarios[0].named.instance
        before = states()
        play_here(self.mechanism.instance, scenario, _SEEDS[:1], None)
        return _finding(
            "no global random generator",
            None if states() == before else "it uses or seeds numpy.random or random",
            "keep setting.rng in start() and draw from that",
        )

    def _both_forms(self, own: MatchResult) -> Finding:
        name, policy = "batched and one-run forms agree", self.mechanism.instance
        (other,) = self._play([(_SMALL, _SEEDS)], _other_form(policy))
        if not policy.batched:
            if _agree(own, other):
                return Finding(name, "ok", "set `batched = True` and it runs several times faster")
            return Finding(name, "skipped", "it is written for one run at a time")
        if other.error:
            return Finding(name, "skipped", "it is written for batches only")
        return _finding(
            name,
            None if _agree(own, other) else "with `batched = False` it plays differently",
            "index with pick(values, arm) and values[..., None], and reduce with axis=-1",
        )

    def _speed(self) -> Finding:
        paper = Experiment.of(self.registry, scenarios="paper").scenarios[0].named.instance
        seeds, rounds, seconds = range(32), 0, 0.0
        while seconds < _TIMED_SECONDS and rounds < paper.horizon:
            rounds = min(max(8, 4 * rounds), paper.horizon)
            started = time.process_time()
            play_here(self.mechanism.instance, attrs.evolve(paper, horizon=rounds), seeds, None)
            seconds = time.process_time() - started
        micros = 1e6 * seconds / (rounds * len(seeds))
        return Finding("time per round", "ok", f"{micros:,.1f} microseconds in paper, at 32 seeds")


def _finding(name: str, fault: str | None, fix: str) -> Finding:
    return Finding(name, "failed", fault, fix) if fault else Finding(name, "ok")


def _agree(first: MatchResult, second: MatchResult) -> bool:
    if not (first.runs and second.runs):
        return False
    return all(
        np.allclose(a.totals, b.totals, rtol=1e-9) and np.allclose(a.curves, b.curves, rtol=1e-9)
        for a, b in zip(first.runs, second.runs, strict=True)
    )


def _other_form(policy: CompensationPolicy) -> CompensationPolicy:
    kind, twin = type(policy), copy.copy(policy)
    if attrs.has(kind) and "batched" in attrs.fields_dict(kind):
        object.__setattr__(twin, "batched", not policy.batched)
    else:
        flipped = type(kind.__name__, (kind,), {"batched": not policy.batched, "__slots__": ()})
        object.__setattr__(twin, "__class__", flipped)
    return twin
