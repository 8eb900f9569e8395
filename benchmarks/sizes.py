"""CPU time for a round of one run: every built-in in every game, and sizes from tiny to large."""

import time

import attrs
from tabulate import tabulate
from threadpoolctl import threadpool_limits

from arena_mechanisms import arena_compensation_policies
from arena_worlds import arena_suites
from incentive_arena import RunError, kernels, worlds
from incentive_arena.engine.ledger import tally
from incentive_arena.engine.playing import play

# Arms, system dimensions, seeds, rounds.
SIZES = [
    (10, 2, 1, 100_000),
    (10, 2, 128, 5000),
    (10, 1000, 64, 5000),
    (37, 11, 7, 30_000),
    (300, 60, 64, 2000),
    (300, 300, 16, 2000),
    (1000, 1000, 4, 4000),
    (3000, 700, 2, 1000),
    (10_000, 2, 4, 2000),
    (10_000, 100, 4, 500),
    (10_000, 1000, 1, 500),
]


def cost(policy, spec, seeds, horizon):
    """Microseconds for one batch in this process, drawing its worlds included."""
    scenario = attrs.evolve(worlds(spec, [])[0], horizon=horizon)
    started = time.process_time()
    try:
        tally(play(policy, scenario, range(5000, 5000 + seeds), None, [0, 0]), seeds, horizon)
    except RunError as error:
        if "not applicable" not in str(error):
            raise
        return None
    return 1e6 * (time.process_time() - started) / (seeds * horizon)


def show(headers, rows):
    print(tabulate(rows, headers, "github", floatfmt=".1f"), end="\n\n", flush=True)


if __name__ == "__main__":
    kernels.load()
    threadpool_limits(1)
    policies, games = arena_compensation_policies(), ["paper", *arena_suites()["field"].scenarios]
    rows = [[name, *(cost(p, game, 32, 2000) for game in games)] for name, p in policies.items()]
    show(["32 seeds of 2,000 rounds", *games], rows)
    rows = []
    for arms, dim, *batch in SIZES:
        spec = f"paper:arms={arms},system_dim={dim},user_dim={min(dim, 5)}"
        rows.append([arms, dim, *batch, cost(policies["ilinucb-infogap"], spec, *batch)])
    show(["arms", "dimensions", "seeds", "rounds", "Algorithm 1"], rows)
