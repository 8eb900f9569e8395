"""The commands that play runs."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import attrs
import click

import incentive_arena as arena
from incentive_arena.cli import options
from incentive_arena.cli.outputs import FIGURE_FILE, RESULTS_FILE, TRACE_FILE, deliver
from incentive_arena.cli.terminal import report, say, tracebacks
from incentive_arena.files import write_atomically
from incentive_arena.registry.kinds import FORMAT
from incentive_arena.registry.registry import Registry
lazy from incentive_arena.api.experiment import as_rows
lazy from incentive_arena.results.document import checked_details


@click.command(short_help="Run mechanisms in the same worlds and rank them.")
@options.mechanisms
@click.option(
    "--tuning",
    type=(int, str),
    metavar="TRIALS WHERE",
    help="Record that the one mechanism named was tuned with that many trials, and on what.",
)
@options.experiment
@options.floor
@options.first_seed
@click.option(
    "--design",
    type=int,
    metavar="N",
    help="Play the Nth set of design seeds and draws, which no board is scored on.",
)
@options.workers
@options.no_cache
@click.option("--out", type=RESULTS_FILE, help="Also save the results file (JSON) here.")
@click.option(
    "--format",
    metavar="NAME",
    default="table",
    help="table (the default), markdown, csv, json, latex or html.",
)
@click.option(
    "--show",
    metavar="DETAIL",
    multiple=True,
    help="Add scenarios, intervals, axes, totals, worst-tenth, refusals, overpayment, growth or "
    "all. Repeatable.",
)
@click.option("--plot", type=FIGURE_FILE, help="Save the curves and Pareto plot: PNG, SVG or PDF.")
def compare(
    mechanisms: tuple[str, ...],
    rows: tuple[Path, ...],
    tuning: tuple[int, str] | None,
    plugins: tuple[Path, ...],
    out: Path | None,
    format: str,
    show: tuple[str, ...],
    plot: Path | None,
    **arguments: Any,
) -> None:
    """Run mechanisms in the same worlds and rank them. With none named, all of them run."""

    registry = Registry.load(plugins)
    render = registry.resolve(FORMAT, format).instance
    details = checked_details([detail for option in show for detail in option.split(",")])
    chosen = options.chosen(mechanisms, rows)
    if tuning and len(mechanisms) != 1:
        raise arena.InputError("--tuning is for one mechanism; give several with --rows")
    if tuning:
        chosen[0] = attrs.evolve(as_rows(mechanisms)[0], tuning=arena.Tuning(*tuning))
    results = arena.compare(chosen, plugins=registry, progress=sys.stderr.isatty(), **arguments)

    def print_board() -> None:
        report(results)
        click.echo(render(results, details), nl=False)

    finished = any(entry.status == "ok" for entry in results.entries)
    files = {out: results.save, plot: _figure_saver(registry, results)}
    deliver(print_board, files, all_failed=not finished)
    sys.exit(1 if results.failures else 0)


@click.command()
@click.argument("mechanism")
@options.scenario
@click.option("--seed", default=0, show_default=True)
@options.horizon
@options.price
@options.budget
@options.plugins
@click.option("--out", type=TRACE_FILE, help="Save every round: .csv, or .npz for all the arrays.")
@click.option("--plot", type=FIGURE_FILE, help="Draw pulls, offers and regret: PNG, SVG or PDF.")
@options.xscale
@options.yscale
def trace(plugins: tuple[Path, ...], out: Path | None, plot: Path | None, **arguments: Any) -> None:
    """Save or draw one run round by round: the very run that compare scores.

    If a plugin raises an exception, its whole traceback is shown.
    """
    registry = Registry.load(plugins)
    look = {name: arguments.pop(name) for name in ("xscale", "yscale")}
    with tracebacks():
        run = arena.trace(plugins=registry, **arguments)
    summary = (
        f"{out or plot or arguments['mechanism']}: {len(run.arm):,} rounds, "
        f"regret {run.regret.sum():,.6g}, compensation {run.compensation.sum():,.6g}"
    )
    if run.user_means is not None:
        summary += f" beyond the tolls, money paid {run.payment.sum():,.6g}"
    deliver(lambda: say(summary), {out: run.save, plot: _figure_saver(registry, run, **look)})


@click.command(short_help="Test whether following a mechanism's advice is in people's interest.")
@click.argument("mechanism")
@click.option("--scenario", metavar="SCENARIO", default="recommendations", show_default=True)
@click.option("--seeds", type=int, help="Runs.  [default: those behind a rank, usually 2,000]")
@options.first_seed
@options.horizon
@options.workers
@click.option("--format", type=click.Choice(["text", "json"]), default="text", show_default=True)
@click.option("--plot", type=FIGURE_FILE, help="Draw the gains over time: PNG, SVG or PDF.")
def audit(plugins: tuple[Path, ...], format: str, plot: Path | None, **arguments: Any) -> None:
    """Test whether following a mechanism's advice is in people's interest, in every round at once.

    Exits 1 if some advice surely loses. With too few seeds to tell, the verdict is "inconclusive".
    """
    registry = Registry.load(plugins)
    found = arena.audit(plugins=registry, progress=sys.stderr.isatty(), **arguments)

    def print_report() -> None:
        for line in found.to_json().splitlines() if format == "json" else found.lines():
            say(line)

    deliver(print_report, {plot: _figure_saver(registry, found)})
    sys.exit(1 if found.passed is False else 0)


def _figure_saver(registry: Registry, data: Any, **look: str | None) -> Callable[[Path], None]:
    def save(path: Path) -> None:
        draw = registry.resolve(FORMAT, path.suffix[1:].lower()).instance
        write_atomically(path, draw(data, (), **look))

    return save


COMMANDS = [compare, trace, audit]
