"""One chosen panel of some results, for print."""

import warnings
from collections.abc import Collection, Sequence

import attrs

from arena_leaderboard.figures import panels
from arena_leaderboard.figures.layout import Layout, Look, require_choice
from arena_leaderboard.figures.marks import Marks, marks
from arena_leaderboard.figures.sheet import Sheet, letter, longest, wrapped
from incentive_arena import ArenaWarning, InputError, Results
from incentive_arena.support import MIN_SEEDS

PANELS = ("regret", "compensation", "scores", "pareto")


def results_figure(
    results: Results, panel: str, mechanisms: Sequence[str], scenarios: Sequence[str], look: Look
) -> Sheet:
    require_choice("panel", panel, PANELS)
    # Marks are dealt before choosing, so that a mechanism looks the same in every figure.
    dealt = marks({m.name: m.track for m in results.mechanisms}, grey=look.grey, size=4.5)
    results = _only(results, mechanisms, scenarios)
    if panel in ("scores", "pareto"):
        able = {standing.mechanism for standing in results.ranking}
    else:
        able = {entry.mechanism for entry in results.entries if entry.status == "ok"}
    if not able:
        name, why = next(iter(results.unranked.items()))
        raise InputError(f"there is nothing to draw: {name} has no rank: {why.reason}")
    for info in results.mechanisms:
        if info.name not in able:
            _warn(f"{info.name} is not drawn: {results.unranked[info.name].reason}")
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
    if look.band == "confidence" and not all(entry.regret_curve.mean_low for entry in finished):
        _warn(
            f"some curves have no confidence band: that needs {MIN_SEEDS} seeds, and results from "
            "release 0.2 or later. The band `spread` needs neither"
        )
    several = len(results.scenarios) > 1
    layout = Layout(look, [scenario.name if several else "" for scenario in results.scenarios])
    xlog, ylog = look.logs(False, False)
    for axes, scenario in zip(layout.panels, results.scenarios, strict=True):
        panels.curves(axes, results, shown, scenario, total, band=look.band, xlog=xlog, ylog=ylog)
    return layout.finished(shown)


def _warn(message: str) -> None:
    warnings.warn(message, ArenaWarning, stacklevel=4)
