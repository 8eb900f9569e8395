"""The inside of a template: a process that loads the engine once, and forks a worker on request.

It never plays a run or imports third-party code, so each worker starts from the same clean state.
"""

import contextlib
import gc
import importlib
import os
import select
import shutil
import signal
import socket
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NoReturn

from incentive_arena import kernels
from incentive_arena.registry.loading import is_built_in, own_packages
from incentive_arena.store.random_streams import changed_streams
from incentive_arena.store.sources import locate, source_digest
from incentive_arena.workers import worker

_IDLE_SECONDS = 600
_POLL_SECONDS = 0.2
_MESSAGE_BYTES = 2**16
_LIBRARIES = "numpy", "scipy"


def serve(descriptor: int, caller: int) -> NoReturn:
    """Fork a worker for each request on the socket, until the caller has no more use for it."""
    with _ending_with(caller):
        _load()
    template = _Template(socket.socket(fileno=descriptor))
    try:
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


def _load() -> None:
    # A fault here happens again in a worker, which can report it.
    with contextlib.suppress(Exception):
        kernels.load()
        changed_streams()
        for package in own_packages():
            if root := locate(package):
                source_digest(root)
                importlib.import_module(package)
    # Whoever reads the caller's output would wait for this process, too, to close it.
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)


class _Template:
    def __init__(self, requests: socket.socket) -> None:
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
        if select.select(sockets, [], [], _POLL_SECONDS if self.workers else 1)[0]:
            scratch, descriptors, _, _ = socket.recv_fds(sockets[0], _MESSAGE_BYTES, 2)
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

    def _fork(self, scratch: Path, connection: int, errors: int) -> None:
        self._import_what_workers_did()
        gc.freeze()  # collecting among these objects would make a worker copy them all
        if (pid := os.fork()) == 0:
            self._become_worker(connection, errors)
        self.workers[pid], self._used = scratch, time.monotonic()
        os.close(connection)
        os.close(errors)

    def _become_worker(self, connection: int, errors: int) -> NoReturn:
        try:
            os.setpgid(0, 0)
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            os.dup2(errors, 2)
            os.close(errors)
            os.set_inheritable(connection, False)
            if self._requests:
                self._requests.close()
            known = set(sys.modules)
            worker.serve(Connection(connection), lambda: self._tell_imports(known))
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)

    def _tell_imports(self, known: set[str]) -> None:
        """In a worker: name the modules that the next one could find ready."""
        new = [name for name in list(sys.modules) if name not in known]
        known.update(new)
        if names := [name for name in new if is_built_in(name) or name.split(".")[0] in _LIBRARIES]:
            with contextlib.suppress(OSError):
                self._importing.send(" ".join(names).encode(), socket.MSG_DONTWAIT)

    def _import_what_workers_did(self) -> None:
        with contextlib.suppress(BlockingIOError):
            while names := self._imported.recv(_MESSAGE_BYTES, socket.MSG_DONTWAIT):
                for name in names.decode().split():
                    with contextlib.suppress(Exception):
                        importlib.import_module(name)
