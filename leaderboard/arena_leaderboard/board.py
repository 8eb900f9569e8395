"""The board as tables of plain text, which each format then escapes and lays out."""

import string
from collections.abc import Callable, Collection, Iterator, Sequence

import attrs

from arena_leaderboard.wording import TRACK_MEANINGS, failure, number, visible, what_was_run
from incentive_arena import MIN_SEEDS, TRACKS, Results, Standing


@attrs.frozen
class Cell:
    text: str
    value: float | None = None
    """What it sorts by, if that is not its text."""


@attrs.frozen
class Column:
    title: str
    cells: Sequence[Cell]
    numeric: bool = True


@attrs.frozen
class Table:
    """Some figures of one track. Every format puts the rank and the name before `columns`."""

    track: str
    subject: str
    standings: Sequence[Standing]
    columns: Sequence[Column]
    unranked: Sequence[tuple[str, str]] = ()
    """Each mechanism that failed, with where and why."""

    @property
    def title(self) -> str:
        about = self.subject or TRACK_MEANINGS[self.track]
        return f"{self.track.capitalize()} track: {about}"

    @property
    def all_columns(self) -> list[Column]:
        ranks = [standing.rank for standing in self.standings]
        places = [Cell(f"{r}{'=' * (ranks.count(r) > 1)}", i) for i, r in enumerate(ranks)]
        names = [Cell(visible(standing.mechanism)) for standing in self.standings]
        return [Column("rank", places, False), Column("mechanism", names, False), *self.columns]

    def texts(self, escape: Callable[[str], str] = str) -> tuple[list[str], list[list[str]]]:
        """The header and the rows."""
        columns = self.all_columns
        rows = zip(*(column.cells for column in columns), strict=True)
        return [escape(c.title) for c in columns], [[escape(c.text) for c in row] for row in rows]

    def alignments(self) -> list[str]:
        return ["right" if column.numeric else "left" for column in self.all_columns]

    def split(self, room: int, width: Callable[[Column], int]) -> list["Table"]:
        """Tables that share out the columns, so that those of each fit in `room`."""
        parts: list[list[Column]] = [[]]
        for column in self.columns:
            if parts[-1] and sum(map(width, [*parts[-1], column])) > room:
                parts.append([])
            parts[-1].append(column)
        return [attrs.evolve(self, columns=part) for part in parts]


@attrs.frozen
class Board:
    summary: str
    tables: Sequence[Table]
    notes: Sequence[str]


IN_DETAIL = "details"
BY_SCENARIO = "score in each scenario"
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
    return Board(what_was_run(results), tables, list(_notes(results, show)))


def detail_fields(show: Collection[str]) -> list[str]:
    return [field for detail, fields in DETAIL_FIELDS.items() if detail in show for field in fields]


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
    failed = sorted({entry.mechanism for entry in results.failures if entry.track == track})
    unranked = [(visible(name), visible(failure(results, name))) for name in failed]
    if standings or unranked:
        yield Table(track, "", standings, list(_main_columns(standings)), unranked)
    if standings and (fields := detail_fields(show)):
        yield Table(track, IN_DETAIL, standings, [_field(standings, name) for name in fields])
    if standings and "scenarios" in show:
        columns = [
            _numbers(visible(scenario.name), [s.by_scenario[scenario.name] for s in standings])
            for scenario in results.scenarios
        ]
        yield Table(track, BY_SCENARIO, standings, columns)


def _main_columns(standings: Sequence[Standing]) -> Iterator[Column]:
    yield _field(standings, "score")
    if any(s.low is not None for s in standings):
        spans = [Cell(f"{number(s.low)} to {number(s.high)}", s.low) for s in standings]
        yield Column("95% interval", spans)
    if any(groups := tie_groups(standings)):
        yield Column("ties", [Cell(letters) for letters in groups], numeric=False)
    yield _field(standings, "regret")
    yield _field(standings, "compensation")
    yield Column("Pareto", [Cell("yes" * s.pareto, -s.pareto) for s in standings], numeric=False)


def _field(standings: Sequence[Standing], name: str) -> Column:
    values = [getattr(standing, name) for standing in standings]
    if name.endswith("growth"):
        cells = [Cell("-" if value is None else f"{value:.2f}", value) for value in values]
        return Column(name.replace("_", " "), cells)
    return _numbers(name.replace("_", " "), values)


def _numbers(title: str, values: Sequence[float]) -> Column:
    return Column(title, [Cell(number(value), value) for value in values])


def _notes(results: Results, show: Collection[str]) -> Iterator[str]:
    if not results.ranking:
        return
    yield "Score: (regret + price x compensation) / the regret of random choice. Lower is better."
    yield "Regret and compensation are means for a run. Pareto: no rival is better on both."
    if results.ranking[0].low is None:
        yield f"With fewer than {MIN_SEEDS} seeds there is no interval, and the order is untested."
    elif any(standing.tied_with for standing in results.ranking):
        yield "Ties: these seeds cannot tell apart rows that share a letter. = marks a shared rank."
    yield from (note for detail, note in DETAIL_NOTES.items() if detail in show)
