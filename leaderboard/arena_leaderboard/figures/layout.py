"""Figures for print: panels and a legend, at an exact width."""

import math
from collections.abc import Mapping, Sequence

import attrs
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from arena_leaderboard.figures.marks import Marks
from arena_leaderboard.figures.sheet import Sheet, letter, longest, wrapped
from incentive_arena import InputError

WIDTHS = {"column": 3.3, "page": 6.8}
SCALES = ("linear", "log")
BANDS = ("confidence", "spread", "none")
MOST_PANELS = 48


def require_choice(what: str, value: object, choices: Sequence[object]) -> None:
    if value not in choices:
        listed = ", ".join(str(choice) for choice in choices if choice is not None)
        raise InputError(f"{what} must be one of {listed}; got {value!r}")


def require_few_panels(panels: int) -> None:
    if panels > MOST_PANELS:
        raise InputError(f"a figure holds at most {MOST_PANELS} panels, and this needs {panels}")


def _inches(size: str | float | None) -> float | None:
    if size is None:
        return None
    try:
        inches = float(WIDTHS.get(str(size), size))
    except ValueError:
        inches = math.nan
    if not 1.5 <= inches <= 40:
        raise InputError(f"a figure's size is column, page or 1.5 to 40 inches, got {size!r}")
    return inches


@attrs.frozen(kw_only=True)
class Look:
    """The choices that every figure for print has. None leaves one to the figure."""

    xscale: str | None = None
    yscale: str | None = None
    band: str = "confidence"
    width: float | None = attrs.field(default=None, converter=_inches)
    height: float | None = attrs.field(default=None, converter=_inches)
    grey: bool = False

    def __attrs_post_init__(self) -> None:
        require_choice("xscale", self.xscale, [*SCALES, None])
        require_choice("yscale", self.yscale, [*SCALES, None])
        require_choice("band", self.band, BANDS)

    def logs(self, x: bool, y: bool) -> tuple[bool, bool]:
        """Whether each axis is logarithmic, given what suits the figure."""
        return (self.xscale or SCALES[x]) == "log", (self.yscale or SCALES[y]) == "log"


class Layout:
    """Makes a panel for each title. Draw on `panels`, then call `finished`."""

    def __init__(
        self, look: Look, titles: Sequence[str], panel_height: float | None = None
    ) -> None:
        require_few_panels(len(titles))
        self._height = look.height
        self.width = look.width or WIDTHS["column" if len(titles) == 1 else "page"]
        rows = math.ceil(len(titles) / max(1, self.width // 2.2))
        columns = math.ceil(len(titles) / rows)
        each = self.width / columns
        self.figure = Sheet(self.width, rows * (panel_height or min(0.6 * each + 0.45, 3.6)))
        self.panels: list[Axes] = []
        for i, title in enumerate(titles, start=1):
            self.panels.append(self.figure.add_subplot(rows, columns, i))
            self.panels[-1].set_title(wrapped(title, 0.87 * (each - 0.6)))

    def finished(self, marks: Marks, labels: Mapping[str, str] | None = None) -> Sheet:
        """The figure, with a legend below the panels, where it can hide nothing."""
        figure, below = self.figure, 0.0
        if marks:
            texts = [wrapped((labels or {}).get(name, name), self.width - 0.6) for name in marks]
            columns = max(1, int(self.width // (letter() * (0.85 * longest(*texts) + 6))))
            columns = math.ceil(len(texts) / math.ceil(len(texts) / columns))
            legend = figure.legend(
                [Line2D([], [], **mark) for mark in marks.values()],
                texts,
                loc="lower center",
                ncols=columns,
                fontsize="small",
                handlelength=3.4,
                columnspacing=1,
                borderaxespad=0,
            )
            below = legend.get_window_extent().height / figure.dpi
        height = self._height or figure.get_figheight() + below
        if height - below < 1:
            raise InputError(f"a height of {height:g} inches leaves no room above the legend")
        figure.set_figheight(height)
        for _ in range(3):  # a label that hangs on a point moves as its panel shrinks
            figure.tight_layout(pad=0.4, h_pad=1, w_pad=1, rect=(0, below / height, 1, 1))
        return figure
