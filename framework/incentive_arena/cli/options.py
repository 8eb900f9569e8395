"""What commands share, a plugin's included: this module is the public `incentive_arena.options`.

The options' names are the Python API's arguments.
"""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

import incentive_arena as arena
from incentive_arena.cli.outputs import FIGURE_FILE as FIGURE_FILE
from incentive_arena.cli.outputs import OutputFile as OutputFile
from incentive_arena.cli.outputs import deliver as deliver
from incentive_arena.cli.terminal import report as report
from incentive_arena.cli.terminal import say as say

FILE = click.Path(dir_okay=False, path_type=Path)


def together[Command: Callable[..., Any]](
    *options: Callable[[Command], Command],
) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


mechanisms = together(
    click.argument("mechanisms", nargs=-1, metavar="[[LABEL=]MECHANISM]..."),
    click.option(
        "--rows",
        type=FILE,
        multiple=True,
        help="Also play the mechanisms in this rows file, as from tune --out. Repeatable.",
    ),
)


def chosen(mechanisms: Iterable[str], rows: Iterable[Path]) -> list[str | arena.Row]:
    """What the options `mechanisms` name."""
    return [*mechanisms, *(row for path in rows for row in arena.load_rows(path))]


plugins = click.option(
    "--plugin",
    "plugins",
    type=FILE,
    multiple=True,
    help="Also load this Python plugin or TOML suite file. Repeatable.",
)
horizon = click.option("--horizon", type=int, help="Rounds in a run, in place of the scenario's.")
budget = click.option("--budget", type=float, help="The most that one run may pay in total.")

price = click.option(
    "--price", default=1.0, show_default=True, help="Cost = regret + price x compensation."
)
floor = click.option(
    "--floor",
    type=float,
    help="Added to each scenario's ratio, so that one near zero cannot swing the score.  "
    "[default: the suite's, or 0.01]",
)
first_seed = click.option(
    "--first-seed", default=0, show_default=True, help="Seeds count up from this."
)
scenario = click.option("--scenario", metavar="SCENARIO", default="paper", show_default=True)
xscale, yscale = (
    click.option(name, type=click.Choice(["linear", "log"]), help="[default: what suits the panel]")
    for name in ("--xscale", "--yscale")
)
jobs = click.option("--jobs", type=int, help="Worker processes.  [default: all usable cores]")
# Not `flag_value=False, default=True`, which click 8.3.0 to 8.3.2 read as always off.
no_cache = click.option(
    "--no-cache",
    "cache",
    is_flag=True,
    callback=lambda context, option, given: not given,
    help="Neither read nor write the store.",
)


def what_to_play[Command: Callable[..., Any]](default: str) -> Callable[[Command], Command]:
    """What is played. `default` says what that is when neither a suite nor a scenario is named."""
    return together(
        click.option("--suite", metavar="NAME", help="A suite, or a TOML file."),
        click.option(
            "--scenario",
            "scenarios",
            metavar="SCENARIO",
            multiple=True,
            help=f"Play this in place of a suite. Repeatable.  [default: {default}]",
        ),
        click.option(
            "--seeds", type=int, help="Runs in each scenario.  [default: the suite's, or 32]"
        ),
        horizon,
        price,
        budget,
    )


experiment = what_to_play("the suite standard")
workers = together(
    jobs,
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
    click.option("--timeout", type=float, metavar="SECONDS", help="Fail a run that takes longer."),
    plugins,
)
