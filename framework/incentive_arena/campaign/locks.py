"""File locks that do the work of SQLite's own, which a POSIX process loses without being told.

SQLite's locks belong to a process. A forked child has none of them, and closing any descriptor of
the file, as copying it does, drops them all. Another program then believes that it is alone, and
deletes the `-wal` that is still being written. These locks belong to a descriptor, so they outlast
both. Windows has neither fault, and needs none of them.
"""

import contextlib
import io
import os
import struct
import sys
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path

# The bytes that a connection locks to say that it is there: https://sqlite.org/walformat.html
_PRESENCE = {"": (0x40000002, 510), "-shm": (128, 1)}

type Identity = tuple[int, int]
_held: dict[Identity, dict[str, io.FileIO]] = {}
_holding = threading.RLock()
_thread_locks: weakref.WeakSet[threading.RLock] = weakref.WeakSet()


def identity(file: str | Path | int) -> Identity | None:
    try:
        status = os.stat(file)  # noqa: PTH116, as it may be a descriptor
    except OSError:
        return None
    return status.st_dev, status.st_ino


def thread_lock() -> threading.RLock:
    """A lock that a fork waits for, since SQLite would stay busy for ever in the child."""
    with _holding:
        _thread_locks.add(lock := threading.RLock())
    return lock


if sys.platform == "win32":

    def hold(path: Path, suffix: str) -> None: ...

    def release() -> None: ...

    def turn(path: Path) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    def opened(path: Path) -> contextlib.AbstractContextManager[io.FileIO]:
        return io.FileIO(path, "r+")

else:
    import fcntl

    def hold(path: Path, suffix: str) -> None:
        """Keep this file of a database in place, until `release` finds no connection to it."""
        with _holding:
            files, name = _held.get(key := _key(path), {}), f"{path}{suffix}"
            file, span = files.get(suffix) or io.FileIO(name, "r+"), _PRESENCE[suffix]
            _held[key] = files | {suffix: file}
            if identity(file.fileno()) != identity(name):
                raise OSError(f"{name} was deleted while this process had it open")
            if sys.platform == "darwin":  # 91 is its F_OFD_SETLKW, which older headers hide
                fcntl.fcntl(file, 91, struct.pack("qqihh", *span, 0, fcntl.F_RDLCK, 0))
            else:
                request = struct.pack("hhqqi0q", fcntl.F_RDLCK, 0, *span, 0)
                fcntl.fcntl(file, fcntl.F_OFD_SETLKW, request)

    def release() -> None:
        """Let go of each database that nothing else in this process has open.

        The program's own connections count, since SQLite shares their state with later ones.
        """
        with _holding:
            in_use = [identity(int(entry.name)) for entry in Path("/dev/fd").iterdir()]
            for key in [key for key in _held if in_use.count(key) <= 1]:
                for file in _held.pop(key, {}).values():
                    file.close()

    @contextlib.contextmanager
    def turn(path: Path) -> Iterator[None]:
        """Make every other campaign on this database wait. SQLite never locks the `-wal`."""
        with io.FileIO(f"{path}-wal") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX)
                yield
            finally:
                fcntl.flock(file, fcntl.LOCK_UN)  # closing is not enough if a child has it too

    def opened(path: Path) -> contextlib.AbstractContextManager[io.FileIO]:
        """A held database's bytes, through a descriptor that stays open."""
        return contextlib.nullcontext(_held[_key(path)][""])

    def _key(path: Path) -> Identity:
        status = path.stat()
        return status.st_dev, status.st_ino

    _forking = threading.local()

    def _before_fork() -> None:
        _forking.locks = contextlib.ExitStack()
        with _holding:
            locks = sorted(_thread_locks, key=id)
        for lock in [*locks, _holding]:
            _forking.locks.enter_context(lock)

    def _after_fork() -> None:
        _forking.locks.close()

    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork
    )
