"""The paper's experiments and theorems, as the commands `arena reproduce` and `arena bounds`."""

import click

from arena_leaderboard.paper import commands
from incentive_arena import hookimpl


@hookimpl
def arena_commands() -> dict[str, click.Command]:
    return {"bounds": commands.bounds, "reproduce": commands.reproduce}
