"""The ways in which a file says "not rated"."""

import re

import numpy as np

from arena_worlds.tables.sheet import Sheet, is_number
from incentive_arena import Floats

BLANKS = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n")
"""In lower case. The last is how databases export NULL."""
_MANY_LEVELS = 20


def blanks(missing: str) -> tuple[str, ...]:
    """The texts that are no rating."""
    return BLANKS if missing == "ask" or is_number(missing) else (*BLANKS, missing.lower())


def without_code(sheet: Sheet, values: Floats, missing: str) -> Floats:
    """`values`, with NaN for the number that means "not rated"."""
    if is_number(missing):
        try:
            return np.where(values == float(missing.replace(",", ".")), np.nan, values)
        except ValueError:
            raise sheet.fault(f"missing must be one code, got {missing!r}") from None
    if missing == "ask":
        levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
        if (place := _suspect(levels, counts / max(1, int(counts.sum())))) is not None:
            code, rest = f"{levels[place]:.15g}", np.delete(levels, place)
            raise sheet.fault(
                f"{counts[place]:,} of {counts.sum():,} ratings are {code}, and the others run "
                f"from {rest[0]:g} to {rest[-1]:g}; set missing={code} if {code} means "
                "'not rated', or missing=none if it is a rating"
            )
    return values


def _suspect(levels: Floats, shares: Floats) -> int | None:
    """Which of the sorted, distinct values looks like a code. With two, each is an answer."""
    if len(levels) < 3:
        return None
    for end, rest in [(len(levels) - 1, levels[:-1]), (0, levels[1:])]:
        gap, span = np.abs(rest[[0, -1]] - levels[end]).min(), rest[-1] - rest[0]
        if re.fullmatch(r"-?9+", f"{levels[end]:.15g}") and 2 * gap > span and gap > 1:
            return end
        if gap > span and len(rest) >= 5 and shares[end] >= 0.01:
            return end
    if levels[0] == -1 and levels[1] >= 0 and levels[-1] > 2:
        return 0
    if levels[0] == 0 and len(levels) > 3:
        # Stars start at 1 or a half; on other scales a true lowest mark is seldom the commonest.
        stars = levels[-1] == 5 and len(levels) <= 11
        if stars or shares[0] > max(shares[1], 0.01):
            return 0
    commonest = int(shares.argmax())
    if len(levels) > _MANY_LEVELS and levels[commonest] == 0:
        return commonest if shares[commonest] > max(0.05, 10 * np.sort(shares)[-2]) else None
    return None
