"""How each mechanism is drawn: by colour, dashes and shape at once, so that grey is enough."""

from collections.abc import Mapping
from typing import Any

from arena_leaderboard.style import COLOURS

# The counts of shapes, dashes and colours share no factor, so that no two of 77 mechanisms are
# alike in more than one of these.
_SHAPES = "os^DvPX<p>h"
_DASHES = (
    "-", (0, (4, 1.5)), (0, (1, 1.3)), (0, (5, 1.3, 1, 1.3)), (0, (8, 2)),
    (0, (4, 1.2, 1, 1.2, 1, 1.2)), (0, (2, 2)),
)  # fmt: skip
_GREYS = ("#000000", "#555555", "#858585")

Mark = dict[str, Any]
Marks = Mapping[str, Mark]


def marks(tracks: Mapping[str, str], *, grey: bool = False, size: float = 7) -> Marks:
    """A mark for each mechanism in turn. It is hollow on the no-gap track."""
    palette = _GREYS if grey else COLOURS
    found = {}
    for i, (name, track) in enumerate(tracks.items()):
        colour, shape = palette[i % len(palette)], _SHAPES[i % len(_SHAPES)]
        found[name] = {
            "color": colour,
            "linestyle": _DASHES[i % len(_DASHES)],
            "linewidth": 1.2,
            "marker": shape,
            "markersize": size * (0.82 if shape in "sD" else 1),
            "markerfacecolor": colour if track == "gap" else "white",
            "markeredgewidth": size * (0.08 if track == "gap" else 0.19),
        }
    return found
