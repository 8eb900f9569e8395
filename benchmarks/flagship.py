"""Measures `bonus-menu-tuned` against the paper's tuned algorithms.

python benchmarks/flagship.py [RATINGS.csv]
"""

import sys

import numpy as np
from tabulate import tabulate

from incentive_arena import compare

FLAGSHIP, GAP, NO_GAP = "bonus-menu-tuned", "ilinucb-infogap-tuned", "ilinucb-nogap-tuned"
MECHANISMS = [FLAGSHIP, GAP, NO_GAP]


def play(**options):
    results = compare(MECHANISMS, progress=sys.stderr.isatty(), **options)
    if results.failures:
        sys.exit(results.failures[0].error)
    return results


def row(label, values):
    ours, gap, no_gap = (values[mechanism] for mechanism in MECHANISMS)
    return [label, ours, gap, no_gap, ours / gap, ours / no_gap]


def cost_rows(results):
    for scenario in results.scenarios:
        entries = [entry for entry in results.entries if entry.scenario == scenario.name]
        costs = {e.mechanism: np.mean(e.regret) + np.mean(e.compensation) for e in entries}
        yield row(scenario.name, costs)


def main(ratings=None):
    suite = play(suite="standard", seeds=256)
    rows = [*cost_rows(suite), row("score", {s.mechanism: s.score for s in suite.ranking})]
    rows += cost_rows(play(scenarios=["paper:horizon=1000", "paper:noise=0.01"], seeds=256))
    rows += cost_rows(play(scenarios="paper:horizon=100000", seeds=128))
    if ratings:
        rows += cost_rows(play(scenarios={"ratings": f"ratings:file={ratings}"}, seeds=256))
    headers = ["", *MECHANISMS, "over infogap", "over nogap"]
    print(tabulate(rows, headers, tablefmt="github", floatfmt=".4g"))


if __name__ == "__main__":
    main(*sys.argv[1:])
