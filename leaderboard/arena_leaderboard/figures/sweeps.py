"""A sweep's figure: one total against the first key, in a panel for each value of the others."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from arena_leaderboard.figures.chosen import chosen_names
from arena_leaderboard.figures.layout import Layout, Look, require_choice
from arena_leaderboard.figures.marks import Marks, marks
from arena_leaderboard.figures.panels import banded
from arena_leaderboard.figures.scales import fit_scale, set_ticks
from arena_leaderboard.figures.sheet import Sheet, wrapped
from arena_leaderboard.wording import typed
from incentive_arena import Sweep

PANELS = ("cost", "regret", "compensation", "score")
BANDS = ("confidence", "none")
_Row = dict[str, Any]


def sweep_figure(sweep: Sweep, panel: str, mechanisms: Sequence[str], look: Look) -> Sheet:
    rows, (key, *others) = sweep.to_records(), sweep.keys
    own = [name for name in rows[0] if name.startswith("total.") and f"{name}_low" in rows[0]]
    require_choice("a sweep's panel", panel, (*PANELS, *own))
    require_choice("a sweep's band", look.band, BANDS)
    dealt = marks({row["mechanism"]: row["track"] for row in rows}, grey=look.grey, size=4.5)
    shown = {name: dealt[name] for name in chosen_names("mechanism", mechanisms, dealt)}
    groups: dict[str, list[_Row]] = {}
    for row in rows:
        if row["mechanism"] in shown:
            title = ", ".join(f"{_short(other)} = {typed(row[other])}" for other in others)
            groups.setdefault(title, []).append(row)
    layout = Layout(look, list(groups))
    every = [row for group in groups.values() for row in group]
    for axes, group in zip(layout.panels, groups.values(), strict=True):
        against(axes, group, key, panel, shown, look, scaled_to=every)
    return layout.finished(shown)


def against(
    axes: Axes,
    rows: Sequence[_Row],
    key: str,
    total: str,
    shown: Marks,
    look: Look,
    scaled_to: Sequence[_Row] = (),
) -> None:
    """A line for each mechanism, with a gap where it has no result."""
    prefix = "" if total == "cost" else f"{total}_"
    fields = [total, f"{prefix}low", f"{prefix}high"] if look.band != "none" else [total] * 3
    values = list(dict.fromkeys(row[key] for row in rows))
    numeric = all(type(value) in (int, float) for value in values)
    totals = [row[total] for row in scaled_to or rows if row[total] is not None]
    ends = [row[f] for row in scaled_to or rows for f in fields if row[f] is not None]
    xlog, ylog = look.logs(numeric and _spans_decades(values), _spans_decades(totals))
    fit_scale(axes, "y", ends, log=ylog)
    if numeric:
        values.sort()
        fit_scale(axes, "x", values, log=xlog)
    else:
        room = axes.get_position().width * axes.figure.bbox.width / axes.figure.dpi / len(values)
        set_ticks(axes.xaxis, {i: wrapped(typed(value), room) for i, value in enumerate(values)})
        axes.set_xlim(-0.5, len(values) - 0.5)
    for i, (name, mark) in enumerate(shown.items()):
        own = {row[key]: row for row in rows if row["mechanism"] == name}
        y, low, high = np.array([[own[at][f] for at in values] for f in fields], dtype=float)
        if numeric and len(values) > 1:
            banded(axes, values, y, low, high, mark | {"clip_on": False}, len(shown))
        else:  # nothing lies between such values, so they get bars, side by side
            aside = 0.6 * (i + 0.5) / len(shown) - 0.3
            x = values if numeric else np.arange(len(values)) + aside
            axes.vlines(x, low, high, color=mark["color"], linewidth=1)
            axes.plot(x, y, clip_on=False, **mark)[0].set_linestyle("")
    axes.set(xlabel=_short(key), ylabel=_short(total))


def _spans_decades(values: Sequence[float]) -> bool:
    positive = [value for value in values if value > 0]
    return bool(positive) and max(positive) >= 100 * min(positive)


def _short(key: str) -> str:
    return key.split(".", 1)[-1]
