"""One run over time: what was pulled, offered and lost, and what the policy logged."""

import math
from collections.abc import Sequence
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
_RECENT = 20
"""The recent visits are this many, or the last tenth if that is more."""


def trace_figure(trace: Trace, look: Look) -> Sheet:
    rounds = len(trace.arm)
    # Most of what explains a run happens early, so rounds are logarithmic unless told otherwise.
    xlog, ylog = look.logs(rounds > 100, False)
    spaced = (np.geomspace if xlog else np.linspace)(1, rounds + 1, _STEPS + 1)
    starts = np.unique(spaced.round().astype(np.int64))[:-1] - 1
    numbers = [name for name, v in trace.log.items() if v.ndim == 1 and v.dtype.kind in "biuf"]
    logged = numbers[:MOST_LOGGED]
    shares = _shares(trace)
    heights = [2.1, 1.4, 1.4, *[1.2] * bool(shares), *[1.0] * len(logged)]
    figure = Sheet(look.width or WIDTHS["page"], look.height or sum(heights) + 0.4)
    pulls, offers, totals, *rest = figure.subplots(len(heights), sharex=True, height_ratios=heights)
    blue, orange, green, red = [INK, "#777777", "#bbbbbb", INK] if look.grey else COLOURS[:4]

    _pulls(pulls, trace, starts, [green, blue, orange, red])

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
    visits = [rest.pop(0)] if shares else []
    for axes in visits:
        for (label, y), colour, dashes in zip(
            shares.items(), (blue, orange, green), ("-", "--", ":"), strict=False
        ):
            axes.plot(ends, y[ends - 1], dashes, color=colour, linewidth=1.1, label=label)
        axes.set(ylabel="share of\nrecent visits", ylim=(-0.05, 1.05))
    for axes in (pulls, offers, totals, *visits):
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


def _pulls(axes: Axes, trace: Trace, starts: Ints, colours: Sequence[str]) -> None:
    """A mark for each arm in each stretch in which it occurs."""
    count, paid = trace.offers.shape[1], trace.payment > 0
    if trace.means.ndim == 1 and trace.user_means is None:
        height = 1 + np.argsort(np.argsort(-trace.means, kind="stable"))
        set_scale(axes, "y", LogScale(1, count), count)
        axes.set(ylabel="arm's rank by true mean", ylim=(1.1 * count, 0.8))
    else:  # no one order of the arms holds throughout
        height = np.arange(count)
        axes.set(ylabel="arm", ylim=(-0.5 - 0.03 * count, 1.03 * count - 0.5))
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    kinds: list[tuple[str, Ints, Mask, dict[str, Any]]] = [
        ("best", trace.best_arm, np.ones_like(paid), {"s": 30, "alpha": 0.2, "lw": 0}),
        ("pulled unpaid", trace.arm, ~paid, {"s": 4, "lw": 0}),
        ("pulled for pay", trace.arm, paid, {"s": 14, "marker": "+", "lw": 0.7}),
        ("offer refused", trace.offered_arm, trace.refused, {"s": 8, "marker": "x", "lw": 0.7}),
    ]
    for (label, arms, when, style), colour in zip(kinds, colours, strict=True):
        (rounds,) = np.nonzero(when & (arms >= 0) & (arms < count))
        cells = np.unique(
            (np.searchsorted(starts, rounds, side="right") - 1) * count + arms[rounds]
        )
        x, y = starts[cells // count] + 1, height[cells % count]
        axes.scatter(x, y, color=colour, label=label, clip_on=False, rasterized=True, **style)


def _shares(trace: Trace) -> dict[str, Floats]:
    """In each round, how the recent visits ended, where they can end in more than one way."""
    events = {}
    if "purchases" in trace.totals:
        events["walked away"] = ~trace.bought
        events["walking away was best"] = trace.best_arm == trace.offers.shape[1]
    if "ratings" in trace.totals:
        events["bought and rated"] = trace.rated
    stop = np.arange(len(trace.arm)) + 1
    start = np.maximum(stop - np.maximum(_RECENT, stop // 10), 0)
    sums = {label: np.append(0, happened.cumsum()) for label, happened in events.items()}
    return {label: (each[stop] - each[start]) / (stop - start) for label, each in sums.items()}


def _means(values: Floats, starts: Ints) -> Floats:
    """For each stretch, the mean of the values that it has."""
    known = np.isfinite(values)
    sums, counts = (
        np.add.reduceat(np.where(known, values, 0), starts),
        np.add.reduceat(known, starts),
    )
    means: Floats = np.divide(sums, counts, out=np.full(len(starts), math.nan), where=counts > 0)
    return means
