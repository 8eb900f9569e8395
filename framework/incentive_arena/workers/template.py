"""The inside of a template: a process that loads the engine once, and forks a worker on request.

It never plays a run or imports third-party code, so each worker starts from the same clean state.
"""

import contextlib
import functools
import gc
import importlib
import itertools
import os
import pickle
import select
import shutil
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle
from pathlib import Path
from typing import NoReturn

import attrs
import numpy as np

from incentive_arena import kernels
from incentive_arena.registry.kinds import MECHANISM, SCENARIO
from incentive_arena.registry.loading import is_built_in, own_packages
from incentive_arena.registry.registry import Registry
from incentive_arena.store.random_streams import changed_streams
from incentive_arena.store.sources import locate
from incentive_arena.workers import worker
from incentive_arena.workers.unpacking import Unpacker

assert sys.platform != "win32"  # for the type checker

_IDLE_SECONDS = 600
_POLL_SECONDS = 0.2
_MESSAGE_BYTES = 2**16
_LIBRARIES = "numpy", "scipy"


def serve(descriptor: int, caller: int) -> NoReturn:
    """Fork a worker for each request on the socket, until the caller has no more use for it."""
    with _ending_with(caller):
        warm_up = _load(unpacker := Unpacker(Path()))
    template = _Template(socket.socket(fileno=descriptor), unpacker, warm_up)
    try:
        # It is let through only while waiting, so that no worker is lost track of.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        while os.getppid() == caller and template.is_needed:
            template.step()
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        for pid in list(template.workers):
            template.end(pid)
        os._exit(0)


@contextlib.contextmanager
def _ending_with(caller: int) -> Iterator[None]:
    """Compiling takes long, and must not outlast a caller that is killed."""
    done = threading.Event()

    def watch() -> None:
        while not done.wait(_POLL_SECONDS):
            if os.getppid() != caller:
                os._exit(1)

    (thread := threading.Thread(target=watch, daemon=True)).start()
    yield
    done.set()
    thread.join()  # a process with threads cannot fork safely


def _load(unpacker: Unpacker) -> Callable[[], object]:
    """Returns a function that plays a few rounds of built-ins, and keeps nothing of them.

    A new worker is slow until it has touched, and so copied, the memory that playing needs.
    """
    warm_up: Callable[[], object] = tuple
    with contextlib.suppress(Exception):  # it happens again in a worker, which can report it
        roots = {name: root for name in own_packages() if (root := locate(name))}
        for name, root in roots.items():
            unpacker.read(name, root)
        kernels.load()
        changed_streams()
        registry = Registry.load(third_party=False)
        scenario = attrs.evolve(registry.entries(SCENARIO)[0].instance, horizon=3)
        sample = pickle.dumps((registry.entries(MECHANISM)[0].instance, scenario))
        worker.rehearse(sample)
        unpacker.require_unedited_code(roots)
        warm_up = functools.partial(worker.rehearse, sample)
    # Whoever reads the caller's output would wait for this process, too, to close it.
    os.dup2(1, 2)
    return warm_up


class _Template:
    def __init__(
        self, requests: socket.socket, unpacker: Unpacker, warm_up: Callable[[], object]
    ) -> None:
        self._unpacker = unpacker
        self._warm_up, self._modules = warm_up, 0
        self.workers: dict[int, Path] = {}
        """The scratch folder of each, by its process id."""
        self._requests: socket.socket | None = requests
        self._used = time.monotonic()
        self._imported, self._importing = socket.socketpair(type=socket.SOCK_DGRAM)

    @property
    def is_needed(self) -> bool:
        is_idle = time.monotonic() - self._used > _IDLE_SECONDS
        return bool(self.workers or (self._requests and not is_idle))

    def step(self) -> None:
        sockets = [self._requests] if self._requests else []
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
        ready = select.select(sockets, [], [], _POLL_SECONDS)[0]
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        if ready:
            scratch, descriptors, _, _ = socket.recv_fds(sockets[0], _MESSAGE_BYTES, 1)
            if scratch:
                self._fork(Path(os.fsdecode(scratch)), *descriptors)
            else:
                self._requests = None
        for pid in list(self.workers):
            if os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                self.end(pid)

    def end(self, pid: int) -> None:
        """End a worker and all that it started."""
        for kill in (os.killpg, os.kill):
            with contextlib.suppress(ProcessLookupError):
                kill(pid, signal.SIGKILL)
        shutil.rmtree(self.workers.pop(pid), ignore_errors=True)
        os.waitpid(pid, 0)

    def _fork(self, scratch: Path, connection: int) -> None:
        self._import_what_workers_did()
        self._modules = len(sys.modules)
        gc.freeze()  # collecting among these objects would make a worker copy them all
        if (pid := os.fork()) == 0:
            self._become_worker(Connection(connection))
        self.workers[pid], self._used = scratch, time.monotonic()
        os.close(connection)

    def _become_worker(self, connection: Connection) -> NoReturn:
        try:
            os.setpgid(0, 0)
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
            os.set_inheritable(connection.fileno(), False)
            if self._requests:
                self._requests.close()
            # Its workers would else draw alike, and a policy that draws from it seem repeatable.
            np.random.seed()  # noqa: NPY002
            self._warm_up()
            if connection.poll(worker.IDLE_SECONDS):  # it may be a spare, which nobody needs
                os.dup2(errors := recv_handle(connection), 2)
                os.close(errors)
                worker.serve(connection, self._unpacker, self._tell_imports)
        finally:
            os._exit(1)

    def _tell_imports(self) -> None:
        """In a worker: name the modules that the next one could find ready."""
        new = list(
            itertools.islice(reversed(sys.modules), max(0, len(sys.modules) - self._modules))
        )
        self._modules += len(new)
        if names := [
            name for name in new[::-1] if is_built_in(name) or name.split(".")[0] in _LIBRARIES
        ]:
            with contextlib.suppress(OSError):
                self._importing.send(" ".join(names).encode(), socket.MSG_DONTWAIT)

    def _import_what_workers_did(self) -> None:
        with contextlib.suppress(BlockingIOError):
            while names := self._imported.recv(_MESSAGE_BYTES, socket.MSG_DONTWAIT):
                for name in names.decode().split():
                    with contextlib.suppress(Exception):
                        importlib.import_module(name)
