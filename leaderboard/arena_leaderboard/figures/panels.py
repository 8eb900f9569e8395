"""The three kinds of panel: scores, the Pareto plot, and curves."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.transforms import ScaledTranslation

from arena_leaderboard.style import SPECK, LogScale, colours
from arena_leaderboard.wording import number
from incentive_arena import TRACKS, Results, ScenarioInfo

INK, FAINT = "#1b222c", "#5b6573"
_DASHES = {"gap": "-", "no-gap": "--"}

Marks = Mapping[str, dict[str, Any]]
"""How each mechanism's point is drawn, the same in every panel."""


def marks(results: Results) -> Marks:
    """Shapes differ as well as colours, for print and for colour-blind readers."""
    colour = colours(results)
    return {
        standing.mechanism: {
            "color": colour[standing.mechanism],
            "marker": shape,
            "markersize": 6.5 if shape in "sD" else 8,
            "markerfacecolor": colour[standing.mechanism] if standing.track == "gap" else "white",
            "markeredgewidth": 0.6 if standing.track == "gap" else 1.5,
        }
        for standing, shape in zip(results.ranking, itertools.cycle("os^DvPX<p>h"))
    }


def scores(
    axes: Axes, results: Results, marks: Marks, labels: Mapping[str, Sequence[str]], key: float
) -> None:
    """One row for each mechanism. The names, `key` inches to the left, are also the legend."""

    def beside(inches: float) -> Any:
        shift = ScaledTranslation(inches - key, 0, axes.figure.dpi_scale_trans)
        return axes.get_yaxis_transform() + shift

    scale, y = LogScale.of_scores(results), 0.0
    for track, standings in itertools.groupby(results.ranking, lambda standing: standing.track):
        title = f"{track.capitalize()} track"
        axes.text(0, y + 0.9, title, transform=beside(0), weight="bold", va="center")
        y += 1.6
        for s in standings:
            mark, label = marks[s.mechanism], labels[s.mechanism]
            middle, y = y + 0.3 + len(label) / 2, y + 0.6 + len(label)
            axes.plot([0], [middle], transform=beside(0.08), clip_on=False, **mark)
            axes.text(0, middle, "\n".join(label), transform=beside(0.26), va="center")
            low, high = np.maximum([s.low or s.score, s.high or s.score], scale.low)
            axes.plot([low, high], [middle] * 2, color=mark["color"], linewidth=2)
            axes.plot([max(s.score, low)], [middle], clip_on=False, **mark)
            axes.annotate(
                number(s.score),
                (high, middle),
                (8, 0),
                textcoords="offset points",
                va="center",
                size=8.5,
                color=FAINT,
            )
    axes.set(xscale="log", xlim=(scale.low, scale.high), ylim=(y + 0.3, 0), yticks=[])
    _ticks(axes.xaxis, scale.ticks)
    axes.spines["left"].set_visible(False)
    tested = any(standing.low is not None for standing in results.ranking)
    axes.set_title("Score, with its 95% interval" if tested else "Score")
    axes.set_xlabel("lower is better; 1 is random choice")


def pareto(axes: Axes, results: Results, marks: Marks) -> None:
    across = _Positions([standing.compensation for standing in results.ranking])
    up = _Positions([standing.regret for standing in results.ranking])
    for track in TRACKS:
        standings = [standing for standing in results.ranking if standing.track == track]
        if front := sorted((across(s.compensation), up(s.regret)) for s in standings if s.pareto):
            x, y = zip(*front, strict=True)
            label = f"{track} front"
            axes.step(x, y, _DASHES[track], where="post", color="#98a1ad", lw=1.2, label=label)
    for s in reversed(results.ranking):
        axes.plot([across(s.compensation)], [up(s.regret)], clip_on=False, **marks[s.mechanism])
    for axis, positions in ((axes.xaxis, across), (axes.yaxis, up)):
        _ticks(axis, positions.ticks)
    axes.set(xlim=across.limits, ylim=up.limits, title="Regret against compensation")
    axes.set(xlabel="mean compensation for a run", ylabel="mean regret for a run")
    if results.ranking:
        axes.legend(frameon=False, fontsize=8, labelcolor=FAINT, borderpad=0, loc=(0.8, 1.015))


def curves(axes: Axes, results: Results, marks: Marks, scenario: ScenarioInfo, total: str) -> None:
    found = {entry.mechanism: entry for entry in results.entries if entry.scenario == scenario.name}
    lines = [(s, getattr(found[s.mechanism], f"{total}_curve")) for s in reversed(results.ranking)]
    scale = LogScale.of_curves([line for _, line in lines])
    time = LogScale.of_rounds(scenario.checkpoints[-1])
    rounds = np.array(scenario.checkpoints, dtype=float)
    axes.set(xscale="log", yscale="log", xlabel="round", ylabel=total)
    _ticks(axes.xaxis, time.ticks)
    _ticks(axes.yaxis, scale.ticks)
    axes.set(xlim=(time.low, time.high), ylim=(scale.low, scale.high))
    opacity = min(0.18, 0.6 / len(lines))
    for standing, line in lines:
        colour, drawn = marks[standing.mechanism]["color"], np.array(line.mean) > SPECK
        low, high = np.maximum([line.low, line.high], scale.low)[:, drawn]
        axes.fill_between(rounds[drawn], low, high, color=colour, alpha=opacity, linewidth=0)
        mean = np.array(line.mean)[drawn]
        axes.plot(rounds[drawn], mean, _DASHES[standing.track], color=colour, linewidth=1.3)
        if line.mean[-1] >= scale.low:
            end: dict[str, Any] = marks[standing.mechanism] | {
                "markersize": 4.5,
                "markeredgewidth": 0.8,
            }
            axes.plot(rounds[-1:], mean[-1:], clip_on=False, zorder=3, **end)
    if not any(line.mean[-1] for _, line in lines):
        axes.set_yticks([])
        axes.text(0.5, 0.5, f"no {total}", transform=axes.transAxes, ha="center", color=FAINT)


class _Positions:
    """A logarithmic axis with a place of its own for zero, which paying nothing needs."""

    _ZERO = -0.12

    def __init__(self, values: Sequence[float]) -> None:
        self._scale = scale = LogScale.around(values)
        self.ticks = {scale.share(value): label for value, label in scale.ticks.items()}
        if 0 in values:
            self.ticks = {self._ZERO: "0"} | self.ticks
        self.limits = (min(0, *self.ticks) - 0.04, 1.0)

    def __call__(self, value: float) -> float:
        return self._scale.share(value) if value else self._ZERO


def _ticks(axis: Axis, ticks: Mapping[float, str]) -> None:
    axis.set_ticks(list(ticks), list(ticks.values()))
    axis.set_ticks([], minor=True)
    axis.grid(True)
