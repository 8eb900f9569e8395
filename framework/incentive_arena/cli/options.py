"""Options that several commands share. Their names are the Python API's arguments."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

_Command = TypeVar("_Command", bound=Callable[..., Any])
FILE = click.Path(dir_okay=False, path_type=Path)


def _together(*options: Callable[[_Command], _Command]) -> Callable[[_Command], _Command]:
    def decorate(command: _Command) -> _Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


plugins = click.option(
    "--plugin",
    "plugins",
    type=FILE,
    multiple=True,
    help="Also load this Python plugin or TOML suite file. Repeatable.",
)
horizon = click.option("--horizon", type=int, help="Rounds in a run, in place of the scenario's.")
budget = click.option("--budget", type=float, help="The most that one run may pay in total.")

experiment = _together(
    click.option("--suite", metavar="NAME", help="A suite, or a TOML file.  [default: standard]"),
    click.option(
        "--scenario",
        "scenarios",
        metavar="SCENARIO",
        multiple=True,
        help="Play this in place of a suite. Repeatable.",
    ),
    click.option("--seeds", type=int, help="Runs in each scenario.  [default: the suite's, or 32]"),
    horizon,
    click.option(
        "--price", default=1.0, show_default=True, help="Cost = regret + price x compensation."
    ),
    budget,
)
workers = _together(
    click.option("--jobs", type=int, help="Worker processes.  [default: all usable cores]"),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
    click.option("--timeout", type=float, metavar="SECONDS", help="Fail a run that takes longer."),
    plugins,
)
no_cache = click.option(
    "--no-cache", "cache", flag_value=False, default=True, help="Neither read nor write the store."
)
