"""Tune built-ins with the boards' budget, and replace their rows of tuned.json.

python leaderboard/tune.py SUITE MECHANISM...
"""

import sys
from pathlib import Path

from incentive_arena import Tuned, load_rows, save_rows, tune

FILE = Path(__file__).with_name("tuned.json")
TRIALS = 120
FEWER_TRIALS = {"persuasion": 32}  # its rules have two parameters, and each setting is audited
SEEDS = {"wild": 16, "field": 8, "standard": 8, "persuasion": 256}


def replace_row(found: Tuned) -> None:
    rows = {str(row.label): row for row in [*load_rows(FILE), found.row]}
    save_rows(FILE, [rows[label] for label in sorted(rows)])


def main(suite: str, *names: str) -> None:
    labelled = {f"{name}@{suite}": name for name in names}
    trials = FEWER_TRIALS.get(suite, TRIALS)
    tune(labelled, suite=suite, trials=trials, seeds=SEEDS[suite], log=print, done=replace_row)


if __name__ == "__main__":
    main(*sys.argv[1:])
