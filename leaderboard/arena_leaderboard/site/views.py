"""The board at each price that the site offers, and what the site adds to its tables."""

from collections.abc import Sequence

import attrs

from arena_leaderboard.board import WORST, Board, board
from arena_leaderboard.rerun import commands
from arena_leaderboard.style import LogScale
from arena_leaderboard.tables import Cell, Column, Table
from incentive_arena import Results
from incentive_arena.support import DETAILS

PRICES = (0.0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0)


@attrs.frozen
class View:
    results: Results
    board: Board
    scale: LogScale
    commands: dict[str, str]

    @property
    def price(self) -> str:
        """With every digit, since it names the view in the page's address."""
        return repr(float(self.results.setup.price)).removesuffix(".0")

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


def at_each_price(results: Results) -> list[View]:
    own = results.setup.price
    prices = [own] if results.mechanisms[0].track == "advice" else sorted({own, *PRICES})
    rescored = (results if p == own else results.at_price(p) for p in prices)
    return [View(r, board(r, DETAILS), LogScale.of_scores(r), commands(r)) for r in rescored]


def shading(column: Column) -> list[str]:
    """A class for each score: the best, how near it is in tenths, or worse than random choice."""
    best = min((cell.value for cell in column.cells if cell.value is not None), default=0)

    def shade(score: float | None) -> str:
        if score is None:
            return "blank"
        near = f"s{int(10 * best / score) if score > best else 10}"
        return ("bad" if score > 1 else near) + " best" * (score == best)

    return [shade(cell.value) for cell in column.cells]


def winners(table: Table) -> dict[str, Sequence[tuple[str, float | None]]]:
    """For each row, the columns in which it is best, and how many times more the next one costs.

    The widest leads come first. A lead is None where there is no rival, or the best is free.
    """
    wins: dict[str, list[tuple[str, float | None]]] = {name: [] for name in table.names}
    for column in table.columns:
        scores = {
            n: c.value for n, c in zip(wins, column.cells, strict=True) if c.value is not None
        }
        order = sorted(scores.values())
        for name in (name for name, score in scores.items() if score == order[0]):
            lead = order[1] / order[0] if order[1:] and order[0] else None
            wins[name].append((column.title, lead))
    return {name: sorted(won, key=lambda w: -(w[1] or 0)) for name, won in wins.items() if won}


def _with_tuning(table: Table) -> Table:
    """A printed table leaves this column out where no row was tuned, to save room."""
    if any(column.title == "tuning" for column in table.columns):
        return table
    column = Column("tuning", [Cell("none", 0)] * len(table.names))
    return attrs.evolve(table, columns=[*table.columns, column])
