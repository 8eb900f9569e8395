"""The figures. Each has the printed widths on the left and the narrow ones on the right."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from arena_leaderboard.figures.layout import Look
from arena_leaderboard.figures.marks import marks
from arena_leaderboard.figures.sheet import FAINT, Sheet
from arena_leaderboard.figures.sweeps import against
from arena_leaderboard.paper import series
from arena_leaderboard.paper.evidence import overtaking
from arena_leaderboard.paper.experiments import (
    DIMENSION,
    NARROW,
    SYSTEM_DIMS,
    TOTALS,
    WIDTHS,
    Widths,
)
from arena_leaderboard.paper.series import Series
from arena_leaderboard.wording import number
from incentive_arena import Sweep

_LOOKS: dict[str, dict[str, Any]] = {
    series.FIRST: {"color": "#2166d1"},
    series.SECOND: {"color": "#12a06b", "linestyle": "--"},
    series.UNPAID: {"color": "#e8710a", "linestyle": "-."},
    series.FIRST_ON_INDICES: {"color": "#d6336c", "linestyle": (0, (4, 1.5)), "zorder": 3},
    series.UCB1_ON_INDICES: {"color": "#7a8594", "linestyle": ":"},
}
_BANDS = "Lines are means, and bands run from the 10th to the 90th centile of runs."
_LABEL_HEIGHT = 0.055  # as a share of a panel's


def curves(title: str, lines: Sequence[Series]) -> Sheet:
    figure = _sheet(title, _BANDS, len({line.total for line in lines}))
    for axes, panel in _panels(figure, lines):
        _curves(axes, panel)
    return _with_legend(figure)


def race(title: str, lines: Sequence[Series]) -> Sheet:
    figure = _sheet(title, _BANDS, len({line.total for line in lines}))
    for axes, (chaser, rival) in _panels(figure, lines):
        _curves(axes, [chaser, rival])
        if crossing := overtaking(chaser.x, chaser.mean, rival.mean):
            early = crossing < chaser.x[-1] / 2.2
            axes.axvline(crossing, color=FAINT, linewidth=0.8)
            axes.annotate(
                f"ahead from about\nround {crossing:,}",
                (crossing, 0.85),
                (6 if early else -6, 0),
                xycoords=axes.get_xaxis_transform(),
                textcoords="offset points",
                ha="left" if early else "right",
            )
    return _with_legend(figure)


def dimensions(title: str, sweep: Sweep) -> Sheet:
    figure = _sheet(title, "Points are Algorithm 1's means, in their 95% intervals.", len(TOTALS))
    records, linear = sweep.to_records(), Look(xscale="linear", yscale="linear")
    for axes, (total, widths) in zip(figure.axes, product(TOTALS, WIDTHS), strict=True):
        rows = [row for row in records if row["mechanism"] == widths.algorithm_1]
        against(axes, rows, DIMENSION, total, marks({widths.algorithm_1: "gap"}), linear)
        straight = np.polynomial.Polynomial.fit(SYSTEM_DIMS, [row[total] for row in rows], 1)
        axes.plot(*straight.linspace(2), ":", color=FAINT, label="The closest straight line")
        axes.set(xlabel="dimensions that the system sees", ylabel=f"total {total}")
        if total == TOTALS[0]:
            axes.set_title(_heading(widths, len(sweep.points[0].results.setup.seeds)))
    return _with_legend(figure)


def _heading(widths: Widths, seeds: int) -> str:
    return f"{widths.name.capitalize()} widths, {seeds:,} seeds"


def _sheet(title: str, note: str, rows: int) -> Sheet:
    height = 1.2 + 3.4 * rows
    figure = Sheet(10, height)
    margins = {"left": 0.095, "right": 0.93, "top": 1 - 1.3 / height, "bottom": 0.95 / height}
    figure.subplots(rows, len(WIDTHS), gridspec_kw={**margins, "wspace": 0.4, "hspace": 0.26})
    figure.text(0.012, 1 - 0.32 / height, title, size=13, weight="bold")
    figure.text(0.012, 1 - 0.45 / height, f"{note}\n{NARROW}", size=9.5, color=FAINT, va="top")
    return figure


def _panels(figure: Sheet, lines: Sequence[Series]) -> Iterator[tuple[Axes, list[Series]]]:
    places = dict.fromkeys((line.total, line.widths) for line in lines)
    for axes, (total, widths) in zip(figure.axes, places, strict=True):
        panel = [line for line in lines if (line.total, line.widths) == (total, widths)]
        if total == lines[0].total:
            axes.set_title(_heading(widths, panel[0].seeds))
        axes.set_ylabel(f"total {total}")
        axes.grid()
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
            _plain_ticks(axis)
        yield axes, panel


def _curves(axes: Axes, panel: Sequence[Series]) -> None:
    for line in panel:
        look = _LOOKS[line.label]
        axes.fill_between(line.x, line.low, line.high, color=look["color"], alpha=0.11, lw=0)
        axes.plot(line.x, line.mean, linewidth=2, label=line.label, **look)
    axes.set(xlabel="rounds", xlim=(0, panel[0].x[-1]))
    ends = [line.mean[-1] for line in panel]
    top = max(*ends, *(line.high[-1] for line in panel))
    if panel[0].total == "compensation" and min(ends) > 0:  # these lie orders of magnitude apart
        axes.set(ylim=(min(ends) / 30, 2 * top), ylabel="total compensation (log scale)")
        axes.set_yscale("log")
        _plain_ticks(axes.yaxis)
    else:
        axes.set_ylim(0, 1.05 * top or 1)
    _label_ends(axes, panel)


def _plain_ticks(axis: Any) -> None:
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axis.set_minor_locator(NullLocator())


def _label_ends(axes: Axes, panel: Sequence[Series]) -> None:
    """Each line's final value, to its right, moved up where two would overlap."""
    to_panel, least = axes.transData + axes.transAxes.inverted(), 0.0
    for line in sorted(panel, key=lambda line: line.mean[-1]):
        height = max(least, to_panel.transform((line.x[-1], line.mean[-1]))[1])
        style = {"color": _LOOKS[line.label]["color"], "size": 9, "va": "center", "weight": "bold"}
        axes.text(1.015, height, number(line.mean[-1]), transform=axes.transAxes, **style)
        least = height + _LABEL_HEIGHT


def _with_legend(figure: Sheet) -> Sheet:
    figure.align_ylabels()
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(
        handles, labels, loc="lower center", ncols=len(labels), frameon=False, fontsize=9.5
    )
    return figure
