"""What a board says of the audits behind the ranks of the advice track."""

from collections.abc import Sequence

import numpy as np

from arena_leaderboard.tables import Cell, Column
from arena_leaderboard.wording import number
from incentive_arena import Results
from incentive_arena.support import AuditRecord, combined

AUDIT_NOTE = (
    "Audits: in each scenario, runs of their own test whether following the advice is in people's "
    "interest, and a rank needs a pass in all. Detectable loss: in any scenario, a loss above this "
    "for each person in a round would have been found. An unranked row's score supposes that "
    "people follow it all the same."
)


def audited_rows(results: Results) -> dict[str, list[AuditRecord]]:
    """The audits of each row that has one in every scenario."""
    rows: dict[str, list[AuditRecord]] = {}
    for entry in results.entries:
        if entry.audit:
            rows.setdefault(entry.mechanism, []).append(entry.audit)
    return {name: row for name, row in rows.items() if len(row) == len(results.scenarios)}


def audit_columns(results: Results, names: Sequence[str]) -> list[Column]:
    rows = [audited_rows(results)[name] for name in names]
    ratios = (np.array([ratio.value for ratio in results.ratios[name].values()]) for name in names)
    scores = [float(combined(each, results.setup.floor)) for each in ratios]
    losses = [max(audit.detectable_loss for audit in row) for row in rows]
    counts = {
        verdict: [sum(audit.verdict == verdict for audit in row) for row in rows]
        for verdict in ("passed", "failed", "inconclusive")
    } | {"runs in each": [min(audit.runs for audit in row) for row in rows]}
    return [
        Column("score", [Cell(number(score), score) for score in scores]),
        *(Column(title, [Cell(f"{n:,}", n) for n in each]) for title, each in counts.items()),
        Column("detectable loss", [Cell(number(loss), loss) for loss in losses]),
    ]
