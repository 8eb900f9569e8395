"""Checks the ranking that a file claims against the one that its own numbers give."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import attrs

from incentive_arena.results.comparing import TOLERANCE
from incentive_arena.results.document import Results
from incentive_arena.results.reading import ResultsFile
from incentive_arena.results.records import Standing
from incentive_arena.results.statistics import METHOD

_BY_METHOD = ("rank", "low", "high", "tied_with", "scenario_intervals")
"""What another release may have computed another way."""
_SINCE_FORMAT_3 = ("money_paid", "worst_scenario")


def ranking_differences(file: ResultsFile, results: Results) -> Iterator[str]:
    is_older = file.format_version < 3
    if is_older:  # it ranks every row, whatever price that saw
        blind = tuple(attrs.evolve(m, shown_price=None) for m in results.mechanisms)
        results = attrs.evolve(results, mechanisms=blind)
    computed = results.ranking
    if sorted(s.mechanism for s in file.ranking) != sorted(s.mechanism for s in computed):
        yield "the ranking does not list exactly the mechanisms that get a rank"
        return
    other_method = file.ranking_method != METHOD
    skipped = _BY_METHOD * other_method + _SINCE_FORMAT_3 * is_older
    said = {standing.mechanism: standing for standing in file.ranking}
    for standing in computed:
        ours, theirs = (
            attrs.asdict(each, filter=lambda field, _: field.name not in skipped)
            for each in (said[standing.mechanism], standing)
        )
        for difference in itertools.islice(_differences(ours, theirs, ""), 1):
            yield f"the ranking of {standing.mechanism}: {difference}"
    if other_method:
        yield from _impossible(file.ranking)


def _impossible(ranking: Sequence[Standing]) -> Iterator[str]:
    """What no method could have given."""
    for s in ranking:
        least, most = s.score * (1 - TOLERANCE), s.score * (1 + TOLERANCE)
        if (s.low or 0) > most or (s.high is not None and s.high < least):
            yield f"the ranking of {s.mechanism}: its interval does not hold its score"
        rivals = [r for r in ranking if r.track == s.track]
        if any(r.score < least and r.rank > s.rank for r in rivals):
            yield f"the ranking of {s.mechanism}: it is above a mechanism with a better score"


def _differences(said: Any, found: Any, where: str) -> Iterator[str]:
    if isinstance(said, dict) and isinstance(found, dict) and said.keys() == found.keys():
        for key in said:
            yield from _differences(said[key], found[key], f"{where}.{key}".lstrip("."))
    elif isinstance(said, tuple | list) and len(said) == len(found):
        for i, (ours, theirs) in enumerate(zip(said, found, strict=True)):
            yield from _differences(ours, theirs, f"{where}[{i}]")
    elif said != found:
        numbers = isinstance(said, float) and isinstance(found, float)
        if not (numbers and math.isclose(said, found, rel_tol=TOLERANCE)):
            yield f"{where} is {said!r} in the file, but {found!r} here"
