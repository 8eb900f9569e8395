"""The inside of a worker process: plays jobs, and turns whatever goes wrong into a report."""

import atexit
import gc
import io
import multiprocessing
import os
import signal
import sys
from pathlib import Path

from incentive_arena import kernels
from incentive_arena.engine.ledger import tally
from incentive_arena.engine.loop import play, whereabouts
from incentive_arena.engine.players import ROUND, Position
from incentive_arena.errors import culprit, explain
from incentive_arena.registry.loading import daemon_threads
from incentive_arena.store.sources import HOST
from incentive_arena.toolkit.streams import global_generators
from incentive_arena.workers.job import Job, Report
from incentive_arena.workers.orphans import end_with
from incentive_arena.workers.status import LOADING, Status
from incentive_arena.workers.unpacking import Edited, Unpacker

_position: Position
_unpacker: Unpacker


def start(status_name: str, scratch: Path, parent: int) -> None:
    """Set up a new process. No clock runs yet, so slow work that is done once belongs here."""
    global _position, _unpacker
    end_with(parent, scratch)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C, the parent decides
    status = Status(status_name)
    _position = view = status.live_position()
    atexit.register(view.release)
    _unpacker = Unpacker(scratch)
    os.dup2(2, 1)  # not even compiled code may write among the results
    sys.stdout = io.TextIOWrapper(status, "utf-8", "replace", write_through=True)
    # A policy's own pool gets the platform's kind of process, as it would in any script.
    multiprocessing.set_start_method(None, force=True)
    # The compiler's many objects last for good. Collecting among them would double the start-up.
    gc.disable()
    kernels.load()
    gc.freeze()
    gc.enable()


@daemon_threads()
def work(job: Job) -> Report:
    payload = job.payload
    _position[ROUND] = LOADING
    try:
        policy, scenario = _unpacker.unpack(payload)
    except BaseException as error:
        return Report(
            error=f"could not be loaded: {explain(error)}", edited=isinstance(error, Edited)
        )
    generators = global_generators()
    try:
        stretches = play(policy, scenario, job.seeds, job.budget, _position, job.price)
        records = tally(stretches, len(job.seeds), scenario.horizon)
        _unpacker.require_unedited(payload)
    except BaseException as error:
        where = whereabouts(_position, job.seeds)
        plugins = {"__main__", *(source.name for source in payload.sources)} - {HOST}
        return Report(error=f"{where}: {explain(error)}{culprit(error, plugins)}")
    return Report(
        records,
        other_version=_unpacker.other_version(payload),
        drew_globally=global_generators() != generators,
    )
