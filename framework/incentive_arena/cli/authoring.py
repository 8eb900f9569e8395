"""The commands for writing a mechanism, and for trusting someone else's results."""

import shlex
import sys
from pathlib import Path
from typing import Any

import click

import incentive_arena as arena
from incentive_arena.cli import options
from incentive_arena.cli.terminal import say
lazy from incentive_arena.api.scaffold import new_plugin


@click.command()
@click.argument("name", type=click.Path(path_type=Path))
def new(name: Path) -> None:
    """Write an installable plugin, with a passing test, in the folder NAME."""

    new_plugin(name)
    folder = shlex.quote(str(name) if name.is_absolute() else f"./{name}")
    click.echo(f"Created {name}. Next:\n  pip install -e {folder}\n  arena compare --suite quick")


@click.command()
@click.argument("mechanism")
@click.option("--scenario", metavar="NAME", help="Check it here, if it needs a world of its own.")
@options.plugins
@click.option("--timeout", default=60.0, show_default=True, help="Seconds that a run may take.")
def check(**arguments: Any) -> None:
    """Check that a mechanism keeps the rules, and time it."""
    try:
        click.echo("\n".join(map(str, arena.check(**arguments))))
    except arena.CheckFailed as failure:
        click.echo(failure)
        sys.exit(1)


@click.command(short_help="Rerun a results file and report what differs.")
@click.argument("path", metavar="RESULTS.json", type=options.FILE)
@click.option("--sample", type=int, metavar="N", help="Rerun only N entries, chosen at random.")
@click.option(
    "--fresh",
    is_flag=True,
    help="Also play new seeds and worlds, and fail scores far too good for them.",
)
@click.option("--data", type=options.FILE, multiple=True, help="A data file it needs. Repeatable.")
@options.workers
def verify(**arguments: Any) -> None:
    """Rerun a results file without the store, recompute its scores, and report what differs.

    Only installed plugins and those named by --plugin are run.
    """
    found = arena.verify(progress=sys.stderr.isatty(), **arguments)
    for remark in found.remarks:
        say(f"note: {remark}")
    for difference in found.differences:
        say(difference)
    verdict = "NOT verified" if found.differences else "verified"
    click.echo(f"{verdict}: the ranking, and {len(found.rerun)} of {found.entries} entries rerun")
    sys.exit(1 if found.differences else 0)


COMMANDS = [new, check, verify]
