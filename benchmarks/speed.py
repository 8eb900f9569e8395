"""CPU time for a round of one run, beside three bandit libraries, on one core.

A peer runs one learner for one seed. The arena runs two, the system's and the user's, checks each
offer and keeps the accounts, and it shares Python's overhead among the seeds of a batch. In
`contexts`, both sides pay for drawing each round's arms with the scenario's own code.
"""

import itertools
import statistics
import time

import numpy as np
from measure import round_cost
from peers import PEERS
from tabulate import tabulate
from threadpoolctl import threadpool_info, threadpool_limits

from incentive_arena import worlds

CASES = [
    ("ilinucb-infogap", "paper:arms=100,system_dim=100", 10_000),
    ("ilinucb-infogap:width=0.03", "paper:arms=100,system_dim=100", 10_000),
    ("ilinucb-infogap", "paper:arms=100,system_dim=5", 10_000),
    ("ilinucb-infogap", "paper:arms=1000,system_dim=50", 3000),
    ("pay-the-width", "paper:arms=100,system_dim=100", 3000),
    ("ilinucb-infogap", "contexts:arms=20,system_dim=20", 5000),
    ("ilinucb-infogap", "contexts:arms=100,system_dim=50", 1000),
]
ONE_SEED_ROUNDS = 30_000  # enough to outweigh the noise in start-up
REPEATS = 5


def rounds_of(world, rng):
    """Each round's features and means."""
    if world.dynamics is None:
        yield from itertools.repeat((world.system_features, world.means))
    while True:
        drawn = world.dynamics.conditions(np.arange(world.dynamics.stretch), rng)
        yield from zip(drawn.system_features, drawn.means, strict=True)


def peer_cost(peer, world, seconds=0.5):
    choose, learn = peer(world.system_features)
    rng = np.random.default_rng(0)
    noise, coming = (0.1 * rng.standard_normal(20)).tolist(), rounds_of(world, rng)
    rounds, started = 0, time.process_time()
    while (spent := time.process_time() - started) < seconds:
        for draw, (features, means) in zip(noise, coming, strict=False):
            arm = choose(features)
            learn(features, arm, means[arm] + draw)
        rounds += len(noise)
    return 1e6 * spent / rounds


def row(mechanism, scenario, horizon):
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
    return [f"{mechanism} in {scenario}", *(f"{cost:.1f}" for cost in peers), *ours]


if __name__ == "__main__":
    for peer in PEERS:
        peer(np.eye(2))  # loads each library's BLAS, so that the limit below reaches it
    with threadpool_limits(1):
        rows = [row(*case) for case in CASES]
    kernels = {pool.get("architecture") for pool in threadpool_info()} - {None}
    print(f"Microseconds, median of {REPEATS}; ratios to contextualbandits; BLAS kernel {kernels}")
    headers = ["case", *(p.__name__ for p in PEERS), "64 seeds", "with start-up", "1 seed"]
    print(tabulate(rows, headers, "github", disable_numparse=True))
