"""The ledger of a run whose frontier several nodes share, in PostgreSQL or in Redis.

Nodes write their records side by side. For the frontier and the leases they take the run's lock, one
at a time, so its rules are those of a single node. Under that lock a node that was given up is turned away.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

import msgspec
from sqlalchemy import Connection, func, select

from webjig.crawl.cluster.leases import Leases
from webjig.crawl.cluster.membership import Membership
from webjig.crawl.cluster.permit_messages import AnyPermitMessage, RemoteGrant, RemoteRequest
from webjig.crawl.commit.batch import Batch, CommitResult
from webjig.crawl.commit.committer import Committer, FrontierUpdate, RunEnded
from webjig.crawl.engine.host_ownership import LeasedHostOwnership
from webjig.crawl.ipc.messages import NewSite
from webjig.crawl.settings import Settings
from webjig.crawl.worker.config import Signatures
from webjig.frontier.contract import QUEUED, SEEDED, Entry, Frontier
from webjig.frontier.scope import Scope
from webjig.frontier.sql import SqlFrontier
from webjig.page.urls import host_of
from webjig.store import nodes, runs
from webjig.store.database import Database, DatabaseError, stable_number

if TYPE_CHECKING:
    from webjig.frontier.redis import RedisFrontier

SURVEY_SECONDS = 0.1
SURVEY_SHARE = 0.1  # of the time; with many hosts, surveys get rarer
_read_note = msgspec.msgpack.Decoder(tuple[int, AnyPermitMessage]).decode


class SharedCommitter(Committer):
    poll_seconds = 0.1

    def __init__(
        self, database: Database, run: runs.Run, scope: Scope, signatures: Signatures, settings: Settings
    ) -> None:
        self._redis: RedisFrontier | None = None
        super().__init__(database, run, scope, signatures, settings)
        self._member = Membership(database, run.id)
        self._leases = Leases(run.id, self._member.node, settings.politeness)
        self.ownership = LeasedHostOwnership(settings.politeness, lambda: self._member.until)
        self._last_commit = run.counts["commits"]["all"]  # that this node has read or made
        self._others_wrote, self._survey_at = True, 0.0
        self._news = CommitResult()
        self._is_settled = self._has_written = False

    def _open_frontier(self) -> Frontier:
        if self.run.plan["frontier"] == "redis":
            from webjig.frontier.redis import RedisFrontier

            self._redis = RedisFrontier(self._settings.frontier, self.run.plan["token"])
        frontier = self._redis or super()._open_frontier()
        frontier.is_shared = True
        return frontier

    def close(self) -> None:
        super().close()
        self._member.leave()
        if self._redis:
            if self._is_settled or self.run.state == runs.ABANDONED:
                with suppress(DatabaseError):
                    self._delete_from_redis(self._redis)
            self._redis.close()

    def _delete_from_redis(self, frontier: "RedisFrontier") -> None:
        with self.database.read() as connection:  # the transaction that settled it may have failed
            if runs.run_of(connection, self.run.id).state != runs.UNFINISHED:
                frontier.delete()

    def settle(self) -> None:
        nodes.clear(self._connection, self.run.id)
        if self._redis:  # for `why`, `report` and `retry`
            self.frontier = SqlFrontier(self.run.id, lambda: self._connection, self._redis.tally)
            self.frontier.adopt(self._redis.all_kept())
            self.run.plan["frontier"], self._is_settled = "sql", True

    def hosts_to_report(self) -> Iterable[str] | None:
        return list(self._leases.shares) if time.monotonic() >= self._survey_at else None

    def seed(self, entries: Callable[[], Iterable[Entry]]) -> None:
        if not self.frontier.tally[SEEDED]:
            with self.database.lock(f"the seeds of run {self.run.id}", wait=True):
                with self.transaction():
                    pass  # reads whether another node has done it meanwhile
                super().seed(entries)

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self.database.write() as self._connection, self._locked():
            yield self._connection

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """From here to the end of the open transaction, no other node commits."""
        connection, run = self._connection, self.run
        if not self.database.is_sqlite:
            connection.execute(select(func.pg_advisory_xact_lock(stable_number(f"run {run.id}"))))
        runs.refresh(connection, run)
        if run.state != runs.UNFINISHED:
            raise RunEnded
        if not nodes.is_live(connection, self._member.node):
            raise DatabaseError("this node was silent for too long, so others have taken its hosts")
        self._catch_up()
        before = dict(self.frontier.tally), dict(run.counts["commits"])
        yield
        if self._redis:
            self._redis.flush()
        if (
            any(self._uncounted.values())
            or self._has_written
            or before != (self.frontier.tally, run.counts["commits"])
        ):
            self._save_counts()
        self._last_commit, self._has_written = run.counts["commits"]["all"], False

    def _catch_up(self) -> None:
        run, commits, was_seeded = self.run, self.run.counts["commits"], self.frontier.tally[SEEDED]
        if self._redis:
            self._redis.refresh()
            if was_seeded and not self._redis.tally[SEEDED]:
                raise DatabaseError("Redis has lost the frontier, so the pages are fetched again")
        else:
            self.frontier.tally = run.counts["pages"]
        self._others_wrote |= commits["all"] > self._last_commit
        if commits["cookies"] > self._last_commit:
            self._news.cookies += self._read_cookies(after=self._last_commit)
        if commits["sites"] > self._last_commit:
            known, run.plan = run.plan["redirected"], runs.run_of(self._connection, run.id).plan
            self._news.sites += [
                NewSite(*pair) for pair in run.plan["redirected"].items() if pair[0] not in known
            ]

    def commit(self, batch: Batch) -> CommitResult:
        try:
            return self._commit(batch)
        except RunEnded:
            return CommitResult()

    def _commit(self, batch: Batch) -> CommitResult:
        committed, queues = CommitResult(problems=batch.problems), self._survey(batch)
        with self.database.write() as self._connection:
            update = self._save_pages(batch.finished, committed.problems)
            with self._locked():
                self._save_session(batch.cookies, batch.sites)
                if not self._redis:
                    self._steer(update, queues, batch, committed)
        if self._redis:  # only now that their records are safe may the pages count as finished
            with self.transaction():
                self._steer(update, queues, batch, committed)
        self._member.pages += sum(outcome.state != QUEUED for outcome in update.outcomes)
        self.frontier.grown = {q: best for q, best in self.frontier.grown.items() if self._leases.supplies(q)}
        with self.database.read() as self._connection:
            self._refill(batch, committed)
        committed.cookies, committed.sites, self._news = self._news.cookies, self._news.sites, CommitResult()
        return committed

    def _survey(self, batch: Batch) -> dict[str, int] | None:
        """The queues that have work, if it is time to look."""
        if batch.slots is None:
            return None
        began = time.monotonic()
        with self.database.read() as self._connection:
            queues = self.frontier.queues()
        if self._others_wrote:
            self.frontier.grown |= queues
        self._others_wrote = False
        self._survey_seconds = time.monotonic() - began
        return queues

    def _steer(
        self, update: FrontierUpdate, queues: dict[str, int] | None, batch: Batch, committed: CommitResult
    ) -> None:
        self._has_written = bool(update.outcomes)
        self._advance(update, batch, committed)
        if queues is not None:
            began, leases, frontier = time.monotonic(), self._leases, self.frontier
            queues |= frontier.grown
            if leases.update(self._connection, queues, list(frontier.taken), batch.slots or {}, committed):
                frontier.grown |= queues
            self._prefetcher.keep_only(leases.supplies)
            now = time.monotonic()
            self._survey_at = now + max(SURVEY_SECONDS, (self._survey_seconds + now - began) / SURVEY_SHARE)
        self._exchange_notes(batch, committed)

    def _exchange_notes(self, batch: Batch, committed: CommitResult) -> None:
        me, envelopes = self._member.node, []
        for node, note in batch.notes:
            if isinstance(note, RemoteRequest) and (node := self._leases.holder(host_of(note.url))) in (
                None,
                me,
            ):
                self._leases.wanted.add(host_of(note.url))
                committed.notes.append((me, RemoteGrant(note.permit_id, has_moved=True)))
            elif node is not None:
                envelopes.append((node, msgspec.msgpack.encode((me, note))))
        nodes.post(self._connection, self.run.id, envelopes)
        received = nodes.mail_for(self._connection, self.run.id, me, 1000)
        nodes.delete_mail(self._connection, list(received))
        committed.notes += map(_read_note, received.values())
