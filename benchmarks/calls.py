"""Milliseconds for a small `compare` after the first, as an optimiser calls it.

Each call plays 8 new seeds of 60 rounds. Run it on an idle machine.
"""

import itertools
import os
import statistics
import sys
import tempfile
import time

import attrs
import psutil
from measure import EXAMPLE
from tabulate import tabulate

from incentive_arena import CompensationPolicy, Offer, compare

SCENARIO = "paper:arms=12,system_dim=7,user_dim=3,horizon=60"
CALLS = int(sys.argv[1]) if sys.argv[1:] else 40
first_seeds = itertools.count(step=8)


@attrs.define
class Flat(CompensationPolicy):
    pay: float

    def offer(self, round):
        return Offer.menu(self.pay * round.available)


def cpu_seconds():
    """Of this process and all below it, living or ended."""
    time.sleep(0.5)  # for the last workers to be gone
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return sum(sum(process.cpu_times()[:4]) for process in family)


def call(mechanism, **options):
    started = time.perf_counter()
    seeds = {"seeds": 8, "first_seed": next(first_seeds)}
    if failures := compare(mechanism, scenarios=SCENARIO, **seeds, **options).failures:
        sys.exit(failures[0].error)
    return 1000 * (time.perf_counter() - started)


if __name__ == "__main__":
    rows = []
    cases = [
        ("built in", "ilinucb-infogap", ()),
        ("an instance from the script", Flat(0.1), ()),
        ("from a plugin file", "pay-the-width", EXAMPLE),
    ]
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ARENA_CACHE_DIR"] = folder
        for (name, mechanism, plugins), cache in itertools.product(cases, (False, True)):
            call(mechanism, plugins=plugins, cache=cache)
            before = cpu_seconds()
            times = [call(mechanism, plugins=plugins, cache=cache) for _ in range(CALLS)]
            cpu = 1000 * (cpu_seconds() - before) / CALLS
            rows.append([name, "on" if cache else "off", statistics.median(times), max(times), cpu])
    headers = "mechanism", "store", "median ms", "worst ms", "CPU ms, all processes"
    print(tabulate(rows, headers, "github", floatfmt=".0f"))
