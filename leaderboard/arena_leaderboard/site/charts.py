"""What the script draws: each mechanism's mark, its curves and its place in the Pareto plot."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.markers import MarkerStyle
from matplotlib.transforms import Affine2D

from arena_leaderboard.figures.marks import Mark, marks
from arena_leaderboard.wording import visible
from incentive_arena import Results
from incentive_arena.support import Curve, MechanismInfo

_TOTALS = ("regret", "compensation")


def data(results: Results, mechanisms: Sequence[MechanismInfo]) -> dict[str, Any]:
    """A mechanism's id is its place in `mechanisms`. It has curves wherever it ran."""
    dealt = marks({info.name: info.track for info in mechanisms}, size=9)
    ids = {info.name: i for i, info in enumerate(mechanisms)}
    points = {
        s.mechanism: {"pareto": s.pareto} | {total: _short(getattr(s, total)) for total in _TOTALS}
        for s in results.ranking
    }
    curves: dict[str, dict[int, object]] = {scenario.name: {} for scenario in results.scenarios}
    for entry in (entry for entry in results.entries if entry.status == "ok"):
        lines = {total: _lines(getattr(entry, f"{total}_curve")) for total in _TOTALS}
        curves[entry.scenario][ids[entry.mechanism]] = lines
    return {
        "mechanisms": [
            {"id": ids[m.name], "name": visible(m.name), "track": m.track}
            | {"point": points.get(m.name)}
            | _in_svg(dealt[m.name])
            for m in mechanisms
        ],
        "scenarios": [
            {"rounds": s.checkpoints, "curves": curves[s.name]} for s in results.scenarios
        ],
    }


def _in_svg(mark: Mark) -> dict[str, str]:
    """The same colour, dashes and shape as in the printed figures."""
    marker = MarkerStyle(mark["marker"])
    # Outlined at ten times the size, or a circle would come out with corners.
    large = marker.get_transform() + Affine2D().scale(10 * mark["markersize"])
    outline = np.asarray(marker.get_path().to_polygons(large)[0]) / 10
    dashes = () if mark["linestyle"] == "-" else mark["linestyle"][1]
    return {
        "colour": mark["color"],
        "dashes": " ".join(f"{2 * length:g}" for length in dashes),
        "shape": "M" + "L".join(f"{x:.1f} {-y:.1f}" for x, y in outline) + "Z",
    }


def _lines(curve: Curve) -> list[list[float]]:
    return [[_short(value) for value in line] for line in (curve.mean, curve.low, curve.high)]


def _short(value: float) -> float:
    """Four digits, and no ".0", since these numbers are most of the page."""
    rounded = float(f"{value:.4g}")
    return int(rounded) if rounded.is_integer() and rounded < 1e9 else rounded
