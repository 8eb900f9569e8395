"""Messages may quote plugins and files, whose text must not steer the terminal."""

import contextlib
import traceback
from collections.abc import Iterator

import click

from incentive_arena.errors import InputError, RunError


def say(message: object, *, err: bool = False) -> None:
    """Print one line, with control characters spelt out."""
    click.echo("".join(c if c.isprintable() else repr(c)[1:-1] for c in str(message)), err=err)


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
