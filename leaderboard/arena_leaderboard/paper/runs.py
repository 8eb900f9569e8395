"""Runs whose every result is needed."""

from typing import Any

from incentive_arena import Results, RunError, compare

ALGORITHM_1, ALGORITHM_2, NO_COMPENSATION = "ilinucb-infogap", "ilinucb-nogap", "no-compensation"


def play(mechanisms: list[str], **arguments: Any) -> Results:
    """`compare`, but a failed run raises."""
    return finished(compare(mechanisms, **arguments))


def finished(results: Results) -> Results:
    for entry in results.failures:
        raise RunError(f"{entry.mechanism} failed in {entry.scenario}, {entry.error}")
    return results
