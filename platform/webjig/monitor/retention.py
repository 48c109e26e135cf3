"""The setting `keep_history`: dropping old entries of the change log, and old versions."""

import time

from webjig.store.database import Database
from webjig.store.definitions.notifications import lowest_cursor
from webjig.store.results.purge import drop_old_history, has_history_before


def apply_retention(database: Database, seconds: float) -> None:
    """In short transactions, since the first time there may be much to drop."""
    before = time.time() - seconds
    while True:
        with database.read() as connection:
            if not has_history_before(connection, before):
                return
        with database.write() as connection:
            if not drop_old_history(connection, before, lowest_cursor(connection)):
                return
