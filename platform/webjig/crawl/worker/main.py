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
    Answer,
    Channel,
    Cookies,
    LoginTask,
    NewSite,
    PageTask,
    Ready,
    Result,
    RobotsTask,
    Start,
    ToWorker,
    TurnEnded,
)
from webjig.crawl.ipc.watchdog import Pulse, Watched
from webjig.crawl.pipeline.chains import CHAINS
from webjig.crawl.worker import tasks
from webjig.crawl.worker.config import Plan
from webjig.crawl.worker.context import Workshop
from webjig.crawl.worker.throttle import WorkerGate
from webjig.errors import WebjigError
from webjig.fetch.contract import FetchError
from webjig.language.plugins.registry import load_plugins

_PR_SET_PDEATHSIG = 1
_CLOSING_SECONDS = 5


class Worker:
    def __init__(self, pulse: Pulse) -> None:
        self._pulse = pulse
        self._gates: dict[int, WorkerGate] = {}
        self._running: set[asyncio.Task[None]] = set()
        self._shop: Workshop | None = None

    async def serve(self, connection: socket.socket) -> None:
        closed = asyncio.Event()
        self._channel = Channel(ToWorker, self._receive, closed.set)
        await asyncio.get_running_loop().create_connection(lambda: self._channel, sock=connection)
        self._beat()
        await closed.wait()
        signal.alarm(_CLOSING_SECONDS)
        for task in self._running:
            task.cancel()
        if self._shop:
            await self._shop.close()

    def _beat(self) -> None:
        self._pulse.beat(0)
        asyncio.get_running_loop().call_later(1, self._beat)

    def _receive(self, messages: list[Any]) -> None:
        for message in messages:
            if isinstance(message, Start):
                self._start(msgspec.json.decode(message.plan, type=Plan))
            elif self._shop is None:
                continue
            elif isinstance(message, Answer):
                self._answered(message, self._shop)
            elif isinstance(message, Cookies):
                self._shop.session.cookies.adopt(message.cookies)
            elif isinstance(message, NewSite):
                self._shop.add_site(message)
            else:
                task = asyncio.create_task(self._run(message, self._shop))
                self._running.add(task)
                task.add_done_callback(self._running.discard)

    def _start(self, plan: Plan) -> None:
        try:
            load_plugins(plan.plugins)
            self._shop = Workshop(plan, self._channel.send)
            for chain in CHAINS:
                chain.arrange(plan.chains[chain.name])
        except WebjigError as error:
            self._channel.send(Ready(str(error)))
            return
        gc.freeze()
        self._channel.send(Ready())

    def _answered(self, answer: Answer, shop: Workshop) -> None:
        gate = self._gates.get(answer.task)
        if gate and gate.answer and not gate.answer.done():
            gate.answer.set_result(answer)
        elif not (answer.refusal or answer.is_known):  # nobody waits for this turn any more
            shop.send(TurnEnded(answer.task))

    async def _run(self, task: PageTask | RobotsTask | LoginTask, shop: Workshop) -> None:
        self._gates[task.task] = gate = WorkerGate(shop, task.task, scoped=isinstance(task, PageTask))
        if isinstance(task, PageTask):
            gate.granted, gate.paced, gate.until = task.entry.url.partition("#")[0], task.paced, task.until
            work = tasks.fetch_page(task, shop, gate)
        elif isinstance(task, RobotsTask):
            work = tasks.fetch_robots(task, shop, gate)
        else:
            work = tasks.log_in(task, shop, gate)
        try:
            shop.send(await Watched(work, task.task, self._pulse))
        except Exception as error:
            status = error.status if isinstance(error, FetchError) else None
            shop.send(Result(task.task, status, tasks.failure_of(error, shop.session.secret_names)))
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
    channel, pulse, parent = map(int, sys.argv[1:4])
    _end_with(parent)
    uvloop.run(Worker(Pulse(pulse)).serve(socket.socket(fileno=channel)))
    sys.stderr.flush()
    sys.stdout.flush()
    os._exit(0)  # tearing down every object would only keep the coordinator waiting
