"""Starts worker processes: forked from a template on Linux, and as new interpreters elsewhere."""

import atexit
import multiprocessing
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from multiprocessing.connection import Connection
from multiprocessing.reduction import send_handle
from pathlib import Path
from typing import Any, NamedTuple

lazy from loky.backend import get_context

from incentive_arena.registry.loading import own_packages
from incentive_arena.registry.stamps import installation_stamps, stamps_under
from incentive_arena.store.sources import locate
from incentive_arena.workers import worker

FORKS = sys.platform == "linux"
"""Windows cannot fork, and the system libraries of macOS may crash after a fork."""

# BLAS threads would fight the other workers for cores, and round differently by their number.
_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)
# The beginnings of the variables that Python and the libraries in a template read as they load.
_READ_AT_START = (
    *("PYTHON", "LANG", "LC_", "TZ", "LD_", "MALLOC_", "GLIBC_"),
    *("NUMBA_", "NPY_", "NUMPY_", "SCIPY_", "OPENBLAS_", "MKL_", "OMP_"),
)
# The compiler's many objects last for good. Collecting among them would double the start-up.
_TEMPLATE = """
import gc, sys
gc.disable()
_, descriptor, caller, *sys.path = sys.argv
from incentive_arena.workers.template import serve
serve(int(descriptor), int(caller))
"""


class Started(NamedTuple):
    connection: Connection
    scratch: Path
    """A folder that the worker may make, and that is removed after it."""


def environment() -> dict[str, str]:
    return os.environ | _ONE_THREAD


def conditions() -> object:
    """All that a worker takes from its template and cannot change. It is only compared."""
    if sys.platform != "linux":
        return None
    return (
        {name: os.environ[name] for name in os.environ if name.startswith(_READ_AT_START)},
        [stamps_under(root) for root in map(locate, own_packages()) if root],
        installation_stamps(),
        (os.geteuid(), os.getegid(), os.sched_getaffinity(0), os.nice(0)),
    )


def start(conditions: object, *, replays: bool) -> Started:
    """Ask for a worker, without waiting for it. `worker.serve` is at the connection's other end."""
    if FORKS:
        with _lock:
            try:
                return _template(conditions, replays).worker()
            except ConnectionError:  # it has just ended
                _current.pop(replays).close()
                return _template(conditions, replays).worker()
    # Dask marks its workers as daemons, which Python forbids to start processes.
    multiprocessing.current_process().daemon = False
    started, theirs = _ends()
    with theirs:
        # loky starts an interpreter as spawn does, but does not run the caller's script again.
        arguments = theirs, started.scratch, os.getpid()
        get_context("loky").Process(
            target=worker.serve_alone, args=arguments, env=_ONE_THREAD
        ).start()
    return started


def _ends() -> tuple[Started, Any]:
    ours: Any
    ours, theirs = multiprocessing.Pipe()
    return Started(ours, Path(tempfile.gettempdir(), f"arena-{os.urandom(8).hex()}")), theirs


def prepare_replays(conditions: object) -> None:
    """Let their template load while the runs are first played."""
    if FORKS:
        with _lock:
            _template(conditions, replays=True)


@atexit.register
def stop_templates() -> None:
    """End the templates and their workers. The next worker gets a new template."""
    with _lock:
        for template in _started:
            template.close()
            template.process.terminate()
        while _started:
            _started.pop().process.wait()
        _current.clear()


class _Template:
    def __init__(self, conditions: object) -> None:
        self.conditions = conditions
        self._spare: Started | None = None
        self._forked = 0.0
        self._requests, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        flags = subprocess._args_from_interpreter_flags()  # type: ignore[attr-defined]
        arguments = map(str, [theirs.fileno(), os.getpid(), *sys.path])
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, *flags, "-c", _TEMPLATE, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env=environment(),
                pass_fds=[theirs.fileno()],
                process_group=0,  # on Ctrl-C, the caller decides
            )

    def worker(self) -> Started:
        """One that is ready, if there is one, while the next is forked on another core."""
        is_fresh = time.monotonic() - self._forked < worker.IDLE_SECONDS - 10
        started = self._spare if self._spare and is_fresh else self._fork()
        if sys.platform != "win32":  # standard error, which may have been redirected
            send_handle(started.connection, 2, 0)
        self._spare = self._fork()
        return started

    def close(self) -> None:
        """It ends with its last worker, which another thread may still be using."""
        self._requests.close()
        if self._spare:
            self._spare.connection.close()

    def _fork(self) -> Started:
        started, theirs = _ends()
        if sys.platform != "win32":
            with theirs:
                socket.send_fds(self._requests, [bytes(started.scratch)], [theirs.fileno()])
        self._forked = time.monotonic()
        return started


_lock = threading.Lock()
_started: list[_Template] = []
_current: dict[bool, _Template] = {}
"""Replays have a template of their own, as its workers share a hash seed and their addresses."""


def _template(conditions: object, replays: bool) -> _Template:
    known = _current.get(replays)
    if known and known.conditions == conditions and known.process.poll() is None:
        return known
    if known:
        known.close()
    _started[:] = [each for each in _started if each.process.poll() is None]
    _current[replays] = template = _Template(conditions)
    _started.append(template)
    return template


def _disown_templates() -> None:
    """A forked copy of the caller starts its own."""
    global _lock
    _lock = threading.Lock()
    for template in _started:
        template.close()
        template.process.returncode = 0
    _started.clear()
    _current.clear()


if sys.platform == "linux":
    os.register_at_fork(after_in_child=_disown_templates)
