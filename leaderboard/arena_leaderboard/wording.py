"""The numbers, names and sentences that every format shares."""

import math
import re
from collections.abc import Sequence

from incentive_arena import Results
from incentive_arena.support import MechanismInfo, Origin, ScenarioInfo

TRACK_MEANINGS = {
    "gap": "mechanisms that see only the system's features",
    "no-gap": "mechanisms that are shown the user's features and estimates",
    "advice": "mechanisms that only recommend, ranked if following them is in people's interest",
}

# Controls, line separators, the marks that reorder text, and what XML cannot hold.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]")
_PLAIN = re.compile(r"[!-~]+")


def visible(text: str) -> str:
    """`text` on one line, with any character that would act on the display spelt as an escape."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def number(value: float | None) -> str:
    """Three significant digits, or every digit before the point."""
    if value is None:
        return "-"
    if value == 0:
        return "0"
    size = abs(float(f"{value:.3g}"))
    if not 1e-4 <= size < 1e7:
        return f"{value:.2e}"
    return f"{value:,.0f}" if size >= 100 else f"{value:#.3g}"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def seed_range(seeds: Sequence[int]) -> range | None:
    """The seeds as a range, if they count up by one."""
    span = range(seeds[0], seeds[0] + len(seeds))
    return span if list(span) == list(seeds) else None


def seeds_played(seeds: Sequence[int]) -> str:
    if len(seeds) == 1:
        return f"1 seed ({seeds[0]})"
    span = seed_range(seeds)
    return count(len(seeds), "seed") + (f" ({span[0]} to {span[-1]})" if span else "")


def what_was_run(results: Results) -> str:
    setup, scenarios = results.setup, results.scenarios
    where = count(len(scenarios), "scenario")
    if setup.suite is not None:
        # Quotes keep a look-alike from passing for a name that the reader knows.
        name = setup.suite if _PLAIN.fullmatch(setup.suite) else f'"{visible(setup.suite)}"'
        drawn = "" if setup.draw is None or "draw=" in name else f", draw {setup.draw}"
        where = f"Suite {name} v{setup.suite_version}{drawn}, {where}"
    elif len(scenarios) <= 3:
        names = " and ".join(visible(scenario.name) for scenario in scenarios)
        where = f"Scenario{'s' * (len(scenarios) > 1)} {names}"
    horizons = [scenario.checkpoints[-1] for scenario in scenarios]
    shortest = f"{min(horizons):,} to " if min(horizons) < max(horizons) else ""
    seeds = count(len(setup.seeds), "design seed") if setup.is_design else seeds_played(setup.seeds)
    parts = [where, seeds, shortest + count(max(horizons), "round")]
    if setup.budget is not None:
        parts.append(f"budget {setup.budget:g}")
    return ", ".join([*parts, f"price {setup.price:g}"]) + "."


def with_tolls(results: Results) -> list[str]:
    """The scenarios in which compensation is not all the money paid, since interests differ."""
    found = {
        entry.scenario
        for entry in results.entries
        if not math.isclose(sum(entry.money_paid), sum(entry.compensation), rel_tol=1e-6)
    }
    return [scenario.name for scenario in results.scenarios if scenario.name in found]


def what_is_counted(tolled: Sequence[str]) -> str:
    """The meaning of regret and compensation, given the scenarios `with_tolls`."""
    regret = "Regret: the reward lost against always taking the best arm."
    if not tolled:
        return f"{regret} Compensation: money paid."
    where = count(len(tolled), "scenario") if tolled[2:] else " and ".join(map(visible, tolled))
    return (
        f"{regret} Compensation: the part of the money paid that the score counts. In {where}, "
        "the user's interests are not the system's, so an arm has a toll: the least payment at "
        "which an informed user takes it. There, regret is counted on rewards less tolls, and "
        "compensation is only the pay beyond the toll. Money paid is all of it."
    )


def short_names(results: Results) -> tuple[str, dict[str, str]]:
    """The start that a family of scenarios shares, such as "wild:draw=0,", and the rest of each."""
    names = [scenario.name for scenario in results.scenarios]
    starts = [names[0][: cut.end()] for cut in re.finditer(r"[:,]", names[0])]
    common = [start for start in starts if all(name[:-1].startswith(start) for name in names)]
    shared = common[-1] if common and len(names) > 3 else ""
    return visible(shared), {name: visible(name[len(shared) :]) for name in names}


def provider(origin: Origin) -> str:
    """A distribution and its version as one text, which no spreadsheet takes for a number."""
    return " ".join(filter(None, (origin.distribution, origin.version))) or "a script"


def typed(value: object) -> str:
    """A parameter's value as it would be typed."""
    return str(value).lower() if isinstance(value, bool | None) else str(value)


def settings(info: MechanismInfo | ScenarioInfo) -> list[str]:
    """Each parameter as it would be typed."""
    return [f"{key}={typed(value)}" for key, value in info.parameters.items()]
