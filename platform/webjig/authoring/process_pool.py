"""A process that runs functions for this one: to use another core, and to be killed when it is stuck."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import LifoQueue
from typing import Any, TypeVar

from webjig.errors import TemplateError, UsageError, WebjigError
from webjig.language.plugins.registry import load_plugins

T = TypeVar("T")
_PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; from webjig.authoring.process_pool import serve; serve()"


class PooledProcess:
    """One call at a time. The process starts with the first, and again after it was killed."""

    def __init__(self, plugins: Sequence[str]) -> None:
        self._plugins = list(plugins)
        self._process: subprocess.Popen[bytes] | None = None

    def call(self, seconds: float, function: Callable[..., T], *arguments: Any) -> T:
        if self._process is None:
            command, pipe = [sys.executable, "-c", _PROGRAM, *sys.path], subprocess.PIPE
            self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True)
        process = self._process
        assert process.stdin and process.stdout
        watchdog = threading.Timer(seconds, _kill, [process])
        watchdog.daemon = True
        watchdog.start()
        try:
            pickle.dump((self._plugins, function, arguments), process.stdin)
            process.stdin.flush()
            kind, outcome = pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            cause = (
                f"took over {seconds:.0f} s, as a regex or an XPath can"
                if watchdog.finished.is_set() or not watchdog.is_alive()
                else "died"
            )
            self.close()
            raise WebjigError(f"the process that ran the template {cause}") from None
        finally:
            watchdog.cancel()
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
        for aside in self._all:
            self._free.put(aside)

    def call(self, seconds: float, function: Callable[..., T], *arguments: Any) -> T:
        aside = self._free.get()
        try:
            return aside.call(seconds, function, *arguments)
        finally:
            self._free.put(aside)

    def close(self) -> None:
        for aside in self._all:
            aside.close()


def _kill(process: "subprocess.Popen[bytes]") -> None:
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def serve() -> None:
    """Ends when its input does."""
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
