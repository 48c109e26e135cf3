"""The committer of a run whose frontier several nodes share, in PostgreSQL or in Redis.

A node writes only the entries of the hosts that it holds, and its own counts and cookies, so its commits
wait for no other node. Links for other hosts go through the frontier's mailbox.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from webjig.crawl.changes.signatures import Signatures
from webjig.crawl.cluster.leases import LeaseChange, Leases
from webjig.crawl.cluster.link_router import LinkRouter
from webjig.crawl.cluster.membership import Membership
from webjig.crawl.cluster.permit_messages import AnyPermitMessage, RemoteGrant, RemoteRequest
from webjig.crawl.cluster.remote_permits import PermitExchange
from webjig.crawl.cluster.shared_run import SharedRun
from webjig.crawl.commit.batch import Batch, CommitResult
from webjig.crawl.commit.committer import Committer, RunEnded
from webjig.crawl.commit.page_writer import FrontierUpdate
from webjig.crawl.commit.recent_links import RecentLinks
from webjig.crawl.engine.host_ownership import LeasedHostOwnership
from webjig.crawl.engine.permit_queue import PermitQueue, RemotePermits
from webjig.crawl.settings import Settings
from webjig.frontier.contract import QUEUED, SEEDED, WAITING, Effects, Entry, Frontier
from webjig.frontier.scope import Scope
from webjig.frontier.shared import SharedFrontier, SharedSqlFrontier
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


@dataclass
class _HostSurvey:
    queues: dict[str, int] = field(default_factory=dict)  # that have work, with their highest priority
    addresses: list[str] = field(default_factory=list)  # this node's, that have links in the mailbox
    leases: LeaseChange = field(default_factory=LeaseChange)


class _Advanced(NamedTuple):
    grown: dict[str, int]
    problems: list[Problem]
    permit_messages: list[tuple[int, AnyPermitMessage]]


class SharedCommitter(Committer):
    poll_seconds = 0.1

    def __init__(
        self, database: Database, run: runs.Run, scope: Scope, signatures: Signatures, settings: Settings
    ) -> None:
        self._redis: RedisFrontier | None = None
        self._member = Membership(database, run.id)
        try:
            super().__init__(database, run, scope, signatures, settings)
        except BaseException:
            self._member.leave()
            raise
        self._shared_run = SharedRun(database, run, self._member.node)
        self._leases = Leases(run.id, self._member.node, settings.politeness)
        self._shared_frontier.holds = self._leases.holds
        self._router = LinkRouter(self._shared_frontier, self._leases)
        self.ownership = LeasedHostOwnership(settings.politeness, lambda: self._member.until)
        self._survey_at, self._has_joined = 0.0, False

    def _open_frontier(self) -> Frontier:
        if self.run.plan.frontier == "redis":
            from webjig.frontier.redis import RedisFrontier

            self._redis = RedisFrontier(self._settings.frontier, self.run.plan.token, self._member.node)
        self._shared_frontier: SharedFrontier = self._redis or SharedSqlFrontier(
            self.run.id, lambda: self._connection
        )
        return self._shared_frontier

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

    @property
    def is_done(self) -> bool:
        return self._shared_frontier.is_exhausted

    def remote_permits(self, queue: PermitQueue) -> RemotePermits:
        return PermitExchange(queue, self._settings.timeout)

    def before_finalize(self) -> None:
        if not self.is_done:
            raise DatabaseError("pages were queued again while the run was ending")
        nodes.clear(self._connection, self.run.id)
        if self._redis:  # for `why`, `report` and `retry`
            self.frontier = SqlFrontier(self.run.id, lambda: self._connection, self._redis.tally)
            self.frontier.adopt(self._redis.all_kept())
            self.run.plan.frontier = "sql"

    def hosts_to_report(self) -> Iterable[str] | None:
        return list(self._leases.shares) if time.monotonic() >= self._survey_at else None

    def seed(self, entries: Callable[[], Iterable[Entry]]) -> None:
        """One node writes the seeds straight to the frontier, and no node holds a host until it has."""
        if not self._is_seeded():
            with self.database.lock(f"the seeds of run {self.run.id}", wait=True):
                if not self._is_seeded():
                    super().seed(entries)
        if self._redis:
            self._redis.register()
        if not self._is_seeded():
            raise DatabaseError("the frontier has lost its seeds, so they are queued again")
        self._shared_run.take_news()  # the run's plan and the next lines have it all
        with self.database.read() as self._connection:
            self.cookies = sorted(self._read_cookies(), key=lambda cookie: cookie.set_at)
        self._has_joined = True

    def _is_seeded(self) -> bool:
        with self.database.read() as self._connection:
            self._catch_up()
        return bool(self.frontier.tally[SEEDED])

    def _catch_up(self) -> None:
        """Redis goes first, since a page's cookies and sites are in the database before it counts as finished."""
        try:
            if self._redis:
                self._redis.refresh()
        finally:  # if the run has ended, that is why Redis is empty
            self._shared_run.catch_up(self._connection)
        if not self._redis:
            self.frontier.tally = self.run.counts["pages"]

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """For seeding and finalizing, which write entries of all hosts."""
        with self._shared_run.exclusive_transaction() as self._connection:
            self._catch_up()
            if self._redis and not self.frontier.tally[SEEDED]:
                self._redis.register(alone=True)
            if self.frontier.tally[SEEDED] and not self._has_joined:
                raise DatabaseError("another node has queued the seeds during an outage")
            yield self._connection
            if self._redis:
                self._redis.flush()
            self._save_counts()

    @contextmanager
    def _own_transaction(self) -> Iterator[None]:
        with self._shared_run.own_transaction() as self._connection:
            if self._redis:
                self._redis.refresh()
            before = self.frontier.tally.copy()
            yield
            if not self._redis:
                self._uncounted["pages"].update(self.frontier.tally)
                self._uncounted["pages"].subtract(before)
            else:
                self._redis.flush()
                if self._redis.tally != before:
                    self._redis.refresh()
                    self._shared_run.contribution.redis_tally = self._redis.tallied_at, self._redis.tally
            self._shared_run.count(self._uncounted)
            self._uncounted.clear()

    def commit(self, batch: Batch) -> CommitResult:
        try:
            return self._commit(batch)
        except RunEnded:
            return CommitResult()

    def _commit(self, batch: Batch) -> CommitResult:
        survey = self._survey(batch)
        advanced = self._write(batch, survey)
        self._member.pages += sum(page.outcome.state != QUEUED for page in batch.finished)
        grown = Effects(grown=advanced.grown)
        for queue in survey.queues.keys() - self.frontier.taken.keys():  # as those of a host just claimed
            grown.grow(queue, survey.queues[queue])
        own = {queue: best for queue, best in grown.grown.items() if self._leases.supplies(queue)}
        with self.database.read() as self._connection:
            result = self._refill(batch, own, advanced.problems)
            self._catch_up()  # last, so that an entry never comes before the cookies and sites that it needs
        result.shares, result.withdrawn = survey.leases.shares, survey.leases.withdrawn
        result.permit_messages = advanced.permit_messages
        result.cookies, result.sites = self._shared_run.take_news()
        return result

    def _survey(self, batch: Batch) -> _HostSurvey:
        """Reads which hosts have work and updates the leases, if it is time to."""
        if batch.slots is None:
            return _HostSurvey()
        began, frontier = time.monotonic(), self._shared_frontier
        with self._own_transaction():
            queues, addresses = frontier.queues(), frontier.addresses()
            due = frontier.due_queues(time.time()) if frontier.tally[WAITING] else ()
            work, taken = [*queues, *addresses, *due], list(frontier.taken)
            change = self._leases.update(self._connection, work, taken, batch.slots)
            if self._redis and change.replaced:
                self._redis.fence(change.replaced)
            if self._leases.is_oldest_node:  # one series of samples is enough
                self._sampler.sample(self._connection, self.run)
        self._prefetcher.keep_only(self._leases.supplies)
        now = time.monotonic()
        self._survey_at = now + max(SURVEY_SECONDS, (now - began) / SURVEY_SHARE)
        return _HostSurvey(queues, list(filter(self._leases.holds, addresses)), change)

    def _write(self, batch: Batch, survey: _HostSurvey) -> _Advanced:
        """Two nodes that give the same records can deadlock. PostgreSQL then ends one's transaction."""
        while True:
            update = None
            try:
                with self._own_transaction():
                    update = self._save_pages(batch)
                    self._shared_run.save_session(self._connection, batch.cookies, batch.sites)
                    if not self._redis:
                        return self._advance_own_hosts(update, survey, batch)
                # Only now that their records are safe may the pages be finished.
                with self._own_transaction():
                    return self._advance_own_hosts(update, survey, batch)
            except DatabaseError as error:
                if update is not None or not nodes.is_deadlock(error):
                    raise
                self._uncounted.clear()
                self.context = replace(self.context, recent_links=RecentLinks())

    def _advance_own_hosts(self, update: FrontierUpdate, survey: _HostSurvey, batch: Batch) -> _Advanced:
        update.landed = self._router.own_landings(update.landed + self._router.collect(survey.addresses))
        grown, problems = self._advance(update, batch)
        return _Advanced(grown, update.problems + problems, self._exchange_permit_messages(batch))

    def _admit(self, entries: Iterable[Entry]) -> tuple[Effects, list[Problem]]:
        return super()._admit(self._router.own_links(entries))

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
