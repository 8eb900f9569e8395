"""Each row's worst scenario, against the best of its rivals there."""

from collections.abc import Collection, Mapping, Sequence

from incentive_arena.results.records import MechanismInfo, Ratio, WorstScenario
from incentive_arena.results.statistics import LEAST_RATIO


def worst_scenario(
    row: MechanismInfo,
    mechanisms: Sequence[MechanismInfo],
    ratios: Mapping[str, Mapping[str, Ratio]],
    paying_nothing: Collection[str],
    floor: float,
) -> WorstScenario | None:
    """Its rivals are the other rules on its track, and any that pays nothing, wherever they ran."""

    def floored(mechanism: str, scenario: str) -> float:
        return max(ratios[mechanism][scenario].value, LEAST_RATIO) + floor

    rivals = sorted(
        other.name
        for other in mechanisms
        if (other.track == row.track or other.name in paying_nothing) and not are_twins(row, other)
    )
    meetings = (
        WorstScenario(scenario, rival, floored(row.name, scenario) / floored(rival, scenario))
        for scenario in sorted(ratios[row.name])
        for rival in rivals
        if scenario in ratios.get(rival, ())
    )
    # Rounded, so that of two equal rivals it is always the first that is named.
    return max(meetings, key=lambda meeting: float(f"{meeting.times:.9g}"), default=None)


def are_twins(one: MechanismInfo, other: MechanismInfo) -> bool:
    """Whether two rows are settings, or versions, of one rule."""
    if one.rule and other.rule:
        return one.rule == other.rule
    # Older files record no class. There a preset is NAME-tuned, with the parameters of NAME.
    names = {(info.spec or info.name).partition(":")[0] for info in (one, other)}
    is_preset = len({name.removesuffix("-tuned") for name in names}) == 1
    return len(names) == 1 or (is_preset and one.parameters.keys() == other.parameters.keys())
