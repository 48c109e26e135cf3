"""The one commit: pages' outcomes, links, cookies, records and outbox rows are written together.

One thread at a time uses a ledger. After any error it is of no more use, and the run can be resumed.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from hashlib import blake2b

import msgspec
from sqlalchemy import Connection
from sqlalchemy.exc import DataError, DBAPIError, IntegrityError

from webjig.crawl.commit.admission import Admission, uncarried
from webjig.crawl.commit.batch import Batch, CommitResult, FinishedPage
from webjig.crawl.commit.revisit import find_revisits, visits_of
from webjig.crawl.commit.visits import Links, Visit
from webjig.crawl.engine.host_ownership import HostOwnership
from webjig.crawl.ipc.messages import NewSite
from webjig.crawl.settings import Settings
from webjig.crawl.worker.config import Signatures
from webjig.fetch.cookies import Cookie
from webjig.frontier.contract import (
    DONE,
    FAILED,
    QUEUED,
    SEEDED,
    SKIPPED,
    UNCHANGED,
    WAITING,
    Entry,
    Frontier,
    Outcome,
)
from webjig.frontier.memory import MemoryFrontier
from webjig.frontier.prefetch import Prefetcher
from webjig.frontier.queues import policy_name
from webjig.frontier.scope import Scope
from webjig.frontier.sql import SqlFrontier
from webjig.language.records.values import storable
from webjig.language.runtime.output import Problem, Record
from webjig.store import runs
from webjig.store.archive import ArchiveWriter
from webjig.store.bulk import chunks
from webjig.store.database import Database
from webjig.store.records import Saved, save_records, save_unchanged

_encode = msgspec.msgpack.Encoder().encode
_DEADLOCK = "40P01"


class RunEnded(Exception):
    """Another node has closed the run, or begun a new one in its place."""


@dataclass
class FrontierUpdate:
    """What a batch of pages means for the frontier."""

    outcomes: list[Outcome]
    entries: list[Entry] = field(default_factory=list)
    landed: list[Outcome] = field(default_factory=list)  # pages that redirects led to


class Committer:
    """That of a run on one node. The ledgers of a cluster build on it."""

    poll_seconds = 0.3  # the longest time between commits
    _sends_on: Callable[[Entry], bool] | None = None

    def __init__(
        self, database: Database, run: runs.Run, scope: Scope, signatures: Signatures, settings: Settings
    ) -> None:
        self.database, self.run = database, run
        self._scope, self._signatures, self._settings = scope, signatures, settings
        self.next_due: float | None = 0.0
        self.ownership = HostOwnership(settings.politeness)
        self.frontier = self._open_frontier()
        self._archive = ArchiveWriter(database.folder(settings.archive_folder, "archive"), run.id, run.crawl)
        self._uncounted: dict[str, Counter[str]] = defaultdict(Counter)
        with database.read() as self._connection:
            self.admission = Admission(self.frontier, scope, settings, self._sends_on)
            self._prefetcher = Prefetcher(self.frontier, self._least_buffer)
            self._may_recall = runs.has_visits(self._connection, run.crawl)
            self.cookies = self._read_cookies()

    def _open_frontier(self) -> Frontier:
        if self.run.plan["frontier"] == "memory":
            return MemoryFrontier()
        return SqlFrontier(self.run.id, lambda: self._connection, self.run.counts["pages"])

    def _least_buffer(self, queue: str) -> int:
        return (
            3 * min(self._settings.politeness(policy_name(queue)).per_host, self._settings.concurrency) + 14
        )

    def _read_cookies(self, after: int = -1) -> list[Cookie]:
        packed = runs.read_cookies(self._connection, self.run.id, after)
        return [msgspec.msgpack.decode(cookie, type=Cookie) for cookie in packed]

    @property
    def is_done(self) -> bool:
        return not self.frontier.left

    @property
    def has_fetched(self) -> bool:
        return bool(self.frontier.tally[DONE] + self.frontier.tally[UNCHANGED])

    def hosts_to_report(self) -> Iterable[str] | None:
        """Those whose lanes the next batch is to tell of."""
        return None

    def settle(self) -> None:
        """Called in the transaction that closes the run."""

    def close(self) -> None:
        """Called once the workers have ended."""
        self._archive.close()

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self.database.write() as self._connection:
            yield self._connection
            self._save_counts()

    def _save_counts(self) -> None:
        counts = self.run.counts
        counts["pages"] = self.frontier.tally
        counts["commits"]["all"] += 1
        for name, added in self._uncounted.items():
            counts.setdefault(name, Counter()).update(added)
        self._uncounted.clear()
        runs.change_run(self._connection, self.run.id, counts=counts)

    def seed(self, entries: Callable[[], Iterable[Entry]]) -> None:
        """Unless that has been done. A run that is killed before the end of this does it again."""
        if self.frontier.tally[SEEDED]:
            return
        for chunk in chunks(entries(), 20_000):
            with self.transaction():
                self.admission.schedule(chunk)
        with self.transaction():
            self.frontier.tally[SEEDED] = 1

    def knows(self, key: bytes) -> bool:
        """Whether the run fetches, or has fetched, that request as a page of its own."""
        with self.database.read() as self._connection:
            known = self.frontier.look_up([key]).get(key)
        return known is not None and known.state in (QUEUED, WAITING, DONE, UNCHANGED, FAILED)

    def commit(self, batch: Batch) -> CommitResult:
        committed = CommitResult(problems=batch.problems)
        if not self._has_work(batch):
            with self.database.read() as connection:
                committed.control = runs.control_of(connection, self.run.crawl)
            return committed
        with self.transaction():
            update = self._save_pages(batch.finished, committed.problems)
            self._save_session(batch.cookies, batch.sites)
            self._advance(update, batch, committed)
            self._refill(batch, committed)
        return committed

    def _has_work(self, batch: Batch) -> bool:
        return bool(batch) or (self.next_due is not None and self.next_due <= time.time())

    def _save_pages(self, finished: Sequence[FinishedPage], problems: list[Problem]) -> FrontierUpdate:
        """Writes all that the pages gave, but nothing to the frontier."""
        entries_from, pages_of = self.admission.entries_from, self._uncounted["pages_of"]
        update, visits = FrontierUpdate([done.outcome for done in finished]), dict[bytes, bytes]()
        for outcome, result, revisit in finished:
            entry = outcome.entry
            if revisit:
                update.entries += entries_from(entry, revisit.url, revisit.links)
                pages_of.update(template.name for template in self._scope.matching(revisit.url))
            if outcome.state in (FAILED, SKIPPED):
                problems += uncarried(entry, str(outcome.reason))
            if result is None:
                continue
            if result.redirected_to:
                hop = Links(follows=[msgspec.structs.replace(result.redirected_to, priority=entry.priority)])
                once = result.visit.once_signature if result.visit else b""
                visits[entry.key] = _encode(Visit(result.redirected_to.url, hop.pack(), once_signature=once))
                entry = next(entries_from(entry, entry.url, hop))
                update.entries.append(entry)
                if result.visit:
                    update.landed.append(Outcome(entry, DONE, result.status))
            if result.visit and result.fresh is not None:
                visits[entry.key] = _encode(result.visit)
                update.entries += entries_from(entry, result.visit.url, result.fresh)
                problems += result.problems
                pages_of.update(result.templates)
        self._archive.save(self._connection, [r.archived for _, r, _ in finished if r and r.archived])
        self._save_records(finished, problems)
        runs.save_visits(self._connection, self.run, list(visits.items()))
        runs.save_problems(self._connection, self.run.id, problems)
        return update

    def _advance(self, update: FrontierUpdate, batch: Batch, committed: CommitResult) -> None:
        """Moves the frontier on."""
        admission, frontier = self.admission, self.frontier
        shortened = frontier.finished(update.outcomes) + admission.schedule(update.entries)
        shortened += frontier.finished([outcome for outcome in update.landed if frontier.take(outcome.entry)])
        while shortened:
            known = visits_of(self._connection, self.run.crawl, shortened)
            shortened = admission.schedule(
                link
                for entry in shortened
                if (visit := known.get(entry.key))
                for link in admission.entries_from(entry, visit.url, visit.links)
            )
        runs.save_problems(self._connection, self.run.id, admission.problems)
        committed.problems += admission.problems
        admission.problems = []
        self.next_due = frontier.wake(time.time())

    def _refill(self, batch: Batch, committed: CommitResult) -> None:
        connection = self._connection
        committed.control = runs.control_of(connection, self.run.crawl)
        committed.refills = self._prefetcher.refill(
            Counter(done.outcome.entry.queue for done in batch.finished)
        )
        if self._may_recall:
            taken = [entry for refill in committed.refills for entry in refill.entries]
            committed.revisit = find_revisits(
                connection, self.run.crawl, taken, self._scope, self._signatures
            )

    def _save_records(self, finished: Sequence[FinishedPage], problems: list[Problem]) -> None:
        if unchanged := [record for done in finished if done.revisit for record in done.revisit.records]:
            self.count(save_unchanged(self._connection, self.run.id, unchanged))
        if records := [record for done in finished if done.result for record in done.result.records]:
            self._save_or_split(records, problems)

    def _save_or_split(self, records: list[Record], problems: list[Problem], attempts: int = 5) -> None:
        try:
            with self._connection.begin_nested():
                self.count(save_records(self._connection, self.run.id, records))
        except DBAPIError as error:
            # Another run is writing the same records.
            if attempts and (
                isinstance(error, IntegrityError) or getattr(error.orig, "sqlstate", "") == _DEADLOCK
            ):
                self._save_or_split(records, problems, attempts - 1)
            elif not isinstance(error, DataError | IntegrityError):
                raise
            elif len(records) > 1:
                self._save_or_split(records[: len(records) // 2], problems, 1)
                self._save_or_split(records[len(records) // 2 :], problems, 1)
            else:
                reason = storable(f"the database refuses it: {error.orig}".partition("\n")[0])
                problems.append(
                    Problem("reject", records[0].url, records[0].template, reason, None, records[0].fields)
                )

    def count(self, saved: Saved) -> None:
        self._uncounted["records"].update(saved.counts)
        self._uncounted["records_of"].update(saved.by_template)

    def _save_session(self, cookies: Sequence[Cookie], sites: Sequence[NewSite]) -> None:
        commits = self.run.counts["commits"]
        stamp = commits["all"] + 1
        if cookies:
            packed = {
                blake2b(_encode(each.identity), digest_size=16).digest(): _encode(each) for each in cookies
            }
            runs.save_cookies(self._connection, self.run.id, list(packed.items()), stamp)
            commits["cookies"] = stamp
        if sites:
            self.run.plan["redirected"] |= {new.site: new.of_seed for new in sites}
            runs.change_run(self._connection, self.run.id, plan=self.run.plan)
            commits["sites"] = stamp
