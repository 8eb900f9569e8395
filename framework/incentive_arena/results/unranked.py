"""Why a row has no rank. Every table, figure and warning takes its words from here."""

from collections.abc import Callable, Iterator, Sequence

import attrs

from incentive_arena.results.records import Entry, MechanismInfo, Setup


@attrs.frozen
class Unranked:
    status: str
    """The kind of cause, such as "failed". Of several, it is the first."""
    reason: str
    comparable: bool = True
    """Whether its ratios, in the scenarios that it finished, may stand beside those of others."""


type Cause = Callable[[MechanismInfo, Sequence[Entry], Setup], Iterator[Unranked]]
"""Looks at one row and its entries, and yields what denies it a rank."""


def _did_not_finish(_: MechanismInfo, row: Sequence[Entry], __: Setup) -> Iterator[Unranked]:
    for status in ("failed", "not-applicable"):
        if stopped := [entry for entry in row if entry.status == status]:
            verb, first = status.replace("-", " "), stopped[0]
            others = [entry.scenario for entry in stopped[1:]]
            also = ", ".join(others) if len(others) <= 3 else f"{len(others):,} other scenarios"
            reason = f"{verb} in {first.scenario}: {first.error}"
            yield Unranked(status, reason + f" (and {verb} in {also})" * bool(others))


def _saw_another_price(info: MechanismInfo, _: Sequence[Entry], setup: Setup) -> Iterator[Unranked]:
    if info.shown_price is not None and info.shown_price != setup.price:
        played, asked = (repr(float(p)).removesuffix(".0") for p in (info.shown_price, setup.price))
        reason = f"it sees the price, and played for {played}; play it again for price {asked}"
        yield Unranked("other-price", reason, comparable=False)


def _no_pass_in_audit(_: MechanismInfo, row: Sequence[Entry], __: Setup) -> Iterator[Unranked]:
    """Its figures suppose that people follow it, so they stand beside no others."""
    audits = [(entry.scenario, entry.audit) for entry in row if entry.audit]
    failed = [(where, audit) for where, audit in audits if audit.passed is False]
    if found := failed or [(where, audit) for where, audit in audits if not audit.passed]:
        (where, audit), others = found[0], len(found) - 1
        where += f" and {others:,} other scenario{'s' * (others > 1)}" * bool(others)
        if failed:
            reason = f"failed the audit in {where}: {audit.weakest}"
        else:
            reason = (
                f"the audit was inconclusive in {where}: {audit.runs:,} runs could miss a loss of "
                f"{audit.detectable_loss:.2g}, and a pass must rule out {audit.tolerance:.2g}"
            )
        yield Unranked(f"audit-{audit.verdict}", reason, comparable=False)


CAUSES: tuple[Cause, ...] = (_did_not_finish, _saw_another_price, _no_pass_in_audit)


def unranked_rows(
    mechanisms: Sequence[MechanismInfo], entries: Sequence[Entry], setup: Setup
) -> dict[str, Unranked]:
    """By name, in alphabetical order."""
    rows = {}
    for info in sorted(mechanisms, key=lambda info: info.name):
        own = [entry for entry in entries if entry.mechanism == info.name]
        if found := [each for cause in CAUSES for each in cause(info, own, setup)]:
            reason = "; ".join(each.reason for each in found)
            rows[info.name] = Unranked(found[0].status, reason, all(f.comparable for f in found))
    return rows
