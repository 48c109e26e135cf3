"""A throttle for fetching outside a crawl."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from webjig.fetch.contract import Permit
from webjig.language.runtime.request import Request
from webjig.page.urls import host_of


class DelayThrottle:
    """Lets every request through, `delay` seconds after the last one to its host."""

    def __init__(self, delay: float = 0.0) -> None:
        self._delay = delay
        self._next_at: dict[str, float] = {}

    @asynccontextmanager
    async def permit(self, request: Request, redirected_from: str | None = None) -> AsyncIterator[Permit]:
        host = host_of(request.url)
        if redirected_from is None:
            await asyncio.sleep(self._next_at.get(host, 0.0) - time.monotonic())
        self._next_at[host] = time.monotonic() + self._delay
        yield _UnwatchedPermit()


class _UnwatchedPermit:
    def sent(self) -> None:
        """Nobody else waits for the host."""

    def answered(self, status: int, headers: Mapping[str, str]) -> None:
        """Nobody else waits for the host."""
