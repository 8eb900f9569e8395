"""`arena decide` and `arena campaign`."""

import json
import sys
from pathlib import Path
from typing import Any

import click

from incentive_arena import options
lazy from arena_worlds.market.deciding import decide, prepared_market
lazy from arena_worlds.market.reporting import campaign_report

_pilot = click.option("--pilot", type=options.FILE, help="The log of a pilot.")
_format = click.option(
    "--format", type=click.Choice(["text", "json"]), default="text", show_default=True
)
_out = click.option(
    "--out",
    type=options.OutputFile("a page", {".html": rb"(?s)\s*<!DOCTYPE html>.*\.arena-page"}),
    metavar="FILE.html",
    help="Also save it as one page, with a chart.",
)


@click.command("decide", short_help="Say whether to pay in a market, how, and for what gain.")
@click.argument("market", metavar="market:file=PATH[,KEY=VALUE]...")
@click.argument("mechanisms", nargs=-1, metavar="[MECHANISM]...")
@_pilot
@click.option("--budget", type=float, help="The most money that a plan may spend.")
@click.option("--seeds", default=32, show_default=True, help="Campaigns that measure the plan.")
@click.option(
    "--what-if/--no-what-if",
    default=True,
    show_default=True,
    help="Also print the table of other assumptions.",
)
@_format
@_out
@options.workers
@options.no_cache
def decide_command(market: str, format: str, out: Path | None, **choices: Any) -> None:
    """Choose a way to pay, and measure its gain over paying nothing on fresh seeds.

    By default the choice is among launch bonuses and trial-auction. Give your own money's terms
    as worth=, sway= and margin=; `arena list` shows the market's other parameters.
    """

    prepared = prepared_market(market, choices["plugins"])
    for note in prepared.pool.notes:  # now, so that a misread file costs no wait
        options.say(f"note: {note}", err=True)
    early = (lambda decision: _say(decision.answer)) if format == "text" else None
    decision = decide(prepared, on_answer=early, progress=sys.stderr.isatty(), **choices)
    rest = f"\n{decision.table}" if choices["what_if"] and decision.table else ""
    text = json.dumps(decision.to_dict(), indent=2) if format == "json" else rest
    options.deliver(lambda: _say(text), {out: decision.save})


@click.command("campaign", short_help="Report what a live campaign has spent, and what it gained.")
@click.argument("log", type=options.FILE)
@click.option("--worth", type=float, help="Money that one more star or click is worth to you.")
@click.option("--margin", type=float, help="Money that you earn on each sale.")
@click.option("--horizon", type=int, help="Also forecast the gain by this many visits in all.")
@click.option("--market", metavar="market:file=PATH", help="The ratings from before the campaign.")
@_pilot
@_format
@_out
def campaign_command(log: Path, format: str, out: Path | None, **choices: Any) -> None:
    """Report on the LOG of a running or finished campaign, without disturbing it.

    The log is enough. With --worth the gain is in money, and --market and --pilot make it surer.
    """
    report = campaign_report(log, **choices)
    text = json.dumps(report.to_dict(), indent=2) if format == "json" else repr(report)
    options.deliver(lambda: _say(text), {out: report.save})


def _say(text: str) -> None:
    for line in text.splitlines():
        options.say(line)
