"""The one commit: pages' outcomes, links, cookies, records and outbox rows are written together.

One thread at a time uses a ledger. After any error it is of no more use, and the run can be resumed.
"""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection
from sqlalchemy.exc import DataError, DBAPIError, IntegrityError

from webjig.crawl.admission import Admission, uncarried
from webjig.crawl.messages import NewSite, Result
from webjig.crawl.plan import Signatures
from webjig.crawl.recall import Recollection, recall, visits_of
from webjig.crawl.settings import Settings
from webjig.crawl.visits import Links, Visit
from webjig.fetch.cookies import Cookie
from webjig.frontier.contract import (
    DONE,
    FAILED,
    QUEUED,
    SKIPPED,
    UNCHANGED,
    WAITING,
    Entry,
    Frontier,
    Outcome,
)
from webjig.frontier.memory import MemoryFrontier
from webjig.frontier.scope import Scope
from webjig.frontier.sql import SqlFrontier
from webjig.frontier.supply import Refill, Supply
from webjig.language.output import Problem, Record
from webjig.language.values import storable
from webjig.store import runs
from webjig.store.bulk import chunks
from webjig.store.database import Database
from webjig.store.records import Saved, save_records, save_unchanged

_encode = msgspec.msgpack.Encoder().encode
_DEADLOCK = "40P01"


class Finished(NamedTuple):
    outcome: Outcome
    result: Result | None = None
    recalled: Visit | None = None  # stands for an unchanged page


@dataclass
class Batch:
    finished: list[Finished] = field(default_factory=list)
    cookies: list[Cookie] = field(default_factory=list)
    sites: list[NewSite] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    records: int = 0
    reorders: bool = False  # it may have links that go before what is buffered

    def __bool__(self) -> bool:
        return bool(self.finished or self.cookies or self.sites or self.problems)


@dataclass
class Receipt:
    control: str | None
    refills: list[Refill] = field(default_factory=list)
    recalled: dict[bytes, Recollection] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)


class Ledger:
    def __init__(
        self, database: Database, run: runs.Run, scope: Scope, signatures: Signatures, settings: Settings
    ) -> None:
        self.database, self.run = database, run
        self._scope, self._signatures = scope, signatures
        self.next_due: float | None = 0.0
        self.frontier: Frontier = MemoryFrontier()
        if settings.frontier == "sql":
            self.frontier = SqlFrontier(run.id, lambda: self._connection, run.counts["pages"])
        run.counts["pages"] = self.frontier.tally
        with database.read() as self._connection:
            self.admission = Admission(self.frontier, scope, settings)
            self._supply = Supply(
                self.frontier,
                lambda queue: 3 * min(settings.manners(queue).per_host, settings.concurrency) + 2,
            )
            self._may_recall = runs.has_visits(self._connection, run.crawl)
            self.cookies = [
                msgspec.msgpack.decode(c, type=Cookie) for c in runs.read_cookies(self._connection, run.id)
            ]

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self.database.write() as self._connection:
            yield self._connection
            runs.change_run(self._connection, self.run.id, counts=self.run.counts)

    def seed(self, entries: Iterable[Entry]) -> None:
        """A run that is killed before the end of this does it again."""
        for chunk in chunks(entries, 20_000):
            with self.transaction():
                self.admission.schedule(chunk)
        self.run.plan["seeded"] = True
        with self.transaction() as connection:
            runs.change_run(connection, self.run.id, plan=self.run.plan)

    def knows(self, key: bytes) -> bool:
        """Whether the run fetches, or has fetched, that request as a page of its own."""
        with self.database.read() as self._connection:
            known = self.frontier.look_up([key]).get(key)
        return known is not None and known.state in (QUEUED, WAITING, DONE, UNCHANGED, FAILED)

    def commit(self, batch: Batch) -> Receipt:
        if not batch and (self.next_due is None or self.next_due > time.time()):
            with self.database.read() as connection:
                return Receipt(runs.control_of(connection, self.run.crawl))
        with self.transaction() as connection:
            receipt = Receipt(runs.control_of(connection, self.run.crawl), problems=batch.problems)
            self._save_pages(batch.finished, receipt.problems)
            self._save_records(batch.finished, receipt.problems)
            receipt.problems += self.admission.problems
            self.admission.problems = []
            runs.save_problems(connection, self.run.id, receipt.problems)
            self._save_session(batch)
            self.next_due = self.frontier.wake(time.time())
            receipt.refills = self._supply.refill(
                Counter(done.outcome.entry.queue for done in batch.finished)
            )
            if self._may_recall:
                taken = [entry for refill in receipt.refills for entry in refill.entries]
                receipt.recalled = recall(connection, self.run.crawl, taken, self._scope, self._signatures)
        return receipt

    def _save_pages(self, finished: Sequence[Finished], problems: list[Problem]) -> None:
        admission = self.admission
        visits: dict[bytes, bytes] = {}
        entries: list[Entry] = []
        landed: list[Outcome] = []
        for outcome, result, recalled in finished:
            entry = outcome.entry
            if recalled:
                entries += admission.entries_from(entry, recalled.url, recalled.links)
                self.run.counts["pages_of"].update(
                    template.name for template in self._scope.matching(recalled.url)
                )
            if outcome.state in (FAILED, SKIPPED):
                problems += uncarried(entry, str(outcome.reason))
            if result is None:
                continue
            if result.redirected_to:
                onward = Links(
                    follows=[msgspec.structs.replace(result.redirected_to, priority=entry.priority)]
                )
                once = result.visit.once_signature if result.visit else b""
                visits[entry.key] = _encode(
                    Visit(result.redirected_to.url, onward.pack(), once_signature=once)
                )
                entry = next(admission.entries_from(entry, entry.url, onward))
                entries.append(entry)
                if result.visit:
                    landed.append(Outcome(entry, DONE, result.status))
            if result.visit and result.fresh is not None:
                visits[entry.key] = _encode(result.visit)
                entries += admission.entries_from(entry, result.visit.url, result.fresh)
                problems += result.problems
                self.run.counts["pages_of"].update(result.templates)
        runs.save_visits(self._connection, self.run, list(visits.items()))
        shortened = self.frontier.finished([done.outcome for done in finished]) + admission.schedule(entries)
        shortened += self.frontier.finished(
            [outcome for outcome in landed if self.frontier.take(outcome.entry)]
        )
        while shortened:
            known = visits_of(self._connection, self.run.crawl, shortened)
            shortened = admission.schedule(
                link
                for entry in shortened
                if (visit := known.get(entry.key))
                for link in admission.entries_from(entry, visit.url, visit.links)
            )

    def _save_records(self, finished: Sequence[Finished], problems: list[Problem]) -> None:
        if unchanged := [record for done in finished if done.recalled for record in done.recalled.records]:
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
        self.run.counts["records"].update(saved.counts)
        self.run.counts["records_of"].update(saved.by_template)

    def _save_session(self, batch: Batch) -> None:
        cookies = {
            blake2b(_encode(cookie.identity), digest_size=16).digest(): _encode(cookie)
            for cookie in batch.cookies
        }
        runs.save_cookies(self._connection, self.run.id, list(cookies.items()))
        if batch.sites:
            self.run.plan["redirected"] |= {new.site: new.of_seed for new in batch.sites}
            runs.change_run(self._connection, self.run.id, plan=self.run.plan)
