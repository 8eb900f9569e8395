"""The command `tune`."""

import sys
from pathlib import Path
from typing import Any

import click
lazy import numpy as np

import incentive_arena as arena
from incentive_arena.cli import options
from incentive_arena.cli.outputs import ROWS_FILE
from incentive_arena.cli.terminal import say
lazy from incentive_arena.results import statistics


@click.command(short_help="Search mechanisms' parameters on seeds that are never scored.")
@click.argument("mechanisms", nargs=-1, required=True, metavar="[LABEL=]MECHANISM...")
@click.option(
    "--trials",
    default=120,
    show_default=True,
    help="The search budget of each mechanism. A trial plays one setting on --seeds seeds of "
    "every scenario, or of ten from a generated suite.",
)
@click.option(
    "--objective",
    metavar="TOTAL",
    help="Minimise this total of the scenario's own, in place of the score.",
)
@options.experiment
@options.floor
@options.workers
@options.no_cache
@click.option(
    "--out", type=ROWS_FILE, help="Save the winners and their budget, for compare --rows."
)
def tune(mechanisms: tuple[str, ...], out: Path | None, **arguments: Any) -> None:
    """Search mechanisms' parameters on seeds that are never scored, each with the same budget.

    Parameters given with a MECHANISM stay fixed. Two lines are printed for each: its winner,
    ready for compare, and how that did on fresh seeds.
    """
    rows = []

    def show(found: arena.Tuned) -> None:
        rows.append(found.row)
        say(found.mechanism if found.label is None else f"{found.label}={found.mechanism}")
        if failures := found.results.failures:
            entry = failures[0]
            raise arena.RunError(
                f"on fresh seeds {entry.mechanism} failed in {entry.scenario}, {entry.error}"
            )
        say(
            f"{_outcome(found.results, arguments['objective'])} on "
            f"{len(found.results.setup.seeds)} fresh seeds, "
            f"after a budget of {found.tuning.trials} trials, "
            f"spent on {found.runs:,} runs of {found.settings_tried} settings"
        )

    def save() -> None:
        if out and rows:
            arena.save_rows(out, rows)

    try:
        arena.tune(
            mechanisms,
            progress=sys.stderr.isatty(),
            log=lambda line: say(line, err=True),
            done=show,
            **arguments,
        )
    except arena.RunError:
        save()  # one mechanism's failure must not cost the others their rows
        raise
    save()


def _outcome(results: arena.Results, objective: str | None) -> str:
    if not results.ranking:
        return "no rank"
    if objective is None:
        (standing,) = results.ranking
        value, low, high = standing.score, standing.low, standing.high
    else:
        by_seed = np.mean([entry.own_totals[objective] for entry in results.entries], axis=0)
        spans = statistics.mean_intervals(by_seed[None])
        value, (low, high) = by_seed.mean(), spans[0] if spans else (None, None)
    spread = "" if low is None else f" (95%: {low:.3g} to {high:.3g})"
    return f"{objective or 'score'} {value:.3g}{spread}"
