"""Notices a NumPy whose `Generator` draws other numbers, which any release of it is free to do."""

import functools
import math
import warnings
from typing import Any

import numpy as np

from incentive_arena.errors import ArenaWarning
from incentive_arena.toolkit.streams import generator

_DRAWS = 4096  # enough to reach the rare branches of a rejection sampler
# Each method's arguments, and the `_probe` that it gave when the suites were frozen.
_FROZEN: dict[str, tuple[tuple[Any, ...], float]] = {
    "random": ((_DRAWS,), 4158831.093276838),
    "uniform": ((0, 2, _DRAWS), 8317662.186553676),
    "standard_normal": ((_DRAWS,), 61482.77398891498),
    "normal": ((1, 2, _DRAWS), 8513621.54797783),
    "integers": ((0, 1000, _DRAWS), 4226114970.0),
    "permutation": ((_DRAWS,), 17303474772.0),
    "choice": ((1000, 100, False), 2515033.0),
    "exponential": ((1, _DRAWS), 8204284.196691468),
    "gamma": ((0.5, 1, _DRAWS), 4059409.280961671),
    "beta": ((2, 3, _DRAWS), 3315259.941786341),
    "standard_t": ((3, _DRAWS), -56796.18096637069),
}


@functools.cache
def changed_streams() -> dict[str, str]:
    """The methods that now draw otherwise, each with a mark of what it draws."""
    probes = {method: _probe(method, arguments) for method, (arguments, _) in _FROZEN.items()}
    return {
        method: f"{probe:.6g}"
        for method, probe in probes.items()
        if not math.isclose(probe, _FROZEN[method][1], rel_tol=1e-10)
    }


def warn_of_changed_streams() -> None:
    if changed := changed_streams():
        warnings.warn(
            f"NumPy {np.__version__} draws other random numbers than the suites were frozen with "
            f"(Generator.{', '.join(changed)}), so a seed may be another world: results made here "
            "neither match nor verify those made elsewhere; NumPy 2.2 to 2.5 draw the frozen ones",
            ArenaWarning,
            stacklevel=3,
        )


def _probe(method: str, arguments: tuple[Any, ...]) -> float:
    """A sum that any other draw or order would move, but not another platform's rounding."""
    draws = np.ravel(getattr(generator("probe", 0), method)(*arguments))
    return float((draws * np.arange(1, draws.size + 1)).sum())
