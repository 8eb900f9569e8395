"""The house style, and a figure that keeps it when saved. The same data give the same bytes."""

import contextlib
import io
import logging
import math
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib import font_manager
from matplotlib.figure import Figure
from wcwidth import width

from arena_leaderboard.tables import broken
from arena_leaderboard.wording import visible

INK, FAINT = "#1b222c", "#5b6573"
SCREEN, PRINT = 10, 8
"""Sizes of type, in points."""

_STYLE = {
    "text.parse_math": False,  # a name's $...$ is text
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": "#98a1ad",
    "axes.titlelocation": "left",
    "axes.titlesize": "medium",
    "axes.titleweight": "bold",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e8ebef",
    "legend.frameon": False,
    "xtick.color": "#98a1ad",
    "ytick.color": "#98a1ad",
    "xtick.labelcolor": FAINT,
    "ytick.labelcolor": FAINT,
    "xtick.labelsize": "small",
    "ytick.labelsize": "small",
    "svg.fonttype": "none",
    "svg.hashsalt": "incentive-arena",
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
}
# Matplotlib takes each character from the first that has it. It ships the first; the others come
# with Linux, macOS and Windows.
_FAMILIES = (
    "DejaVu Sans", "Noto Sans CJK JP", "Noto Sans CJK SC", "Droid Sans Fallback",
    "Arial Unicode MS", "Hiragino Sans", "Microsoft YaHei", "Malgun Gothic", "Nirmala UI",
)  # fmt: skip
_MISSING_GLYPH = "Glyph .* missing from font"
_UNDATED: dict[str, dict[str, None]] = {
    "png": {"Software": None},
    "svg": {"Date": None, "Creator": None},
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
}


@contextlib.contextmanager
def house_style(points: float = SCREEN) -> Iterator[None]:
    installed = font_manager.get_font_names()
    families = [*(family for family in _FAMILIES if family in installed), "sans-serif"]
    style: list[Any] = ["default", _STYLE | {"font.size": points, "font.family": families}]
    log = logging.getLogger(font_manager.__name__)
    level = log.level
    log.setLevel(logging.ERROR)  # a fallback font often has no bold
    try:
        with matplotlib.style.context(style), warnings.catch_warnings():
            warnings.filterwarnings("ignore", _MISSING_GLYPH)
            yield
    finally:
        log.setLevel(level)


class Sheet(Figure):
    """A matplotlib figure that saves without a date, and with fonts that publishers accept."""

    def __init__(self, width: float, height: float) -> None:
        super().__init__(figsize=(width, height))
        self._points = matplotlib.rcParams["font.size"]

    def savefig(self, fname: Any, **options: Any) -> None:
        suffix = Path(fname).suffix if isinstance(fname, str | os.PathLike) else ""
        kind = options.get("format") or suffix[1:].lower()
        dpi = 300 if self._points <= PRINT else 150
        options = {"dpi": dpi, "metadata": _UNDATED.get(kind)} | options
        with house_style(self._points):
            if kind != "svg":  # which leaves the glyphs to its reader
                warnings.filterwarnings("default", _MISSING_GLYPH)
            super().savefig(fname, **options)

    def to_bytes(self, kind: str) -> bytes:
        content = io.BytesIO()
        self.savefig(content, format=kind)
        return content.getvalue()

    def _repr_png_(self) -> bytes:
        return self.to_bytes("png")


def letter() -> float:
    """About the width of a character of the current type, in inches."""
    return float(matplotlib.rcParams["font.size"]) / 120


def wrapped(text: str, inches: float) -> str:
    """`text` in lines that fit, with nothing in it that could act on the display."""
    room = max(8, math.floor(inches / letter()))
    return "\n".join(broken(visible(text), room, room))


def longest(*texts: str) -> int:
    """The widest line, in characters."""
    return max((width(line) for text in texts for line in text.split("\n")), default=0)
