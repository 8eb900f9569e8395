"""Wall time and peak memory of whole commands. Run it on an idle machine."""

import statistics
import tempfile
from pathlib import Path

from measure import Cost, command_cost
from tabulate import tabulate

ALGORITHM_1 = "compare ilinucb-infogap --scenario paper --no-cache"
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
    ("verify {folder}/results.json --sample 4", 1),
    ("compare trial-auction --suite wild:draw=7", 1),
    ("compare bonus-menu --suite wild:draw=7", 1),
    ("compare trial-auction --suite field --first-seed 5000", 1),
    ("check trial-auction", 1),
    ("trace ilinucb-infogap --out {folder}/run.npz", 3),
    ("tune bonus-menu --scenario paper --horizon 2000 --trials 48", 1),
    (f"{ALGORITHM_1} --jobs 1 --seeds 64", 1),
    (f"{ALGORITHM_1} --jobs 1 --seeds 64 --horizon 100000", 1),
    (f"{ALGORITHM_1} --jobs 1 --seeds 640", 1),
    (f"{ALGORITHM_1} --jobs 2 --seeds 640", 1),
]

if __name__ == "__main__":
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for command, repeats in COMMANDS:
            costs = [
                command_cost(command.format(folder=folder), Path(folder)) for _ in range(repeats)
            ]
            cost = Cost(*map(statistics.median, zip(*costs, strict=True)))
            shown = command.replace("{folder}/", "").replace(RELEASED, "THIRTEEN")
            rows.append([f"`arena {shown}`", *cost])
    print(tabulate(rows, ["command", "seconds", "peak MB"], "github", floatfmt=("", ".2f", ".0f")))
