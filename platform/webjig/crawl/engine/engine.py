"""What all runs of a process share: the workers, the database threads and the limits."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from webjig.crawl.engine.permits import ConcurrencyLimit
from webjig.crawl.ipc.pool import WorkerPool
from webjig.crawl.reports.page_log import PageLog
from webjig.crawl.run.control import INTERRUPTED, MAX_TIME, STOPPED, Control, Progress

T = TypeVar("T")
DATABASE_THREADS = 4
RUNS_AT_FULL_PACE, MOST_SLOWDOWN = 10, 15


@dataclass
class Engine:
    pool: WorkerPool
    limit: ConcurrencyLimit
    control: Control
    deadline: float | None  # on the monotonic clock
    page_log: PageLog
    on_commit: Callable[[], None]
    on_progress: Callable[[int, Progress | None], None]  # by run; None once it has ended
    _stopped_by: str | None = None
    _threads: ThreadPoolExecutor = field(
        default_factory=lambda: ThreadPoolExecutor(DATABASE_THREADS, "webjig database")
    )

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        asyncio.get_running_loop().set_exception_handler(self._on_callback_error)
        with self._threads:
            try:
                yield
            finally:
                await self.pool.stop()

    async def in_thread(self, function: Callable[..., T], *arguments: Any) -> T:
        """For work that blocks, such as a transaction."""
        return await asyncio.get_running_loop().run_in_executor(self._threads, function, *arguments)

    @property
    def slowdown(self) -> float:
        """How much less often each run polls and commits, so that hundreds of runs don't swamp the database."""
        return min(max(1.0, self.pool.run_count / RUNS_AT_FULL_PACE), MOST_SLOWDOWN)

    def stop_all(self, reason: str) -> None:
        """Has every run stop, as when one has reached a limit."""
        self._stopped_by = reason

    def reason_to_stop(self, command: str | None = None) -> str | None:
        """`command` is what another process has asked of the crawl."""
        if self.control.stopping.is_set():
            return INTERRUPTED
        if command == "stop":
            return STOPPED
        return (
            MAX_TIME if self.deadline is not None and time.monotonic() >= self.deadline else self._stopped_by
        )

    async def sleep(self, seconds: float) -> None:
        """Returns early once the user stops the crawl."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not self.control.stopping.is_set():  # set by another thread
                    await asyncio.sleep(0.05)

    def _on_callback_error(self, loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        """An error in a callback would else be logged, and leave a run waiting for ever."""
        if not isinstance(context.get("exception"), ConnectionError):
            self.pool.fail(context.get("exception") or RuntimeError(context["message"]))
