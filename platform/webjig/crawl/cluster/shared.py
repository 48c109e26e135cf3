"""The committer of a run whose frontier several nodes share, in PostgreSQL or in Redis.

Nodes write their records side by side. For the frontier and the leases they take the run's lock, one
at a time, so its rules are those of a single node. Under that lock a node that was given up is turned away.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from webjig.crawl.changes.signatures import Signatures
from webjig.crawl.cluster.leases import LeaseChange, Leases
from webjig.crawl.cluster.membership import Membership
from webjig.crawl.cluster.permit_messages import AnyPermitMessage, RemoteGrant, RemoteRequest
from webjig.crawl.cluster.remote_permits import PermitExchange
from webjig.crawl.commit.batch import Batch, CommitResult
from webjig.crawl.commit.committer import Committer, RunEnded
from webjig.crawl.commit.page_writer import FrontierUpdate
from webjig.crawl.engine.host_ownership import LeasedHostOwnership
from webjig.crawl.engine.permit_queue import PermitQueue, RemotePermits
from webjig.crawl.ipc.messages import NewSite
from webjig.crawl.settings import Settings
from webjig.frontier.contract import QUEUED, SEEDED, Entry, Frontier
from webjig.frontier.scope import Scope
from webjig.frontier.sql import SqlFrontier
from webjig.language.runtime.output import Problem
from webjig.page.urls import host_of
from webjig.store.crawls import nodes, runs
from webjig.store.database import Connection, Database, DatabaseError

if TYPE_CHECKING:
    from webjig.frontier.redis import RedisFrontier

SURVEY_SECONDS = 0.1
SURVEY_SHARE = 0.1  # of the time; with many hosts, surveys get rarer
_read_message = msgspec.msgpack.Decoder(tuple[int, AnyPermitMessage]).decode


class _Survey(NamedTuple):
    queues: dict[str, int]  # that have work, with their highest priority
    others_wrote: bool  # since the last survey
    seconds: float


class _Advanced(NamedTuple):
    grown: dict[str, int]
    problems: list[Problem]
    leases: LeaseChange
    permit_messages: list[tuple[int, AnyPermitMessage]]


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
        self._has_written = False

    def _open_frontier(self) -> Frontier:
        if self.run.plan.frontier == "redis":
            from webjig.frontier.redis import RedisFrontier

            self._redis = RedisFrontier(self._settings.frontier, self.run.plan.token)
        frontier = self._redis or super()._open_frontier()
        frontier.is_shared = True
        return frontier

    def close(self) -> None:
        super().close()
        self._member.leave()
        if self._redis:
            if self.run.state != runs.UNFINISHED:
                with suppress(DatabaseError):
                    self._delete_from_redis(self._redis)
            self._redis.close()

    def _delete_from_redis(self, frontier: "RedisFrontier") -> None:
        with self.database.read() as connection:  # the transaction that finalized it may have failed
            if runs.run_of(connection, self.run.id).state != runs.UNFINISHED:
                frontier.delete()

    def remote_permits(self, queue: PermitQueue) -> RemotePermits:
        return PermitExchange(queue, self._settings.timeout)

    def before_finalize(self) -> None:
        nodes.clear(self._connection, self.run.id)
        if self._redis:  # for `why`, `report` and `retry`
            self.frontier = SqlFrontier(self.run.id, lambda: self._connection, self._redis.tally)
            self.frontier.adopt(self._redis.all_kept())
            self.run.plan.frontier = "sql"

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
        runs.lock_run(connection, run.id)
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
            known, run.plan = run.plan.redirected, runs.run_of(self._connection, run.id).plan
            self._news.sites += [
                NewSite(*pair) for pair in run.plan.redirected.items() if pair[0] not in known
            ]

    def commit(self, batch: Batch) -> CommitResult:
        try:
            return self._commit(batch)
        except RunEnded:
            return CommitResult()

    def _commit(self, batch: Batch) -> CommitResult:
        queues = self._survey(batch)
        with self.database.write() as self._connection:
            update = self._save_pages(batch)
            with self._locked():
                self._save_session(batch.cookies, batch.sites)
                if not self._redis:
                    advanced = self._advance_with_leases(update, queues, batch)
        if self._redis:  # only now that their records are safe may the pages count as finished
            with self.transaction():
                advanced = self._advance_with_leases(update, queues, batch)
        self._member.pages += sum(outcome.state != QUEUED for outcome in update.outcomes)
        grown = {queue: best for queue, best in advanced.grown.items() if self._leases.supplies(queue)}
        with self.database.read() as self._connection:
            result = self._refill(batch, grown, update.problems + advanced.problems)
        result.shares, result.withdrawn = advanced.leases.shares, advanced.leases.withdrawn
        result.permit_messages = advanced.permit_messages
        result.cookies, result.sites, self._news = self._news.cookies, self._news.sites, CommitResult()
        return result

    def _survey(self, batch: Batch) -> _Survey | None:
        """Reads which queues have work, if it is time to."""
        if batch.slots is None:
            return None
        began = time.monotonic()
        with self.database.read() as self._connection:
            queues = self.frontier.queues()
        others_wrote, self._others_wrote = self._others_wrote, False
        return _Survey(queues, others_wrote, time.monotonic() - began)

    def _advance_with_leases(self, update: FrontierUpdate, survey: _Survey | None, batch: Batch) -> _Advanced:
        self._has_written = bool(update.outcomes)
        grown, problems = self._advance(update, batch)
        change = LeaseChange()
        if survey:
            began, queues = time.monotonic(), survey.queues | grown
            change = self._leases.update(
                self._connection, queues, list(self.frontier.taken), batch.slots or {}
            )
            if change.has_claimed or survey.others_wrote:
                grown = {queue: max(best, survey.queues.get(queue, best)) for queue, best in queues.items()}
            self._prefetcher.keep_only(self._leases.supplies)
            now = time.monotonic()
            self._survey_at = now + max(SURVEY_SECONDS, (survey.seconds + now - began) / SURVEY_SHARE)
        return _Advanced(grown, problems, change, self._exchange_permit_messages(batch))

    def _exchange_permit_messages(self, batch: Batch) -> list[tuple[int, AnyPermitMessage]]:
        """Posts this node's messages, and gives those for it."""
        me, outgoing, incoming = self._member.node, [], list[tuple[int, AnyPermitMessage]]()
        for node, message in batch.permit_messages:
            if isinstance(message, RemoteRequest):
                node = self._leases.holder(host := host_of(message.url))
                if node in (None, me):
                    self._leases.wanted.add(host)
                    incoming.append((me, RemoteGrant(message.permit_id, has_moved=True)))
                    continue
            if node is not None:
                outgoing.append((node, msgspec.msgpack.encode((me, message))))
        nodes.post(self._connection, self.run.id, outgoing)
        received = nodes.mail_for(self._connection, self.run.id, me, 1000)
        nodes.delete_mail(self._connection, list(received))
        return [*incoming, *map(_read_message, received.values())]
