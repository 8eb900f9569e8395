"""The panels that show results: scores, the Pareto plot, ratios by scenario, and curves."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.transforms import ScaledTranslation
from numpy.typing import ArrayLike

from arena_leaderboard.figures.marks import Mark, Marks
from arena_leaderboard.figures.scales import fit_scale, set_scale
from arena_leaderboard.figures.sheet import FAINT, letter
from arena_leaderboard.style import SPECK, LogScale
from arena_leaderboard.wording import number
from incentive_arena import Results
from incentive_arena.support import TRACKS, Curve, Entry, ScenarioInfo, mean_intervals


def scores(
    axes: Axes,
    results: Results,
    marks: Marks,
    labels: Mapping[str, str],
    key: float,
    *,
    log: bool = True,
) -> None:
    """One row for each mechanism. The names, `key` inches to the left, are also the legend."""

    def beside(letters: float) -> Any:
        shift = ScaledTranslation(letters * letter() - key, 0, axes.figure.dpi_scale_trans)
        return axes.get_yaxis_transform() + shift

    scale, y = LogScale.of_scores(results) if log else None, 0.0
    for track, standings in itertools.groupby(results.ranking, lambda standing: standing.track):
        title = f"{track.capitalize()} track"
        axes.text(0, y + 0.9, title, transform=beside(0), weight="bold", va="center")
        y += 1.6
        for s in standings:
            mark, label = marks[s.mechanism], labels[s.mechanism]
            lines = label.count("\n") + 1
            middle, y = y + 0.3 + lines / 2, y + 0.6 + lines
            axes.plot([0], [middle], transform=beside(1), clip_on=False, **mark)
            axes.text(0, middle, label, transform=beside(3), va="center")
            low, high = np.maximum([s.low or s.score, s.high or s.score], scale.low if scale else 0)
            axes.plot([low, high], [middle] * 2, color=mark["color"], linewidth=1.6)
            axes.plot([max(s.score, low)], [middle], clip_on=False, **mark)
            axes.annotate(
                number(s.score),
                (high, middle),
                (7, 0),
                textcoords="offset points",
                va="center",
                size="small",
                color=FAINT,
            )
    most = max((s.high or s.score for s in results.ranking), default=0)
    set_scale(axes, "x", scale, 1.2 * most)
    axes.set(ylim=(y + 0.3, 0), yticks=[], xlabel="score (lower is better)")
    axes.spines["left"].set_visible(False)


def pareto(
    axes: Axes, results: Results, marks: Marks, *, xlog: bool = True, ylog: bool = True
) -> None:
    fit_scale(axes, "x", [s.compensation for s in results.ranking], log=xlog)
    fit_scale(axes, "y", [s.regret for s in results.ranking], log=ylog)
    for track, dashes in zip(TRACKS, ("-", "--", "-"), strict=True):
        standings = [standing for standing in results.ranking if standing.track == track]
        front = sorted((s.compensation, s.regret) for s in standings if s.pareto)
        if len(front) > 1:
            x, y = zip(*front, strict=True)
            axes.step(x, y, dashes, where="post", color="#98a1ad", lw=1.2, label=f"{track} front")
    for s in reversed(results.ranking):
        axes.plot([s.compensation], [s.regret], clip_on=False, **marks[s.mechanism])
    axes.set(xlabel="mean compensation for a run", ylabel="mean regret for a run")


def ratios(
    axes: Axes, results: Results, marks: Marks, labels: Mapping[str, str], rows: Mapping[str, str]
) -> None:
    """A row for each scenario and a column for each mechanism, shaded by cost over random's."""
    names = [scenario.name for scenario in results.scenarios]
    values = np.array([[s.by_scenario[name] for s in results.ranking] for name in names])
    scale = LogScale.around(values.ravel().tolist())
    palest = max(scale.low, scale.high * 1e-5)
    norm = LogNorm(palest, scale.high, clip=True)
    axes.pcolormesh(np.maximum(values, palest), norm=norm, cmap="Blues", ec="white", lw=1)
    axes.set_yticks(np.arange(len(names)) + 0.5, [rows[name] for name in names])
    columns = [labels[standing.mechanism] for standing in results.ranking]
    axes.set_xticks(np.arange(len(columns)) + 0.5, columns, rotation=90)
    for i, (standing, column) in enumerate(zip(results.ranking, values.T, strict=True)):
        axes.plot([i + 0.5], [-0.5], clip_on=False, **marks[standing.mechanism])
        for j, value in enumerate(column):
            colour = "white" if norm(value) > 0.6 else "black"
            text = f"{value:.2g}" if value >= 0.001 else "<.001"
            axes.text(i + 0.5, j + 0.5, text, ha="center", va="center", size="x-small", c=colour)
    axes.set(xlim=(0, len(columns)), ylim=(len(names), -1))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def curves(
    axes: Axes,
    results: Results,
    marks: Marks,
    scenario: ScenarioInfo,
    total: str,
    *,
    band: str = "spread",
    xlog: bool = True,
    ylog: bool = True,
) -> None:
    """Each mechanism's mean total over the rounds, in a band."""
    price = results.setup.price
    entries = {
        entry.mechanism: entry
        for entry in results.entries
        if entry.scenario == scenario.name and entry.status == "ok" and entry.mechanism in marks
    }
    lines = {name: _with_band(curve_of(e, total, price), band) for name, e in entries.items()}
    bars = {name: _last_band(e, price, band) for name, e in entries.items() if total == "cost"}
    horizon, rounds = scenario.checkpoints[-1], np.array(scenario.checkpoints, dtype=float)
    # On a linear axis the first rounds are a sliver, and must not take up half of the height.
    first = 0 if xlog else int(np.searchsorted(rounds, horizon / 20))
    later = [Curve(c.mean[first:], c.low[first:], c.high[first:]) for c in lines.values()]
    later += [Curve(bar, bar, bar) for bar in bars.values() if bar]
    scale = LogScale.of_curves(later) if ylog else None
    values = [value for line in lines.values() for value in (*line.mean, *line.low, *line.high)]
    values += [end for bar in bars.values() for end in bar]
    set_scale(axes, "x", LogScale.of_rounds(horizon) if xlog else None, horizon)
    set_scale(axes, "y", scale, 1.03 * max(values, default=0), min([0, *values]))
    axes.set(xlabel="round", ylabel=total)
    for i, (name, line) in enumerate(lines.items()):
        mean, low, high = np.array([line.mean, line.low, line.high])
        drawn = mean > (SPECK if scale else -np.inf)
        low, high = np.maximum([low, high], scale.low if scale else -np.inf)
        mark = marks[name] | {"markevery": (0.08 + 0.25 * i / len(lines), 0.25)}
        if len(rounds) < 5:
            mark["markevery"] = None
        banded(axes, rounds[drawn], mean[drawn], low[drawn], high[drawn], mark, len(lines))
        if bar := bars.get(name):
            ends = np.maximum(bar, scale.low if scale else -np.inf)
            axes.plot([horizon] * 2, ends, color=mark["color"], marker="_", lw=1, clip_on=False)
    if not any(values):
        axes.set_yticks([])
        axes.text(0.5, 0.5, f"no {total}", transform=axes.transAxes, ha="center", color=FAINT)


def banded(
    axes: Axes, x: ArrayLike, y: ArrayLike, low: ArrayLike, high: ArrayLike, mark: Mark, among: int
) -> None:
    """One line of several, whose bands are the fainter the more of them overlap."""
    opacity = min(0.18, 0.6 / among)
    axes.fill_between(x, low, high, color=mark["color"], alpha=opacity, linewidth=0)
    axes.plot(x, y, **mark)


def curve_of(entry: Entry, total: str, price: float) -> Curve:
    """The cost has no band: that needs each run's curve, and results keep only its last point."""
    if total != "cost":
        curve: Curve = getattr(entry, f"{total}_curve")
        return curve
    pairs = zip(entry.regret_curve.mean, entry.compensation_curve.mean, strict=True)
    mean = tuple(regret + price * paid for regret, paid in pairs)
    return Curve(mean, mean, mean)


def _last_band(entry: Entry, price: float, band: str) -> tuple[float, ...]:
    """The two ends of the cost's band in the last round, if it has one."""
    costs = entry.costs(price)
    if band == "spread":
        return tuple(np.percentile(costs, [10, 90]).tolist())
    ends = mean_intervals(costs[None]) if band == "confidence" else None
    return ends[0] if ends else ()


def _with_band(curve: Curve, band: str) -> Curve:
    """The curve, with the band that was asked for as its `low` and `high`."""
    if band == "spread":
        return curve
    if band == "confidence" and curve.mean_low:
        return Curve(curve.mean, curve.mean_low, curve.mean_high)
    return Curve(curve.mean, curve.mean, curve.mean)
