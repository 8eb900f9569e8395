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


def data(results: Results, rules: Results, mechanisms: Sequence[MechanismInfo]) -> dict[str, Any]:
    """A mechanism's id is its place in `mechanisms`. `rules` has the rows that show at first."""
    dealt = marks({info.name: info.track for info in mechanisms}, size=9)
    points = {"settings": _points(results), "rules": _points(rules)}
    shown = {info.name for info in rules.mechanisms}
    ran = {(e.mechanism, e.scenario) for e in results.entries if e.status == "ok"}
    return {
        "mechanisms": [
            {"id": i, "name": visible(m.name), "track": m.track, "folded": m.name not in shown}
            | {"points": {among: found.get(m.name) for among, found in points.items()}}
            | _in_svg(dealt[m.name])
            for i, m in enumerate(mechanisms)
        ],
        "scenarios": [
            {
                "rounds": s.checkpoints,
                "axes": {visible(axis): visible(value) for axis, value in s.axes.items()},
                "absent": [i for i, m in enumerate(mechanisms) if (m.name, s.name) not in ran],
            }
            for s in results.scenarios
        ],
    }


def curves(results: Results, mechanisms: Sequence[MechanismInfo]) -> dict[str, object]:
    """A part for each scenario, with the curves of each mechanism that ran there."""
    ids = {info.name: i for i, info in enumerate(mechanisms)}
    found: dict[str, dict[int, object]] = {scenario.name: {} for scenario in results.scenarios}
    for entry in (entry for entry in results.entries if entry.status == "ok"):
        lines = {total: _lines(getattr(entry, f"{total}_curve")) for total in _TOTALS}
        found[entry.scenario][ids[entry.mechanism]] = lines
    return {f"curves-{i}": own for i, own in enumerate(found.values())}


def _points(results: Results) -> dict[str, object]:
    return {
        s.mechanism: {"pareto": s.pareto} | {total: _short(getattr(s, total)) for total in _TOTALS}
        for s in results.ranking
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
    """Four digits, and no ".0", since these numbers are most of a part."""
    rounded = float(f"{value:.4g}")
    return int(rounded) if rounded.is_integer() and rounded < 1e9 else rounded
