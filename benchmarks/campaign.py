"""CPU time of a live campaign at 1,000 arms x 50 dimensions: an offer, a report, and reopening.

python benchmarks/campaign.py [--rounds N] [--folder DIR] [MECHANISM...]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from tabulate import tabulate
from threadpoolctl import threadpool_limits

from incentive_arena import Campaign, worlds

TIMED_ROUNDS = 2000


def play(campaign, world, rounds):
    """CPU seconds in `offer` and in `report`, for a user who knows the means but for some noise."""
    rng, offering, reporting = np.random.default_rng(0), 0.0, 0.0
    for _ in range(rounds):
        started = time.process_time()
        ticket = campaign.offer()
        offering += time.process_time() - started
        arm = int(np.argmax(world.means + 0.3 * rng.random(len(world.means))))
        reward = world.means[arm] + 0.1 * rng.standard_normal()
        started = time.process_time()
        campaign.report(ticket.id, str(arm), reward)
        reporting += time.process_time() - started
    return offering, reporting


def row(mechanism, world, rounds, folder):
    arms = {str(arm): features for arm, features in enumerate(world.system_features)}
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        path = Path(scratch) / "campaign.db"
        with Campaign.create(path, mechanism, arms=arms, horizon=rounds, budget=1e9) as campaign:
            started = time.perf_counter()
            calls = play(campaign, world, TIMED_ROUNDS)
            wall = time.perf_counter() - started
            # The rest only makes the log long, so it need not wait for the disk.
            campaign._log._run("PRAGMA synchronous = OFF")
            play(campaign, world, rounds - TIMED_ROUNDS)
            spent = campaign.spent
        started = time.process_time()
        with Campaign.open(path) as campaign:
            assert (campaign.offer().id, campaign.spent) == (rounds, spent)
            reopening = time.process_time() - started
        each = [f"{1e3 * seconds / TIMED_ROUNDS:.2f}" for seconds in (*calls, wall)]
        return [mechanism, *each, f"{reopening:.1f}", f"{path.stat().st_size / 1e9:.2f}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mechanisms", nargs="*", default=["bonus-menu", "ilinucb-infogap"])
    parser.add_argument("--rounds", type=int, default=1_000_000)
    parser.add_argument("--folder", help="where the log goes; a menu takes 8 kB a round")
    options = parser.parse_args()
    (world,) = worlds("paper:arms=1000,system_dim=50", [0])[1]
    rounds = max(options.rounds, TIMED_ROUNDS)
    with threadpool_limits(1):
        rows = [row(name, world, rounds, options.folder) for name in options.mechanisms]
    print(f"{rounds:,} rounds; times are CPU unless marked")
    headers = ["mechanism", "offer, ms", "report, ms", "round, wall ms", "reopen, s", "file, GB"]
    print(tabulate(rows, headers, "github", disable_numparse=True))
