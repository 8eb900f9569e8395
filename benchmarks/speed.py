"""CPU time for a round of one run, beside three bandit libraries, on one core.

A peer runs one learner for one seed. The arena runs two, the system's and the user's, checks each
offer and keeps the accounts, and it shares Python's overhead among the seeds of a batch.
"""

import statistics
import time

import numpy as np
from measure import round_cost
from peers import PEERS
from tabulate import tabulate
from threadpoolctl import threadpool_info, threadpool_limits

from incentive_arena import worlds

CASES = [
    ("ilinucb-infogap", 100, 100, 10_000),
    ("ilinucb-infogap", 100, 5, 10_000),
    ("ilinucb-infogap", 1000, 50, 3000),
    ("pay-the-width", 100, 100, 3000),
]
ONE_SEED_ROUNDS = 20_000  # enough to outweigh the noise in start-up
REPEATS = 5


def peer_cost(peer, world, seconds=0.5):
    choose, learn = peer(world.system_features)
    noise = (0.1 * np.random.default_rng(0).standard_normal(20)).tolist()
    rounds, started = 0, time.process_time()
    while (spent := time.process_time() - started) < seconds:
        for draw in noise:
            arm = choose()
            learn(arm, world.means[arm] + draw)
        rounds += len(noise)
    return 1e6 * spent / rounds


def row(mechanism, arms, dim, horizon):
    scenario = f"paper:arms={arms},system_dim={dim}"
    (world,) = worlds(scenario, [0])[1]
    # Peers and arena take turns, so that a drift in the machine's speed falls on both.
    samples = [
        [
            *(peer_cost(peer, world) for peer in PEERS),
            *round_cost(mechanism, scenario, 64, horizon),
            round_cost(mechanism, scenario, 1, ONE_SEED_ROUNDS)[0],
        ]
        for _ in range(REPEATS)
    ]
    *peers, batched, with_start_up, alone = map(statistics.median, zip(*samples, strict=True))
    ours = (f"{cost:.2f} ({peers[0] / cost:.1f}x)" for cost in (batched, with_start_up, alone))
    return [f"{mechanism}, {arms} x {dim}", *(f"{cost:.1f}" for cost in peers), *ours]


if __name__ == "__main__":
    for peer in PEERS:
        peer(np.eye(2))  # loads each library's BLAS, so that the limit below reaches it
    with threadpool_limits(1):
        rows = [row(*case) for case in CASES]
    kernels = {pool.get("architecture") for pool in threadpool_info()} - {None}
    print(f"Microseconds, median of {REPEATS}; ratios to contextualbandits; BLAS kernel {kernels}")
    headers = ["case", *(p.__name__ for p in PEERS), "64 seeds", "with start-up", "1 seed"]
    print(tabulate(rows, headers, "github", disable_numparse=True))
