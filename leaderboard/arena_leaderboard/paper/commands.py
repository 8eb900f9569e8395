"""The two commands. Each imports its work only when it runs, to keep `arena --help` quick."""

import sys
from pathlib import Path
from typing import Any

import click

_jobs = click.option("--jobs", type=int, help="Worker processes.  [default: all usable cores]")
_no_cache = click.option(
    "--no-cache", "cache", flag_value=False, default=True, help="Neither read nor write the store."
)


@click.command(short_help="Show the paper's bounds beside the measured totals.")
@click.option("--scenario", metavar="SCENARIO", default="paper", show_default=True)
@click.option("--seeds", default=8, show_default=True, help="Worlds to play and solve.")
@click.option("--first-seed", default=0, show_default=True, help="Seeds count up from this.")
@click.option("--horizon", type=int, help="Rounds in the longest run, in place of the scenario's.")
@click.option("--format", type=click.Choice(["table", "json"]), default="table", show_default=True)
@click.option(
    "--plugin",
    "plugins",
    type=click.Path(dir_okay=False, path_type=Path),
    multiple=True,
    help="Also load this Python plugin or TOML suite file. Repeatable.",
)
@_jobs
@_no_cache
def bounds(format: str, **arguments: Any) -> None:
    """Show Theorems 1 to 3 beside the measured totals, and solve the lower-bound programs.

    Exits 1 if a program could not be solved.
    """
    from arena_leaderboard.paper.bounds import bounds
    from arena_leaderboard.paper.bounds_text import render

    found = bounds(progress=sys.stderr.isatty(), **arguments)
    click.echo(found.to_json() if format == "json" else render(found), nl=False)
    sys.exit(1 if any(each.error for each in found.lower) else 0)
