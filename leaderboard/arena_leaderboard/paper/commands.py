"""`arena bounds` and `arena reproduce`."""

import sys
from pathlib import Path
from typing import Any

import click

from incentive_arena import options
lazy from arena_leaderboard.paper.bounds import bounds as find_bounds
lazy from arena_leaderboard.paper.bounds_text import render
lazy from arena_leaderboard.paper.reproduce import reproduce as reproduce_paper


@click.command(short_help="Show the paper's bounds beside the measured totals.")
@options.scenario
@click.option("--seeds", default=8, show_default=True, help="Worlds to play and solve.")
@options.first_seed
@click.option("--horizon", type=int, help="Rounds in the longest run, in place of the scenario's.")
@click.option("--format", type=click.Choice(["table", "json"]), default="table", show_default=True)
@options.plugins
@options.jobs
@options.no_cache
def bounds(format: str, **arguments: Any) -> None:
    """Show Theorems 1 to 3 beside the measured totals, and solve the lower-bound programs.

    Exits 1 if a program could not be solved.
    """

    found = find_bounds(progress=sys.stderr.isatty(), **arguments)
    click.echo(found.to_json() if format == "json" else render(found), nl=False)
    sys.exit(1 if any(each.error for each in found.lower) else 0)


@click.command(short_help="Draw the paper's figures and test its claims.")
@click.option(
    "--to",
    required=True,
    metavar="FOLDER",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where to write. Files that the arena did not write are never replaced.",
)
@click.option("--format", metavar="KIND", default="png", help="png (the default), svg or pdf.")
@click.option("--seeds", type=int, help="Worlds for each figure.  [default: 128]")
@click.option("--horizon", type=int, help="Rounds in each figure.  [default: 10,000]")
@click.option("--long-seeds", type=int, help="Worlds for the long run.  [default: 32]")
@click.option("--long-horizon", type=int, help="Rounds in the long run.  [default: 1,000,000]")
@options.jobs
@options.no_cache
def reproduce(to: Path, **arguments: Any) -> None:
    """Draw Figures 1 and 2 with the printed widths and narrow ones, and test each claim.

    This takes a few minutes, unless the runs are in the store. A claim that fails is a result, so
    the exit code is still 0.
    """

    given = {name: value for name, value in arguments.items() if value is not None}
    found = reproduce_paper(to, progress=sys.stderr.isatty(), log=_log, **given)
    click.echo(found, nl=False)
    _log(f"The figures, their data and these verdicts are in {click.format_filename(to)}")


def _log(line: str) -> None:
    click.echo(line, err=True)
