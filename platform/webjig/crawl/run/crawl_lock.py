"""The lock that lets only one process run a crawl."""

import time
from collections.abc import Callable
from contextlib import ExitStack

from webjig.errors import BusyError
from webjig.store.crawls import runs
from webjig.store.database import Database


class CrawlLock:
    def __init__(self, database: Database, crawl: int, title: str) -> None:
        self._database, self._name, self._title = database, runs.crawl_lock(crawl), title
        self._held = ExitStack()
        self._is_held: Callable[[], bool] = lambda: False

    def ensure(self) -> None:
        """Takes the lock, or takes it again after the database has restarted. Raises BusyError if it can't."""
        if self._is_held():
            return
        self.close()
        for attempts_left in reversed(range(5)):  # `status` takes the lock for a moment, to see if it can
            try:
                self._is_held = self._held.enter_context(self._database.lock(self._name))
                return
            except BusyError:
                if not attempts_left:
                    hint = ", or join it with `webjig worker`" * (not self._database.is_sqlite)
                    raise BusyError(
                        f"the crawl of {self._title} is already running; see `webjig status`{hint}"
                    ) from None
                time.sleep(0.05)

    def close(self) -> None:
        self._is_held = lambda: False
        self._held.close()
