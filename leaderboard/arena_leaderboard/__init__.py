"""Tables, figures and the site. It registers its formats and commands as any plugin would."""

import importlib
from collections.abc import Collection
from typing import TYPE_CHECKING

from incentive_arena import hookimpl

if TYPE_CHECKING:
    import click

    from arena_leaderboard.figures import plot
    from arena_leaderboard.formats.sweeps import sweep_table
    from arena_leaderboard.merging import merge
    from arena_leaderboard.publishing import publish
    from incentive_arena import Format, Results

__all__ = ["merge", "plot", "publish", "sweep_table"]
_LAZY = {
    "merge": "merging",
    "plot": "figures",
    "publish": "publishing",
    "sweep_table": "formats.sweeps",
}


def _on_demand(module: str, **options: str) -> "Format":
    """A module's `render`, imported on first use: every command loads this package."""

    def render(results: "Results", show: Collection[str], **look: str | None) -> str | bytes:
        found = importlib.import_module(f"{__name__}.{module}")
        rendered: str | bytes = found.render(results, show, **options, **look)
        return rendered

    return render


@hookimpl
def arena_formats() -> "dict[str, Format]":
    return {
        "table": _on_demand("formats.terminal"),
        "markdown": _on_demand("formats.markdown"),
        "csv": _on_demand("formats.csv"),
        "json": lambda results, show: results.to_json(),
        "latex": _on_demand("formats.latex"),
        "html": _on_demand("formats.html"),
    } | {kind: _on_demand("figures", kind=kind) for kind in ("png", "svg", "pdf")}


@hookimpl
def arena_commands() -> "dict[str, click.Command]":
    from arena_leaderboard.commands.plot import plot_command
    from arena_leaderboard.commands.publish import publish_command
    from arena_leaderboard.commands.sweep import sweep_command

    return {"plot": plot_command, "publish": publish_command, "sweep": sweep_command}


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_LAZY[name]}"), name)
