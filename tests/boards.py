"""Results documents whose scores can be worked out by hand, for the tests of publishing."""

import attrs
import numpy as np

from incentive_arena import Results
from incentive_arena.support import Curve, Entry, MechanismInfo, Origin, ScenarioInfo, Setup

ORIGIN = Origin("some-plugin", "1.10", {"some_plugin": "ab" * 32}, {"numpy": "2.2"}, {})
RANDOM_REGRET = 100.0

# Regret and compensation of a run. At price 1 the scores are 0.2, 0.4, 0.5 and 0.03.
PLAIN = {"payer": (5, 15), "miser": (40, 0), "waster": (20, 30), "insider": (2, 1)}
AWKWARD = [
    "pipe|bar\nline",
    "</script><script>window.hacked=1</script>",
    "<img src=x onerror=window.hacked=1>&amp;",
    "a_b 5% & $x^2$ #{~}\\input{x}",
    '=HYPERLINK("x","y")',
    "激励 Привет é ą",
    "1.10",
    "*[link](x)* `code` --'",
    "\x1b[31mred\u202e",
]


def board(totals=PLAIN, *, seeds=8, scenarios=("north", "south"), failing=(), excused=(), **setup):
    """Each run is within 10% of `totals`, and each mean is exact if `seeds` is even.

    Names that start with "insider" are on the no-gap track. `failing` fail in the last scenario,
    and `excused` are not applicable there.
    """
    played = tuple(range(seeds))
    luck = np.resize([0.9, 1.1], seeds)
    tracks = {name: "no-gap" if name.startswith("insider") else "gap" for name in totals}

    def curve(total):
        mean = np.array([0.01, 0.1, 1.0]) * total
        return Curve(*(tuple((mean * scale).tolist()) for scale in (1, 0.9, 1.1)))

    def entry(name, scenario):
        if name in failing and scenario == scenarios[-1]:
            return Entry(name, scenario, tracks[name], "failed", "seed 3: ValueError: boom", played)
        if name in excused and scenario == scenarios[-1]:
            return Entry(name, scenario, tracks[name], "not-applicable", "no delay", played)
        regret, paid = totals[name]
        runs = (tuple((luck * total).tolist()) for total in (regret, paid, paid / 2))
        counts = (9,) * seeds, (7,) * seeds
        heading = name, scenario, tracks[name], "ok", None, played
        return Entry(*heading, *runs, *counts, curve(regret), curve(paid))

    baseline = (RANDOM_REGRET,) * seeds
    return Results(
        attrs.evolve(Setup("trial", 1, played, None, None, 1.0), **setup),
        tuple(
            MechanismInfo(name, name, tracks[name], f"About {name}.", {"label": name}, ORIGIN)
            for name in totals
        ),
        tuple(
            ScenarioInfo(name, name, "A place.", {"arms": 5}, ORIGIN, (), (1, 10, 100), baseline)
            for name in scenarios
        ),
        tuple(entry(name, scenario) for name in totals for scenario in scenarios),
    )


def awkward_board():
    """Names that are markup somewhere, in the order of `AWKWARD`, and one that failed."""
    totals = {name: (2 * i + 1, i) for i, name in enumerate([*AWKWARD, "<b>broken_$"])}
    return board(
        totals, scenarios=(AWKWARD[3], AWKWARD[1]), failing=["<b>broken_$"], suite="<i>$_激"
    )
