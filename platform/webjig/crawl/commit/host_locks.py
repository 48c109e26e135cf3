"""Taking and giving back a run's host locks in the database."""

import secrets
import time
from contextlib import suppress

from webjig.crawl.engine.host_locks import LockRequest, LockResult
from webjig.errors import UsageError
from webjig.store.crawls import host_locks, nodes, runs
from webjig.store.crawls.host_locks import Blocker
from webjig.store.database import Connection, Database, DatabaseError

TAKEOVER_SECONDS = 150  # a holder that has not given way by then is frozen, or a lost node


class HostLockClient:
    def __init__(self, database: Database, run: runs.Run) -> None:
        self._database, self._run, self._owner = database, run, secrets.token_hex(8)
        self._blocked_since: dict[int, float] = {}
        self._has_rows = False

    def exchange(self, request: LockRequest) -> LockResult:
        if not (request.wanted or request.released):
            with self._database.read() as connection:
                blockers, contended = host_locks.rivals(connection, self._owner)
                if request.waiting <= blockers.keys() and not self._dead(connection, blockers):
                    return LockResult({}, contended)
        with self._database.write() as connection:
            host_locks.begin(connection)
            if not self._has_rows and not nodes.any_at_work(connection, self._run.id):
                host_locks.forget(connection, run=self._run.id)  # those from before a kill
            self._has_rows = True
            host_locks.release(connection, self._owner, request.released)
            host_locks.request(connection, self._owner, self._run.id, self._run.crawl, request.wanted)
            blockers, contended = host_locks.rivals(connection, self._owner)
            if dead := self._dead(connection, blockers):
                host_locks.break_locks(connection, dead)
                blockers, contended = host_locks.rivals(connection, self._owner)
            return LockResult(
                host_locks.take(connection, self._owner, request.waiting - blockers.keys()), contended
            )

    def _dead(self, connection: Connection, blockers: dict[str, list[Blocker]]) -> list[int]:
        found, now = [each for own in blockers.values() for each in own], time.monotonic()
        self._blocked_since = {each.id: self._blocked_since.get(each.id, now) for each in found}
        alive = {
            pair for pair in {(each.run, each.crawl) for each in found} if self._is_alive(connection, *pair)
        }
        return [
            each.id
            for each in found
            if (each.run, each.crawl) not in alive or now - self._blocked_since[each.id] > TAKEOVER_SECONDS
        ]

    def _is_alive(self, connection: Connection, run: int, crawl: int) -> bool:
        try:
            is_unfinished = runs.run_of(connection, run).state == runs.UNFINISHED
        except UsageError:
            return False
        if crawl == self._run.crawl:
            return is_unfinished
        return is_unfinished and (
            nodes.any_at_work(connection, run) or self._database.is_locked(runs.crawl_lock(crawl))
        )

    def close(self, rests: dict[str, float]) -> None:
        if self._has_rows:
            with suppress(DatabaseError), self._database.write() as connection:  # others will find it dead
                host_locks.begin(connection)
                host_locks.release(connection, self._owner, rests)
                host_locks.forget(connection, owner=self._owner)
