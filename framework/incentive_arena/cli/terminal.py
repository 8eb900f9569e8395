"""Messages may quote plugins and files, whose text must not steer the terminal."""

import contextlib
import traceback
from collections.abc import Iterator

import click

from incentive_arena.errors import InputError, RunError, printable
lazy from incentive_arena.results.document import Results


def say(message: object, *, err: bool = False) -> None:
    """Print one line, with control characters spelt out."""
    click.echo(printable(str(message)), err=err)


def report(*results: Results) -> None:
    """Print, once each, the scenarios' notes and the failures."""
    lines = []
    for each in results:
        lines += [f"note: {s.name}: {note}" for s in each.scenarios for note in s.notes]
        lines += [f"failed: {e.mechanism} in {e.scenario}, {e.error}" for e in each.failures]
    for line in dict.fromkeys(lines):
        say(line, err=True)


@contextlib.contextmanager
def tracebacks() -> Iterator[None]:
    """Print in full the exception, if any, from someone else's code that caused one of ours."""
    try:
        yield
    except (InputError, RunError) as error:
        cause = error.__cause__
        while isinstance(cause, InputError | RunError):
            cause = cause.__cause__
        for line in "".join(traceback.format_exception(cause)).splitlines() if cause else ():
            say(line, err=True)
        raise
