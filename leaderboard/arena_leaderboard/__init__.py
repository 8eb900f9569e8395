"""Tables, figures and the site. It registers its formats and commands as any plugin would."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from incentive_arena import Format, hookimpl

if TYPE_CHECKING:
    from incentive_arena import Results


def _table(results: "Results", show: Collection[str]) -> str:
    from tabulate import tabulate

    rows = [
        [s.track, s.rank, s.mechanism, s.score, s.low, s.high, s.regret, s.compensation]
        for s in results.ranking
    ]
    headers = ["track", "rank", "mechanism", "score", "low", "high", "regret", "compensation"]
    return tabulate(rows, headers, floatfmt=".4g") + "\n"


@hookimpl
def arena_formats() -> dict[str, Format]:
    return {"table": _table, "json": lambda results, show: results.to_json()}
