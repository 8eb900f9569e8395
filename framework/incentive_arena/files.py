"""Reading and writing whole files, with errors that name the file."""

import contextlib
import hashlib
import os
import secrets
from collections.abc import Iterator
from pathlib import Path

from incentive_arena.errors import InputError


@contextlib.contextmanager
def _naming(path: Path, verb: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot {verb} {path}: {error.strerror or error}") from None
    except UnicodeDecodeError:
        raise InputError(f"cannot read {path}: it is not UTF-8 text; save it as UTF-8") from None


def read_text(path: Path) -> str:
    with _naming(path, "read"):
        return path.read_text(encoding="utf-8-sig")


def file_digest(path: Path) -> str:
    with _naming(path, "read"), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def require_writable(path: Path) -> None:
    """Find a mistyped destination before the work, not after it."""
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"cannot write {path}: permission denied")


def write_atomically(path: Path, content: str | bytes) -> None:
    """Leave `path` either as it was or complete."""
    data = content.encode() if isinstance(content, str) else content
    with _naming(path, "write"):
        if path.exists() and not path.is_file():
            path.write_bytes(data)  # a pipe or a device must be written to, not replaced
            return
        target = path.resolve()
        draft = target.with_name(f".arena-{secrets.token_hex(6)}.tmp")
        try:
            draft.write_bytes(data)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
