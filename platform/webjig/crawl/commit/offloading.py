"""A committer that begins in the coordinator, and moves its commits to a process once the run proves large."""

import logging
from collections import Counter
from collections.abc import Callable

from webjig.crawl.changes.signatures import Signatures
from webjig.crawl.commit import hooks
from webjig.crawl.commit.batch import Batch, CommitResult
from webjig.crawl.commit.committer import Committer
from webjig.crawl.commit.process import CommitProcess, CommitProcessLost, Committed
from webjig.crawl.settings import Settings
from webjig.frontier.contract import Entry
from webjig.frontier.queues import QUEUE_POLICIES
from webjig.frontier.scope import Scope
from webjig.language.plugins.registry import is_built_in
from webjig.store.crawls import runs
from webjig.store.database import Database

log = logging.getLogger("webjig")
FEWEST_WORKERS = 4  # fewer don't give the coordinator enough to do
PAGES_BEFORE_PROCESS = 1000


def can_offload(database: Database, run: runs.Run, settings: Settings) -> bool:
    """Not if commits need what only this process has: a user's functions, or a filter or frontier in memory."""
    return (
        database.is_sqlite  # on PostgreSQL, nodes divide the commits among them
        and run.plan.frontier == "sql"
        and settings.dedupe == "database"
        and is_built_in(QUEUE_POLICIES.modules[settings.queue])
        and not any(hook.functions for hook in (hooks.filter_url, hooks.rank_url, hooks.url_taken))
    )


class OffloadingCommitter(Committer):
    """Seeding, look-ups and finalizing stay here, and commits come back if the process is lost.

    `start` gives the process, or None if this is not the time for one.
    """

    def __init__(
        self,
        database: Database,
        run: runs.Run,
        scope: Scope,
        signatures: Signatures,
        settings: Settings,
        start: Callable[[], CommitProcess | None],
    ) -> None:
        super().__init__(database, run, scope, signatures, settings)
        self._start: Callable[[], CommitProcess | None] | None = start  # None once it is ready, or lost
        self._process: CommitProcess | None = None
        self._pages = 0

    def commit(self, batch: Batch) -> CommitResult:
        self._pages += len(batch.finished)
        if self._start and self._pages >= PAGES_BEFORE_PROCESS:
            self._move_when_ready(self._start)
        if self._start or not self._process:
            return super().commit(batch)
        try:
            return self._adopt(batch, self._process.commit(batch))
        except CommitProcessLost as error:
            self._give_up(error)
            return self._commit_after_loss(batch)

    def _move_when_ready(self, start: Callable[[], CommitProcess | None]) -> None:
        try:
            self._process = self._process or start()
            if self._process and self._process.advance_start_up():
                self._process.hand_over(self.run.id, self._taken(), self.context.has_history)
                self._archive.close()
                self._start = None
                log.debug("process %d commits for run %d", self._process.pid, self.run.id)
        except (OSError, CommitProcessLost) as error:
            self._give_up(error)

    def _taken(self) -> list[Entry]:
        return [entry for own in self.frontier.taken.values() for entry in own.values()]

    def _adopt(self, batch: Batch, committed: Committed) -> CommitResult:
        """Keeps this committer up to date. Its taken entries are the same objects as the dispatcher's."""
        self.run.counts = {name: Counter(counts) for name, counts in committed.counts.items()}
        self.run.plan.redirected |= {new.site: new.of_seed for new in batch.sites}
        self.frontier.tally, self.next_due = self.run.counts["pages"], committed.next_due
        self._forget_finished(batch)
        taken = self.frontier.taken
        for refill in committed.result.refills:
            for entry in refill.entries:
                taken.setdefault(refill.queue, {})[entry.key] = entry
        for queue, priorities in committed.priorities.items():
            for key, priority in priorities.items():
                taken[queue][key].priority = priority
        for warning in committed.warnings:
            log.warning("%s", warning)
        return committed.result

    def _forget_finished(self, batch: Batch) -> None:
        for page in batch.finished:
            self.frontier.release(page.outcome.entry)

    def _commit_after_loss(self, batch: Batch) -> CommitResult:
        with self.database.read() as connection:
            commits = runs.run_of(connection, self.run.id).counts["commits"]["all"]
        if commits > self.run.counts["commits"]["all"]:  # only its answer was lost
            self._forget_finished(batch)
            batch = Batch()
        self.take_over(self._taken())
        return super().commit(batch)

    def _give_up(self, error: Exception) -> None:
        log.warning("run %d goes on without its commit process: %s", self.run.id, error)
        self._end_process()

    def _end_process(self) -> None:
        if self._process:
            self._process.close()
        self._start = self._process = None

    def before_finalize(self) -> None:
        self._end_process()

    def close(self) -> None:
        self._end_process()
        super().close()
