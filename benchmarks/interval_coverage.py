"""How often the 95% interval holds the true score, on heavy-tailed costs.

The truth is the score over a large population of seeds. Each trial draws a few of those seeds.
"""

import numpy as np
from tabulate import tabulate

from incentive_arena import compare
from incentive_arena.results.statistics import interval, score

TRIALS = 2000
SAMPLE_SIZES = (8, 16, 32, 256)
POPULATIONS = [
    ("no-compensation", {"scenarios": "paper", "seeds": 4096}),
    ("no-compensation", {"suite": "standard", "seeds": 1024}),
    ("ilinucb-infogap:width=0.01", {"scenarios": "paper", "seeds": 4096}),
]


def coverages(mechanism, where):
    results = compare(mechanism, first_seed=10**6, **where)
    cost = np.array([np.add(entry.regret, entry.compensation) for entry in results.entries])
    baseline = np.array([scenario.random_regret for scenario in results.scenarios])
    truth, rng = score(cost, baseline), np.random.default_rng(0)
    for size in SAMPLE_SIZES:
        samples = rng.integers(cost.shape[1], size=(TRIALS, size))
        low, high = np.array([interval(cost[:, s], baseline[:, s]) for s in samples]).T
        yield f"{np.mean((low <= truth) & (truth <= high)):.1%}"


if __name__ == "__main__":
    rows = [[f"`{m}` in `{next(iter(w.values()))}`", *coverages(m, w)] for m, w in POPULATIONS]
    print(tabulate(rows, ["", *(f"{size} seeds" for size in SAMPLE_SIZES)], "github"))
