"""Why a row has no rank. Every table, figure and warning takes its words from here."""

import re
from collections.abc import Callable, Iterator, Sequence

import attrs

from incentive_arena.results.records import Entry, MechanismInfo, Setup

_MOST_ERRORS = 3


@attrs.frozen
class Unranked:
    status: str
    """The kind of cause, such as "failed". Of several, it is the first."""
    sentences: tuple[str, ...]
    """Every cause, in words."""
    comparable: bool = True
    """Whether its ratios, in the scenarios that it finished, may stand beside those of others."""

    @property
    def reason(self) -> str:
        return " ".join(self.sentences)


type Cause = Callable[[MechanismInfo, Sequence[Entry], Setup], Iterator[Unranked]]
"""Looks at one row and its entries, and yields what denies it a rank."""


def in_a_list(names: Sequence[str]) -> str:
    """As in "a, b and c". Of many names, only the first few are given."""
    if len(names) > 6:
        names = [*names[:4], f"{len(names) - 4:,} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _scenarios_by_error(row: Sequence[Entry], status: str) -> list[tuple[str, list[str]]]:
    found: dict[str, list[str]] = {}
    for entry in (entry for entry in row if entry.status == status):
        found.setdefault(str(entry.error), []).append(entry.scenario)
    return list(found.items())


def _failed(_: MechanismInfo, row: Sequence[Entry], __: Setup) -> Iterator[Unranked]:
    errors = _scenarios_by_error(row, "failed")
    for error, scenarios in errors[:_MOST_ERRORS]:
        yield Unranked("failed", (f"It failed in {in_a_list(scenarios)} ({error}).",))
    if rest := [name for _, scenarios in errors[_MOST_ERRORS:] for name in scenarios]:
        yield Unranked("failed", (f"It also failed in {in_a_list(rest)}.",))


def _cannot_play(_: MechanismInfo, row: Sequence[Entry], __: Setup) -> Iterator[Unranked]:
    for error, scenarios in _scenarios_by_error(row, "not-applicable"):
        # The word in brackets is what a rule's author would have to declare.
        excuse = re.sub(r" \([a-z-]+\)", "", re.sub(r"\) or (?=.*\) or )", "), ", error))
        yield Unranked("not-applicable", (f"It cannot play {in_a_list(scenarios)}: {excuse}.",))


def _saw_another_price(info: MechanismInfo, _: Sequence[Entry], setup: Setup) -> Iterator[Unranked]:
    if info.shown_price is not None and info.shown_price != setup.price:
        played, asked = (repr(float(p)).removesuffix(".0") for p in (info.shown_price, setup.price))
        reason = f"It sees the price, and played for {played}; play it again for price {asked}."
        yield Unranked("other-price", (reason,), comparable=False)


def _no_pass_in_audit(_: MechanismInfo, row: Sequence[Entry], __: Setup) -> Iterator[Unranked]:
    """Its figures suppose that people follow it, so they stand beside no others."""
    audits = [(entry.scenario, entry.audit) for entry in row if entry.audit]
    for passed in (False, None):
        if not (found := [(where, audit) for where, audit in audits if audit.passed is passed]):
            continue
        # The others are only counted, since such names often hold commas of their own.
        (where, audit), others = found[0], len(found) - 1
        where += f" and {others:,} other scenario{'s' * (others > 1)}" * bool(others)
        if passed is False:
            reason = f"It failed the audit in {where}. For example, {audit.weakest}."
        else:
            reason = (
                f"Its audit was inconclusive in {where}: {audit.runs:,} runs could miss a loss of "
                f"{audit.detectable_loss:.2g}, and a pass must rule out {audit.tolerance:.2g}."
            )
        yield Unranked(f"audit-{audit.verdict}", (reason,), comparable=False)


CAUSES: tuple[Cause, ...] = (_failed, _cannot_play, _saw_another_price, _no_pass_in_audit)


def unranked_rows(
    mechanisms: Sequence[MechanismInfo], entries: Sequence[Entry], setup: Setup
) -> dict[str, Unranked]:
    """By name, in alphabetical order."""
    rows = {}
    for info in sorted(mechanisms, key=lambda info: info.name):
        own = [entry for entry in entries if entry.mechanism == info.name]
        if found := [each for cause in CAUSES for each in cause(info, own, setup)]:
            said = tuple(sentence for each in found for sentence in each.sentences)
            rows[info.name] = Unranked(found[0].status, said, all(f.comparable for f in found))
    return rows
