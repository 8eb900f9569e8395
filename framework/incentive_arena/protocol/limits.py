"""The sizes past which the arena refuses to start."""

import contextlib
from pathlib import Path

from incentive_arena.errors import InputError

MAX_ARMS = 1_000_000
MAX_DIM = 100_000
MAX_HORIZON = 1_000_000_000
MAX_SEEDS = 100_000
SCORING_SEEDS = 2**32
"""Scoring seeds lie below this and tuning seeds above it, so the two never meet."""


def usable_memory() -> int:
    """Bytes free for this process: the machine's, or its container's if that is less."""
    import psutil

    free: int = psutil.virtual_memory().available
    with contextlib.suppress(OSError, ValueError):
        return min(free, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return free


def require_memory(needed: float, what: str) -> None:
    """Refuse work that would not fit, before any of it is allocated."""
    if needed > 2**26 and needed > (free := usable_memory()):
        raise InputError(
            f"{what} needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free"
        )
