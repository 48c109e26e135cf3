"""A process that runs functions for this one: to use another core, and to be killed when it is stuck."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import LifoQueue
from typing import Any, TypeVar

from webjig.child_processes import python_command
from webjig.errors import TemplateError, UsageError, WebjigError
from webjig.language.plugins.registry import load_plugins

T = TypeVar("T")
_MOST_TICKETS = 1000


class _Watchdog(threading.Thread):
    """Kills the process when its time is up, or its work is cancelled."""

    def __init__(
        self, process: "subprocess.Popen[bytes]", seconds: float, cancelled: threading.Event
    ) -> None:
        super().__init__(daemon=True)
        self._process, self._seconds, self._cancelled = process, seconds, cancelled
        self._done = threading.Event()
        self.cause: str | None = None

    def run(self) -> None:
        deadline = time.monotonic() + self._seconds
        while not self.cause and not self._done.wait(0.1):
            if self._cancelled.is_set():
                self.cause = "was cancelled"
            elif time.monotonic() > deadline:
                self.cause = f"took over {self._seconds:.0f} s, as a regex or an XPath can"
        if self.cause:
            _kill(self._process)

    def stop(self) -> None:
        self._done.set()
        self.join()


class PooledProcess:
    """One call at a time. The process starts with the first, and again after it was killed."""

    def __init__(self, plugins: Sequence[str]) -> None:
        self._plugins = list(plugins)
        self._process: subprocess.Popen[bytes] | None = None

    def call(
        self,
        seconds: float,
        function: Callable[..., T],
        *arguments: Any,
        cancelled: threading.Event | None = None,
    ) -> T:
        """Setting `cancelled` kills the process."""
        if self._process is None:
            command, pipe = python_command(__name__), subprocess.PIPE
            self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True)
        process = self._process
        assert process.stdin and process.stdout
        watchdog = _Watchdog(process, seconds, cancelled or threading.Event())
        watchdog.start()
        has_answered = False
        try:
            pickle.dump((self._plugins, function, arguments), process.stdin)
            process.stdin.flush()
            kind, outcome = pickle.load(process.stdout)
            has_answered = True
        except (EOFError, OSError, pickle.UnpicklingError):
            raise WebjigError(f"the process that ran the template {watchdog.cause or 'died'}") from None
        finally:
            watchdog.stop()
            if watchdog.cause or not has_answered:
                self.close()
        if kind:
            raise kind(outcome)
        result: T = outcome
        return result

    def close(self) -> None:
        if process := self._process:
            self._process = None
            _kill(process)
            with suppress(OSError):
                process.communicate()


class ProcessPool:
    """Several, for threads to share. A call waits until one is free."""

    def __init__(self, plugins: Sequence[str], count: int) -> None:
        self._all = [PooledProcess(plugins) for _ in range(count)]
        self._free: LifoQueue[PooledProcess] = LifoQueue()  # so that no more processes start than are needed
        self._tickets: dict[str, threading.Event] = {}
        self._lock = threading.Lock()
        for process in self._all:
            self._free.put(process)

    def call(
        self, seconds: float, function: Callable[..., T], *arguments: Any, ticket: str | None = None
    ) -> T:
        """`ticket` is a name of the caller's choice, by which the call can be cancelled."""
        cancelled, process = self._cancellation(ticket) if ticket else None, self._free.get()
        try:
            return process.call(seconds, function, *arguments, cancelled=cancelled)
        finally:
            self._free.put(process)

    def cancel(self, ticket: str) -> None:
        """It may come before the call does."""
        self._cancellation(ticket).set()

    def _cancellation(self, ticket: str) -> threading.Event:
        with self._lock:
            if len(self._tickets) > _MOST_TICKETS:
                del self._tickets[next(iter(self._tickets))]
            return self._tickets.setdefault(ticket, threading.Event())

    def close(self) -> None:
        for process in self._all:
            process.close()


def _kill(process: "subprocess.Popen[bytes]") -> None:
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def main() -> None:
    """The child process. It ends when its input does."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a plug-in's print must not get into the answers
    with suppress(EOFError, BrokenPipeError):
        while True:
            plugins, function, arguments = pickle.load(sys.stdin.buffer)
            answer: tuple[Any, Any]
            try:
                load_plugins(plugins)
                answer = None, function(*arguments)
            except WebjigError as error:
                answer = (
                    next(k for k in (TemplateError, UsageError, WebjigError) if isinstance(error, k)),
                    str(error),
                )
            pickle.dump(answer, answers)
            answers.flush()
