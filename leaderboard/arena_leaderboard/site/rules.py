"""The rules of a board. Several rows may be settings of one rule, and one of them stands for it."""

from collections import Counter

import attrs

from incentive_arena import Results
from incentive_arena.support import MechanismInfo, are_twins

_PAPER = {
    "ilinucb-infogap": "the paper's Algorithm 1",
    "ilinucb-nogap": "the paper's Algorithm 2",
    "no-compensation": "the paper's baseline",
}


@attrs.frozen
class Rules:
    trials: int | None
    """The tuning budget that most rules share, if any two share one."""
    folded: dict[str, list[str]]
    """For each row that stands for its rule, the other settings that it stands in for."""
    designed: list[MechanismInfo]
    """The rows that had more than that budget."""

    @classmethod
    def of(cls, results: Results) -> Rules:
        """Chosen by tuning and never by score. A rule with no equally tuned row keeps them all."""
        rules: dict[str, list[MechanismInfo]] = {}
        for row in results.mechanisms:
            first = next(other for other in results.mechanisms if are_twins(row, other))
            rules.setdefault(first.name, []).append(row)
        tunings = [{row.tuning for row in rows if row.tuning} for rows in rules.values()]
        records = Counter(tuning for own in tunings for tuning in own)
        budgets = Counter(trials for own in tunings for trials in {t.trials for t in own})
        shared = sorted(trials for trials, rules in budgets.items() if rules > 1)
        usual = max(shared, key=budgets.__getitem__, default=None)

        def likeness(row: MechanismInfo) -> int:
            return records[row.tuning] if row.tuning and row.tuning.trials == usual else 0

        folded: dict[str, list[str]] = {}
        for rows in rules.values():
            most = max(map(likeness, rows))
            others = [row.name for row in rows if likeness(row) < most]
            folded |= {row.name: others for row in rows if row.name not in others}
        more = [m for m in results.mechanisms if usual and m.tuning and m.tuning.trials > usual]
        return cls(usual, folded, more)

    @property
    def hides_rows(self) -> bool:
        return any(self.folded.values())

    def only(self, results: Results) -> Results:
        """The board among the rows that stand for their rules, with ranks and ties of its own."""
        if not self.hides_rows:
            return results
        return attrs.evolve(
            results,
            mechanisms=tuple(m for m in results.mechanisms if m.name in self.folded),
            entries=tuple(e for e in results.entries if e.mechanism in self.folded),
        )


def place_in_paper(row: MechanismInfo) -> str | None:
    """What the rule is in the paper that the arena starts from, if it is there."""
    if row.origin.distribution != "incentive-arena":
        return None
    return _PAPER.get((row.spec or "").partition(":")[0].removesuffix("-tuned"))
