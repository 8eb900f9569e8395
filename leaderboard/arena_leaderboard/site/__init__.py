"""The site: one page that holds its own style, script and data.

Every table is rendered here, once for each price on a grid, so the script computes no statistic.
"""

import functools
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import jinja2
from markupsafe import Markup

from arena_leaderboard import rerun, wording
from arena_leaderboard.board import BY_SCENARIO, DETAIL_FIELDS, DETAIL_NOTES, IN_DETAIL, board
from arena_leaderboard.style import LogScale, colours
from incentive_arena import TRACKS, Results, ScenarioInfo

PRICES = (0.0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0)
_SHOWN = ("scenarios", *DETAIL_FIELDS)
_TOTALS = ("regret", "compensation")


def page(results: Results, downloads: Sequence[str]) -> str:
    prices = sorted({*PRICES, results.setup.price})
    rescored = [results if p == results.setup.price else results.at_price(p) for p in prices]
    places = {standing.mechanism: i for i, standing in enumerate(results.ranking)}
    mechanisms = sorted(results.mechanisms, key=lambda info: places.get(info.name, len(places)))
    ids = {info.name: i for i, info in enumerate(mechanisms)}
    tracks = [track for track in TRACKS if any(s.track == track for s in results.ranking)]
    return _template().render(
        results=results,
        views=[
            {"price": p, "board": board(r, _SHOWN), "scale": LogScale.of_scores(r)}
            for p, r in zip(prices, rescored, strict=True)
        ],
        published=prices.index(results.setup.price),
        mechanisms=mechanisms,
        ids=ids,
        colours=colours(results),
        tracks=tracks,
        downloads=downloads,
        charts={track: _track(results, track, ids) for track in tracks},
    )


@functools.cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: wording.visible(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals |= {
        "wording": wording,
        "command": rerun.command,
        "heat": _heat,
        "breakable": _breakable,
        "BY_SCENARIO": BY_SCENARIO,
        "IN_DETAIL": IN_DETAIL,
        "DETAIL_NOTES": DETAIL_NOTES.values(),
    }
    return environment.get_template("page.html")


def _heat(ratio: float) -> int:
    """From 100, a thousand times better than random choice, through 0 to -100, far worse."""
    power = math.log10(max(ratio, 1e-3))
    return round(-100 * (power / 3 if power < 0 else min(power / 2, 1)))


def _breakable(name: str) -> Markup:
    """Lets a narrow column wrap a name between its parameters."""
    return Markup("<wbr>").join(re.split(r"(?<=[:,])", name))


def _track(results: Results, track: str, ids: Mapping[str, int]) -> dict[str, Any]:
    """What the script draws of one track."""
    standings = [standing for standing in results.ranking if standing.track == track]
    colour, names = colours(results), [standing.mechanism for standing in standings]
    return {
        "mechanisms": [
            {
                "id": ids[s.mechanism],
                "name": wording.visible(s.mechanism),
                "colour": colour[s.mechanism],
                "pareto": s.pareto,
                "regret": _short(s.regret),
                "compensation": _short(s.compensation),
            }
            for s in standings
        ],
        "axes": {t: _axis(LogScale.around(getattr(s, t) for s in standings)) for t in _TOTALS},
        "scenarios": [_curves(results, scenario, names) for scenario in results.scenarios],
    }


def _curves(results: Results, scenario: ScenarioInfo, names: Sequence[str]) -> dict[str, Any]:
    found = {entry.mechanism: entry for entry in results.entries if entry.scenario == scenario.name}
    axes = {"round": _axis(LogScale.of_rounds(scenario.checkpoints[-1]))}
    chart: dict[str, Any] = {"rounds": scenario.checkpoints, "axes": axes}
    for total in _TOTALS:
        curves = [getattr(found[name], f"{total}_curve") for name in names]
        axes[total] = _axis(LogScale.of_curves(curves))
        chart[total] = [
            {line: [_short(value) for value in values] for line, values in attrs.asdict(c).items()}
            for c in curves
        ]
    return chart


def _axis(scale: LogScale) -> dict[str, Any]:
    return attrs.asdict(scale) | {"ticks": list(scale.ticks.items())}


def _short(value: float) -> float:
    return float(f"{value:.4g}")
