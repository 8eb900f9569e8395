"""The claims beside their measurements, as text, Markdown and CSV."""

import itertools
import math
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import get_args

import attrs
from tabulate import tabulate

from arena_leaderboard.paper import series
from arena_leaderboard.paper.claims import ClaimResult
from arena_leaderboard.paper.evidence import Verdict, overtaking
from arena_leaderboard.paper.experiments import NARROW, SYSTEM_DIMS, WIDTHS, Runs
from arena_leaderboard.wording import number

_WIDTH = 100


def text(runs: Runs, findings: Sequence[ClaimResult]) -> str:
    claims = [list(group) for _, group in itertools.groupby(findings, lambda each: each.claim)]
    # One table for all the cases, so that their columns line up under every claim.
    cells = [[each.case, _measured(each), each.verdict] for each in findings]
    lines = iter(tabulate(cells, tablefmt="plain", disable_numparse=True).split("\n"))
    blocks = [
        "\n".join(
            [f"{cases[0].claim} [{_needs(cases[0])}]", *(f"    {next(lines)}" for _ in cases)]
        )
        for cases in claims
    ]
    closing = (textwrap.fill(each, _WIDTH) for each in _closing(runs, findings))
    return "\n\n".join([textwrap.fill(_opening(runs), _WIDTH), "\n".join(blocks), *closing]) + "\n"


def markdown(runs: Runs, findings: Sequence[ClaimResult]) -> str:
    cells = [
        [
            *(["", ""] if i else [claim, f"`{_needs(each)}`"]),
            each.case,
            _measured(each),
            each.verdict if each.verdict == "holds" else f"**{each.verdict}**",
        ]
        for claim, cases in itertools.groupby(findings, lambda each: each.claim)
        for i, each in enumerate(cases)
    ]
    headers = ["claim", "needs", "case", "measured (95% interval)", "verdict"]
    table = tabulate(cells, headers, "github", disable_numparse=True)
    blocks = ["# The claims of section 5", _opening(runs), table, *_closing(runs, findings)]
    return "\n\n".join(blocks) + "\n"


def rows(findings: Sequence[ClaimResult]) -> Iterator[list[object]]:
    yield ["claim", "case", "measure", "needs", "value", "low", "high", "verdict"]
    for f in findings:
        yield [f.claim, f.case, f.measure, f.criterion, *attrs.astuple(f.estimate), f.verdict]


def _needs(finding: ClaimResult) -> str:
    return f"{finding.measure} {finding.criterion}"


def _measured(finding: ClaimResult) -> str:
    value, low, high = attrs.astuple(finding.estimate)
    if math.isnan(value):
        return "undefined"
    return number(value) + (f" ({number(low)} to {number(high)})" if low < high else "")


def _opening(runs: Runs) -> str:
    size = runs.size
    return (
        f"{size.seeds:,} seeds of {size.horizon:,} rounds; the long run has {size.long_seeds:,} "
        f"seeds of {size.long_horizon:,}. {NARROW} A claim holds if its whole 95% interval lies "
        "in the range that it needs, and fails if none of it does."
    )


def _closing(runs: Runs, findings: Sequence[ClaimResult]) -> list[str]:
    counts = Counter(each.verdict for each in findings)
    tally = ", ".join(f"{verdict} {counts[verdict]}" for verdict in get_args(Verdict))
    middle = SYSTEM_DIMS[len(SYSTEM_DIMS) // 2]
    return [
        " ".join(_race(runs)),
        f"Of {len(findings)} cases: {tally}.",
        "Growth is the exponent of the mean total over the last half of the rounds (the last nine "
        "tenths in the long run), so 1 is linear. Late rounds are the last half. A ratio is of "
        "mean totals, and of regret unless the claim says otherwise. The least step is the lowest "
        "ratio of a total to the one at the d_v before it. The slope ratio is the slope above "
        f"d_v = {middle} over the slope below.",
    ]


def _race(runs: Runs) -> list[str]:
    sentences = []
    for widths in WIDTHS:
        chaser, rival = series.race(runs, widths)
        crossing = overtaking(chaser.x, chaser.mean, rival.mean)
        outcome = (
            f"below that of paying nothing from about round {crossing:,}"
            if crossing
            else f"not yet below that of paying nothing at round {chaser.x[-1]:,}"
        )
        sentences.append(f"With {widths.name} widths, Algorithm 1's mean regret is {outcome}.")
    return sentences
