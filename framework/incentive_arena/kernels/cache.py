"""Guards numba's cache, from which it would load and run machine code without any check."""

import contextlib
import hashlib
from collections.abc import Iterator
from pathlib import Path

lazy from filelock import FileLock


class Cache:
    """The files that hold one version of the kernels, and a list of their checksums."""

    def __init__(self, folder: str | None, tag: str) -> None:
        self._folder, self._tag = Path(folder) if folder else None, tag

    def damaged(self) -> list[Path]:
        """The files that are not as they were when compiling ended."""
        if self._folder is None:
            return []
        listed = _content(self._folder / f"{self._tag}.checksums").splitlines()
        return [file for file, line in self._lines(self._folder).items() if line not in listed]

    @contextlib.contextmanager
    def repairing(self) -> Iterator[None]:
        """Drop the damaged files, for the block to compile again. Other processes wait for it."""
        if self._folder is None:
            yield
            return
        with FileLock(self._folder / "compiling.lock"):
            for file in self.damaged():
                file.unlink(missing_ok=True)
            yield
            with contextlib.suppress(OSError):
                lines = self._lines(self._folder).values()
                (self._folder / f"{self._tag}.checksums").write_bytes(b"\n".join(lines))

    def _lines(self, folder: Path) -> dict[Path, bytes]:
        return {
            file: f"{hashlib.sha256(_content(file)).hexdigest()} {file.name}".encode()
            for file in folder.glob(f"*_{self._tag}-*.nb[ic]")
        }


def _content(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError:
        return b""
