"""Which failures are retried, and after how long."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import TypeVar

from webjig.fetch.contract import FetchError

T = TypeVar("T")
RETRIES = 3
LONGEST_RETRY_AFTER = 3600.0
_LASTING_SERVER_ERRORS = (501, 505, 506, 508, 510, 511)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a Retry-After header asks for."""
    value = headers.get("retry-after", "").strip()
    if not value:
        return None
    if value.isascii() and value.replace(".", "", 1).isdigit():
        return min(float(value), LONGEST_RETRY_AFTER)
    moment = http_time(value)
    # The server's own clock says how far off its date is.
    now = http_time(headers.get("date", "")) or time.time()
    return None if moment is None else min(max(moment - now, 0.0), LONGEST_RETRY_AFTER)


def http_time(value: str) -> float | None:
    from email.utils import mktime_tz, parsedate_tz

    try:
        parts = parsedate_tz(value)
        return float(mktime_tz(parts)) if parts else None
    except (ValueError, OverflowError):
        return None


def error_for_status(status: int, headers: Mapping[str, str]) -> FetchError:
    passes = status in (408, 429) or (status >= 500 and status not in _LASTING_SERVER_ERRORS)
    return FetchError(f"HTTP {status}", retry=passes, status=status, retry_after=retry_after(headers))


def back_off(attempts: int, asked: float | None = None) -> float:
    """The seconds to wait after that many failed attempts."""
    return max(2.0 ** min(attempts - 1, 8), asked or 0.0)


async def with_retries(attempt: Callable[[], Awaitable[T]], retries: int = RETRIES) -> T:
    """For requests that a script waits on. The frontier retries all others."""
    for attempts in range(1, retries + 1):
        try:
            return await attempt()
        except FetchError as error:
            if not error.retry:
                raise
            await asyncio.sleep(back_off(attempts, error.retry_after))
    return await attempt()
