"""Time and peak memory of commands and their Python calls, many also at ten times the size.

    python benchmarks/commands.py [WORD]...

Each has a process of its own. Use an idle machine. Given words, it runs only the rows that contain
one. `results.json` selects all that share it.
"""

import multiprocessing
import statistics
import sys
import tempfile
from pathlib import Path

from measure import command_cost, process_cost
from ratings_load import Shape, write_ratings
from tabulate import tabulate
lazy import campaign

lazy from incentive_arena import Campaign, worlds

ALGORITHM_1 = "compare ilinucb-infogap --scenario paper --no-cache"
SWEEP = "sweep bonus-menu --scenario paper --horizon 1000 --seeds 8 --no-cache --vary"
TUNE = "tune bonus-menu --scenario paper --horizon 2000 --trials"
MARKET = "market:file=../ratings-1.csv,horizon=2000"
WIDTHS = [f"{0.01 * step:.2f}" for step in range(1, 101)]
RELEASED = (
    "no-compensation ilinucb-infogap ilinucb-infogap-tuned bonus-menu bonus-menu-tuned "
    "lints-infogap explore-then-commit ilinucb-nogap ilinucb-nogap-tuned lints-nogap "
    "wang-huang-ucb wang-huang-epsilon-greedy wang-huang-thompson"
)
SHORT = "'bonus-menu', scenarios='paper'"
# A command, its Python call if that is timed too, and how often to run each for the median.
# The commands share a folder and a store, in this order, and so do the calls.
COMMANDS = [
    ("--help", "arena", 3),
    ("compare --suite quick --no-cache", "arena.compare(suite='quick', cache=False)", 1),
    (f"compare {RELEASED} --suite quick --no-cache", None, 1),
    (f"compare {RELEASED} --out results.json", "arena.compare(THIRTEEN).save('results.json')", 1),
    (f"compare {RELEASED}", "arena.compare(THIRTEEN)", 3),
    ("publish results.json --to board", "boards.publish(['results.json'], 'board')", 1),
    ("plot results.json --panel scores --out scores.pdf", None, 1),
    (
        "plot results.json --out regret.pdf",
        "boards.plot(arena.Results.load('results.json'), panel='regret').savefig('regret.pdf')",
        1,
    ),
    ("verify results.json --sample 4", "arena.verify('results.json', sample=4)", 1),
    ("compare trial-auction --suite wild:draw=7", None, 1),
    ("compare bonus-menu --suite wild:draw=7", None, 1),
    ("compare trial-auction --suite field --first-seed 5000", None, 1),
    ("check trial-auction", "arena.check('trial-auction')", 1),
    ("trace ilinucb-infogap --out run.npz", "arena.trace('ilinucb-infogap').save('run.npz')", 3),
    ("trace ilinucb-infogap --out run.npz --horizon 100000", None, 1),
    (f"{TUNE} 48", f"arena.tune({SHORT}, horizon=2000, trials=48)", 1),
    (f"{TUNE} 480 --no-cache", None, 1),
    (
        f"{SWEEP} mechanism.width={','.join(WIDTHS[:10])}",
        f"arena.sweep({SHORT}, horizon=1000, seeds=8, cache=False, "
        "vary={'mechanism.width': [step / 100 for step in range(1, 11)]})",
        1,
    ),
    (f"{SWEEP} mechanism.width={','.join(WIDTHS)}", None, 1),
    ("audit warm-thompson --seeds 2000", "arena.audit('warm-thompson', seeds=2000)", 1),
    ("audit warm-thompson --seeds 20000", None, 1),
    ("bounds --seeds 2", None, 1),
    (f"decide {MARKET} --no-what-if", f"worlds.decide('{MARKET}', what_if=False)", 1),
    ("decide market:file=../ratings-10.csv,horizon=20000 --no-what-if", None, 1),
    ("campaign ../log-1.db --worth 5", "worlds.campaign_report('../log-1.db', worth=5)", 1),
    ("campaign ../log-10.db --worth 5", None, 1),
    (None, "arena.Campaign.open('../log-1.db').summary()", 1),
    (None, "arena.Campaign.open('../log-10.db').summary()", 1),
    (f"{ALGORITHM_1} --jobs 1 --seeds 64", None, 1),
    (f"{ALGORITHM_1} --jobs 1 --seeds 64 --horizon 100000", None, 1),
    (f"{ALGORITHM_1} --jobs 1 --seeds 640", None, 1),
    (f"{ALGORITHM_1} --jobs 2 --seeds 640", None, 1),
]
BEFORE_A_CALL = f"""
import incentive_arena as arena
lazy import arena_leaderboard as boards, arena_worlds as worlds
THIRTEEN = {RELEASED.split()}
"""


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


def call_cost(call, folder):
    return process_cost([sys.executable, "-c", BEFORE_A_CALL + call], folder)


if __name__ == "__main__":
    rows, words = [], sys.argv[1:] or [""]
    chosen = [each for each in COMMANDS if any(word in str(each[:2]) for word in words)]
    with tempfile.TemporaryDirectory() as folder:
        if "../" in str(chosen):
            # In a process of its own, since a child's peak memory starts from its parent's.
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                pool.apply(write_inputs, [Path(folder)])
        for command, call, repeats in chosen:
            for way, text, start in (command_cost, command, "arena "), (call_cost, call, ""):
                if text:
                    (own := Path(folder, way.__name__)).mkdir(exist_ok=True)
                    costs = [way(text, own) for _ in range(repeats)]
                    shown = text.replace("../", "").replace(RELEASED, "THIRTEEN")
                    shown = shown.replace(",".join(WIDTHS[2:-1]), "...")
                    medians = map(statistics.median, zip(*costs, strict=True))
                    rows.append([f"`{start}{shown}`", *medians])
                    print(*rows[-1], file=sys.stderr)
    headers = "command or call", "seconds", "CPU seconds", "peak MB"
    print(tabulate(rows, headers, "github", floatfmt=("", ".2f", ".2f", ".0f")))
