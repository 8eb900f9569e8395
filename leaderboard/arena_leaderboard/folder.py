"""Writes into a folder that may hold other people's files, and never replaces one of those."""

import contextlib
import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from incentive_arena import InputError
from incentive_arena.support import write_atomically

RECORD = ".arena-published.json"
"""Holds the SHA-256 of what was written, which tells our own file from one edited since."""
_KEY = "written_by_arena_publish"


def write_files(folder: Path, files: Mapping[str, bytes], inner: str | None = None) -> None:
    """Write all the files, each atomically, or refuse before writing any.

    Some may lie in the folder `inner`, from which our own files of an earlier time are removed.
    """
    with _naming(folder):
        before = _recorded(folder / RECORD)
        after = {name: [_digest(content)] for name, content in files.items()}
        either = {name: sorted({*before.get(name, []), *after[name]}) for name in files}
        _require_ours(folder, either)
        if inner and (folder / inner).is_symlink():
            raise _in_the_way(folder, [inner])
        (folder / (inner or "")).mkdir(parents=True, exist_ok=True)
    # Until the last file is in place both versions count as ours, so an interrupted run can resume.
    _record(folder, before | either)
    for name, content in files.items():
        write_atomically(folder / name, content)
    with _naming(folder):
        for path in (folder / inner).iterdir() if inner else ():
            name = f"{inner}/{path.name}"
            if name not in files and _replaceable(path, before.pop(name, [])):
                path.unlink()
    _record(folder, before | after)


def require_replaceable(folder: Path, names: Iterable[str]) -> None:
    """Refuse before long work what `write_files` would refuse after it."""
    with _naming(folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if not _absent(path))
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise OSError(f"{nearest} is not a folder that can be written to")
        recorded = _recorded(folder / RECORD)
        _require_ours(folder, {name: recorded.get(name, []) for name in names})


@contextlib.contextmanager
def _naming(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot publish to {folder}: {error.strerror or error}") from None


def _require_ours(folder: Path, digests: Mapping[str, list[str]]) -> None:
    if foreign := [name for name, ours in digests.items() if not _replaceable(folder / name, ours)]:
        raise _in_the_way(folder, foreign)


def _recorded(path: Path) -> dict[str, list[str]]:
    if _absent(path):
        return {}
    try:
        if _plain_file(path):
            found = json.loads(path.read_bytes())[_KEY]
            return {name: [str(digest) for digest in digests] for name, digests in found.items()}
    except ValueError, LookupError, TypeError, AttributeError:
        pass
    raise _in_the_way(path.parent, [path.name])


def _record(folder: Path, digests: Mapping[str, list[str]]) -> None:
    write_atomically(folder / RECORD, json.dumps({_KEY: digests}, indent=1, sort_keys=True) + "\n")


def _replaceable(path: Path, ours: list[str]) -> bool:
    if not _plain_file(path):
        return _absent(path)
    content = path.read_bytes()
    # Git's core.autocrlf changes the line endings of a board that was checked in.
    return any(_digest(each) in ours for each in (content, content.replace(b"\r\n", b"\n")))


def _absent(path: Path) -> bool:
    return not path.exists() and not path.is_symlink()


def _plain_file(path: Path) -> bool:
    """Writing through a link would change a file somewhere else."""
    return path.is_file() and not path.is_symlink()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _in_the_way(folder: Path, names: Iterable[str]) -> InputError:
    return InputError(
        f"{folder} holds {', '.join(names)}, which publishing did not write or which changed "
        "since; nothing was written. Move that away, or choose another folder"
    )
