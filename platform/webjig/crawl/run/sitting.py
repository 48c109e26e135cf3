"""This node's work on one run, until that ends or the node is stopped. A shared run outlasts outages."""

import logging
import time
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from dataclasses import dataclass

import uvloop

from webjig.crawl.commit.committer import Committer, RunEnded
from webjig.crawl.engine.coordinator import Coordinator
from webjig.crawl.ipc.pool import WorkerProcess, end_workers, start_workers
from webjig.crawl.reports.page_log import PageLog
from webjig.crawl.run.control import Control, Progress
from webjig.crawl.run.finalize import finalize_run
from webjig.crawl.run.frontiers import committer_for, is_shared
from webjig.crawl.run.prepare import PreparedRun
from webjig.crawl.worker.config import Signatures
from webjig.errors import UsageError
from webjig.frontier.contract import Entry
from webjig.store import nodes, runs
from webjig.store.database import Database, DatabaseError

log = logging.getLogger("webjig")
OUTAGE_SECONDS = 120
_RECOVERED_SECONDS = 15  # a failure after so long is another outage


@dataclass
class Sitting:
    database: Database
    prepared: PreparedRun
    workers: list[WorkerProcess]
    control: Control
    page_log: PageLog
    deadline: float | None
    on_commit: Callable[[], None]
    on_progress: Callable[[Progress], None]

    def run(self, run: runs.Run) -> str | None:
        """None if the run has ended, else why this node stopped."""
        failing_since: float | None = None
        while True:
            self._joined_at = float("inf")
            try:
                return self._work_on(run.id)
            except DatabaseError as error:
                now = time.monotonic()
                if failing_since is None or now - self._joined_at > _RECOVERED_SECONDS:
                    failing_since = now
                    if is_shared(self.database, run):
                        log.warning("%s; joining run %d again", error, run.id)
                retryable = is_shared(self.database, run) and now - failing_since < OUTAGE_SECONDS
                if not retryable or self.control.stopping.wait(1):
                    raise DatabaseError(
                        f"{error}; nothing is lost, and the same command resumes run {run.id}"
                    ) from None

    def _work_on(self, number: int) -> str | None:
        prepared, settings = self.prepared, self.prepared.spec.settings
        with self.database.read() as connection:
            run = runs.run_of(connection, number)
        if run.state != runs.UNFINISHED:
            return None
        signatures = Signatures(prepared.plan, prepared.scope, settings)
        committer = committer_for(self.database, run)(
            self.database, run, prepared.scope, signatures, settings
        )
        stopped_by = None
        with closing(committer), suppress(RunEnded):
            self._joined_at = time.monotonic()
            try:
                stopped_by = self._coordinate(committer)
            finally:
                end_workers(self.workers)  # they remember which links they have told of
            if stopped_by is None:
                finalize_run(committer, prepared.scope.templates, settings)
        if stopped_by:
            with self.database.write() as connection:
                if not nodes.any_at_work(connection, run.id):
                    runs.change_run(connection, run.id, ended_at=time.time())
        return stopped_by

    def _coordinate(self, committer: Committer) -> str | None:
        prepared, settings = self.prepared, self.prepared.spec.settings
        start_workers(self.workers, settings)
        if prepared.unfinished and settings.node:  # its last requests before a kill may be a moment ago
            self.control.stopping.wait(
                max(settings.politeness(host).delay for host in ("", *settings.by_host))
            )
        committer.seed(lambda: self._seeds(committer.run))
        coordinator = Coordinator(
            *(committer, prepared.plan, prepared.scope, settings, self.workers, self.control, self.page_log),
            on_commit=self.on_commit,
            on_progress=self.on_progress,
        )
        return uvloop.run(coordinator.run(self.deadline))

    def _seeds(self, run: runs.Run) -> Iterable[Entry]:
        prepared = self.prepared
        if run.plan["has_given_seeds"] and prepared.spec.seeds is None:
            raise UsageError(f"run {run.id} lacks some of its seeds: give this node the crawl's --seeds too")
        return prepared.seeds.entries(prepared.scope, set(run.plan["resting"]), run.plan["has_given_seeds"])
