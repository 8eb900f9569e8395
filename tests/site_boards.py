"""Boards to open in a browser: the official ones, and made-up ones that have every feature."""

import functools
import math

import attrs

from boards import awkward_board, board
from helpers import ROOT
from incentive_arena import Results, Tuning
from incentive_arena.support import Curve

PUBLISHED = ROOT / "leaderboard" / "published"
OFFICIAL = {file.name.partition(".")[0]: file for file in sorted(PUBLISHED.glob("*.json.gz"))}

AXES = {
    "north": {"arms": "few", "noise": "loud"},
    "south": {"arms": "many", "noise": "loud"},
    "clicks": {"arms": "many", "noise": "quiet"},
}
FLOOR = 0.01
TOTALS = {
    "payer": (5, 15),
    "miser": (40, 0),
    "waster": (1188, 12428),
    "watcher": (20, 10),
    "insider": (2, 1),
    "insider-2": (3, 4),
    "picky": (1, 1),
    "broken": (50, 50),
} | {f"filler-{i}": (60 + i, 70 + i) for i in range(9)}


def full_board():
    """More rows than colours. Each has its `TOTALS` everywhere, but for the payer.

    In the north the payer has regret 65, and its first payments are tiny. The watcher was shown the
    price, the picky one cannot play `clicks`, and the broken one fails there.
    """
    results = board(TOTALS, scenarios=tuple(AXES), failing=["broken"], excused=["picky"])

    def changed(entry):
        if (entry.mechanism, entry.scenario) == ("payer", "north"):
            regret = tuple(13 * each for each in entry.regret)
            early = Curve(*[(0.0, 1e-5, 15.0)] * 3)
            entry = attrs.evolve(entry, regret=regret, compensation_curve=early)
        if entry.scenario == "south":
            entry = attrs.evolve(entry, own_totals={"unfairness": entry.compensation})
        return entry

    about = {
        "payer": {"tuning": Tuning(120, "other worlds")},
        "picky": {"tuning": Tuning(30, "its own world")},
        "watcher": {"shown_price": 1.0},
    }
    return Results(
        attrs.evolve(results.setup, floor=FLOOR),
        tuple(attrs.evolve(m, **about.get(m.name, {})) for m in results.mechanisms),
        tuple(attrs.evolve(s, axes=AXES[s.name]) for s in results.scenarios),
        tuple(map(changed, results.entries)),
    )


def board_of_twins():
    """Two rules in two settings each. The best row is a default that had far more design."""
    costs = {"ours": 5, "ours@trial": 10, "theirs": 60, "theirs@trial": 30, "no-compensation": 40}
    results = board({name: (cost, 0) for name, cost in costs.items()})

    def described(info):
        rule, tuned, _ = info.name.partition("@")
        designed = Tuning(20_000, "design worlds") if rule == "ours" else None
        origin = attrs.evolve(info.origin, distribution="incentive-arena")
        tuning = Tuning(120, "other worlds") if tuned else designed
        return attrs.evolve(info, rule=rule, tuning=tuning, origin=origin)

    return attrs.evolve(results, mechanisms=tuple(map(described, results.mechanisms)))


@functools.cache
def results_of(name):
    made_up = {
        "full": full_board,
        "plain": board,
        "twins": board_of_twins,
        "awkward": awkward_board,
        "few": lambda: board(seeds=2, price=0.3),
        "failed": lambda: board({"x": (1, 1)}, scenarios=("north",), failing=["x"]),
    }
    return made_up[name]() if name in made_up else Results.load(OFFICIAL[name])


def score(results, mechanism, price, scenarios=None):
    """From the runs' totals, without the library's statistics."""
    random = {s.name: sum(s.random_regret) for s in results.scenarios}
    floor = results.setup.floor
    logs = [
        math.log(floor + (sum(e.regret) + price * sum(e.compensation)) / random[e.scenario])
        for e in results.entries
        if e.mechanism == mechanism and e.scenario in (scenarios or random)
    ]
    return math.exp(sum(logs) / len(logs)) - floor
