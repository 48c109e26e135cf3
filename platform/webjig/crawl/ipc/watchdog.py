"""Noticing a worker that is stuck in a regex or an XPath, where no signal or timeout can reach it."""

import mmap
import struct
import time
from collections.abc import Coroutine, Generator
from typing import Any, Generic, TypeVar

from webjig import limits
from webjig.errors import LimitError

T = TypeVar("T")
_LAYOUT = struct.Struct("qq")
SIZE = _LAYOUT.size


class Heartbeat:
    """Shared memory in which a worker notes the task that it computes for, and a number that keeps rising."""

    def __init__(self, file_descriptor: int) -> None:
        self._memory = mmap.mmap(file_descriptor, SIZE)
        self._beats = 0

    def beat(self, task: int) -> None:
        self._beats += 1
        _LAYOUT.pack_into(self._memory, 0, task, self._beats)

    def read(self) -> tuple[int, int]:
        """The task, or 0 between tasks; and the number."""
        return _LAYOUT.unpack_from(self._memory)

    def close(self) -> None:
        self._memory.close()


class Watched(Generic[T]):
    """Awaits a task's work, with a heartbeat around each stretch of computing, and adds up their time."""

    def __init__(self, work: Coroutine[Any, Any, T], task: int, heartbeat: Heartbeat) -> None:
        self._work, self._task, self._heartbeat = work, task, heartbeat

    def __await__(self) -> Generator[Any, None, T]:
        error: BaseException | None = None
        spent = 0.0
        while True:
            self._heartbeat.beat(self._task)
            began = time.monotonic()
            try:
                awaited = self._work.throw(error) if error else self._work.send(None)
            except StopIteration as end:
                result: T = end.value
                return result
            finally:
                self._heartbeat.beat(0)
            spent += min(time.monotonic() - began, limits.STUCK_SECONDS)
            try:
                yield awaited
                error = None
            except BaseException as thrown:
                error = thrown
            if awaited is None and spent > limits.PAGE_SECONDS and not error:
                error, spent = (
                    LimitError(f"the page exceeds the limit of {limits.PAGE_SECONDS} s of computing"),
                    0.0,
                )
