"""Whether to pay in a market: whether the best plan gains, over all that is still in doubt."""

import functools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from arena_worlds.market.assumptions import (
    BEHAVIOUR,
    Change,
    changed,
    ends,
    figures_of,
    hopes,
    typed,
)
from arena_worlds.market.decision import NO_MARGIN, Decision, Plan
from arena_worlds.market.figures import Figure
from arena_worlds.market.gains import Estimate, Gain
from arena_worlds.market.pilot import LogPath, PilotFindings
from arena_worlds.market.plans import FLAGSHIP, Search, measured, pilot_for
from arena_worlds.market.scenario import Market
from incentive_arena import InputError, Results, compare, worlds
from incentive_arena.support import MIN_SEEDS

_ZERO = Estimate(0.0, 0.0, 0.0)
_NO_PLAN = Plan("no-compensation", "Pay nothing.", 0.0, Gain(_ZERO, _ZERO, _ZERO, 0.0, _ZERO, 0.0))


def decide(
    market: str | Market,
    mechanisms: str | Sequence[str] = (),
    *,
    pilot: LogPath | None = None,
    figures: Mapping[str, Figure] | None = None,
    budget: float | None = None,
    seeds: int = 32,
    what_if: bool = True,
    on_answer: Callable[[Decision], object] | None = None,
    plugins: Any = (),
    **workers: Any,
) -> Decision:
    """Choose among `mechanisms`, by default bonuses and `trial-auction`, and measure the choice.

    `pilot` is the log of a pilot, whose measurements replace the market's figures.
    `figures` replace the market's own, by name, and bring their ranges into the answer. `budget`
    is the most that may be spent. `on_answer` is handed the decision before its table of
    assumptions is complete. `workers` are `compare`'s, such as `jobs`.
    """
    if seeds < MIN_SEEDS:
        raise InputError(f"seeds must be at least {MIN_SEEDS}, got {seeds}")
    given = [mechanisms] if isinstance(mechanisms, str) else list(mechanisms)
    for spec in given:
        if ":" not in spec and re.split(r"[.=]", spec)[0] in attrs.fields_dict(Market):
            raise InputError(f"{spec} is for the market; join it on with a comma, and no space")
    prepared = prepared_market(market, plugins)
    found = None if pilot is None else PilotFindings.read(pilot, prepared)
    if found:
        figures = found.figures(figures_of(prepared, {})) | dict(figures or {})
    known = figures_of(prepared, figures or {})
    replaced = {name: f.value for name, f in known.items() if f in (figures or {}).values()}
    prepared = changed(prepared, replaced)
    play = functools.partial(compare, plugins=plugins, **workers)
    trials = _Trials(play, prepared, known, given, budget, seeds)

    decision = Decision(prepared, _NO_PLAN, seeds, known, verdict="too little signal")
    if found:
        decision = attrs.evolve(decision, pilot=found.measures, pilot_notes=found.notes)
    rest: Iterator[tuple[str, Plan]] = iter(())
    if prepared.pool.has_signal:
        decision, rest = trials.answer(decision)
    if on_answer:
        on_answer(decision)
    return attrs.evolve(decision, what_if=decision.what_if | dict(rest)) if what_if else decision


def prepared_market(market: str | Market, plugins: Any = ()) -> Market:
    """From a spec, an instance, or a file's path with any parameters after it."""
    if isinstance(market, str) and ":" not in market and Path(market).suffix:
        market = f"market:file={market}"
    if isinstance(market, str | Market):
        prepared = worlds(market, [], plugins=plugins)[0]
        if isinstance(prepared, Market):
            return prepared
    raise InputError(
        "a decision needs a market, as in market:file=ratings.csv or Market.from_frame(frame)"
    )


@attrs.frozen
class _Trials:
    play: Callable[..., Results]
    market: Market
    figures: Mapping[str, Figure]
    mechanisms: Sequence[str]
    budget: float | None
    seeds: int

    @property
    def fewer(self) -> int:
        """The seeds that choose. Those that measure begin where they end."""
        return max(MIN_SEEDS, self.seeds // 2)

    def answer(self, blank: Decision) -> tuple[Decision, Iterator[tuple[str, Plan]]]:
        """The decision, and the rows of its table that were not needed to reach it."""
        search = self.searched(self.market, self.fewer)
        if not self.mechanisms:
            search.named([FLAGSHIP])
        plan = search.plan(self.fewer, self.seeds)
        rows: dict[str, Plan] = {}
        turns_on = None
        if plan.pays:
            rest = self.against(plan)
            for change, row in rest:
                rows[change] = row
                if not row.pays:
                    turns_on = change
                    break
        else:
            hope = hopes(self.figures)
            if hope:
                rows[typed(hope)] = best = self.anew(hope, moves=2)
                turns_on = typed(hope) if best.pays else None
            # Where the hopes together bring a gain, show whether either of the first two would do.
            alone = [
                {n: hope[n]} for n in BEHAVIOUR[:2] if turns_on and n in hope and len(hope) > 1
            ]
            rest = ((typed(change), self.anew(change, moves=0)) for change in alone)
        verdict, pilot = "pay" if plan.pays else "do not pay", None
        if turns_on:
            pilot = pilot_for(self.play, self.market, self.figures)
            if plan.pays or rows[turns_on].gain.net.mean > pilot.cost:
                verdict = "run a pilot"
        found: dict[str, Any] = {"candidates": search.gains, "verdict": verdict, "what_if": rows}
        found |= {"not_applicable": search.not_applicable, "turns_on": turns_on}
        return attrs.evolve(blank, plan=plan, proposed_pilot=pilot, **found), rest

    def searched(self, market: Market, seeds: int, **limits: int) -> Search:
        search = Search(self.play, market, seeds, self.budget)
        if not self.mechanisms:
            search.bonuses(**limits)
            return search
        search.named(self.mechanisms)
        for name, reason in search.not_applicable.items():
            raise InputError(f"{name} cannot play this market: {reason}")
        if not search.gains:
            raise InputError("name a mechanism that pays")
        return search

    def anew(self, change: Change, moves: int) -> Plan:
        """The best plan in another market, found more roughly."""
        search = self.searched(changed(self.market, change), MIN_SEEDS, moves=moves)
        return search.plan(self.fewer, self.fewer)

    def against(self, plan: Plan) -> Iterator[tuple[str, Plan]]:
        """The plan at each end of each range, and then with the guesses wrong together."""
        # The model may overrate the sales that coupons win, so those alone never make it "pay".
        if self.market.margin and self.figures["sway"].source != "pilot":
            markets = {"market": changed(self.market, {"margin": 0.0})}
            found = measured(self.play, markets, plan.spec, plan.budget, self.fewer, self.seeds)
            yield NO_MARGIN, attrs.evolve(plan, gain=found["market"])
        worst: dict[str, float] = {}
        for name, figure in self.figures.items():
            rows = [(self.under(change, plan), change) for change in ends(name, figure)]
            rows.sort(key=lambda row: row[0].gain.net.mean)
            if rows and figure.source == "guess" and name in BEHAVIOUR:
                worst |= rows[0][1] if rows[0][0].gain.net.mean < plan.gain.net.mean else {}
            yield from ((typed(change), row) for row, change in rows)
        if len(worst) > 1:
            yield typed(worst), self.under(worst, plan)

    def under(self, change: Change, plan: Plan) -> Plan:
        """The same plan in another market, with more seeds if a gain is there but not yet sure."""
        markets = {"market": changed(self.market, change)}
        for first, seeds in (self.fewer, self.fewer), (2 * self.fewer, 2 * self.seeds):
            found = measured(self.play, markets, plan.spec, plan.budget, first, seeds)
            gain = found.get("market", _NO_PLAN.gain)  # it may be unable to play there
            if not gain.net.low <= 0 < gain.net.mean:
                break
        return attrs.evolve(plan, gain=gain)
