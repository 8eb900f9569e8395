"""Wall time and peak memory of whole commands. Run it on an idle machine."""

import statistics
import tempfile
from pathlib import Path

from measure import Cost, command_cost
from tabulate import tabulate

ALGORITHM_1 = "compare ilinucb-infogap --scenario paper --no-cache"
# A command, and how often to run it for the median. They share a store, in this order.
COMMANDS = [
    ("--help", 9),
    ("list", 5),
    ("compare --suite quick --no-cache", 3),
    ("compare --out {folder}/results.json", 1),
    ("compare", 5),
    ("compare --price 2 --format json", 3),
    ("publish {folder}/results.json --to {folder}/board", 1),
    ("verify {folder}/results.json --sample 4", 1),
    ("check bonus-menu-tuned", 1),
    ("trace ilinucb-infogap --out {folder}/run.npz", 3),
    (f"{ALGORITHM_1} --jobs 1 --seeds 64", 3),
    (f"{ALGORITHM_1} --jobs 1 --seeds 64 --horizon 100000", 1),
    (f"{ALGORITHM_1} --jobs 1 --seeds 640", 1),
    (f"{ALGORITHM_1} --jobs 1 --seeds 1280", 1),
    (f"{ALGORITHM_1} --jobs 2 --seeds 1280", 1),
    ("compare ilinucb-infogap --scenario paper-indices:arms=10000 --horizon 1000 --jobs 1", 1),
]

if __name__ == "__main__":
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for command, repeats in COMMANDS:
            costs = [
                command_cost(command.format(folder=folder), Path(folder)) for _ in range(repeats)
            ]
            cost = Cost(*map(statistics.median, zip(*costs, strict=True)))
            rows.append([f"`arena {command.replace('{folder}/', '')}`", *cost])
    print(tabulate(rows, ["command", "seconds", "peak MB"], "github", floatfmt=("", ".2f", ".0f")))
