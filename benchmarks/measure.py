"""How the benchmarks measure."""

import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import psutil

EXAMPLE = Path(__file__).parent.parent / "tests" / "plugins" / "pay_the_width.py"


def cpu_seconds():
    """Of this process and of the workers that have ended."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def round_cost(mechanism, scenario, seeds, horizon):
    """Microseconds of CPU for a round of one run in `compare`: without start-up, and with it.

    Start-up is what the same call costs with a horizon of one round.
    """

    # Imported here, since a child's peak memory starts from that of the process that started it.
    from incentive_arena import compare
    from incentive_arena.workers.processes import stop_templates

    def cost(rounds):
        started = cpu_seconds()
        options = {"seeds": seeds, "horizon": rounds, "jobs": 1, "cache": False}
        results = compare(mechanism, scenarios=scenario, plugins=EXAMPLE, **options)
        stop_templates()  # only then does the system count the time of the workers
        if results.failures:
            sys.exit(results.failures[0].error)
        return 1e6 * (cpu_seconds() - started)

    start_up, whole = cost(1), cost(horizon)
    return (whole - start_up) / (seeds * (horizon - 1)), whole / (seeds * horizon)


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    """Of all its processes."""
    megabytes: float
    """The peak resident memory of the command's largest process."""


def command_cost(arguments, folder):
    return process_cost([Path(sys.executable).with_name("arena"), *arguments.split()], folder)


def process_cost(command, folder):
    """It works in `folder`, and has its store there."""
    started = time.perf_counter()
    environment = os.environ | {"ARENA_CACHE_DIR": str(folder)}
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment, cwd=folder)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    kilobytes = usage.ru_maxrss / (1024 if psutil.MACOS else 1)
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, kilobytes / 1024)
