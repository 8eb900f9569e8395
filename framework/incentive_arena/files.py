"""Reading and writing whole files, with errors that name the file."""

import contextlib
import gzip
import hashlib
import os
import secrets
import stat
import sys
import zlib
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path

from incentive_arena.errors import InputError

_reserved: ContextVar[tuple[Path, ...]] = ContextVar("reserved", default=())


@contextlib.contextmanager
def _naming(path: Path, verb: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot {verb} {path}: {error.strerror or error}") from None
    except EOFError, zlib.error:
        raise InputError(f"cannot read {path}: the compressed file is damaged") from None
    except UnicodeDecodeError:
        raise InputError(f"cannot read {path}: it is not UTF-8 text; save it as UTF-8") from None


def read_text(path: Path) -> str:
    """A file whose name ends in .gz is decompressed."""
    require_unreserved(path)
    opened = gzip.open if path.suffix == ".gz" else open
    with _naming(path, "read"), opened(path, "rt", encoding="utf-8-sig") as file:
        return str(file.read())


def file_digest(path: Path) -> str:
    require_unreserved(path)
    with _naming(path, "read"), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextlib.contextmanager
def reserved(path: Path) -> Iterator[None]:
    """Set a destination aside: until the block ends it can be neither an input nor another output.

    Every plugin, suite and data file is digested before the first run, which is when this tells.
    """
    require_unreserved(path)
    token = _reserved.set((*_reserved.get(), path))
    try:
        yield
    finally:
        _reserved.reset(token)


def require_unreserved(path: Path) -> None:
    for output in _reserved.get():
        try:
            same = output.samefile(path)
        except OSError:  # one of them is not there yet
            same = os.path.realpath(output) == os.path.realpath(path)
        if same:
            raise InputError(
                f"cannot write {output}: this command also uses it, as {path}; choose another name"
            )


def require_writable(path: Path) -> None:
    """Find a mistyped destination before the work, not after it."""
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    folder = Path(os.path.realpath(path)).parent if path.is_symlink() else path.parent
    needed = [path] if path.exists() else []
    if not _is_stream(path):
        if not folder.is_dir():
            raise InputError(f"cannot write {path}: there is no folder {folder}")
        needed.append(folder)  # for the draft
    if not all(os.access(each, os.W_OK) for each in needed):
        raise InputError(f"cannot write {path}: permission denied")


def write_atomically(path: Path, content: str | bytes) -> None:
    """Leave `path` either as it was or complete, and open to the same people as before.

    Text is compressed if the name ends in .gz, so that `read_text` opens it.
    """
    data = content.encode() if isinstance(content, str) else content
    if isinstance(content, str) and path.suffix == ".gz":
        data = gzip.compress(data, mtime=0)
    with _naming(path, "write"):
        if _is_stream(path):
            path.write_bytes(data)
            return
        target = Path(os.path.realpath(path))
        before = target.stat() if target.exists() else None
        draft = target.with_name(f".arena-{secrets.token_hex(6)}.tmp")
        try:
            draft.touch(0o600 if before else 0o666, exist_ok=False)
            draft.write_bytes(data)
            if before:
                if sys.platform != "win32":
                    with contextlib.suppress(OSError):  # only a member may give a file to a group
                        os.chown(draft, -1, before.st_gid)
                draft.chmod(stat.S_IMODE(before.st_mode))
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _is_stream(path: Path) -> bool:
    """A pipe or a device must be written to, not replaced."""
    return path.exists() and not path.is_file()


def spreadsheet_text(text: str) -> str:
    """`text` for a CSV cell, marked as a spreadsheet marks text if it would run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
