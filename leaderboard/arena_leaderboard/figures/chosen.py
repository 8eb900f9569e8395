"""One chosen panel of some results, for print."""

import warnings
from collections.abc import Collection, Sequence

import attrs

from arena_leaderboard.figures import panels
from arena_leaderboard.figures.layout import Layout, Look, require_choice
from arena_leaderboard.figures.marks import Marks, marks
from arena_leaderboard.figures.sheet import Sheet, letter, longest, wrapped
from arena_leaderboard.style import SPECK
from incentive_arena import ArenaWarning, InputError, Results
from incentive_arena.support import MIN_SEEDS

PANELS = ("cost", "regret", "compensation", "scores", "pareto")
_WIDEST_LINEAR = 4
"""If curves end further apart than this factor, a linear axis would squash the best together."""


def results_figure(
    results: Results, panel: str, mechanisms: Sequence[str], scenarios: Sequence[str], look: Look
) -> Sheet:
    require_choice("panel", panel, PANELS)
    # Marks are dealt before choosing, so that a mechanism looks the same in every figure.
    dealt = marks({m.name: m.track for m in results.mechanisms}, grey=look.grey, size=4.5)
    results = _only(results, mechanisms, scenarios)
    if panel in ("scores", "pareto"):
        able = {standing.mechanism for standing in results.ranking}
    elif panel == "cost":
        able = set(results.comparable_ratios)
    else:
        able = {entry.mechanism for entry in results.entries if entry.status == "ok"}
    if not able:
        name, why = next(iter(results.unranked.items()))
        raise InputError(f"there is nothing to draw: {name} has no rank. {why.reason}")
    for info in results.mechanisms:
        if info.name not in able:
            _warn(f"{info.name} is not drawn. {results.unranked[info.name].reason}")
    shown = {m.name: dealt[m.name] for m in results.mechanisms if m.name in able}
    if panel == "scores":
        return _scores(results, shown, look)
    if panel == "pareto":
        layout, (xlog, ylog) = Layout(look, [""]), look.logs(True, True)
        panels.pareto(layout.panels[0], results, shown, xlog=xlog, ylog=ylog)
        return layout.finished({name: mark | {"linestyle": ""} for name, mark in shown.items()})
    return _curves(results, panel, shown, look)


def chosen_names(what: str, asked: Sequence[str], known: Collection[str]) -> list[str]:
    """Those asked for, in that order; or all."""
    for name in asked:
        require_choice(f"the {what}", name, list(known))
    return list(dict.fromkeys(asked or known))


def _only(results: Results, mechanisms: Sequence[str], scenarios: Sequence[str]) -> Results:
    infos, places = {m.name: m for m in results.mechanisms}, {s.name: s for s in results.scenarios}
    mechanisms = chosen_names("mechanism", mechanisms, infos)
    scenarios = chosen_names("scenario", scenarios, places)
    return attrs.evolve(
        results,
        mechanisms=tuple(infos[name] for name in mechanisms),
        scenarios=tuple(places[name] for name in scenarios),
        entries=tuple(
            e for e in results.entries if e.mechanism in mechanisms and e.scenario in scenarios
        ),
    )


def _scores(results: Results, shown: Marks, look: Look) -> Sheet:
    labels = {name: wrapped(name, 0.5 * (look.width or 3.3)) for name in shown}
    lines = sum(1.6 + label.count("\n") for label in labels.values())
    layout = Layout(look, [""], panel_height=0.85 + 0.115 * lines)
    key = letter() * (3 + max(10, longest(*labels.values())))
    panels.scores(layout.panels[0], results, shown, labels, key, log=look.logs(True, True)[0])
    return layout.finished({})


def _curves(results: Results, total: str, shown: Marks, look: Look) -> Sheet:
    finished = [entry for entry in results.entries if entry.status == "ok"]
    banded = all(entry.regret_curve.mean_low for entry in finished)
    if total == "cost":
        banded = len(results.setup.seeds) >= MIN_SEEDS
    if look.band == "confidence" and not banded:
        _warn(
            f"some curves have no confidence band: that needs {MIN_SEEDS} seeds, and results from "
            "release 0.2 or later. The band `spread` needs neither"
        )
    several = len(results.scenarios) > 1
    layout = Layout(look, [scenario.name if several else "" for scenario in results.scenarios])
    ends = {
        (e.mechanism, e.scenario): panels.curve_of(e, total, results.setup.price).mean[-1]
        for e in finished
        if e.mechanism in shown
    }
    positive = [
        [end for (_, where), end in ends.items() if where == scenario.name and end > SPECK]
        for scenario in results.scenarios
    ]
    is_wide = any(max(each) > _WIDEST_LINEAR * min(each) for each in positive if each)
    xlog, ylog = look.logs(False, is_wide and min(ends.values()) >= -SPECK)
    for axes, scenario in zip(layout.panels, results.scenarios, strict=True):
        panels.curves(axes, results, shown, scenario, total, band=look.band, xlog=xlog, ylog=ylog)
    # A logarithmic axis has no place for zero, so the legend says why such a line is missing.
    drawn = {name for (name, _), end in ends.items() if end > SPECK or not ylog}
    return layout.finished(shown, {name: f"{name} (none)" for name in shown if name not in drawn})


def _warn(message: str) -> None:
    warnings.warn(message, ArenaWarning, stacklevel=4)
