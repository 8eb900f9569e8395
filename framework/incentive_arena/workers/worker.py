"""The inside of a worker process: plays jobs, and turns whatever goes wrong into a report."""

import contextlib
import gc
import io
import multiprocessing
import os
import pickle
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path

import attrs

from incentive_arena import kernels
from incentive_arena.engine.evidence import gather
from incentive_arena.engine.ledger import tally
from incentive_arena.engine.players import ROUND, Position
from incentive_arena.engine.playing import play, whereabouts
from incentive_arena.errors import culprit, explain
from incentive_arena.registry.loading import daemon_threads
from incentive_arena.store.sources import HOST
from incentive_arena.toolkit.streams import global_generators
from incentive_arena.workers.job import Job, Report
from incentive_arena.workers.status import LOADING, Status
from incentive_arena.workers.unpacking import Edited, Unpacker
lazy from incentive_arena.workers.orphans import end_with

IDLE_SECONDS = 120
"""How long a worker waits for a job. On a cluster, nothing else tells it that a command is gone."""


@attrs.frozen
class Surroundings:
    """What a new process would inherit from the caller, and where the worker keeps its things."""

    status: str
    scratch: Path
    environment: dict[str, str]
    folder: str | None
    path: list[str]
    arguments: list[str]

    def enter(self) -> None:
        for name, _ in os.environ.items() ^ self.environment.items():
            if name in self.environment:
                os.environ[name] = self.environment[name]
            else:
                del os.environ[name]
        tempfile.tempdir = None
        if self.folder:
            os.chdir(self.folder)
        sys.path[:], sys.argv[:] = self.path, self.arguments
        sys.path_importer_cache.clear()


def serve_alone(connection: Connection, scratch: Path, caller: int) -> None:
    """`serve`, in a process that has no template."""
    end_with(caller, scratch)
    gc.disable()
    with contextlib.suppress(Exception):  # it happens again in `work`, which reports it
        kernels.load()
    gc.freeze()
    serve(connection, Unpacker(scratch))


def serve(
    connection: Connection, unpacker: Unpacker, after_job: Callable[[], None] = lambda: None
) -> None:
    """Send this process's id, receive its surroundings, and answer each job with a report."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C, the caller decides
    os.dup2(2, 1)  # not even compiled code may write among the results
    # A policy's own pool gets the platform's kind of process, as it would in any script.
    multiprocessing.set_start_method(None, force=True)
    gc.enable()
    with contextlib.suppress(EOFError, OSError):  # the caller has no more use for this worker
        connection.send(os.getpid())
        surroundings: Surroundings = connection.recv()
        status, unpacker.scratch = Status(surroundings.status), surroundings.scratch
        status.unlink()
        surroundings.enter()
        sys.stdout = io.TextIOWrapper(status, "utf-8", "replace", write_through=True)
        with status.live_position() as position:
            while connection.poll(IDLE_SECONDS):
                report = work(connection.recv(), unpacker, position)
                after_job()
                connection.send(report)


def rehearse(sample: bytes) -> None:
    """Take the steps of a job with a pickled policy and scenario, and keep nothing."""
    attrs.make_class("Rule", {"width": attrs.field(default=1)}, slots=True)  # as a plugin does
    policy, scenario = pickle.loads(sample)
    stretches = play(policy, scenario, [0, 1], None, [0, 0], 1.0)
    pickle.dumps((Report(tally(stretches, 2, scenario.horizon)), global_generators()))


@daemon_threads()
def work(job: Job, unpacker: Unpacker, position: Position) -> Report:
    payload = job.payload
    try:
        kernels.load()
        position[ROUND] = LOADING
        policy, scenario = unpacker.unpack(payload)
    except BaseException as error:
        return Report(
            error=f"could not be loaded: {explain(error)}", edited=isinstance(error, Edited)
        )
    generators, started = global_generators(), time.perf_counter()
    records, evidence = [], None
    try:
        if job.is_audit:
            evidence = gather(policy, scenario, job.seeds, position, job.price)
        else:
            stretches = play(policy, scenario, job.seeds, job.budget, position, job.price)
            records = tally(stretches, len(job.seeds), scenario.horizon)
        unpacker.require_unedited(payload)
    except BaseException as error:
        where = whereabouts(position, job.seeds)
        plugins = {"__main__", *(source.name for source in payload.sources)} - {HOST}
        return Report(error=f"{where}: {explain(error)}{culprit(error, plugins)}")
    return Report(
        records,
        other_version=unpacker.other_version(payload),
        drew_globally=global_generators() != generators,
        seconds=time.perf_counter() - started,
        evidence=evidence,
    )
