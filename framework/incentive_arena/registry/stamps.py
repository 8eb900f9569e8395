"""Tells, without reading them, whether files or installed distributions have changed."""

import contextlib
import os
import sys
import time
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from typing import NamedTuple

_METADATA = {"dist-info": "METADATA", "egg-info": "PKG-INFO"}
_TICK_NANOSECONDS = 2 * 10**9  # the coarsest clock that a file system keeps


class Stamp(NamedTuple):
    changed: int
    """Unlike `modified`, a program cannot set it back."""
    modified: int
    size: int


type Stamps = dict[str, Stamp]
"""By the path of the file."""


def stamps_of(files: Iterable[str]) -> Stamps:
    """Those that are missing are left out."""
    stamps = {}
    for file in files:
        try:
            about = os.stat(file)  # noqa: PTH116, as making a Path takes longer than the call
        except OSError:
            continue
        stamps[file] = Stamp(about.st_ctime_ns, about.st_mtime_ns, about.st_size)
    return stamps


def stamps_under(root: Path) -> Stamps:
    """Of a file, or of those in a folder and below it, by name. Hidden ones do not count."""
    return stamps_of(_files_in(str(root)) if root.is_dir() else [str(root)])


def _files_in(folder: str) -> list[str]:
    with os.scandir(folder) as entries:
        kept = {e.name: e for e in entries if e.name[0] != "." and e.name != "__pycache__"}
    ordered = (kept[name] for name in sorted(kept))
    return [file for e in ordered for file in (_files_in(e.path) if e.is_dir() else [e.path])]


def installation_stamps() -> Stamps:
    """Of the metadata of every distribution on `sys.path`, which each install writes anew."""
    files = []
    for place in (str(entry) or "." for entry in sys.path):
        files += [place] if place.endswith((".zip", ".egg", ".whl")) else []
        with contextlib.suppress(OSError):
            for name in os.listdir(place):  # noqa: PTH208
                if file := _METADATA.get(name.rpartition(".")[2]):
                    files.append(f"{place}/{name}/{file}")
    return stamps_of(files)


class Remembered[Value]:
    """What was read from some files, kept for as long as their stamps stay the same."""

    def __init__(self) -> None:
        self._known: dict[Hashable, tuple[list[tuple[str, Stamp]], Value]] = {}

    def get(self, key: Hashable, stamps: Stamps, read: Callable[[], Value]) -> Value:
        ordered = list(stamps.items())  # of two distributions with one name, the first counts
        if (known := self._known.get(key)) and known[0] == ordered:
            return known[1]
        # A second edit within one tick of the clock would leave the stamp as the first did.
        settled = time.time_ns() - _TICK_NANOSECONDS
        value = read()
        if all(stamp.changed < settled for stamp in stamps.values()):
            self._known[key] = ordered, value
        return value
