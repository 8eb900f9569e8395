"""Tables, figures and the site. It registers its formats and commands as any plugin would."""

import importlib
from collections.abc import Collection
from typing import TYPE_CHECKING

from incentive_arena import Format, hookimpl

if TYPE_CHECKING:
    from incentive_arena import Results


def _on_demand(module: str, **options: str) -> Format:
    """A module's `render`, imported on first use: every command loads this package."""

    def render(results: "Results", show: Collection[str]) -> str | bytes:
        found = importlib.import_module(f"{__name__}.{module}")
        rendered: str | bytes = found.render(results, show, **options)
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
    }
