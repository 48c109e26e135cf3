"""A crawl that runs in the background."""

import asyncio
import threading
from collections.abc import Callable, Generator
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any

from webjig.crawl.ipc.processes import WorkerProcess, end_workers, start_workers
from webjig.crawl.run.control import Control, Progress
from webjig.crawl.run.spec import CrawlSpec

if TYPE_CHECKING:
    from webjig.crawl.reports.summary import Summary
    from webjig.store.database import Database


class CrawlHandle:
    def __init__(
        self,
        database: Callable[[], "Database"],
        spec: CrawlSpec,
        progress: Callable[[Progress], None] | None,
    ) -> None:
        self._control = Control()
        self._future: Future[Summary] = Future()
        self._future.set_running_or_notify_cancel()

        def crawl(workers: list[WorkerProcess]) -> "Summary":
            # Only now, so that the workers load their libraries while this process loads its own.
            from webjig.crawl.cluster.backend import ClusterBackend
            from webjig.crawl.cluster.joining import JoiningRunner
            from webjig.crawl.run.runner import Runner
            from webjig.crawl.run.watch import WatchRunner
            from webjig.monitor.notifications.notifier import Notifier

            kind = JoiningRunner if spec.joins else WatchRunner if spec.watch else Runner
            runner = kind(database(), spec, ClusterBackend(), workers, self._control, progress)
            if spec.timetable:  # the scheduler sends the notifications of all its crawls
                return runner.run()
            with Notifier(database()) as notifier:
                summary = runner.run()
                if not self._control.stopping_now.is_set():
                    notifier.flush_and_warn()
            return summary

        def run() -> None:
            workers: list[WorkerProcess] = []
            try:
                try:
                    start_workers(workers, spec.settings)
                    summary = crawl(workers)
                finally:
                    end_workers(workers)
            except BaseException as error:
                self._future.set_exception(error)
            else:
                self._future.set_result(summary)

        threading.Thread(target=run, name="webjig crawl", daemon=True).start()

    def stop(self, now: bool = False) -> None:
        """Ends the crawl once the pages in flight are done, or `now`. It can be resumed either way."""
        self._control.stop(now)

    def done(self) -> bool:
        return self._future.done()

    def wait(self) -> "Summary":
        """Ctrl-C stops the crawl, and a second one stops it now; KeyboardInterrupt follows its end."""
        try:
            return self._future.result()
        except KeyboardInterrupt:
            self.stop()
            try:
                self._future.exception()
            except KeyboardInterrupt:
                self.stop(now=True)
                self._future.exception()
            raise

    def __await__(self) -> Generator[Any, None, "Summary"]:
        try:
            return (yield from asyncio.wrap_future(self._future).__await__())
        except asyncio.CancelledError:
            self.stop()
            raise
