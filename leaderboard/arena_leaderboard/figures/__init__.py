"""Figures as PNG, SVG or PDF. The same results give the same bytes."""

import io
import math
from collections.abc import Callable, Collection, Sequence
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from wcwidth import width, wrap

from arena_leaderboard.figures import panels
from arena_leaderboard.figures.fonts import Lettering, quietly
from arena_leaderboard.wording import visible, what_was_run
from incentive_arena import Results, ScenarioInfo

_STYLE = {
    "font.size": 10,
    "text.parse_math": False,  # a name's $...$ is text
    "text.color": panels.INK,
    "axes.labelcolor": panels.FAINT,
    "axes.edgecolor": "#c3c9d1",
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "axes.titleweight": "bold",
    "axes.titlepad": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e8ebef",
    "xtick.color": "#c3c9d1",
    "ytick.color": "#c3c9d1",
    "xtick.labelcolor": panels.FAINT,
    "ytick.labelcolor": panels.FAINT,
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
    "svg.fonttype": "none",
    "svg.hashsalt": "incentive-arena",
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
}
_UNDATED: dict[str, dict[str, None]] = {
    "png": {"Software": None},
    "svg": {"Date": None, "Creator": None},
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
}
# In inches. Panels are placed by hand: a layout engine is slower, and not repeatable to the byte.
_WIDTH, _MARGIN, _LINE, _LETTER = 12.0, 0.25, 0.19, 0.083
_CURVE_ROW = 2.9
_LONGEST_NAME = 40


def render(results: Results, show: Collection[str], kind: str) -> bytes:
    """The overview, and below it the regret and compensation curves of every scenario."""
    return _figure(results, results.scenarios if results.ranking else (), kind)


def overview(results: Results, kind: str) -> bytes:
    """Scores with their intervals, beside the Pareto plot."""
    return _figure(results, (), kind)


def saved(draw: Callable[[Lettering], Figure], kind: str, text: str = "") -> bytes:
    """A figure drawn in the house style, with fonts for any unusual characters in `text`."""
    content = io.BytesIO()
    style: list[Any] = ["default", _STYLE]
    with matplotlib.style.context(style), quietly():
        lettering = Lettering.of(text, embedded=kind != "svg")
        matplotlib.rcParams["font.family"] = lettering.families
        draw(lettering).savefig(content, format=kind, dpi=150, metadata=_UNDATED[kind])
    return content.getvalue()


def _figure(results: Results, scenarios: Sequence[ScenarioInfo], kind: str) -> bytes:
    names = [info.name for info in results.mechanisms] + [s.name for s in results.scenarios]
    text = visible("".join([*names, what_was_run(results)]))
    return saved(lambda lettering: _draw(results, scenarios, lettering), kind, text)


def _draw(results: Results, scenarios: Sequence[ScenarioInfo], lettering: Lettering) -> Figure:
    def lines(text: str, room: int) -> list[str]:
        return wrap(lettering.spell(visible(text)), room, break_on_hyphens=False) or [""]

    labels = {s.mechanism: lines(s.mechanism, _LONGEST_NAME) for s in results.ranking}
    notes = [line for note in _notes(results, bool(scenarios)) for line in lines(note, 160)]
    across = 1 if len(scenarios) in (1, 3) else 2
    top_height = max(3.4, 0.5 + sum(0.12 + _LINE * len(label) for label in labels.values()))
    curves_top = 0.55 + top_height + 0.75
    height = curves_top + _CURVE_ROW * math.ceil(len(scenarios) / across) + _LINE * len(notes) + 0.1
    figure = Figure(figsize=(_WIDTH, height))

    def axes(left: float, top: float, wide: float, high: float) -> Axes:
        box = (left / _WIDTH, 1 - (top + high) / height, wide / _WIDTH, high / height)
        return figure.add_axes(box)

    longest = max((width(line) for label in labels.values() for line in label), default=0)
    key = 0.5 + _LETTER * max(longest, 12)
    marks = panels.marks(results)
    scores = axes(_MARGIN + key, 0.55, 6.3 - _MARGIN - key, top_height)
    panels.scores(scores, results, marks, labels, key)
    panels.pareto(axes(7.45, 0.55, _WIDTH - 7.45 - _MARGIN - 0.1, top_height), results, marks)

    step = (_WIDTH - _MARGIN) / (2 * across)
    for i, scenario in enumerate(scenarios):
        row, column = divmod(i, across)
        for j, total in enumerate(("regret", "compensation")):
            left, top = 0.8 + step * (2 * column + j), curves_top + _CURVE_ROW * row + 0.45
            panel = axes(left, top, step - 0.8, _CURVE_ROW - 1.0)
            panels.curves(panel, results, marks, scenario, total)
            if j == 0:
                panel.set_title("\n".join(lines(scenario.name, 104 // across)))
    footer = "\n".join(notes)
    figure.text(_MARGIN / _WIDTH, 0.12 / height, footer, size=9, color=panels.FAINT, va="bottom")
    return figure


def _notes(results: Results, with_curves: bool) -> list[str]:
    notes = [what_was_run(results)]
    if any(standing.low is None for standing in results.ranking):
        notes.append("There are too few seeds for intervals, and the order is untested.")
    if failed := sorted({entry.mechanism for entry in results.failures}):
        notes.append(f"Failed, and not drawn: {', '.join(failed)}.")
    if with_curves:
        notes.append(
            "Curves are mean totals, with bands from the 10th to the 90th centile of runs, and "
            "dashed on the no-gap track. A total of zero is not drawn."
        )
    return notes
