"""`arena sweep`."""

import math
import sys
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

import incentive_arena as arena
from arena_leaderboard.commands.plot import figure_saver, look_options
from incentive_arena import InputError, options
from incentive_arena.support import write_atomically
lazy from arena_leaderboard.figures.layout import Look, require_choice, require_few_panels
lazy from arena_leaderboard.figures.sweeps import PANELS
lazy from arena_leaderboard.formats.sweeps import sweep_table

_SWEEP_TABLE = options.OutputFile(
    "a sweep's table",
    {
        ".csv": rb"mechanism,[^\n]*,cost,low,high,",
        ".json": rb'\[\s*\{\s*"mechanism"[^}]*"regret_low"',
    },
)


@click.command("sweep", short_help="Compare mechanisms while a parameter varies.")
@options.mechanisms
@click.option(
    "--vary",
    multiple=True,
    required=True,
    metavar="KEY=V1,V2,...",
    help="KEY is budget, price, horizon, scenario.NAME or mechanism.NAME. Repeat it for a grid.",
)
@options.what_to_play("paper")
@options.floor
@options.first_seed
@options.workers
@options.no_cache
@click.option(
    "--format",
    type=click.Choice(["table", "markdown", "csv", "json", "latex"]),
    default="table",
    show_default=True,
)
@click.option("--out", type=_SWEEP_TABLE, help="Also save every number, as .csv or .json.")
@click.option("--plot", type=options.FIGURE_FILE, help="Save a figure: PDF, SVG or PNG.")
@click.option(
    "--panel",
    default="cost",
    show_default=True,
    help="Plot this against the first KEY: cost, regret, compensation, score or total.NAME.",
)
@look_options
def sweep_command(
    vary: tuple[str, ...],
    format: str,
    out: Path | None,
    plot: Path | None,
    panel: str,
    **given: Any,
) -> None:
    """Compare mechanisms at every point of a grid of up to 1,000 points.

    Each point is what `arena compare` gives for it, and shares its stored runs.
    """

    grid = _grid(vary)
    look = {name: given.pop(name) for name in ("xscale", "yscale", "width", "height", "grey")}
    if plot:
        Look(**look)
        if not panel.startswith("total."):  # a scenario's own totals are known only once it has run
            require_choice("--panel", panel, PANELS)
        require_few_panels(math.prod(map(len, list(grid.values())[1:])))
    if click.get_current_context().get_parameter_source("price") == ParameterSource.DEFAULT:
        del given["price"]
    mechanisms = options.chosen(given.pop("mechanisms"), given.pop("rows"))
    found = arena.sweep(mechanisms, grid, progress=sys.stderr.isatty(), **given)

    def show() -> None:
        options.report(*(point.results for point in found.points))
        click.echo(sweep_table(found, format), nl=False)

    def save_table(path: Path) -> None:
        write_atomically(path, sweep_table(found, path.suffix[1:].lower()))

    statuses = {row["status"] for row in found.to_records()}
    files = {out: save_table, plot: figure_saver(found, panel=panel, **look)}
    options.deliver(show, files, all_failed="ok" not in statuses)
    sys.exit(1 if "failed" in statuses else 0)


def _grid(vary: tuple[str, ...]) -> dict[str, list[str]]:
    grid: dict[str, list[str]] = {}
    for text in vary:
        key, equals, values = (part.strip() for part in text.partition("="))
        if not equals:
            raise InputError(f"--vary needs KEY=V1,V2,..., got {text!r}")
        if key in grid:
            raise InputError(f"{key} is varied twice; give all its values in one --vary")
        grid[key] = values.split(",")
    return grid
