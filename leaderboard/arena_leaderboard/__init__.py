"""Tables, figures and the site. It registers its formats and commands as any plugin would."""

import importlib
from collections.abc import Collection

lazy import click

from incentive_arena import hookimpl
lazy from arena_leaderboard.commands.plot import plot_command
lazy from arena_leaderboard.commands.publish import publish_command
lazy from arena_leaderboard.commands.sweep import sweep_command
lazy from arena_leaderboard.figures import plot
lazy from arena_leaderboard.formats.sweeps import sweep_table
lazy from arena_leaderboard.merging import merge
lazy from arena_leaderboard.publishing import publish
lazy from incentive_arena import Format, Results

__all__ = ["merge", "plot", "publish", "sweep_table"]


def _on_demand(module: str, **options: str) -> Format:
    """A module's `render`, imported on first use: every command loads this package."""

    def render(results: Results, show: Collection[str], **look: str | None) -> str | bytes:
        found = importlib.import_module(f"{__name__}.{module}")
        rendered: str | bytes = found.render(results, show, **options, **look)
        return rendered

    return render


@hookimpl
def arena_formats() -> dict[str, Format]:
    return {
        "table": _on_demand("formats.terminal"),
        "markdown": _on_demand("formats.markdown"),
        "csv": _on_demand("formats.csv"),
        "json": lambda results, show: results.to_json(),
        "latex": _on_demand("formats.latex"),
        "html": _on_demand("formats.html"),
    } | {kind: _on_demand("figures", kind=kind) for kind in ("png", "svg", "pdf")}


@hookimpl
def arena_commands() -> dict[str, click.Command]:

    return {"plot": plot_command, "publish": publish_command, "sweep": sweep_command}
