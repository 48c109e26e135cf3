"""A node's row in the database: it keeps it alive, and gives up those of nodes that have fallen silent."""

import logging
import threading
import time
from contextlib import suppress

from webjig.store.crawls import nodes
from webjig.store.database import Database, DatabaseError

log = logging.getLogger("webjig")
BEAT_SECONDS = 1.0
# The rest of a lease is for requests that are on their way.
VALID_SECONDS = 0.6 * nodes.LEASE_SECONDS


class Membership:
    def __init__(self, database: Database, run: int) -> None:
        self._database, self._run = database, run
        self.pages = 0
        self.until = time.time() + VALID_SECONDS  # it makes no request after that
        with database.write() as connection:
            for earlier in nodes.of_run(connection, run, nodes.LIVE):  # of this process, before an outage
                if earlier.detail["session"] == database.session:
                    nodes.leave(connection, earlier.id)
            self.node = nodes.join(connection, run, database.session)
        self._leaving = threading.Event()
        # A thread of its own, since a commit may be long, or wait for a record that a frozen node has locked.
        self._thread = threading.Thread(target=self._beat_on, name="webjig heartbeat", daemon=True)
        self._thread.start()

    def leave(self) -> None:
        self._leaving.set()
        self._thread.join(5)
        with suppress(DatabaseError), self._database.write() as connection:
            nodes.leave(connection, self.node, pages=self.pages)

    def _beat_on(self) -> None:
        while not self._leaving.wait(BEAT_SECONDS):
            with suppress(DatabaseError):  # the committer reports it
                if not self._beat():
                    return
                self._give_up_the_silent()

    def _beat(self) -> bool:
        began = time.time()
        with self._database.write() as connection:
            is_live = nodes.change(
                connection, self.node, if_live=True, seen_at=nodes.clock(connection), pages=self.pages
            )
        self.until = began + VALID_SECONDS if is_live else 0.0
        return is_live

    def _give_up_the_silent(self) -> None:
        with self._database.read() as connection:
            now, live = nodes.clock(connection), nodes.of_run(connection, self._run, nodes.LIVE)
        for node in live:
            if node.id != self.node and not node.is_alive(now):
                with self._database.write() as connection:
                    if nodes.give_up(connection, node):
                        log.warning("node %s is lost; the others take over its hosts", node.name)
