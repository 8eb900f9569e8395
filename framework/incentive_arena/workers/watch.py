"""Notices when a plugin reads a file that its fingerprint does not cover."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from types import FrameType
from typing import Any

from incentive_arena.errors import package_of
from incentive_arena.store.sources import HOST, INSTALLED, is_installed, locate

_NOTHING_TO_READ = os.O_WRONLY | os.O_TRUNC | os.O_EXCL
_SYSTEM = (Path("/dev"), Path("/proc"), Path("/sys"))


class ReadWatch:
    """An audit hook for a worker process. It guards against accidents, not against malice."""

    def __init__(self) -> None:
        self._modules: set[str] = set()
        self._data: list[Path] = []
        # Kept across jobs, since a plugin may read a file once and remember it.
        self._strays: dict[str, str] = {}
        sys.addaudithook(self._audit)

    def cover(self, modules: Iterable[str], data: Iterable[Path]) -> None:
        """Say which top-level modules and data files the coming job's key covers."""
        self._modules, self._data = set(modules), [path.resolve() for path in data]

    def stray(self) -> str | None:
        """The name of an uncovered file that the job's code has read."""
        return next((file for name, file in self._strays.items() if name in self._modules), None)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            if isinstance(arguments[0], int) or arguments[2] & _NOTHING_TO_READ:
                return
        elif event != "sqlite3.connect" or arguments[0] == ":memory:":
            return
        if not (reader := self._reader(sys._getframe())):
            return
        path = Path(os.fsdecode(arguments[0]))
        if path.parent.name == "__pycache__":
            path = path.parent.with_name(path.name.split(".")[0] + ".py")
        if str(path) in sys.path:
            return  # a search of the import path, which tries each entry as a zip file
        path = path.resolve()
        places = (*INSTALLED, *_SYSTEM, *self._data)
        if not any(map(path.is_relative_to, places)) and not any(
            (root := locate(name)) and path.is_relative_to(root) for name in self._modules
        ):
            self._strays.setdefault(reader, path.name)

    def _reader(self, frame: FrameType | None) -> str | None:
        """The innermost plugin module on the stack, unless a library is only setting itself up."""
        while frame:
            if (name := package_of(frame)) != HOST and name in self._modules:
                return name
            code = frame.f_code
            if code.co_name == "<module>" and is_installed(Path(code.co_filename).resolve()):
                return None
            frame = frame.f_back
        return None
