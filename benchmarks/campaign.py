"""CPU time of a live campaign at 1,000 arms x 50 dimensions: its calls, reopening and reading.

python benchmarks/campaign.py [--rounds N] [--folder DIR] [MECHANISM...]

A million rounds of a rule that pays for most arms take 7 GB.
"""

import argparse
import tempfile
import time
from itertools import islice
from pathlib import Path

import numpy as np
from tabulate import tabulate
from threadpoolctl import threadpool_limits

from incentive_arena import Campaign, worlds
from incentive_arena.campaign.arms import packed
from incentive_arena.support import read_campaign

TIMED_ROUNDS = 2000


def outcomes(world):
    """The arm and reward of each round, from people who often take one of the better arms."""
    rng = np.random.default_rng(0)
    while True:
        arms = world.means.argsort()[::-1].take(rng.geometric(0.02, 4096) - 1, mode="wrap")
        rewards = world.means[arms] + 0.1 * rng.standard_normal(len(arms))
        yield from zip(map(str, arms), rewards.tolist(), strict=True)


def play(campaign, pulls, rounds):
    """CPU seconds in `offer` and in `report`, and wall seconds in `offer`."""
    offering = reporting = waiting = 0.0
    for pull in islice(pulls, rounds):
        started, asked = time.process_time(), time.perf_counter()
        ticket = campaign.offer()
        offered = time.process_time()
        waiting += time.perf_counter() - asked
        campaign.report(ticket.id, *pull)
        offering += offered - started
        reporting += time.process_time() - offered
    return offering, reporting, waiting


def lengthen(campaign, pulls, rounds):
    """Write the rows that `play` would, but wait for the disk only now and then."""
    log, tickets, replay = campaign._log, campaign._tickets, campaign._driver.follow()
    bits = packed(replay.arms.on_offer(None))
    while (first := log.next_ticket()) < rounds:
        with log.transaction():
            for ticket in range(first, min(first + 1000, rounds)):
                asked = {"available": bits, "budget": tickets.allowance(None), "details": None}
                amounts, checksum = replay.offer(**asked)
                fields = {"ticket": ticket, "checksum": checksum, **asked}
                replay.seq = tickets.offer(replay.arms, amounts, None, **fields).seq
                tickets.report(replay.arms, ticket, *next(pulls), None)
                replay.catch_up()


def row(mechanism, world, rounds, folder):
    arms = {str(arm): features for arm, features in enumerate(world.system_features)}
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        path = Path(scratch) / "campaign.db"
        terms = {"horizon": rounds, "budget": 1e9, "public": {"raters": np.arange(len(arms))}}
        with Campaign.create(path, mechanism, arms=arms, **terms) as campaign:
            pulls = outcomes(world)
            calls = play(campaign, pulls, TIMED_ROUNDS)
            lengthen(campaign, pulls, rounds)
            spent = campaign.spent
        started = time.process_time()
        with Campaign.open(path) as campaign:
            assert (campaign.offer().id, campaign.spent) == (rounds, spent)
            reopening = time.process_time() - started
        started = time.process_time()
        assert len(read_campaign(path).time) == rounds + 1
        reading = f"{time.process_time() - started:.2f}"
        each = [f"{1e3 * seconds / TIMED_ROUNDS:.2f}" for seconds in calls]
        size = f"{path.stat().st_size / rounds:.0f}"
        return [mechanism, *each, f"{reopening:.2f}", reading, size]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mechanisms", nargs="*", default=["bonus-menu", "ilinucb-infogap"])
    parser.add_argument("--rounds", type=int, default=1_000_000)
    parser.add_argument("--folder", help="where the log goes")
    options = parser.parse_args()
    (world,) = worlds("paper:arms=1000,system_dim=50", [0])[1]
    rounds = max(options.rounds, TIMED_ROUNDS)
    with threadpool_limits(1):
        rows = [row(name, world, rounds, options.folder) for name in options.mechanisms]
    print(f"{rounds:,} rounds; times are CPU unless marked")
    headers = ["mechanism", "offer, ms", "report, ms", "offer, wall ms", "reopen, s"]
    headers += ["read, s", "bytes a round"]
    print(tabulate(rows, headers, "github", disable_numparse=True))
