"""Keeping a process's connections within its limit of open files, whichever sessions they belong to."""

import asyncio
import errno
import resource
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import aiohttp

RESERVED = 40  # for the process's own files, and for name look-ups
MOST_IDLE = 512


class ConnectionBudget:
    """A request holds `active` while it has a connection. Beyond their share, the oldest idle ones are closed."""

    def __init__(self) -> None:
        limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        usable = max((limit if limit > 0 else 2**20) - RESERVED, 6)
        self._most_idle = min(usable // 3, MOST_IDLE)
        self.active = asyncio.Semaphore(usable - self._most_idle)
        self._idle: dict[Any, None] = {}  # aiohttp's protocols, the oldest first

    def note_busy(self, protocol: Any) -> None:
        self._idle.pop(protocol, None)

    def note_idle(self, protocol: Any) -> None:
        self._idle[protocol] = None
        self.close_idle(keep=self._most_idle)

    def close_idle(self, keep: int = 0) -> None:
        while len(self._idle) > keep:
            del self._idle[oldest := next(iter(self._idle))]
            oldest.abort()  # aiohttp's pool passes over a connection that is closed


_budgets: WeakKeyDictionary[asyncio.AbstractEventLoop, ConnectionBudget] = WeakKeyDictionary()


def connection_budget() -> ConnectionBudget:
    loop = asyncio.get_running_loop()
    if loop not in _budgets:
        for closed in [each for each in _budgets if each.is_closed()]:  # idle connections refer to their loop
            _budgets.pop(closed, None)
        _budgets[loop] = ConnectionBudget()
    return _budgets[loop]


def is_out_of_descriptors(error: BaseException | None) -> bool:
    while error is not None:
        if getattr(error, "errno", None) in (errno.EMFILE, errno.ENFILE):
            return True
        error = error.__cause__
    return False


class BudgetedConnector(aiohttp.TCPConnector):
    async def connect(self, req: aiohttp.ClientRequest, traces: Any, timeout: Any) -> Any:
        budget = connection_budget()
        try:
            connection = await super().connect(req, traces, timeout)
        except OSError as error:
            if is_out_of_descriptors(error):
                budget.close_idle()
            raise
        budget.note_busy(connection.protocol)
        connection.add_callback(partial(budget.note_idle, connection.protocol))
        return connection
