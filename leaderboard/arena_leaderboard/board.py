"""What the board shows: its tables and its notes, the same in every format."""

import statistics
import string
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence

import attrs
from wcwidth import width

from arena_leaderboard.audits import AUDIT_NOTE, audit_columns, audited_rows
from arena_leaderboard.tables import Cell, Column, Table
from arena_leaderboard.wording import (
    number,
    short_names,
    visible,
    what_is_counted,
    what_was_run,
    with_tolls,
)
from incentive_arena import Results, Tuning
from incentive_arena.support import DETAILS, MIN_SEEDS, TRACKS, Ratio, Standing


@attrs.frozen
class Board:
    summary: str
    tables: Sequence[Table]
    notes: Sequence[str]
    key: Sequence[str]
    """Those of the notes without which the marks in a ranking cannot be read."""

    @property
    def printed(self) -> list[Table]:
        """The tables as a page that cannot scroll should have them."""
        return [page for table in self.tables for page in table.for_print()]


IN_DETAIL = "details"
WORST = "each row's worst scenario"
AUDITS = "each row's audits"
BY_SCENARIO = "score in each scenario"
INTERVALS = "95% interval in each scenario"
BY_AXIS = "score along each axis"
OWN_TOTALS = "the scenarios' own totals, as means for a run"
DETAIL_FIELDS = {
    "worst-tenth": ("worst_tenth",),
    "refusals": ("refusals",),
    "overpayment": ("overpayment",),
    "growth": ("regret_growth", "compensation_growth"),
}
"""The fields of a standing that each detail adds."""
DETAIL_NOTES = {
    "worst-tenth": "Worst tenth: the score of the costliest tenth of each scenario's runs.",
    "refusals": "Refusals: rounds of a run in which the user turned an offer down.",
    "overpayment": "Overpayment: what a run paid beyond the least that would have moved the user.",
    "growth": "Growth: the exponent of the mean curve late in the run; 1 is linear, 0 is flat.",
}


def board(results: Results, show: Collection[str] = ()) -> Board:
    tables = [table for track in TRACKS for table in _tables(results, track, show)]
    return Board(what_was_run(results), tables, list(_notes(results, show)), list(_key(results)))


def detail_fields(show: Collection[str]) -> list[str]:
    return [field for detail, fields in DETAIL_FIELDS.items() if detail in show for field in fields]


def axis_values(results: Results) -> dict[tuple[str, str], int]:
    """How many scenarios have each value of an axis, with those of one axis together."""
    pairs = [pair for scenario in results.scenarios for pair in scenario.axes.items()]
    axes = [axis for axis, _ in pairs]
    counts = Counter(pairs)
    return {p: counts[p] for p in sorted(counts, key=lambda p: (axes.index(p[0]), p[1]))}


def own_totals(results: Results) -> dict[tuple[str, str], dict[str, float]]:
    """For each scenario and total of its own, each mechanism's mean for a run."""
    means: dict[tuple[str, str], dict[str, float]] = {}
    for entry in results.entries:
        for name, values in entry.own_totals.items():
            means.setdefault((entry.scenario, name), {})[entry.mechanism] = statistics.fmean(values)
    return means


def tie_groups(standings: Sequence[Standing]) -> list[str]:
    """Letters for each row, such that two rows share one exactly if they are tied.

    Ranks alone cannot say this: A may be tied with B, and B with C, while A beats C.
    """
    tied = {standing.mechanism: set(standing.tied_with) for standing in standings}
    groups: list[set[str]] = []
    for first in tied:
        for second in tied:
            if second in tied[first] and not any({first, second} <= group for group in groups):
                groups.append({first, second})
                for other in tied:
                    if groups[-1] <= tied[other]:
                        groups[-1].add(other)
    labels = [f"{string.ascii_lowercase[i % 26]}{i // 26 or ''}" for i in range(len(groups))]
    return [
        "".join(label for label, group in zip(labels, groups, strict=True) if name in group)
        for name in tied
    ]


def _tables(results: Results, track: str, show: Collection[str]) -> Iterator[Table]:
    standings = [standing for standing in results.ranking if standing.track == track]
    tracks = {info.name: info.track for info in results.mechanisms}
    others = [name for name in results.unranked if tracks[name] == track]
    if not (standings or others):
        return
    reasons = [(visible(name), visible(results.unranked[name].reason)) for name in others]
    columns = [*_main_columns(results, standings), *_tuning_column(results, standings)]
    yield Table(track, "", standings, columns, reasons)
    if audited := audited_rows(results):
        partial = [name for name in others if name in audited]
        table = Table(track, AUDITS, standings, [], partial=partial)
        yield attrs.evolve(table, columns=audit_columns(results, table.names))
    if _shows_worst(results, standings):
        yield Table(track, WORST, standings, list(_worst_columns(results, standings)))
    if standings and (fields := detail_fields(show)):
        yield Table(track, IN_DETAIL, standings, [_field(standings, name) for name in fields])
    if standings and "axes" in show and (pairs := axis_values(results)):
        columns = [
            _numbers(visible(f"{axis}: {value}"), [s.by_axis[axis][value] for s in standings])
            for axis, value in pairs
        ]
        yield Table(track, BY_AXIS, standings, columns)

    partial = [name for name in others if name in results.comparable_ratios]
    table = Table(track, "", standings, [], partial=partial)
    # A mechanism that cannot play every scenario has no other figures to show.
    excused = any(entry.mechanism in table.partial for entry in results.not_applicable)
    if table.names:
        yield from _scenario_tables(results, table, [*show, *["scenarios"] * excused])


def _scenario_tables(results: Results, table: Table, show: Collection[str]) -> Iterator[Table]:
    shared, titles = short_names(results)
    table = attrs.evolve(table, caption=f" of {shared[:-1]}" if shared else "")
    excused = {(entry.mechanism, entry.scenario) for entry in results.not_applicable}

    def column(title: str, scenario: str, cells: Mapping[str, Cell]) -> Column:
        blanks = {n: Cell("n/a" if (n, scenario) in excused else "-") for n in table.names}
        return Column(title, [cells.get(name, blank) for name, blank in blanks.items()])

    def ratios(scenario: str) -> Iterator[tuple[str, Ratio]]:
        return ((name, row[scenario]) for name, row in results.ratios.items() if scenario in row)

    if "scenarios" in show:
        columns = [
            column(t, s, {n: _number(r.value) for n, r in ratios(s)}) for s, t in titles.items()
        ]
        yield attrs.evolve(table, subject=BY_SCENARIO, columns=columns)
    if "intervals" in show and len(results.setup.seeds) >= MIN_SEEDS:
        columns = [column(t, s, {n: _span(r) for n, r in ratios(s)}) for s, t in titles.items()]
        yield attrs.evolve(table, subject=INTERVALS, columns=columns)
    if "totals" in show and (totals := own_totals(results)):
        columns = [
            column(f"{visible(total)} in {titles[s]}", s, {n: _number(m) for n, m in means.items()})
            for (s, total), means in totals.items()
        ]
        yield attrs.evolve(table, subject=OWN_TOTALS, columns=columns)


def _shows_worst(results: Results, standings: Sequence[Standing]) -> bool:
    return len(results.scenarios) > 1 and any(standing.worst_scenario for standing in standings)


def _worst_columns(results: Results, standings: Sequence[Standing]) -> Iterator[Column]:
    shared, titles = short_names(results)
    found = [standing.worst_scenario for standing in standings]
    yield _field(standings, "score")
    yield Column("worst", [_number(each.times) if each else Cell("-") for each in found])
    scenarios = [_name(titles[each.scenario] if each else "-") for each in found]
    yield Column("scenario" + f" of {_name(shared[:-1]).text}" * bool(shared), scenarios, False)
    rivals = [_name(visible(each.rival) if each else "-") for each in found]
    yield Column("best rival", rivals, numeric=False)


def _name(text: str) -> Cell:
    """Cut in the middle if it is too long for a cell, since names differ at either end."""
    return Cell(text if width(text) <= 50 else f"{text[:11]}...{text[-14:]}")


def _main_columns(results: Results, standings: Sequence[Standing]) -> Iterator[Column]:
    yield _field(standings, "score")
    if any(s.low is not None for s in standings):
        yield Column("95% interval", [_span(standing) for standing in standings])
    if any(groups := tie_groups(standings)):
        yield Column("ties", [Cell(letters) for letters in groups], numeric=False)
    yield _field(standings, "regret")
    yield _field(standings, "compensation")
    if with_tolls(results):
        yield _field(standings, "money_paid")
    yield Column("Pareto", [Cell("yes" * s.pareto, -s.pareto) for s in standings], numeric=False)


def _tuning_column(results: Results, standings: Sequence[Standing]) -> Iterator[Column]:
    tunings, marks = {m.name: m.tuning for m in results.mechanisms}, _tuning_marks(results)
    if marks:
        found = (tunings[standing.mechanism] for standing in standings)
        cells = [Cell(marks[t], t.trials) if t else Cell("none", 0) for t in found]
        yield Column("tuning trials", cells)


def _tuning_marks(results: Results) -> dict[Tuning, str]:
    """The trials of each tuning, with a number if they alone would not say which it is."""
    tunings = sorted({m.tuning for m in results.mechanisms if m.tuning}, key=attrs.astuple)
    trials = [tuning.trials for tuning in tunings]
    alike = len(set(trials)) < len(trials)
    return {t: f"{t.trials:,}" + f" ({i})" * alike for i, t in enumerate(tunings, start=1)}


def _field(standings: Sequence[Standing], name: str) -> Column:
    values = [getattr(standing, name) for standing in standings]
    if name.endswith("growth"):
        cells = [Cell("-" if value is None else f"{value:.2f}", value) for value in values]
        return Column(name.replace("_", " "), cells)
    return _numbers(name.replace("_", " "), values)


def _numbers(title: str, values: Sequence[float]) -> Column:
    return Column(title, [_number(value) for value in values])


def _number(value: float) -> Cell:
    return Cell(number(value), value)


def _span(estimate: Standing | Ratio) -> Cell:
    return Cell(f"{number(estimate.low)} to {number(estimate.high)}", estimate.low)


def _notes(results: Results, show: Collection[str]) -> Iterator[str]:
    if not results.ratios:
        return
    yield from _score_notes(results)
    if audited_rows(results):
        yield AUDIT_NOTE
    yield from _key(results)
    if not _tuning_marks(results):
        yield "Tuning: none is recorded for any row."
    if "intervals" in show and len(results.setup.seeds) >= MIN_SEEDS:
        yield "One scenario's interval is too short if these seeds missed a rare, costly run."
    if results.not_applicable:
        yield "Not applicable (n/a) is no failure, but only a row that plays everywhere is ranked."
    yield from (note for detail, note in DETAIL_NOTES.items() if detail in show)
    if set(show) != set(DETAILS):  # whoever asks for everything is not waiting for these
        if "axes" in show and not axis_values(results):
            yield "These scenarios have no axes."
        if "totals" in show and not own_totals(results):
            yield "These scenarios have no totals of their own."


def _key(results: Results) -> Iterator[str]:
    if len(results.setup.seeds) < MIN_SEEDS:
        yield f"With fewer than {MIN_SEEDS} seeds there is no interval, and the order is untested."
    elif any(standing.tied_with for standing in results.ranking):
        yield "Ties: these seeds cannot tell apart rows that share a letter. = marks a shared rank."
    if marks := _tuning_marks(results):
        yield "Tuning trials: how many tries went into choosing a row's parameters."
        yield from (f"Rows marked {m} were tuned on {visible(t.on)}." for t, m in marks.items())


def definitions(results: Results) -> Iterator[str]:
    """What a reader must know before the first figure."""
    yield what_is_counted(with_tolls(results))
    ratio = "(regret + price x compensation) / the regret of random choice"
    scenarios, floor = len(results.scenarios), results.setup.floor
    if scenarios > 1:
        shifted = f", with {floor:g} added to each before and taken off after" if floor else ""
        ratio = f"the geometric mean over {scenarios:,} scenarios of {ratio} in each{shifted}"
    yield f"Score: {ratio}. Lower is better, and 1 is no better than random choice."


def _score_notes(results: Results) -> Iterator[str]:
    yield from definitions(results)
    scenarios = len(results.scenarios)
    plain = ", so the costliest scenarios lead them and their sum need not follow the rank"
    yield (
        f"The regret and compensation columns are plain means for a run{plain * (scenarios > 1)}. "
        "Pareto: no rival is better on both."
    )
    if _shows_worst(results, results.ranking):
        floor = f", with {results.setup.floor:g} added to both" * bool(results.setup.floor)
        nothing = (
            "Paying nothing is among the rivals."
            if results.paying_nothing
            else "No row here pays nothing; add no-compensation to see whether paying does harm."
        )
        yield (
            f"Worst: a row's score over its best rival's, in the scenario where that is highest"
            f"{floor}. Other settings of the same rule are no rivals. {nothing}"
        )
