"""Starting and ending worker processes."""

import asyncio
import os
import signal
import socket
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from webjig.child_processes import start_child
from webjig.crawl.ipc import watchdog
from webjig.crawl.ipc.messages import Channel, ToCoordinator
from webjig.crawl.settings import Settings

CLOSING_SECONDS = 6


class WorkerProcess:
    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair()
        with theirs, tempfile.TemporaryFile() as shared:
            shared.truncate(watchdog.SIZE)
            self.heartbeat = watchdog.Heartbeat(shared.fileno())
            self._process = start_child("webjig.crawl.worker.main", (theirs.fileno(), shared.fileno()))
        self.is_ready = False
        self.tasks: set[int] = set()
        self.was_stuck = False
        self._last_heartbeat = (0, 0)
        self._silent_seconds = 0.0

    async def connect(
        self, receive: Callable[["WorkerProcess", list[Any]], None], closed: Callable[["WorkerProcess"], None]
    ) -> None:
        self.channel = Channel(ToCoordinator, lambda messages: receive(self, messages), lambda: closed(self))
        await asyncio.get_running_loop().create_connection(lambda: self.channel, sock=self._socket)

    def silent_for(self, interval: float) -> float:
        """How long it has computed without a heartbeat. Counted in calls, so a suspended machine is no fault."""
        heartbeat = self.heartbeat.read()
        self._silent_seconds = (
            self._silent_seconds + interval if heartbeat == self._last_heartbeat and self.is_ready else 0
        )
        self._last_heartbeat = heartbeat
        return self._silent_seconds

    def kill(self) -> None:
        """With whatever it has started."""
        if self._process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()

    def end(self, seconds: float) -> None:
        """Gives it that long to close its browser, once its channel is closed."""
        self._socket.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds if self.is_ready else 0)
        self.kill()
        self.heartbeat.close()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def start_workers(workers: list[WorkerProcess], settings: Settings) -> None:
    """Fills the list up. Call it in a thread that outlives them: Linux ends a worker with that thread."""
    while len(workers) < (settings.workers or min(usable_cores(), settings.concurrency)):
        workers.append(WorkerProcess())


def end_workers(workers: list[WorkerProcess]) -> None:
    while workers:
        workers.pop().end(CLOSING_SECONDS)
