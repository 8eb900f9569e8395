"""Messages may quote plugins and files, whose text must not steer the terminal."""

import click


def say(message: object, *, err: bool = False) -> None:
    """Print one line, with control characters spelt out."""
    click.echo("".join(c if c.isprintable() else repr(c)[1:-1] for c in str(message)), err=err)
