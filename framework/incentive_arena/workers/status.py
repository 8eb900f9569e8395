"""What a worker process shows of itself in shared memory, which outlasts a hang or a crash."""

import contextlib
import io
import struct
from multiprocessing.shared_memory import SharedMemory
from typing import Any

STARTING = -3
"""The round shown while a process starts and warms up, which has no time limit."""
LOADING = -2
"""The round shown while a job's code loads, which is not held against its runs' time."""

_POSITION = struct.Struct("2q")
_LENGTH = struct.Struct("q")
_TEXT_START = _POSITION.size + _LENGTH.size
PRINTED_BYTES = 2000


class Status(io.RawIOBase):
    """The round and run being played. As a stream, it keeps the start of what a job prints."""

    def __init__(self, name: str | None = None) -> None:
        # Tracking would start another process, only to free what a worker frees at once.
        self.memory = SharedMemory(name, name is None, _TEXT_START + PRINTED_BYTES, track=False)
        self._buffer: Any = self.memory.buf

    def unlink(self) -> None:
        """Give up its name, so that the memory is freed with the last process that has it."""
        with contextlib.suppress(FileNotFoundError):
            self.memory.unlink()

    def reset(self) -> None:
        _POSITION.pack_into(self._buffer, 0, STARTING, -1)
        _LENGTH.pack_into(self._buffer, _POSITION.size, 0)

    @property
    def position(self) -> list[int]:
        return list(_POSITION.unpack_from(self._buffer))

    def live_position(self) -> Any:
        """The position, for the engine to write to."""
        return self._buffer[: _POSITION.size].cast("q")

    @property
    def printed(self) -> bytes:
        return bytes(self._buffer[_TEXT_START : _TEXT_START + self._length])

    def write(self, data: Any) -> int:
        length = self._length
        if kept := bytes(data[: PRINTED_BYTES - length]):
            start = _TEXT_START + length
            self._buffer[start : start + len(kept)] = kept
            _LENGTH.pack_into(self._buffer, _POSITION.size, length + len(kept))
        return len(data)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 2

    @property
    def _length(self) -> int:
        return int(_LENGTH.unpack_from(self._buffer, _POSITION.size)[0])
