"""The sizes past which the arena refuses to start."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

lazy import psutil

from incentive_arena.errors import InputError

MAX_ARMS = 1_000_000
MAX_DIM = 100_000
MAX_HORIZON = 1_000_000_000
MAX_SEEDS = 100_000
AUDIT_RUNS, MAX_AUDIT_RUNS = 2000, 1_000_000
SCORING_SEEDS = 2**32
"""Scoring seeds lie below this and tuning seeds above it, so the two never meet."""

# Versions 2 and 1. Cached files are not counted as in use, since they give way when needed.
_CGROUPS = {
    "": ("sys/fs/cgroup", "memory.max", "anon"),
    "memory": ("sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss"),
}


def usable_memory() -> int:
    """Bytes free for this process: the machine's, or its container's or job's if that is less."""

    return min([psutil.virtual_memory().available, *_free_in_cgroups(Path("/"))])


def _free_in_cgroups(root: Path) -> Iterator[int]:
    """What is left under the limit of this process's control group, and of each that holds it."""
    try:
        memberships = (root / "proc/self/cgroup").read_text().splitlines()
    except OSError:
        return
    for _, controllers, group in (line.split(":", 2) for line in memberships):
        if controllers not in _CGROUPS:
            continue
        mount, limit_file, in_use = _CGROUPS[controllers]
        own = Path(group.lstrip("/"))
        for folder in (root / mount / each for each in (own, *own.parents)):
            # A container sees only some of the folders, and "max" stands for no limit.
            with contextlib.suppress(OSError, ValueError):
                limit = int((folder / limit_file).read_text())
                yield max(0, limit - _statistic(folder, in_use))


def _statistic(cgroup: Path, name: str) -> int:
    with contextlib.suppress(OSError, KeyError):
        return int(dict(map(str.split, (cgroup / "memory.stat").read_text().splitlines()))[name])
    return 0


def require_memory(needed: float, what: str) -> None:
    """Refuse work that would not fit, before any of it is allocated."""
    if needed > 2**26 and needed > (free := usable_memory()):
        raise InputError(
            f"{what} needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free"
        )
