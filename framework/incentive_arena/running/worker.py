"""The inside of a worker process: plays jobs, and turns whatever goes wrong into a report."""

import atexit
import contextlib
import io
import os
import shutil
import signal
import threading
import time
import traceback
from multiprocessing.shared_memory import SharedMemory
from pathlib import Path
from typing import Any

import psutil

from incentive_arena.engine.ledger import tally
from incentive_arena.engine.loop import play, whereabouts
from incentive_arena.engine.seats import Position
from incentive_arena.errors import RunError, explain
from incentive_arena.running.job import Job, Report
from incentive_arena.running.sources import HOST
from incentive_arena.running.watch import ReadWatch

UNPACKING = -2
"""The round shown while a job's code loads, which is not held against its time limit."""

_position: Position
_scratch: Path
_watch: ReadWatch


def start(shared_name: str, scratch: Path, parent: int) -> None:
    global _position, _scratch, _watch
    shared: Any = SharedMemory(shared_name)
    _position = view = shared.buf.cast("q")
    atexit.register(lambda: (view.release(), shared.close()))
    _scratch, _watch = scratch, ReadWatch()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C, the parent decides
    os.dup2(2, 1)  # not even compiled code may write among the results
    threading.Thread(target=_follow_parent, args=(parent,), daemon=True).start()


def _follow_parent(parent: int) -> None:
    """A parent that was killed outright cannot stop its workers, so they stop themselves."""
    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    shutil.rmtree(_scratch, ignore_errors=True)
    os._exit(1)


def work(job: Job) -> Report:
    cargo = job.cargo
    _watch.cover([source.name for source in cargo.sources], cargo.local_data(_scratch).values())
    try:
        policy, scenario = cargo.unpack(_scratch)
    except BaseException as error:
        return Report(error=f"could not be loaded: {explain(error)}")
    try:
        with contextlib.redirect_stdout(_NoPrinting()):
            stretches = play(policy, scenario, job.seeds, job.budget, _position)
            records = tally(stretches, len(job.seeds), scenario.horizon)
    except BaseException as error:
        where = whereabouts(_position, job.seeds)
        return Report(error=f"{where}: {explain(error)}{_culprit(error, job)}")
    stray = _watch.stray()
    reason = stray and f"it reads {stray}; make that file a Path parameter to have it fingerprinted"
    return Report(records, uncovered=reason or cargo.other_version())


def _culprit(error: BaseException, job: Job) -> str:
    """The last line of the plugin's own code that ran."""
    plugins = {source.name for source in job.cargo.sources} - {HOST}
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        module, file = str(frame.f_globals.get("__name__")).split(".")[0], frame.f_code.co_filename
        if module in plugins or module == "__main__":
            return f" ({Path(file).name}, line {line})"
    return ""


class _NoPrinting(io.TextIOBase):
    def write(self, text: str) -> int:
        if text.strip():
            raise RunError(
                f"printed {text.strip()[:40]!r}, but standard output is for results; "
                "use logging or print(..., file=sys.stderr)"
            )
        return len(text)
