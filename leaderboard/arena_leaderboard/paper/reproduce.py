"""Section 5 of the paper: its figures, their data, and a verdict on each claim."""

import csv
import io
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import attrs

from arena_leaderboard.figures.sheet import Sheet, house_style
from arena_leaderboard.folder import require_replaceable, write_files
from arena_leaderboard.formats.sweeps import sweep_table
from arena_leaderboard.paper import drawing, experiments, series, verdicts
from arena_leaderboard.paper.claims import ClaimResult, findings
from arena_leaderboard.paper.experiments import WIDTHS, Runs, Size
from arena_leaderboard.paper.series import Series
from incentive_arena import InputError

KINDS = ("png", "svg", "pdf")
_FULL = Size()


@attrs.frozen
class _Plot:
    title: str
    lines: Callable[[Runs], Sequence[Series]]
    draw: Callable[[str, Sequence[Series]], Sheet] = drawing.curves

    def __call__(self, runs: Runs) -> tuple[bytes, Sheet]:
        """The data, and the figure."""
        lines = self.lines(runs)
        return _csv(series.rows(lines)), self.draw(self.title, lines)


def _figure_1c(runs: Runs) -> tuple[bytes, Sheet]:
    figure = drawing.dimensions("Figure 1(c): the size of the gap", runs.dimensions)
    return sweep_table(runs.dimensions, "csv").encode(), figure


_PLOTS: dict[str, Callable[[Runs], tuple[bytes, Sheet]]] = {
    "figure-1a": _Plot("Figure 1(a): regret", lambda runs: series.figure_1(runs, "regret")),
    "figure-1b": _Plot(
        "Figure 1(b): compensation", lambda runs: series.figure_1(runs, "compensation")
    ),
    "figure-1c": _figure_1c,
    "figure-2": _Plot("Figure 2: the system sees only the arms' indices", series.figure_2),
    "overtaking": _Plot(
        "Where Algorithm 1 overtakes paying nothing",
        lambda runs: [line for widths in WIDTHS for line in series.race(runs, widths)],
        drawing.race,
    ),
}


@attrs.frozen(repr=False)
class Reproduction:
    runs: Runs
    findings: tuple[ClaimResult, ...]

    def __repr__(self) -> str:
        return verdicts.text(self.runs, self.findings)


def reproduce(
    to: str | Path,
    *,
    format: str = "png",
    seeds: int = _FULL.seeds,
    horizon: int = _FULL.horizon,
    long_seeds: int = _FULL.long_seeds,
    long_horizon: int = _FULL.long_horizon,
    log: Callable[[str], None] = lambda line: None,
    **arguments: Any,
) -> Reproduction:
    """Play the experiments, and write the figures, data and verdicts into the folder `to`.

    Other arguments, such as `jobs`, go to `compare`. A claim that fails is a result, not an error.
    """
    if format not in KINDS:
        raise InputError(f"format must be one of {', '.join(KINDS)}, got {format!r}")
    size = Size(seeds=seeds, horizon=horizon, long_seeds=long_seeds, long_horizon=long_horizon)
    names = [f"{plot}.{kind}" for plot in _PLOTS for kind in (format, "csv")]
    names += ["verdicts.md", "verdicts.csv"]
    names += map(_results_file, ["dimensions", *experiments.plan(size)])
    require_replaceable(Path(to), names)

    runs = experiments.run(size, log, **arguments)
    found = Reproduction(runs, findings(runs))
    write_files(Path(to), files(found, format))
    return found


def files(found: Reproduction, format: str) -> dict[str, bytes]:
    contents = {
        _results_file(name): results.to_json().encode()
        for name, results in found.runs.results.items()
    }
    contents["verdicts.md"] = verdicts.markdown(found.runs, found.findings).encode()
    contents["verdicts.csv"] = _csv(verdicts.rows(found.findings))
    for name, plot in _PLOTS.items():
        with house_style():
            contents[f"{name}.csv"], figure = plot(found.runs)
        contents[f"{name}.{format}"] = figure.to_bytes(format)
    return contents


def _results_file(experiment: str) -> str:
    return f"runs-{experiment}.json"


def _csv(rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()
