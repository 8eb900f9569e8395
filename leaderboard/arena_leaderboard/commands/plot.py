"""`arena plot`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import incentive_arena as arena
from incentive_arena import options
from incentive_arena.support import write_atomically
lazy from arena_leaderboard.figures import plot

look_options = options.together(
    options.xscale,
    options.yscale,
    click.option(
        "--width",
        metavar="INCHES",
        help="Or column (3.3) or page (6.8).  [default: a column for one panel, else a page]",
    ),
    click.option("--height", type=float, metavar="INCHES", help="[default: to fit]"),
    click.option("--grey", is_flag=True, help="Use no colour."),
)


@click.command("plot", short_help="Draw one panel of a results file, fit to print.")
@click.argument("file", metavar="RESULTS.json", type=options.FILE)
@click.option("--out", type=options.FIGURE_FILE, required=True, help="A PDF, SVG or PNG file.")
@click.option(
    "--panel",
    type=click.Choice(["cost", "regret", "compensation", "scores", "pareto"]),
    default="regret",
    show_default=True,
)
@click.option("--mechanism", "mechanisms", multiple=True, help="Draw only this one. Repeatable.")
@click.option("--scenario", "scenarios", multiple=True, help="Use only this one. Repeatable.")
@click.option(
    "--band",
    type=click.Choice(["confidence", "spread", "none"]),
    default="confidence",
    show_default=True,
    help="Around a curve: the mean's 95% interval, or the 10th to the 90th centile of runs.",
)
@look_options
def plot_command(file: Path, out: Path, **choices: Any) -> None:
    """Draw one panel of a results file, fit to print. Nothing is run.

    Cost, regret and compensation are curves over the rounds, with a panel for each scenario.
    """
    figure_saver(arena.Results.load(file), **choices)(out)


def figure_saver(data: arena.Results | arena.Sweep, **choices: Any) -> Callable[[Path], None]:
    def save(path: Path) -> None:

        write_atomically(path, plot(data, **choices).to_bytes(path.suffix[1:].lower()))

    return save
