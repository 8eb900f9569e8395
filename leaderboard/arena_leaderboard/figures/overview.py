"""The figure of `compare --plot` and of a published board: everything at a glance."""

import math

from matplotlib.axes import Axes

from arena_leaderboard.figures import panels
from arena_leaderboard.figures.marks import marks
from arena_leaderboard.figures.sheet import FAINT, Sheet, house_style, letter, longest, wrapped
from arena_leaderboard.wording import count, what_was_run, with_tolls
from incentive_arena import Results

MOST_CURVES = 12
"""With more scenarios than this, a grid of ratios takes the place of their curves."""

# In inches. Panels are placed by hand: a layout engine is slower, and not repeatable to the byte.
_WIDTH, _MARGIN, _LINE = 12.0, 0.25, 0.19
_CURVE_ROW, _GRID_ROW, _NAME = 2.9, 0.24, 3.34


@house_style()
def overview(results: Results, *, by_scenario: bool) -> Sheet:
    """Scores beside the Pareto plot, and below them, if asked for, each scenario."""
    scenarios = results.scenarios if by_scenario and results.ranking else ()
    as_grid = len(scenarios) > MOST_CURVES
    labels = {s.mechanism: wrapped(s.mechanism, _NAME) for s in results.ranking}
    notes = "\n".join(wrapped(note, 13.3) for note in _notes(results, len(scenarios)))
    names = letter() * max(12, longest(*labels.values()))
    across = 1 if len(scenarios) in (1, 3) else 2
    top_height = max(3.4, 0.5 + sum(0.12 + _LINE * (1 + x.count("\n")) for x in labels.values()))
    below = 0.55 + top_height + 0.75
    grid_height = _GRID_ROW * (len(scenarios) + 1)
    rest = 0.6 + grid_height + names if as_grid else _CURVE_ROW * math.ceil(len(scenarios) / across)
    height = below + rest + _LINE * (1 + notes.count("\n")) + 0.1
    figure = Sheet(_WIDTH, height)

    def axes(left: float, top: float, wide: float, high: float) -> Axes:
        box = (left / _WIDTH, 1 - (top + high) / height, wide / _WIDTH, high / height)
        return figure.add_axes(box)

    tracks = {standing.mechanism: standing.track for standing in results.ranking}
    large, small, key = marks(tracks, size=8), marks(tracks, size=4.5), 0.5 + names
    scores = axes(_MARGIN + key, 0.55, 6.3 - _MARGIN - key, top_height)
    panels.scores(scores, results, large, labels, key)
    tested = any(standing.low is not None for standing in results.ranking)
    scores.set_title("Score, with its 95% interval" if tested else "Score")
    scores.set_xlabel("lower is better; 1 is random choice")
    pareto = axes(7.45, 0.55, _WIDTH - 7.45 - _MARGIN - 0.1, top_height)
    panels.pareto(pareto, results, large)
    pareto.set_title("Regret against compensation")
    if pareto.get_legend_handles_labels()[0]:
        pareto.legend(fontsize=8, labelcolor=FAINT, borderpad=0, loc=(0.8, 1.015))

    if as_grid:
        rows = {s.name: wrapped(s.name, 4.8) for s in scenarios}
        left = _MARGIN + 0.1 + 0.85 * letter() * longest(*rows.values())
        grid = axes(left, below + 0.4, _WIDTH - _MARGIN - left, grid_height)
        panels.ratios(grid, results, large, labels, rows)
        grid.set_title("Cost in each scenario, over the regret of random choice")
    step = (_WIDTH - _MARGIN) / (2 * across)
    for i, scenario in enumerate(() if as_grid else scenarios):
        row, column = divmod(i, across)
        for j, total in enumerate(("regret", "compensation")):
            left, top = 0.8 + step * (2 * column + j), below + _CURVE_ROW * row + 0.45
            panel = axes(left, top, step - 0.8, _CURVE_ROW - 1.0)
            panels.curves(panel, results, small, scenario, total)
            if j == 0:
                panel.set_title(wrapped(scenario.name, 8.7 / across))
    figure.text(_MARGIN / _WIDTH, 0.12 / height, notes, size=9, color=FAINT, va="bottom")
    return figure


def _notes(results: Results, scenarios: int) -> list[str]:
    notes = [what_was_run(results)]
    if any(standing.low is None for standing in results.ranking):
        notes.append("There are too few seeds for intervals, and the order is untested.")
    for status in sorted({why.status for why in results.unranked.values()}):
        names = ", ".join(name for name, why in results.unranked.items() if why.status == status)
        notes.append(f"{status.replace('-', ' ').capitalize()}, and not drawn: {names}.")
    if tolled := with_tolls(results):
        notes.append(f"Compensation leaves out the tolls paid in {count(len(tolled), 'scenario')}.")
    if scenarios > MOST_CURVES:
        notes.append("Darker is costlier. `arena plot` draws the curves of any scenario.")
    elif scenarios:
        notes.append(
            "Curves are mean totals, with bands from the 10th to the 90th centile of runs. Marks "
            "are hollow on the no-gap track. A total of zero is not drawn."
        )
    return notes
