"""The files that a command writes: checked before it runs, and each saved whatever else fails."""

import contextlib
import re
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import click

from incentive_arena.cli.terminal import say
from incentive_arena.errors import InputError
from incentive_arena.files import require_writable, reserved

_OTHER_FORMATS = (".csv", ".html", ".md", ".npz", ".pdf", ".png", ".svg", ".tex", ".xlsx")


class OutputFile(click.Path):
    """The type of an option that names a file to write.

    It refuses a file that the command also reads or writes, and one that holds data of another
    kind. `endings` maps each allowed ending to a test for a file that may be replaced, or to a
    pattern for its first bytes. The ending "*" is any that promises no other format.
    """

    def __init__(self, noun: str, endings: Mapping[str, bytes | Callable[[Path], bool]]) -> None:
        super().__init__(dir_okay=False, readable=False, path_type=Path)
        self._noun, self._endings = noun, endings

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        path = Path(value)
        require_writable(path)
        suffix = path.suffix.lower()
        test = self._endings.get(suffix)
        if test is None and suffix not in _OTHER_FORMATS:
            test = self._endings.get("*")
        if test is None:
            *others, last = (ending for ending in self._endings if ending != "*")
            endings = f"{', '.join(others)} or {last}" if others else last
            raise InputError(f"cannot write {path}: {self._noun} needs a name ending in {endings}")
        if _has_content(path) and not (test(path) if callable(test) else _starts(path, test)):
            raise InputError(
                f"cannot write {path}: it is not {self._noun}, and what it holds would be lost; "
                "choose another name"
            )
        if ctx:
            ctx.find_root().with_resource(reserved(path))
        return path


def deliver(
    show: Callable[[], object],
    files: Mapping[Path | None, Callable[[Path], object]],
    *,
    all_failed: bool = False,
) -> None:
    """Call `show`, then save each file that was asked for. An error in one costs no other.

    After a command in which every run failed, files from earlier ones are kept.
    """
    with contextlib.ExitStack() as steps:
        for path, save in reversed(list(files.items())):
            if path and all_failed and _has_content(path):
                steps.callback(say, f"note: every run failed, so {path} is as it was", err=True)
            elif path:
                steps.callback(save, path)
        show()


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _starts(path: Path, pattern: bytes) -> bool:
    with path.open("rb") as file:
        return bool(re.match(pattern, file.read(4096).removeprefix(b"\xef\xbb\xbf"), re.DOTALL))


def _has_no_other_arrays(path: Path) -> bool:
    with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return {"arm.npy", "payment.npy", "overpayment.npy"} <= set(archive.namelist())
    return True


_RESULTS = rb'\s*\{\s*"format_version":\s*\d+,\s*"setup"'
_NO_JSON_DATA = rb'(?!\s*(\{\s*"|\[\s*[^\]\s]))'
RESULTS_FILE = OutputFile(
    "a results file", {".json": _RESULTS + b"|" + _NO_JSON_DATA, "*": _RESULTS}
)
ROWS_FILE = OutputFile("a rows file", {".json": rb'\s*\{\s*"format_version":\s*\d+,\s*"rows"'})
TRACE_FILE = OutputFile(
    "a trace", {".csv": rb"t,[^\n]*offered_amount", ".npz": _has_no_other_arrays}
)
FIGURE_FILE = OutputFile("a figure", dict.fromkeys([".png", ".svg", ".pdf"], b""))
