"""The colours and logarithmic scales that the figures and the site share."""

import math
from collections.abc import Iterable, Sequence

import attrs

from incentive_arena import Results
from incentive_arena.support import Curve

# Neighbours differ in both hue and lightness, and each shows on white and on near-black.
COLOURS = (
    "#2166d1", "#e8710a", "#12a06b", "#d6336c", "#8250df", "#0fb0d0", "#b89500",
    "#7a8594", "#9c5a2e", "#7cb518", "#e879d9", "#0b7a85", "#e03127",
)  # fmt: skip
_CURVE_DEPTH = 1e-4
SPECK = 1e-12
"""Smaller values are rounding, and must not stretch an axis."""


@attrs.frozen
class LogScale:
    low: float
    high: float

    @classmethod
    def around(cls, values: Iterable[float | None]) -> LogScale:
        """From the round number below the positive values to the one above them."""
        positive = [max(value, SPECK) for value in values if value] or [1.0]
        least, most = min(positive), max(positive)
        marks = _round_numbers(least / 10, most * 10, (1, 2, 5))
        return cls(max(m for m in marks if m <= least), min(m for m in marks if m > most))

    @classmethod
    def of_scores(cls, results: Results) -> LogScale:
        return cls.around(end for s in results.ranking for end in (s.low, s.score, s.high))

    @classmethod
    def of_curves(cls, curves: Sequence[Curve]) -> LogScale:
        """Shows where every curve ends, but not a start so low that it would flatten the rest."""
        ends = [curve.mean[-1] for curve in curves]
        floor = max(ends, default=0) * _CURVE_DEPTH
        earlier = (value for curve in curves for value in (*curve.mean, *curve.high))
        return cls.around([*ends, *(max(value, floor) for value in earlier if value)])

    @classmethod
    def of_rounds(cls, horizon: int) -> LogScale:
        return cls(1, max(horizon, 2))

    @property
    def ticks(self) -> dict[float, str]:
        """At most seven round numbers, with their labels."""
        marks = _round_numbers(self.low, self.high, (1, 2, 5))
        if len(marks) > 6:
            marks = _round_numbers(self.low, self.high, (1,))
        return {mark: tick_label(mark) for mark in marks[:: math.ceil(len(marks) / 7)]}

    def share(self, value: float) -> float:
        """How far along the axis a value lies, from 0 to 1."""
        return math.log(max(value, self.low) / self.low) / math.log(self.high / self.low)


def _round_numbers(low: float, high: float, digits: Sequence[int]) -> list[float]:
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    marks = (float(f"{digit}e{power}") for power in powers for digit in digits)
    return [mark for mark in marks if low <= mark <= high]


def tick_label(mark: float) -> str:
    if 1e3 <= mark < 1e9:
        return f"{mark / 1e3:g}k" if mark < 1e6 else f"{mark / 1e6:g}M"
    return f"{mark:g}"
