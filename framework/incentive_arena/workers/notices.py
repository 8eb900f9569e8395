"""Tells standard error what runs print, and which of them make no progress."""

import sys
import threading
import warnings
from collections.abc import Sequence

from tqdm import tqdm

from incentive_arena.errors import ArenaWarning, printable
from incentive_arena.workers.pool import Activity
from incentive_arena.workers.status import LOADING, PRINTED_BYTES, STARTING

_STALL_SECONDS = 10
_SLOW_PHASES = {STARTING: 90, LOADING: 20}
_STARTING = "the workers are still starting; compiling the engine takes minutes on a busy machine"
_MOST_NAMED = 8
_MOST_PRINTERS = 5
_MOST_LINES = 20


class Bar(tqdm):  # type: ignore[type-arg]
    """Without tqdm's own thread and its lock between processes, which would outlive the call."""

    monitor_interval = 0
    _lock = threading.RLock()


class Notices:
    """One for each command, so that no number of workers, batches or trials makes a flood."""

    def __init__(self) -> None:
        self._stalled: set[tuple[str, str]] = set()
        self._printers: set[str] = set()
        self._slow_to_start = False

    def printed(self, names: tuple[str, str], output: bytes) -> None:
        """Show the start of the first batch in which a mechanism prints."""
        if not output.strip() or names[0] in self._printers:
            return
        self._printers.add(names[0])
        if len(self._printers) <= _MOST_PRINTERS:
            lines = output.decode(errors="replace").expandtabs().splitlines()
            cut = len(lines) > _MOST_LINES or len(output) == PRINTED_BYTES
            say(f"{' in '.join(names)} printed (`arena trace` shows all of a run's output):")
            for line in lines[:_MOST_LINES] + ["..."] * cut:
                say(f"  {line}")
        elif len(self._printers) == _MOST_PRINTERS + 1:
            say("what other mechanisms print is left out")

    def stalls(self, activities: Sequence[Activity]) -> None:
        for each in activities:
            patience = _SLOW_PHASES.get(each.round, _STALL_SECONDS)
            if each.still_seconds <= patience:
                continue
            if each.round == STARTING:  # no mechanism has run yet, so none is to blame
                if not self._slow_to_start:
                    say(f"note: {_STARTING}")
                self._slow_to_start = True
            elif each.names not in self._stalled:
                self._stalled.add(each.names)
                self.printed(each.names, each.printed)
                message = f"{_described(each)}; --timeout SECONDS fails such a run"
                warnings.warn(message, ArenaWarning, stacklevel=2)

    def interrupted(self, activities: Sequence[Activity]) -> None:
        for each in sorted(activities, key=lambda each: -each.still_seconds)[:_MOST_NAMED]:
            self.printed(each.names, each.printed)
            say(f"stopped: {_described(each)}")


def say(line: str) -> None:
    Bar.write(printable(line), file=sys.stderr)  # above the progress bar, if there is one


def _described(activity: Activity) -> str:
    if activity.round == STARTING:
        return f"{' in '.join(activity.names)}, which was waiting for a worker to start"
    text = f"{' in '.join(activity.names)}, {activity.where}"
    still = activity.still_seconds
    return f"{text}, has made no progress for {still:.0f} s" if still >= 1 else text
