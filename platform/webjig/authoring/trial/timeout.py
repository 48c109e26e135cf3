"""Ending a regex or an expression that is stuck, where no watchdog stands by as it does in a crawl."""

import asyncio
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from webjig import limits
from webjig.errors import LimitError


def _ring(*_signal: object) -> None:
    raise LimitError(
        f"stuck for {limits.STUCK_SECONDS} s; a regex with a repeat inside a repeat, as in (a+)+, can do that"
    )


@contextmanager
def stuck_timeout() -> Iterator[None]:
    """Raises LimitError in code that computes too long without letting the event loop run.

    Python handles signals in the main thread only, so in any other there is no limit.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    timer: asyncio.TimerHandle | None = None

    def put_off() -> None:
        nonlocal timer
        signal.setitimer(signal.ITIMER_VIRTUAL, limits.STUCK_SECONDS, limits.STUCK_SECONDS)
        timer = asyncio.get_running_loop().call_later(limits.STUCK_SECONDS / 20, put_off)

    earlier = signal.signal(signal.SIGVTALRM, _ring)
    put_off()
    try:
        yield
    finally:
        if timer:
            timer.cancel()
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, earlier)
