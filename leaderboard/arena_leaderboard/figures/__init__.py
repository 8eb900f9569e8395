"""Figures as PNG, SVG or PDF, or as matplotlib's own. The same data give the same bytes."""

from collections.abc import Collection, Sequence
from typing import Any

from arena_leaderboard.figures.audits import audit_figure
from arena_leaderboard.figures.chosen import results_figure
from arena_leaderboard.figures.layout import Look
from arena_leaderboard.figures.overview import overview
from arena_leaderboard.figures.sheet import PRINT, Sheet, house_style
from arena_leaderboard.figures.sweeps import sweep_figure
from arena_leaderboard.figures.traces import trace_figure
from incentive_arena import Audit, InputError, Results, Sweep, Trace


def plot(
    data: Results | Sweep | Trace | Audit,
    panel: str | None = None,
    *,
    mechanisms: str | Sequence[str] = (),
    scenarios: str | Sequence[str] = (),
    xscale: str | None = None,
    yscale: str | None = None,
    band: str = "confidence",
    width: str | float | None = None,
    height: float | None = None,
    grey: bool = False,
) -> Sheet:
    """A matplotlib figure, fit to print, of what `compare`, `sweep`, `trace` or `audit` returned.

    The panel of results is regret (the default), compensation, cost, scores or pareto. That of a
    sweep is cost (the default), regret, compensation or score. The other arguments are the options
    of `arena plot`.
    """
    look = Look(xscale=xscale, yscale=yscale, band=band, width=width, height=height, grey=grey)
    mechanisms, scenarios = ([x] if isinstance(x, str) else x for x in (mechanisms, scenarios))
    with house_style(PRINT):
        if isinstance(data, Results):
            return results_figure(data, panel or "regret", mechanisms, scenarios, look)
        if isinstance(data, Sweep) and not scenarios:
            return sweep_figure(data, panel or "cost", mechanisms, look)
        if isinstance(data, Trace | Audit) and not (panel or mechanisms or scenarios):
            return trace_figure(data, look) if isinstance(data, Trace) else audit_figure(data, look)
    raise InputError(
        "plot takes Results; a Sweep, but then no scenarios; or a Trace or an Audit, but then "
        "no panel, mechanisms or scenarios"
    )


def render(data: Results | Trace | Audit, show: Collection[str], kind: str, **look: Any) -> bytes:
    """The formats png, svg and pdf, which `--plot` uses."""
    figure = overview(data, by_scenario=True) if isinstance(data, Results) else plot(data, **look)
    return figure.to_bytes(kind)
