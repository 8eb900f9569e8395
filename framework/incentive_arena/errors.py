"""What can go wrong, in two kinds: the caller's input, or a run."""

import difflib
import traceback
from collections.abc import Container, Iterable
from pathlib import Path


class InputError(ValueError):
    """A wrong call or bad input. The command line prints it and exits 2."""


class RunError(Exception):
    """A run could not finish. The command line reports it and exits 1."""


class ArenaWarning(UserWarning):
    """Something was skipped, is slow or is degraded, and the command goes on."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest that is."""
    choices = sorted(known)
    if nearest := difflib.get_close_matches(name, choices, n=1, cutoff=0.5):
        hint = f"did you mean {nearest[0]!r}?"
    elif len(choices) > 8:
        hint = "`arena list` shows the choices"
    else:
        hint = f"choose from {', '.join(choices)}" if choices else "there are none to choose from"
    return InputError(f"unknown {kind} {name!r}; {hint}")


def explain(error: BaseException) -> str:
    """One line about an exception from someone else's code."""
    text = " ".join(str(error).split())
    if isinstance(error, InputError | RunError):
        return text
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def culprit(error: BaseException, packages: Container[str]) -> str:
    """The last line of these top-level modules that ran, as " (file, line N)"; or nothing."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if str(frame.f_globals.get("__name__")).split(".")[0] in packages:
            return f" ({Path(frame.f_code.co_filename).name}, line {line})"
    return ""


def printable(text: str) -> str:
    """Someone else's text with its control characters spelt out, so that it steers no terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
