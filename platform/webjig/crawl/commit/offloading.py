"""A committer that begins in the coordinator, and moves its commits to a process once the run proves large."""

import logging
from collections import Counter
from collections.abc import Callable

from webjig.crawl.changes.signatures import Signatures
from webjig.crawl.commit import hooks
from webjig.crawl.commit.batch import Batch, CommitResult
from webjig.crawl.commit.committer import Committer
from webjig.crawl.commit.process import CommitProcess, CommitProcessLost
from webjig.crawl.settings import Settings
from webjig.frontier.queues import QUEUE_POLICIES
from webjig.frontier.scope import Scope
from webjig.language.plugins.registry import is_built_in
from webjig.store.crawls import runs
from webjig.store.database import Database

log = logging.getLogger("webjig")
FEWEST_WORKERS = 4  # fewer don't give the coordinator enough to do
PAGES_BEFORE_PROCESS = 1000


def can_offload(run: runs.Run, settings: Settings) -> bool:
    """Not if commits need what only this process has: a user's functions, or a filter or frontier in memory."""
    return (
        run.plan.frontier == "sql"
        and settings.dedupe == "database"
        and is_built_in(QUEUE_POLICIES.modules[settings.queue])
        and not any(hook.functions for hook in (hooks.filter_url, hooks.rank_url, hooks.url_taken))
    )


class OffloadingCommitter(Committer):
    """Seeding, look-ups and finalizing stay here. `start` gives the process, or None if it is not the time for one."""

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
        self._start: Callable[[], CommitProcess | None] | None = start
        self._process: CommitProcess | None = None
        self._has_moved = False
        self._pages = 0

    def commit(self, batch: Batch) -> CommitResult:
        self._pages += len(batch.finished)
        if self._start and self._pages >= PAGES_BEFORE_PROCESS:
            self._move(self._start)
        if self._process is None or not self._has_moved:
            return super().commit(batch)
        committed = self._process.commit(batch)
        self.run.counts.update({name: Counter(counts) for name, counts in committed.counts.items()})
        self.run.plan.redirected |= {new.site: new.of_seed for new in batch.sites}
        self.frontier.tally, self.next_due = self.run.counts["pages"], committed.next_due
        for warning in committed.warnings:
            log.warning("%s", warning)
        return committed.result

    def _move(self, start: Callable[[], CommitProcess | None]) -> None:
        """Commits go on here while the process loads, and for good if it can't."""
        try:
            self._process = self._process or start()
            if self._process and self._process.is_ready():
                self._process.take_over(self)
                self._archive.close()
                self._start, self._has_moved = None, True
                log.debug("process %d commits for run %d", self._process.pid, self.run.id)
        except (OSError, CommitProcessLost) as error:
            log.warning("%s; the crawl goes on without a commit process", error)
            self._start = None

    def close(self) -> None:
        if self._process:
            self._process.close()
        super().close()
