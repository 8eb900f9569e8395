"""`arena decide`."""

import json
import sys
from typing import Any

import click

from incentive_arena import options
lazy from arena_worlds.market.deciding import decide, prepared_market


@click.command("decide", short_help="Say whether to pay in a market, how, and for what gain.")
@click.argument("market", metavar="market:file=PATH[,KEY=VALUE]...")
@click.argument("mechanisms", nargs=-1, metavar="[MECHANISM]...")
@click.option("--budget", type=float, help="The most money that a plan may spend.")
@click.option("--seeds", default=32, show_default=True, help="Campaigns that measure the plan.")
@click.option(
    "--what-if/--no-what-if",
    default=True,
    show_default=True,
    help="Also print the table of other assumptions.",
)
@click.option("--format", type=click.Choice(["text", "json"]), default="text", show_default=True)
@options.workers
@options.no_cache
def decide_command(market: str, format: str, **choices: Any) -> None:
    """Choose a way to pay, and measure its gain over paying nothing on fresh seeds.

    By default the choice is among launch bonuses and the flagship. Give your own money's terms
    as worth=, sway= and margin=; `arena list` shows the market's other parameters.
    """

    prepared = prepared_market(market, choices["plugins"])
    for note in prepared.pool.notes:  # now, so that a misread file costs no wait
        options.say(f"note: {note}", err=True)
    early = (lambda decision: _say(decision.answer)) if format == "text" else None
    decision = decide(prepared, on_answer=early, progress=sys.stderr.isatty(), **choices)
    if format == "json":
        _say(json.dumps(decision.to_dict(), indent=2))
    elif choices["what_if"] and decision.table:
        _say(f"\n{decision.table}")


def _say(text: str) -> None:
    for line in text.splitlines():
        options.say(line)
