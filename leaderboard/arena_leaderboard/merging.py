"""Joins results into one board, if they were played on the same terms."""

import itertools
from collections.abc import Mapping

import attrs

from arena_leaderboard.spellings import spelt_alike
from arena_leaderboard.wording import seeds_played, visible
from incentive_arena import InputError, Results
from incentive_arena.support import Difference, differences, suite_differences


def merge(sources: Mapping[str, Results], price: float | None = None) -> Results:
    """One document from several, whose keys name them in errors. Their order does not matter."""
    if not sources:
        raise InputError("there are no results to merge")
    for name in (name for name, results in sources.items() if results.setup.is_design):
        raise InputError(visible(f"{name} played design seeds, on which no board is scored"))
    sources = spelt_alike(sources)
    for (first, a), (second, b) in itertools.combinations(sources.items(), 2):
        ours, theirs = (sorted(s.name for s in each.scenarios) for each in (a, b))
        found = next(differences(a, b), None)
        if ours != theirs and not (found and found.in_terms):
            found = Difference("scenarios", ours, theirs, in_terms=True)
        if found:
            raise _refusal(f"{first} and {second}", found)
        if price is None and a.setup.price != b.setup.price:
            raise InputError(
                f"{first} is scored at price {a.setup.price:g} and {second} at price "
                f"{b.setup.price:g}; choose one with --price"
            )
    for name, results in sources.items():
        for difference in suite_differences(results) or ():
            raise InputError(visible(f"{name}: {difference}"))

    # Where two say the same within rounding, the content decides whose digits are kept.
    parts = [
        each.at_price(each.setup.price if price is None else price) for each in sources.values()
    ]
    if len(parts) > 1:  # the key is slow to make
        parts.sort(key=lambda part: [repr(field) for field in attrs.astuple(part, recurse=False)])
    # Of two copies, the one that records more is kept.
    mechanisms = {
        m.name: m
        for m in sorted(
            (m for part in reversed(parts) for m in part.mechanisms),
            key=lambda m: (bool(m.tuning), len(m.parameters)),
        )
    }
    entries = {
        (e.mechanism, e.scenario): e
        for e in sorted(
            (e for part in reversed(parts) for e in part.entries), key=lambda e: len(e.own_totals)
        )
    }
    played = {
        s.name: s
        for s in sorted(
            (s for part in reversed(parts) for s in part.scenarios),
            key=lambda s: (bool(s.random_regret), len(s.parameters), len(s.axes)),
        )
    }
    scenarios = tuple(played[scenario.name] for scenario in parts[0].scenarios)
    names = sorted(mechanisms)
    return Results(
        parts[0].setup,
        tuple(mechanisms[name] for name in names),
        scenarios,
        tuple(entries[name, scenario.name] for name in names for scenario in scenarios),
    )


def _refusal(files: str, found: Difference) -> InputError:
    def shown(value: object) -> object:
        if found.what == "seeds" and isinstance(value, tuple):
            return seeds_played(value)
        return "none" if value is None else value

    verdict = "are not comparable" if found.in_terms else "conflict"
    both = f"{shown(found.ours)} against {shown(found.theirs)}"
    return InputError(visible(f"{files} {verdict}: they differ in {found.what} ({both})"))
