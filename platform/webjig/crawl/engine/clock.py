"""The engine's only source of time, so that tests can replace it."""

import asyncio
import time
from collections.abc import Callable
from typing import Any, Protocol


class Timer(Protocol):
    def cancel(self) -> None: ...


class Clock:
    def monotonic(self) -> float:
        return time.monotonic()

    def time(self) -> float:
        """Seconds since the epoch, for what is stored or sent to another process."""
        return time.time()

    def call_later(self, seconds: float, function: Callable[..., None], *arguments: Any) -> Timer:
        return asyncio.get_running_loop().call_later(seconds, function, *arguments)
