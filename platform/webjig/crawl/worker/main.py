"""A worker process: it fetches and extracts what its coordinator sends, and ends when that does."""

import asyncio
import gc
import os
import signal
import socket
import sys
from typing import Any

import msgspec
import uvloop

from webjig.crawl.ipc.messages import (
    Channel,
    Cookies,
    LoginTask,
    NewSite,
    PageTask,
    PermitReleased,
    PermitReply,
    Ready,
    Result,
    RobotsTask,
    Start,
    ToWorker,
)
from webjig.crawl.ipc.watchdog import Heartbeat, Watched
from webjig.crawl.pipeline.chains import CHAINS
from webjig.crawl.worker import tasks
from webjig.crawl.worker.config import WorkerConfig
from webjig.crawl.worker.context import WorkerContext
from webjig.crawl.worker.throttle import WorkerThrottle
from webjig.errors import WebjigError
from webjig.fetch.contract import FetchError
from webjig.language.plugins.registry import load_plugins

_PR_SET_PDEATHSIG = 1
_CLOSING_SECONDS = 5


class Worker:
    def __init__(self, heartbeat: Heartbeat) -> None:
        self._heartbeat = heartbeat
        self._gates: dict[int, WorkerThrottle] = {}
        self._running: set[asyncio.Task[None]] = set()
        self._worker: WorkerContext | None = None

    async def serve(self, connection: socket.socket) -> None:
        closed = asyncio.Event()
        self._channel = Channel(ToWorker, self._receive, closed.set)
        await asyncio.get_running_loop().create_connection(lambda: self._channel, sock=connection)
        self._beat()
        await closed.wait()
        signal.alarm(_CLOSING_SECONDS)
        for task in self._running:
            task.cancel()
        if self._worker:
            await self._worker.close()

    def _beat(self) -> None:
        self._heartbeat.beat(0)
        asyncio.get_running_loop().call_later(1, self._beat)

    def _receive(self, messages: list[Any]) -> None:
        for message in messages:
            if isinstance(message, Start):
                self._start(msgspec.json.decode(message.plan, type=WorkerConfig))
            elif self._worker is None:
                continue
            elif isinstance(message, PermitReply):
                self._answered(message, self._worker)
            elif isinstance(message, Cookies):
                self._worker.session.cookies.adopt(message.cookies)
            elif isinstance(message, NewSite):
                self._worker.add_site(message)
            else:
                task = asyncio.create_task(self._run(message, self._worker))
                self._running.add(task)
                task.add_done_callback(self._running.discard)

    def _start(self, plan: WorkerConfig) -> None:
        try:
            load_plugins(plan.plugins)
            self._worker = WorkerContext(plan, self._channel.send)
            for chain in CHAINS:
                chain.arrange(plan.chains[chain.name])
        except WebjigError as error:
            self._channel.send(Ready(str(error)))
            return
        gc.freeze()
        self._channel.send(Ready())

    def _answered(self, answer: PermitReply, worker: WorkerContext) -> None:
        throttle = self._gates.get(answer.task)
        if throttle and throttle.answer and not throttle.answer.done():
            throttle.answer.set_result(answer)
        elif not (answer.refusal or answer.is_known):  # nobody waits for this turn any more
            worker.send(PermitReleased(answer.task))

    async def _run(self, task: PageTask | RobotsTask | LoginTask, worker: WorkerContext) -> None:
        self._gates[task.task] = throttle = WorkerThrottle(
            worker, task.task, scoped=isinstance(task, PageTask)
        )
        if isinstance(task, PageTask):
            throttle.granted, throttle.paced, throttle.until = (
                task.entry.url.partition("#")[0],
                task.paced,
                task.until,
            )
            work = tasks.fetch_page(task, worker, throttle)
        elif isinstance(task, RobotsTask):
            work = tasks.fetch_robots(task, worker, throttle)
        else:
            work = tasks.log_in(task, worker, throttle)
        try:
            worker.send(await Watched(work, task.task, self._heartbeat))
        except Exception as error:
            status = error.status if isinstance(error, FetchError) else None
            worker.send(Result(task.task, status, tasks.failure_of(error, worker.session.secret_names)))
        finally:
            del self._gates[task.task]


def _end_with(parent: int) -> None:
    """A closed channel is enough, unless the worker is stuck."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        sys.exit(1)


def main() -> None:
    channel, heartbeat, parent = map(int, sys.argv[1:4])
    _end_with(parent)
    uvloop.run(Worker(Heartbeat(heartbeat)).serve(socket.socket(fileno=channel)))
    sys.stderr.flush()
    sys.stdout.flush()
    os._exit(0)  # tearing down every object would only keep the coordinator waiting
