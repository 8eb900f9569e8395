"""What `arena bounds` prints."""

from collections import Counter
from collections.abc import Iterator
from statistics import fmean

from tabulate import tabulate

from arena_leaderboard.paper.bounds import Bounds, Lower
from arena_leaderboard.paper.runs import ALGORITHM_1
from arena_leaderboard.wording import number, seeds_played, visible

_SIDES = {"Theorem 4": "user", "Corollary 1": "system"}


def render(found: Bounds) -> str:
    title = f"Scenario {visible(found.scenario)}, {seeds_played(found.seeds)}."
    return "\n\n".join([title, *_upper(found), *_lower(found), _caveats(found)]) + "\n"


def _upper(found: Bounds) -> Iterator[str]:
    yield "Upper bounds. Measured totals and valid bounds are means over the seeds."
    rows = [
        [
            f"{row.theorem}: {row.total} of Algorithm {1 if row.mechanism == ALGORITHM_1 else 2}",
            f"{row.rounds:,}",
            number(fmean(row.measured)),
            number(row.printed),
            "-" if row.printed is None else f"{row.above_printed:,}",
            number(fmean(row.valid)),
            f"{row.above_valid:,}",
        ]
        for row in found.upper
    ]
    headers = ["", "rounds", "measured", "printed\nbound", "runs\nabove", "valid\nbound"]
    yield _table([*headers, "runs\nabove"], rows)


def _lower(found: Bounds) -> Iterator[str]:
    yield (
        "Lower bounds. A system that finds the best arm in every world must come to pay like\n"
        "c ln T as T grows without limit. That is no floor at any finite T."
    )
    cells: dict[int, list[str]] = {seed: [str(seed)] for seed in found.seeds}
    for each in found.lower:
        gap = "-" if each.duality_gap is None else f"{each.duality_gap:.0e}"
        cells[each.seed] += [number(each.constant), "0" if each.duality_gap == 0 else gap]
    means = [cell for name in _SIDES for cell in (number(found.mean_constant(name)), "")]
    headers = ["seed", "c, no gap\n(Theorem 4)", "duality\ngap", "c, with gap\n(Corollary 1)"]
    yield _table([*headers, "duality\ngap"], [*cells.values(), ["mean", *means]])
    remarks = Counter(filter(None, map(_remark, found.lower)))
    if remarks:
        yield "\n".join(f"{text} ({_in(count, found)})" for text, count in remarks.items())


def _remark(lower: Lower) -> str | None:
    if lower.error:
        return f"{lower.theorem} is not solved: {lower.error}"
    if lower.rank != lower.dim:
        return (
            f"{lower.theorem} is solved in the {lower.rank:,} of {lower.dim:,} dimensions that "
            f"the {_SIDES[lower.theorem]}'s features span"
        )
    return None


def _caveats(found: Bounds) -> str:
    if not found.caveats:
        return "These worlds meet the assumptions of every theorem."
    lines = [
        f"- {each.what} ({_in(each.worlds, found)})\n  affects {', '.join(each.theorems)}"
        for each in found.caveats
    ]
    return "\n".join(["Broken assumptions:", *lines])


def _in(count: int, found: Bounds) -> str:
    return f"in {count} of {len(found.seeds)} worlds"


def _table(headers: list[str], rows: list[list[str]]) -> str:
    align = ["left", *["right"] * (len(headers) - 1)]
    return tabulate(rows, headers, disable_numparse=True, colalign=align)
