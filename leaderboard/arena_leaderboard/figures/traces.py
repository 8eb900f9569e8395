"""One run over time: what was pulled, offered and lost, and what the policy logged."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from arena_leaderboard.figures.layout import WIDTHS, Look
from arena_leaderboard.figures.scales import fit_scale, set_scale
from arena_leaderboard.figures.sheet import INK, Sheet, wrapped
from arena_leaderboard.style import COLOURS, LogScale
from incentive_arena import Floats, Ints, Mask, Trace

MOST_LOGGED = 4
_STEPS = 400
"""A longer run is drawn in this many stretches of rounds."""


def trace_figure(trace: Trace, look: Look) -> Sheet:
    rounds = len(trace.arm)
    # Most of what explains a run happens early, so rounds are logarithmic unless told otherwise.
    xlog, ylog = look.logs(rounds > 100, False)
    spaced = (np.geomspace if xlog else np.linspace)(1, rounds + 1, _STEPS + 1)
    starts = np.unique(spaced.round().astype(np.int64))[:-1] - 1
    numbers = [name for name, v in trace.log.items() if v.ndim == 1 and v.dtype.kind in "biuf"]
    logged = numbers[:MOST_LOGGED]
    heights = [2.1, 1.4, 1.4, *[1.0] * len(logged)]
    figure = Sheet(look.width or WIDTHS["page"], look.height or sum(heights) + 0.4)
    pulls, offers, totals, *rest = figure.subplots(len(heights), sharex=True, height_ratios=heights)
    blue, orange, green, red = [INK, "#777777", "#bbbbbb", INK] if look.grey else COLOURS[:4]

    paid = trace.payment > 0
    _arms(pulls, starts, trace.best_arm, np.ones_like(paid), "best", "o", green, 30, alpha=0.3)
    _arms(pulls, starts, trace.arm, ~paid, "pulled unpaid", ".", blue, 10)
    _arms(pulls, starts, trace.arm, paid, "pulled for pay", "+", orange, 14)
    _arms(pulls, starts, trace.offered_arm, trace.refused, "offer refused", "x", red, 8)
    pulls.set(ylabel="arm", ylim=(-1, trace.offers.shape[1]))
    pulls.yaxis.set_major_locator(MaxNLocator(5, integer=True))

    ends = np.append(starts[1:], rounds)
    amounts = {
        "offered": _means(trace.offered_amount, starts),
        "paid": _means(trace.payment, starts),
    }
    sums = {name: getattr(trace, name).cumsum()[ends - 1] for name in ("regret", "compensation")}
    panels = [(offers, starts + 1, amounts, "amount in a round"), (totals, ends, sums, "total")]
    for axes, x, lines, title in panels:
        for (label, y), colour, dashes in zip(
            lines.items(), (blue, orange), ("-", "--"), strict=True
        ):
            axes.plot(x, y, dashes, color=colour, linewidth=1.1, label=label)
        fit_scale(axes, "y", np.concatenate(list(lines.values())).tolist(), log=ylog)
        axes.set_ylabel(title)
    for axes in (pulls, offers, totals):
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4, fontsize="small", borderpad=0)
    for axes, name in zip(rest, logged, strict=True):
        means = _means(trace.log[name].astype(float), starts)
        axes.plot(starts + 1, means, ".-", color=INK, linewidth=0.8, markersize=1.5)
        axes.set_ylabel(wrapped(name, 0.9))
        axes.grid(axis="y")

    for axes in figure.axes:
        set_scale(axes, "x", LogScale.of_rounds(rounds) if xlog else None, rounds)
    figure.axes[-1].set_xlabel("round")
    figure.align_ylabels()
    figure.tight_layout(pad=0.6)
    return figure


def _arms(
    axes: Axes,
    starts: Ints,
    arms: Ints,
    when: Mask,
    label: str,
    marker: str,
    colour: str,
    size: float,
    alpha: float = 1,
) -> None:
    """A mark for each arm in each stretch in which it occurs."""
    (rounds,) = np.nonzero(when & (arms >= 0))
    count = int(arms.max()) + 2
    cells = np.unique((np.searchsorted(starts, rounds, side="right") - 1) * count + arms[rounds])
    style: dict[str, Any] = {"linewidths": 0.7 if marker in "+x" else 0, "alpha": alpha}
    x, y = starts[cells // count] + 1, cells % count
    axes.scatter(
        x, y, size, colour, marker=marker, label=label, clip_on=False, rasterized=True, **style
    )


def _means(values: Floats, starts: Ints) -> Floats:
    """For each stretch, the mean of the values that it has."""
    known = np.isfinite(values)
    sums, counts = (
        np.add.reduceat(np.where(known, values, 0), starts),
        np.add.reduceat(known, starts),
    )
    means: Floats = np.divide(sums, counts, out=np.full(len(starts), math.nan), where=counts > 0)
    return means
