"""The setting `keep_history`: dropping old entries of the change log, and old versions."""

import time

from webjig.store.database import Database
from webjig.store.definitions.notifications import lowest_cursor
from webjig.store.results.purge import drop_old_history


def apply_retention(database: Database, seconds: float) -> None:
    """In short transactions, since the first time there may be much to drop."""
    while True:
        with database.write() as connection:
            if not drop_old_history(connection, time.time() - seconds, lowest_cursor(connection)):
                return
