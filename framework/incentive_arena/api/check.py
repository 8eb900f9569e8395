"""The conformance checks: what must hold for a mechanism's results to mean anything."""

import copy
import itertools
import time
from collections.abc import Iterator, Sequence
from typing import Literal

import attrs
import numpy as np

from incentive_arena.api.experiment import DEFAULT_SUITE, named, one_mechanism, runner
from incentive_arena.api.mislearning import mislearning
from incentive_arena.api.trace import play_here
from incentive_arena.engine.nature import side_of
from incentive_arena.errors import InputError
from incentive_arena.plan import Match, PlannedMechanism, PlannedScenario
from incentive_arena.protocol.changes import CHANGES, OPT_IN, objection
from incentive_arena.protocol.players import CompensationPolicy
from incentive_arena.protocol.worlds import Scenario
from incentive_arena.registry.kinds import SCENARIO, SUITE
from incentive_arena.registry.registry import Named, Plugins, Registry
from incentive_arena.registry.specs import changed
from incentive_arena.store.sources import SourceIndex
from incentive_arena.toolkit.streams import global_generators
from incentive_arena.workers.runner import MatchResult

_SUITE = "conformance"
"""The suite of small games. Those in which nothing changes are played by every check."""
_ADVICE_SUITE = "persuasion"
_ADVICE_GAMES: tuple[dict[str, float], ...] = ({"delay": 9}, {"outside": 0.45}, {"rated": 0.5})
_FOLLOW = "follow round.features, outcome.features and outcome.t"
_MASK = (
    "learn a reward only where outcome.rated, as in ridge.update(..., where=outcome.rated), and "
    "count a purchase only where outcome.bought, as in pulls[place(outcome.arm, outcome.bought)]"
)
_SEEDS = 5
_TIMED_SECONDS = 0.5


@attrs.frozen
class Finding:
    """The outcome of one of `check`'s tests, with the fix if it failed."""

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
    mechanism: str | CompensationPolicy,
    *,
    scenario: str | None = None,
    plugins: Plugins = (),
    timeout: float | None = 60,
) -> tuple[Finding, ...]:
    """Run the checks of `arena check`. Raises `CheckFailed` if any fails, so it is a whole test.

    `scenario` replaces the small worlds, for a mechanism that is applicable in none of them.
    """
    registry = Registry.load(plugins)
    found = one_mechanism(registry, mechanism)
    # A registered class is imported by the workers, as it will be on other people's machines.
    found = attrs.evolve(found, held=found.provider is None)
    findings = tuple(_Examiner(registry, found, timeout).findings(scenario))
    if any(finding.status == "failed" for finding in findings):
        raise CheckFailed(findings)
    return findings


@attrs.frozen
class _Examiner:
    registry: Registry
    mechanism: Named[CompensationPolicy]
    timeout: float | None
    index: SourceIndex = attrs.Factory(SourceIndex)

    def findings(self, scenario: str | None) -> Iterator[Finding]:
        policy = self.mechanism.instance
        if policy.advises and not scenario:
            scenario = self._members(_ADVICE_SUITE)[-1]  # which has arms enough to leave some out
        every = list(map(self._match, self._members(_SUITE)))
        applicable = [match for match in every if not match.unhandled]
        small = self._match(scenario) if scenario else (applicable or every)[0]
        if small.unhandled:
            raise InputError(f"{small.unhandled}; give a scenario in which it is applicable")
        instance = small.scenario.named.instance
        if not instance.allows_pay:
            # Advice may rely on a prior without saying so, so it stays in such worlds.
            others = (self._match(changed(instance, **each)) for each in _ADVICE_GAMES)
            applicable = [small, *(match for match in others if not match.unhandled)]
        games = [match for match in applicable if _kinds(match)]
        varied = [match for match in applicable[1:] if not _kinds(match)]
        few = self._match(changed(instance, offered=2 if scenario else 4))
        last, twin = _last_seed(small), self._match(instance, _other_form(policy))
        each_game = [(game, _last_seed(game)) for game in games]
        played = self._play([last, small, *varied], [few, twin, *itertools.chain(*each_game)])

        errors = [
            error for m in (last, small, *varied) if m in played and (error := played[m].error)
        ]
        fix = "return an Offer with an arm from round.best and finite pay of at least 0"
        if errors and "KeyError: 'prior'" in errors[0]:
            fix = "set `advises = True` on the class, to be checked where the prior is public"
        yield _finding(
            "valid offers",
            errors[0] if errors else None,
            f"{fix}; incentive_arena.trace replays a run in your own process, with the traceback",
        )
        if errors:
            yield Finding("the other checks", "skipped", "they need valid offers")
            return
        yield _finding(
            "changing arm sets",
            played[few].error,
            "choose with round.best(scores), which skips the arms outside round.available",
        )
        alone, together = played[last], played[small]
        again, repeated = self._play([], [last, _last_seed(small)]).values()
        # Only now is it played in this process, where it could leave state on its class.
        yield self._own_randomness(instance)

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
        yield self._both_forms(together, played[twin])
        if independent and not played[few].error:
            for game, one in each_game:
                yield self._handles(game, played[game], played[one])
        needs = small.scenario.public
        if unclaimed := [kind for kind in OPT_IN if objection(policy, [kind], needs)]:
            yield Finding(
                f"handles {' and '.join(unclaimed)}",
                "skipped",
                f"it is left out of scenarios with {' or '.join(CHANGES[k] for k in unclaimed)}; "
                f"to opt in, name {' and '.join(map(repr, unclaimed))} in its own `handles`",
            )
        yield self._speed(small)

    def _members(self, suite: str) -> list[str]:
        return self.registry.resolve(SUITE, suite).instance.members

    def _match(self, scenario: str | Scenario, policy: CompensationPolicy | None = None) -> Match:
        mechanism = attrs.evolve(self.mechanism, instance=policy or self.mechanism.instance)
        (chosen,) = named(self.registry, SCENARIO, [scenario])
        planned = (
            PlannedMechanism.of(mechanism, self.index),
            PlannedScenario.of(chosen, 0, self.index),
        )
        return Match(*planned, range(_SEEDS), None)

    def _play(
        self, essential: Sequence[Match], others: Sequence[Match] = ()
    ) -> dict[Match, MatchResult]:
        """Play each match as one batch in one new process, unless an essential one has failed."""
        played: dict[Match, MatchResult] = {}
        with runner(1, None, self.timeout, cache=False, progress=False) as workers:
            for match in (*essential, *others):
                played |= workers.run([match], vet=False)
                if played[match].error and match in essential:
                    break
        return played

    def _handles(self, game: Match, together: MatchResult, alone: MatchResult) -> Finding:
        fault, kinds = together.error or alone.error, _kinds(game)
        if not fault and not _agree(alone, MatchResult(together.runs[-1:])):
            fault = "a seed's run depends on the runs beside it"
        fixes = dict.fromkeys(_MASK if kind in OPT_IN else _FOLLOW for kind in reversed(kinds))
        return _finding(
            f"handles {kinds[0]}" + (f" with {', '.join(kinds[1:])}" if kinds[1:] else ""),
            fault or mislearning(self.mechanism.instance, game.scenario.named.instance, kinds),
            f"{'; '.join(fixes)}; or leave it out of `handles`",
        )

    def _own_randomness(self, scenario: Scenario) -> Finding:
        before = global_generators()
        play_here(self.mechanism.instance, scenario, [0], None)
        return _finding(
            "no global random generator",
            None if global_generators() == before else "it uses or seeds numpy.random or random",
            "keep setting.rng in start() and draw from that",
        )

    def _both_forms(self, own: MatchResult, other: MatchResult) -> Finding:
        name, policy = "batched and one-run forms agree", self.mechanism.instance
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

    def _speed(self, otherwise: Match) -> Finding:
        match = self._match(self._members(DEFAULT_SUITE)[0])
        elsewhere = match.unhandled or not otherwise.scenario.named.instance.allows_pay
        where = (otherwise if elsewhere else match).scenario.named
        scenario = where.instance
        seeds, rounds, seconds = range(32), 0, 0.0
        while seconds < _TIMED_SECONDS and rounds < scenario.horizon:
            rounds = min(max(8, 4 * rounds), scenario.horizon)
            started = time.process_time()
            play_here(self.mechanism.instance, changed(scenario, horizon=rounds), seeds, None)
            seconds = time.process_time() - started
        micros = 1e6 * seconds / (rounds * len(seeds))
        detail = f"{micros:,.1f} microseconds for each of 32 runs, in {where.name}"
        return Finding("time per round", "ok", detail)


def _kinds(match: Match) -> list[str]:
    """The kinds of change that the mechanism meets there."""
    met = match.scenario.changes[side_of(match.mechanism.named.instance)]
    return [kind for kind in CHANGES if kind in met]


def _last_seed(match: Match) -> Match:
    return attrs.evolve(match, seeds=match.seeds[-1:])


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
