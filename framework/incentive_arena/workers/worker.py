"""The inside of a worker process: plays jobs, and turns whatever goes wrong into a report."""

import atexit
import contextlib
import io
import os
import signal
from multiprocessing.shared_memory import SharedMemory
from pathlib import Path
from typing import Any

from incentive_arena.engine.ledger import tally
from incentive_arena.engine.loop import play, whereabouts
from incentive_arena.engine.players import Position
from incentive_arena.errors import RunError, culprit, explain
from incentive_arena.store.sources import HOST
from incentive_arena.workers.job import Job, Report
from incentive_arena.workers.orphans import end_with
from incentive_arena.workers.watch import ReadWatch

UNPACKING = -2
"""The round shown while a job's code loads, which is not held against its time limit."""

_position: Position
_scratch: Path
_watch: ReadWatch


def start(shared_name: str, scratch: Path, parent: int) -> None:
    global _position, _scratch, _watch
    end_with(parent, scratch)
    shared: Any = SharedMemory(shared_name)
    _position = view = shared.buf.cast("q")
    atexit.register(lambda: (view.release(), shared.close()))
    _scratch, _watch = scratch, ReadWatch()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C, the parent decides
    os.dup2(2, 1)  # not even compiled code may write among the results


def work(job: Job) -> Report:
    payload = job.payload
    _watch.cover([source.name for source in payload.sources], payload.local_data(_scratch).values())
    try:
        policy, scenario = payload.unpack(_scratch)
    except BaseException as error:
        return Report(error=f"could not be loaded: {explain(error)}")
    try:
        with contextlib.redirect_stdout(_NoPrinting()):
            stretches = play(policy, scenario, job.seeds, job.budget, _position)
            records = tally(stretches, len(job.seeds), scenario.horizon)
        payload.require_unchanged_data()
    except BaseException as error:
        where = whereabouts(_position, job.seeds)
        plugins = {"__main__", *(source.name for source in payload.sources)} - {HOST}
        return Report(error=f"{where}: {explain(error)}{culprit(error, plugins)}")
    stray = _watch.stray()
    reason = stray and f"it reads {stray}; make that file a Path parameter to have it fingerprinted"
    return Report(records, uncovered=reason or payload.other_version())


class _NoPrinting(io.TextIOBase):
    def write(self, text: str) -> int:
        if text.strip():
            raise RunError(
                f"printed {text.strip()[:40]!r}, but standard output is for results; "
                "use logging or print(..., file=sys.stderr)"
            )
        return len(text)
