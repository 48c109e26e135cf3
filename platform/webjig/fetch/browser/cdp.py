"""One page's DevTools protocol session, on which nothing waits for ever."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from playwright.async_api import CDPSession, Error

from webjig.errors import StepError
from webjig.fetch.contract import FetchError

Json = dict[str, Any]
T = TypeVar("T")

BEST_EFFORT_SECONDS = 5.0


class CdpError(StepError):
    """Chromium refused a command, mostly since its document or request is gone."""


def crashed() -> FetchError:
    return FetchError("browser crashed", retry=True)


def timed_out(detail: str) -> FetchError:
    return FetchError("timed out", detail, retry=True)


async def best_effort(work: Awaitable[object]) -> bool:
    """Does housekeeping whose failure is no page's fault. Tells whether it was done."""
    with suppress(Exception):  # a driver that has died raises plain Exceptions
        await asyncio.wait_for(work, BEST_EFFORT_SECONDS)
        return True
    return False


class CdpSession:
    def __init__(self, session: CDPSession, timeout: float) -> None:
        self._session = session
        self.timeout = timeout
        self.broken: FetchError | None = None  # why the page is of no more use
        self._failure: Exception | None = None
        self._changed = asyncio.Event()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._stopped_for = 0.0
        self._stopped_at: float | None = None

    def now(self) -> float:
        """The time by the clock that deadlines use. It stands still while a permit is waited for."""
        return (self._stopped_at or time.monotonic()) - self._stopped_for

    @contextmanager
    def clock_stopped(self) -> Iterator[None]:
        self._stopped_at = since = time.monotonic()
        try:
            yield
        finally:
            self._stopped_at = None
            self._stopped_for += time.monotonic() - since
            self.wake()

    def on(self, event: str, handler: Callable[[Json], None]) -> None:
        def handle(parameters: Json) -> None:
            handler(parameters)
            self.wake()

        self._session.on(event, handle)

    def wake(self, *_cause: object) -> None:
        self._changed.set()

    def fail(self, failure: Exception | None) -> None:
        """Makes the present wait, or else the next, raise this. None withdraws it."""
        self._failure = failure
        self.wake()

    def end(self, *_cause: object) -> None:
        self.broken = self.broken or crashed()
        for task in self._tasks:
            task.cancel()
        self.wake()

    def spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        """Runs it in the background, until the page's end at most."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)
        return task

    def _reap(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            task.exception()  # nobody may be waiting for it any more
        self.wake()

    async def send(self, method: str, /, **parameters: Any) -> Json:
        """A command with no deadline of its own."""
        try:
            answer: Json = await self._session.send(method, parameters)
        except Exception as error:
            if isinstance(error, Error) and "has been closed" not in error.message:
                raise CdpError(f"the browser refused: {error.message.rpartition('): ')[2]}") from None
            self.broken = self.broken or crashed()
            raise self.broken from None
        return answer

    def post(self, method: str, /, **parameters: Any) -> None:
        """A command whose outcome does not matter."""
        self.spawn(self.send(method, **parameters))

    async def call(self, method: str, seconds: float | None = None, /, **parameters: Any) -> Json:
        """A command that must be answered in time, or else the page is given up."""
        return await self.in_time(self.send(method, **parameters), seconds)

    async def in_time(self, work: Coroutine[Any, Any, T], seconds: float | None = None) -> T:
        answer = self.spawn(work)
        if not await self.until(answer.done, self.now() + (seconds or self.timeout)):
            self.broken = timed_out("the page does not answer")
            raise self.broken
        result: T = answer.result()
        return result

    async def until(self, condition: Callable[[], object], deadline: float) -> bool:
        """Waits for the condition, and tells whether it came true before the deadline."""
        while True:
            failure, self._failure = self._failure or self.broken, None
            if failure:
                raise failure
            if condition():
                return True
            if self.now() >= deadline:
                return False
            self._changed.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(None if self._stopped_at else deadline - self.now()):
                    await self._changed.wait()
