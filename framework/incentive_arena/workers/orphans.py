"""A command that is killed outright cannot stop its workers, so each arranges its own end."""

import contextlib
import os
import shutil
import signal
import sys
import threading
import time
from pathlib import Path

import psutil


def end_with(parent: int, scratch: Path) -> None:
    """End this process, and all that it started, as soon as `parent` is gone."""
    watched = psutil.Process(parent), psutil.Process()

    def wait() -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            while all(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in watched):
                time.sleep(0.1)
        shutil.rmtree(scratch, ignore_errors=True)

    if sys.platform == "win32":

        def end() -> None:
            wait()
            os._exit(1)

        threading.Thread(target=end, daemon=True).start()
        return
    os.setpgid(0, 0)
    # A process, since a thread would never run while a policy is stuck in compiled code.
    if os.fork() == 0:
        try:
            os.closerange(0, 4096)  # or the parent would not notice when the worker dies
            wait()
        finally:
            os.killpg(0, signal.SIGKILL)
