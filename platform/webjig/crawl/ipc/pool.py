"""The pool of worker processes that a process's runs share. It replaces those that die or are stuck."""

import asyncio
import itertools
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, Protocol

from webjig import limits
from webjig.crawl.ipc.messages import End, Message, Ready, Start
from webjig.crawl.ipc.processes import WorkerProcess, end_workers, start_workers
from webjig.crawl.settings import Settings
from webjig.errors import WebjigError

log = logging.getLogger("webjig")
WATCHDOG_SECONDS = 0.1


class WorkerSession:
    """One worker's part in one run. It has its own templates, cookies and browser there."""

    def __init__(self, process: WorkerProcess, number: int) -> None:
        self._process, self._number = process, number
        self.tasks = process.tasks
        self.browser_tasks = 0
        self.is_ready = False

    def send(self, message: Message) -> None:
        self._process.channel.send(self._number, message)


class Listener(Protocol):
    def receive(self, worker: WorkerSession, messages: list[Any]) -> None: ...

    def lose_worker(self, worker: WorkerSession, culprit: int, was_stuck: bool) -> None: ...

    def fail(self, failure: Exception) -> None: ...


@dataclass
class _Client:
    listener: Listener
    start: Start
    sessions: dict[WorkerProcess, WorkerSession] = field(default_factory=dict)


class WorkerPool:
    """`processes` may have been started already, so that they load while the crawl is prepared."""

    def __init__(self, processes: list[WorkerProcess], settings: Settings) -> None:
        self._processes, self._settings = processes, settings
        self._connected: list[WorkerProcess] = []
        self._clients: dict[int, _Client] = {}
        self._numbers = itertools.count(1)
        self._connecting = asyncio.Lock()
        self._background: set[asyncio.Task[None]] = set()
        self._watchdog: asyncio.Task[None] | None = None

    @property
    def run_count(self) -> int:
        return len(self._clients)

    @asynccontextmanager
    async def sessions(self, config: bytes, listener: Listener) -> AsyncIterator[None]:
        """Inside the block, every worker has a session for the listener's run."""
        number, client = next(self._numbers), _Client(listener, Start(config))
        self._clients[number] = client
        try:
            for process in self._connected:
                self._open_session(number, process)
            await self._fill()
            yield
        finally:
            del self._clients[number]
            for session in client.sessions.values():
                session.send(End())

    async def stop(self) -> None:
        """Ends the processes. The next run starts new ones."""
        async with self._connecting:
            if self._watchdog:
                self._watchdog.cancel()
            connected, self._connected, self._watchdog = self._connected, [], None
            for process in connected:
                process.channel.close()
            await asyncio.sleep(0)  # lets the transports close their sockets
            end_workers(self._processes)

    def fail(self, failure: Exception) -> None:
        for client in self._clients.values():
            client.listener.fail(failure)

    async def _fill(self) -> None:
        async with self._connecting:
            if not self._clients:
                return
            start_workers(self._processes, self._settings)
            for process in [each for each in self._processes if each not in self._connected]:
                await process.connect(self._receive, self._lose)
                self._connected.append(process)
                for number in self._clients:
                    self._open_session(number, process)
            self._watchdog = self._watchdog or asyncio.create_task(self._kill_stuck_workers())

    def _open_session(self, number: int, process: WorkerProcess) -> None:
        client = self._clients[number]
        client.sessions[process] = session = WorkerSession(process, number)
        session.send(client.start)

    def _receive(self, process: WorkerProcess, messages: list[tuple[int, Any]]) -> None:
        for number, own in itertools.groupby(messages, key=lambda pair: pair[0]):
            received = [message for _, message in own]
            process.is_ready |= type(received[0]) is Ready
            if client := self._clients.get(number):
                try:
                    client.listener.receive(client.sessions[process], received)
                except Exception as error:  # raised here, it would close the channel of all runs
                    client.listener.fail(error)

    def _lose(self, process: WorkerProcess) -> None:
        if process not in self._connected:
            return
        process.kill()
        self._connected.remove(process)
        self._processes.remove(process)
        culprit = process.heartbeat.read()[0]
        process.end(0)
        for client in self._clients.values():
            client.listener.lose_worker(client.sessions.pop(process), culprit, process.was_stuck)
        if not process.is_ready:
            self.fail(WebjigError("a worker ended as it started; the lines above may say why"))
            return
        log.warning("a worker %s; it is being replaced", "was stuck" if process.was_stuck else "died")
        replacing = asyncio.create_task(self._replace())
        self._background.add(replacing)
        replacing.add_done_callback(self._background.discard)

    async def _replace(self) -> None:
        try:
            await self._fill()
        except OSError as error:
            self.fail(WebjigError(f"can't start a worker: {error.strerror}"))

    async def _kill_stuck_workers(self) -> None:
        while True:
            await asyncio.sleep(WATCHDOG_SECONDS)
            for process in self._connected:
                if process.silent_for(WATCHDOG_SECONDS) > limits.STUCK_SECONDS:
                    process.was_stuck = True
                    process.kill()
