"""The board at each price that the site offers, and what the site adds to its tables."""

import functools
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from markupsafe import Markup

from arena_leaderboard.board import BY_AXIS, BY_SCENARIO, WORST, Board, board
from arena_leaderboard.rerun import commands
from arena_leaderboard.site.rules import Rules
from arena_leaderboard.site.sentences import price_text, verdicts
from arena_leaderboard.style import LogScale
from arena_leaderboard.tables import Cell, Column, Table
from arena_leaderboard.wording import visible
from incentive_arena import Results
from incentive_arena.support import DETAILS, are_twins, combined

PRICES = (0.0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0)


@attrs.frozen
class View:
    """The board at one price, with one row for each rule or with every setting."""

    results: Results
    board: Board
    everything: Results
    commands: dict[str, str]
    verdicts: Sequence[Markup]
    of_rules: View | None = None
    """In a view of every setting, the view that says which rule wins and where."""

    @property
    def has_every_setting(self) -> bool:
        return self.of_rules is not None

    @property
    def price(self) -> str:
        return price_text(self.results.setup.price)

    @property
    def name(self) -> str:
        return f"{'settings' if self.has_every_setting else 'rules'}-{self.price}"

    @functools.cached_property
    def scale(self) -> LogScale:
        return LogScale.of_scores(self.results)

    @property
    def groups(self) -> list[Table]:
        """The scores from which the page says when to use what."""
        return self.tables(BY_AXIS) or self.tables(BY_SCENARIO)

    def tables(self, subject: str) -> list[Table]:
        found = [table for table in self.board.tables if table.subject == subject]
        return found if subject else [_with_tuning(self._with_worst(table)) for table in found]

    def _with_worst(self, ranking: Table) -> Table:
        """The page has room for that figure in the ranking too."""
        own = (table for table in self.tables(WORST) if table.track == ranking.track)
        worst = [column for table in own for column in table.columns if column.title == "worst"]
        titles = [column.title for column in ranking.columns]
        at = titles.index("regret")
        return attrs.evolve(ranking, columns=[*ranking.columns[:at], *worst, *ranking.columns[at:]])

    def winners(self, table: Table) -> dict[str, Sequence[tuple[str, float | None]]]:
        """For each row, the columns in which it is best, and how many times more the best other
        rule costs there. The widest leads come first. None is no rival, or a best that is free.
        """
        wins: dict[str, list[tuple[str, float | None]]] = {name: [] for name in table.names}
        twins = self._twins()
        for column in table.columns:
            cells = zip(wins, column.cells, strict=True)
            scores = {name: cell.value for name, cell in cells if cell.value is not None}
            best = min(scores.values(), default=0)
            for name in (name for name, score in scores.items() if score == best):
                others = [score for other, score in scores.items() if other not in twins[name]]
                wins[name].append((column.title, min(others) / best if others and best else None))
        return {name: sorted(won, key=lambda w: -(w[1] or 0)) for name, won in wins.items() if won}

    def scores(self, table: Table) -> dict[str, Any]:
        """What the script needs to score any group of scenarios."""
        floor, twins, rules = self.results.setup.floor, self._twins(), []
        for standing in table.standings:
            ratios = np.array([[standing.by_scenario[s.name] for s in self.results.scenarios]])
            rules.append(
                {
                    "name": visible(standing.mechanism),
                    "twins": [visible(name) for name in twins[standing.mechanism]],
                    "ratios": [float(f"{each:.6g}") for each in combined(ratios, floor)],
                }
            )
        return {"floor": floor, "rules": rules}

    def _twins(self) -> dict[str, list[str]]:
        rows = self.results.mechanisms
        return {row.name: [other.name for other in rows if are_twins(row, other)] for row in rows}


def at_each_price(results: Results, rules: Rules) -> list[View]:
    own, published, views = results.setup.price, rules.only(results), []
    for price in [own] if results.mechanisms[0].track == "advice" else sorted({own, *PRICES}):
        whole = results if price == own else results.at_price(price)
        shown = published if price == own else rules.only(whole)
        view = View(
            shown, board(shown, DETAILS), whole, commands(whole), verdicts(shown, published)
        )
        views.append(view)
        if rules.hides_rows:
            tables = board(whole, DETAILS)
            views.append(attrs.evolve(view, results=whole, board=tables, of_rules=view))
    return views


def shading(column: Column) -> list[str]:
    """A class for each score: the best, how near it is in tenths, or worse than random choice."""
    best = min((cell.value for cell in column.cells if cell.value is not None), default=0)

    def shade(score: float | None) -> str:
        if score is None:
            return "blank"
        near = f"s{int(10 * best / score) if score > best else 10}"
        return ("bad" if score > 1 else near) + " best" * (score == best)

    return [shade(cell.value) for cell in column.cells]


def _with_tuning(table: Table) -> Table:
    """A printed table leaves this column out where no row was tuned, to save room."""
    if any(column.title == "tuning trials" for column in table.columns):
        return table
    column = Column("tuning trials", [Cell("none", 0)] * len(table.names))
    return attrs.evolve(table, columns=[*table.columns, column])
