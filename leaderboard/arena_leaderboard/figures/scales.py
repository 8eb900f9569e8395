"""Linear and logarithmic axes, with a few round numbers written plainly."""

from collections.abc import Mapping, Sequence
from math import log10

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, MaxNLocator

from arena_leaderboard.style import LogScale, tick_label


def set_scale(axes: Axes, side: str, log: LogScale | None, most: float, least: float = 0) -> None:
    """Put the side "x" or "y" on the scale `log`, or else on a linear one that reaches `most`."""
    axis: Axis = getattr(axes, f"{side}axis")
    if log:
        axes.set(**{f"{side}scale": "log"})
        set_ticks(axis, log.ticks)
    else:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(FuncFormatter(lambda value, _: tick_label(value)))
        axis.grid(True)
    limits = (log.low, log.high) if log else (least, most if most > least else least + 1)
    axes.set(**{f"{side}lim": limits})


def set_ticks(axis: Axis, ticks: Mapping[float, str]) -> None:
    axis.set_ticks(list(ticks), list(ticks.values()))
    axis.set_ticks([], minor=True)
    axis.grid(True)


def fit_scale(axes: Axes, side: str, values: Sequence[float], *, log: bool) -> None:
    """An axis that shows `values`. A logarithmic one has a place for zero, if it needs one."""
    least, most = min(values, default=0), max(values, default=0)
    if not log or least < 0:
        margin = 0.05 * (most - least or abs(most))
        from_zero = 0 <= least <= most / 2 or side == "y"
        set_scale(axes, side, None, most + margin, min(0, least) if from_zero else least - margin)
        return
    scale = LogScale.around(values)
    span = scale.high / scale.low
    if least > 0:
        set_scale(axes, side, scale, most)
        axes.set(**{f"{side}lim": (scale.low / span**0.04, scale.high)})
        return
    getattr(axes, f"set_{side}scale")("symlog", linthresh=scale.low, linscale=0.12 * log10(span))
    set_ticks(getattr(axes, f"{side}axis"), {0: "0"} | scale.ticks)
    axes.set(**{f"{side}lim": (-0.3 * scale.low, scale.high)})
