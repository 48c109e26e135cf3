"""A worker process: it fetches and extracts what its coordinator sends, and ends when that does."""

import asyncio
import gc
import os
import signal
import socket
import sys
from functools import lru_cache, partial
from typing import Any

import uvloop

from webjig.child_processes import end_with_parent
from webjig.crawl.garbage import GarbageCollector
from webjig.crawl.ipc.messages import (
    Channel,
    Cookies,
    End,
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
from webjig.crawl.pipeline.chains import arrange_chains
from webjig.crawl.settings import Settings
from webjig.crawl.worker import tasks
from webjig.crawl.worker.config import WorkerConfig, load_config, new_session
from webjig.crawl.worker.context import WorkerContext
from webjig.crawl.worker.throttle import WorkerThrottle
from webjig.errors import WebjigError
from webjig.fetch.contract import FetchError, Session
from webjig.frontier.scope import Scope

_CLOSING_SECONDS = 5


class Worker:
    def __init__(self, heartbeat: Heartbeat) -> None:
        self._heartbeat, self._has_frozen = heartbeat, False
        self._sessions: dict[int, WorkerContext] = {}
        self._throttles: dict[int, WorkerThrottle] = {}
        self._running: dict[asyncio.Task[None], WorkerContext] = {}
        self._closing: set[asyncio.Task[None]] = set()
        self._garbage = GarbageCollector()

    async def serve(self, connection: socket.socket) -> None:
        closed = asyncio.Event()
        self._channel = Channel(ToWorker, self._receive, closed.set)
        await asyncio.get_running_loop().create_connection(lambda: self._channel, sock=connection)
        self._beat()
        await closed.wait()
        signal.alarm(_CLOSING_SECONDS)
        for number in list(self._sessions):
            self._end(number)
        await asyncio.gather(*self._closing)

    def _beat(self) -> None:
        self._heartbeat.beat(0)
        asyncio.get_running_loop().call_later(1, self._beat)

    def _receive(self, messages: list[tuple[int, Any]]) -> None:
        for number, message in messages:
            if isinstance(message, Start):
                self._start(number, message.config)
            elif (worker := self._sessions.get(number)) is None:
                continue
            elif isinstance(message, PermitReply):
                self._on_permit_reply(message, worker)
            elif isinstance(message, Cookies):
                worker.session.cookies.adopt(message.cookies)
            elif isinstance(message, NewSite):
                worker.add_site(message)
            elif isinstance(message, End):
                self._end(number)
            else:
                task = asyncio.create_task(self._run(message, worker))
                self._running[task] = worker
                task.add_done_callback(self._running.pop)

    def _start(self, number: int, config: bytes) -> None:
        send = partial(self._channel.send, number)
        try:
            self._sessions[number] = WorkerContext(*_load(config), send)
        except WebjigError as error:
            send(Ready(str(error)))
            return
        if not self._has_frozen:
            gc.freeze()
            self._has_frozen = True
        send(Ready())

    def _end(self, number: int) -> None:
        worker = self._sessions.pop(number)
        for task, own in self._running.items():
            if own is worker:
                task.cancel()
        self._closing.add(closing := asyncio.create_task(worker.close()))
        closing.add_done_callback(self._closing.discard)
        self._garbage.note_ended_run()

    def _on_permit_reply(self, reply: PermitReply, worker: WorkerContext) -> None:
        throttle = self._throttles.get(reply.task)
        if throttle and throttle.answer and not throttle.answer.done():
            throttle.answer.set_result(reply)
        elif not (reply.refusal or reply.is_known):  # nobody waits for this permit any more
            worker.send(PermitReleased(reply.task))

    async def _run(self, task: PageTask | RobotsTask | LoginTask, worker: WorkerContext) -> None:
        throttle = WorkerThrottle(worker, task.task, scoped=isinstance(task, PageTask))
        self._throttles[task.task] = throttle
        if isinstance(task, PageTask):
            throttle.granted = task.entry.url.partition("#")[0]
            throttle.paced, throttle.until = task.paced, task.until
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
            del self._throttles[task.task]


@lru_cache(maxsize=1)
def _load(encoded: bytes) -> tuple[WorkerConfig, Settings, Scope, Session]:
    """Cached, since the runs of a crawl's sites all have the same templates."""
    config, settings, templates = load_config(encoded)
    arrange_chains(config.chains)
    scope = Scope(templates, config.sites, settings.dropped_parameters)
    return config, settings, scope, new_session(settings, scope, config.params, config.trusted, config.grants)


def main() -> None:
    end_with_parent()
    channel, heartbeat = map(int, sys.argv[2:4])
    uvloop.run(Worker(Heartbeat(heartbeat)).serve(socket.socket(fileno=channel)))
    sys.stderr.flush()
    sys.stdout.flush()
    os._exit(0)  # tearing down every object would only keep the coordinator waiting
