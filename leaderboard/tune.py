"""Tune built-ins with the boards' budget, and keep their settings in tuned.json.

python leaderboard/tune.py SUITE MECHANISM...
"""

import sys
from pathlib import Path

from incentive_arena import Row, load_rows, save_rows, tune

FILE = Path(__file__).with_name("tuned.json")
TRIALS = 120
SEEDS = {"wild": 16, "field": 8, "standard": 8}


def main(suite: str, *names: str) -> None:
    for name in names:
        found = tune(name, suite=suite, trials=TRIALS, seeds=SEEDS[suite], log=print)
        row = Row(found.mechanism, f"{name}@{suite}", found.tuning, found.row.version)
        rows = {each.label: each for each in [*load_rows(FILE), row]}
        save_rows(FILE, sorted(rows.values(), key=lambda each: str(each.label)))
        print(f"{row.label}: {row.mechanism} scores {found.results.ranking[0].score:.3g}")


if __name__ == "__main__":
    main(*sys.argv[1:])
