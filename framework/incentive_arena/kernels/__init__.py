"""The compiled inner loops. The compiler is loaded when the first of them is used."""

import threading
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from incentive_arena.kernels.choice import (
        best,
        best_and_average,
        choose,
        highest,
        optimistic,
        screen,
        settle,
        spread,
    )
    from incentive_arena.kernels.ridge import (
        draw_arms,
        draw_weights,
        end_streaks,
        pull_arm,
        pull_features,
        pull_index,
        show_features,
        square_roots,
    )
    from incentive_arena.kernels.sampling import (
        draw_beta,
        draw_binomial,
        draw_log_gamma,
        draw_poisson,
    )

__all__ = [
    "best",
    "best_and_average",
    "choose",
    "draw_arms",
    "draw_beta",
    "draw_binomial",
    "draw_log_gamma",
    "draw_poisson",
    "draw_weights",
    "end_streaks",
    "highest",
    "load",
    "optimistic",
    "pull_arm",
    "pull_features",
    "pull_index",
    "screen",
    "settle",
    "show_features",
    "spread",
    "square_roots",
]

LANES = 16
"""The kernels take this many arms at a time, so some of their arrays are padded to a multiple."""
_loading = threading.Lock()


def load() -> None:
    """Have every kernel ready: from the cache, or by compiling them once for this install."""
    with _loading:
        if "best" not in globals():
            from incentive_arena.kernels import choice, compiler, ridge, sampling

            globals().update(compiler.compiled([choice, ridge, sampling], __all__))


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        load()
        return globals()[name]
