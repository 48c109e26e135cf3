"""The one commit: pages' outcomes, links, cookies, records and outbox rows are written together.

One thread at a time uses a committer. After any error it is of no more use, and the run can be resumed.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from hashlib import blake2b

import msgspec

from webjig.crawl.changes.causes import Edits
from webjig.crawl.changes.revisit import find_revisits
from webjig.crawl.changes.signatures import Signatures
from webjig.crawl.changes.visits import decode_visit
from webjig.crawl.commit.admission import Admission, entries_from
from webjig.crawl.commit.batch import Batch, CommitResult
from webjig.crawl.commit.host_locks import HostLockClient
from webjig.crawl.commit.page_writer import FrontierUpdate, PageWriter, PassContext
from webjig.crawl.engine.host_ownership import HostOwnership
from webjig.crawl.engine.permit_queue import PermitQueue, RemotePermits
from webjig.crawl.ipc.messages import NewSite
from webjig.crawl.reports.progress_sampler import ProgressSampler
from webjig.crawl.settings import Settings
from webjig.fetch.cookies import Cookie
from webjig.frontier.contract import (
    DONE,
    FAILED,
    QUEUED,
    SEEDED,
    UNCHANGED,
    WAITING,
    Effects,
    Entry,
    Frontier,
)
from webjig.frontier.memory import MemoryFrontier
from webjig.frontier.prefetch import Prefetcher
from webjig.frontier.queues import policy_name
from webjig.frontier.scope import Scope
from webjig.frontier.sql import SqlFrontier
from webjig.language.runtime.output import Problem
from webjig.monitor.health.verdict import LEGACY_SITE, read_verdicts
from webjig.store.archive import ArchiveWriter
from webjig.store.bulk import chunks
from webjig.store.crawls import runs
from webjig.store.crawls.problems import save_problems
from webjig.store.crawls.series import SeriesInfo, read_series
from webjig.store.crawls.visits import has_history, own_visits
from webjig.store.database import Connection, Database
from webjig.store.results.change_log import Origin
from webjig.store.results.records import Saved

_encode = msgspec.msgpack.Encoder().encode


def packed_cookies(cookies: Iterable[Cookie]) -> list[tuple[bytes, bytes]]:
    """Each with its key. Of two with one key, the later."""
    packed = {blake2b(_encode(each.identity), digest_size=16).digest(): _encode(each) for each in cookies}
    return list(packed.items())


class RunEnded(Exception):
    """Another node has closed the run, or begun a new one in its place."""


class Committer:
    """Commits for one run on one machine. A cluster's committers build on it."""

    poll_seconds = 0.3  # the longest time between commits
    _forward: Callable[[Entry], bool] | None = None

    def __init__(
        self, database: Database, run: runs.Run, scope: Scope, signatures: Signatures, settings: Settings
    ) -> None:
        self.database, self.run = database, run
        self._settings = settings
        self.next_due: float | None = 0.0
        self._has_read_queues = False
        self.ownership = HostOwnership(settings.politeness)
        self.frontier = self._open_frontier()
        self.host_locks = HostLockClient(database, run)
        self._archive = ArchiveWriter(database.folder(settings.archive_folder, "archive"), run.id, run.crawl)
        self._uncounted: dict[str, Counter[str]] = defaultdict(Counter)
        self._sampler = ProgressSampler()
        with database.read() as self._connection:
            self.admission = Admission(self.frontier, scope, settings, self._forward, run.plan.site)
            self._prefetcher = Prefetcher(self.frontier, self._least_buffer)
            self.context = self._pass_context(scope, signatures)
            self.cookies = self._read_cookies()

    def _pass_context(self, scope: Scope, signatures: Signatures) -> PassContext:
        connection, run = self._connection, self.run
        earlier = read_series(connection, [run.series]).get(run.series) or SeriesInfo()
        revisions, is_initial = earlier.revisions, False
        if not earlier.last_run:  # a crawl by another name may have read these sites already
            verdicts = read_verdicts(connection, run.templates)
            known = [
                (name, site)
                for name, verdict in verdicts.items()
                for (inputs, place), site in verdict.sites.items()
                if inputs == run.plan.inputs
                and site.succeeded_at
                and (not run.plan.site or place in (run.plan.site, LEGACY_SITE))
            ]
            revisions, is_initial = {name: site.profile.revision for name, site in known}, not known
        own = [scope.by_name[name] for name in {*run.templates, *revisions} if name in scope.by_name]
        edits = Edits.since(connection, revisions, own)
        origin = Origin(run.id, run.series, is_initial)
        return PassContext(origin, scope, signatures, edits, has_history(connection))

    def _open_frontier(self) -> Frontier:
        if self.run.plan.frontier == "memory":
            return MemoryFrontier()
        return SqlFrontier(self.run.id, lambda: self._connection, self.run.counts["pages"])

    def _least_buffer(self, queue: str) -> int:
        return (
            3 * min(self._settings.politeness(policy_name(queue)).per_host, self._settings.concurrency) + 14
        )

    def _read_cookies(self) -> list[Cookie]:
        packed = runs.read_cookies(self._connection, self.run.id)
        return [msgspec.msgpack.decode(cookie, type=Cookie) for cookie in packed]

    @property
    def is_done(self) -> bool:
        return not self.frontier.left

    @property
    def has_fetched(self) -> bool:
        return bool(self.frontier.tally[DONE] + self.frontier.tally[UNCHANGED])

    def remote_permits(self, queue: PermitQueue) -> RemotePermits | None:
        """How the run gets permits for hosts that other nodes hold, if there can be any."""
        return None

    def hosts_to_report(self) -> Iterable[str] | None:
        """The hosts whose slots the next batch must report on."""
        return None

    def before_finalize(self) -> None:
        """Called in the transaction that finalizes the run."""

    def close(self) -> None:
        """Called once no worker has a task of the run."""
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
        self._sampler.sample(self._connection, self.run)

    def seed(self, entries: Callable[[], Iterable[Entry]]) -> None:
        """Unless that has been done. A run that is killed before the end of this does it again."""
        if self.frontier.tally[SEEDED]:
            return
        batches = chunks(entries(), 20_000)
        batch = next(batches, [])
        while not self.frontier.tally[SEEDED]:
            following = next(batches, [])
            with self.transaction():
                save_problems(self._connection, self.run.id, self.admission.schedule(batch)[1])
                self.frontier.tally[SEEDED] = int(not following)
            batch = following

    def take_over(self, taken: Sequence[Entry]) -> None:
        """Goes on after another process's commits. `taken` are the entries that the dispatcher has."""
        with self.database.read() as self._connection:
            stored = runs.run_of(self._connection, self.run.id)
            self.frontier.retake(taken)
        self.run.counts, self.run.plan = stored.counts, stored.plan
        self.frontier.tally = stored.counts["pages"]
        self._prefetcher = Prefetcher(self.frontier, self._least_buffer)
        self.next_due, self._has_read_queues = 0.0, False

    def knows(self, key: bytes) -> bool:
        """Whether the run fetches, or has fetched, that request as a page of its own."""
        with self.database.read() as self._connection:
            known = self.frontier.look_up([key]).get(key)
        return known is not None and known.state in (QUEUED, WAITING, DONE, UNCHANGED, FAILED)

    def commit(self, batch: Batch) -> CommitResult:
        if not self._has_work(batch):
            with self.database.read() as connection:
                return CommitResult(runs.control_of(connection, self.run.crawl))
        with self.transaction():
            update = self._save_pages(batch)
            self._save_session(batch.cookies, batch.sites)
            grown, problems = self._advance(update, batch)
            if not self._has_read_queues:  # those of the seeds, or of the run that is being resumed
                grown, self._has_read_queues = grown | self.frontier.queues(), True
            return self._refill(batch, grown, update.problems + problems)

    def _has_work(self, batch: Batch) -> bool:
        return bool(batch) or (self.next_due is not None and self.next_due <= time.time())

    def _save_pages(self, batch: Batch) -> FrontierUpdate:
        """Writes all that the pages gave, but nothing to the frontier."""
        writer = PageWriter(self._connection, self.context, batch.finished)
        self._archive.save(self._connection, [r.archived for _, r, _ in batch.finished if r and r.archived])
        self.count(writer.write())
        self._uncounted["pages_of"].update(writer.pages_of)
        writer.update.problems += self.admission.tell_taken(batch.taken)
        save_problems(self._connection, self.run.id, writer.update.problems)
        return writer.update

    def _advance(self, update: FrontierUpdate, batch: Batch) -> tuple[dict[str, int], list[Problem]]:
        """Applies the update to the frontier. Gives the queues that have grown, and any problems."""
        frontier = self.frontier
        effects = frontier.finished(update.outcomes)
        scheduled, problems = self._admit(update.entries)
        effects.add(scheduled)
        effects.add(frontier.finished([outcome for outcome in update.landed if frontier.take(outcome.entry)]))
        while shortened := effects.shortened:
            known = own_visits(self._connection, self.run.series, (entry.key for entry in shortened))
            scheduled, more_problems = self._admit(
                link
                for entry in shortened
                if entry.key in known
                for visit in [decode_visit(known[entry.key].visit)]
                for link in entries_from(entry, visit.url, visit.links)
            )
            effects.shortened = []
            effects.add(scheduled)
            problems += more_problems
        save_problems(self._connection, self.run.id, problems)
        woken, self.next_due = frontier.wake(time.time())
        effects.add(woken)
        return effects.grown, problems

    def _admit(self, entries: Iterable[Entry]) -> tuple[Effects, list[Problem]]:
        return self.admission.schedule(entries)

    def _refill(self, batch: Batch, grown: dict[str, int], problems: list[Problem]) -> CommitResult:
        connection = self._connection
        refills = self._prefetcher.refill(Counter(done.outcome.entry.queue for done in batch.finished), grown)
        taken = [entry for refill in refills for entry in refill.entries] if self.context.has_history else []
        revisits = find_revisits(connection, self.run, taken, self.context.scope, self.context.signatures)
        return CommitResult(runs.control_of(connection, self.run.crawl), refills, revisits, problems)

    def count(self, saved: Saved) -> None:
        self._uncounted["records"].update(saved.counts)
        self._uncounted["records_of"].update(saved.by_template)

    def _save_session(self, cookies: Sequence[Cookie], sites: Sequence[NewSite]) -> None:
        runs.save_cookies(self._connection, self.run.id, packed_cookies(cookies))
        if sites:
            self.run.plan.redirected |= {new.site: new.of_seed for new in sites}
            runs.change_run(self._connection, self.run.id, plan=self.run.plan)
