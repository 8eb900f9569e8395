"""Time and peak memory of whole commands, many also at ten times the size. Use an idle machine.

    python benchmarks/commands.py [WORD]...

Given words, it runs only the commands that contain one. `results.json` selects all that share it.
"""

import multiprocessing
import statistics
import sys
import tempfile
from pathlib import Path

from measure import Cost, command_cost
from ratings_load import Shape, write_ratings
from tabulate import tabulate
lazy import campaign

lazy from incentive_arena import Campaign, worlds

ALGORITHM_1 = "compare ilinucb-infogap --scenario paper --no-cache"
SWEEP = "sweep bonus-menu --scenario paper --horizon 1000 --seeds 8 --no-cache --vary"
WIDTHS = [f"{0.01 * step:.2f}" for step in range(1, 101)]
RELEASED = (
    "no-compensation ilinucb-infogap ilinucb-infogap-tuned bonus-menu bonus-menu-tuned "
    "lints-infogap explore-then-commit ilinucb-nogap ilinucb-nogap-tuned lints-nogap "
    "wang-huang-ucb wang-huang-epsilon-greedy wang-huang-thompson"
)
# A command, and how often to run it for the median. They share a store, in this order.
COMMANDS = [
    ("--help", 5),
    ("compare --suite quick --no-cache", 3),
    (f"compare {RELEASED} --suite quick --no-cache", 3),
    (f"compare {RELEASED} --out {{folder}}/results.json", 1),
    (f"compare {RELEASED}", 3),
    ("publish {folder}/results.json --to {folder}/board", 1),
    ("plot {folder}/results.json --panel scores --out {folder}/scores.pdf", 1),
    ("plot {folder}/results.json --out {folder}/regret.pdf", 1),
    ("verify {folder}/results.json --sample 4", 1),
    ("compare trial-auction --suite wild:draw=7", 1),
    ("compare bonus-menu --suite wild:draw=7", 1),
    ("compare trial-auction --suite field --first-seed 5000", 1),
    ("check trial-auction", 1),
    ("trace ilinucb-infogap --out {folder}/run.npz", 3),
    ("trace ilinucb-infogap --out {folder}/run.npz --horizon 100000", 1),
    ("tune bonus-menu --scenario paper --horizon 2000 --trials 48", 1),
    ("tune bonus-menu --scenario paper --horizon 2000 --trials 480 --no-cache", 1),
    *((f"{SWEEP} mechanism.width={','.join(WIDTHS[:points])}", 1) for points in (10, 100)),
    *((f"audit warm-thompson --seeds {runs}", 1) for runs in (2000, 20_000)),
    ("bounds --seeds 2", 1),
    ("decide market:file={folder}/ratings-1.csv,horizon=2000 --no-what-if", 1),
    ("decide market:file={folder}/ratings-10.csv,horizon=20000 --no-what-if", 1),
    *((f"campaign {{folder}}/log-{size}.db --worth 5", 1) for size in (1, 10)),
    (f"{ALGORITHM_1} --jobs 1 --seeds 64", 1),
    (f"{ALGORITHM_1} --jobs 1 --seeds 64 --horizon 100000", 1),
    (f"{ALGORITHM_1} --jobs 1 --seeds 640", 1),
    (f"{ALGORITHM_1} --jobs 2 --seeds 640", 1),
]


def write_log(path, rounds):
    (world,) = worlds("paper:arms=100,system_dim=5", [0])[1]
    arms = {str(arm): features for arm, features in enumerate(world.system_features)}
    terms = {"horizon": rounds, "public": {"raters": [0, 50] * 50}}
    with Campaign.create(path, "pilot", arms=arms, **terms) as live:
        campaign.lengthen(live, campaign.outcomes(world), rounds)


def write_inputs(folder):
    for size in (1, 10):
        write_ratings(folder / f"ratings-{size}.csv", Shape(100_000, 300 * size), 100_000 * size)
        write_log(folder / f"log-{size}.db", 5000 * size)


if __name__ == "__main__":
    rows, words = [], sys.argv[1:] or [""]
    chosen = [each for each in COMMANDS if any(word in each[0] for word in words)]
    with tempfile.TemporaryDirectory() as folder:
        if any(command.startswith(("decide", "campaign")) for command, _ in chosen):
            # In a process of its own, since a child's peak memory starts from its parent's.
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                pool.apply(write_inputs, [Path(folder)])
        for command, repeats in chosen:
            costs = [
                command_cost(command.format(folder=folder), Path(folder)) for _ in range(repeats)
            ]
            cost = Cost(*map(statistics.median, zip(*costs, strict=True)))
            shown = command.replace("{folder}/", "").replace(RELEASED, "THIRTEEN")
            rows.append([f"`arena {shown.replace(','.join(WIDTHS[2:-1]), '...')}`", *cost])
            print(*rows[-1], file=sys.stderr)
    headers = "command", "seconds", "CPU seconds", "peak MB"
    print(tabulate(rows, headers, "github", floatfmt=("", ".2f", ".2f", ".0f")))
