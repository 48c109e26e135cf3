"""The runner: it takes a crawl from its start to its summary. Each run is begun, coordinated and finalized."""

import logging
import time
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import ExitStack, asynccontextmanager, closing, suppress

import uvloop

from webjig.crawl.changes.gone import retire_removed_templates
from webjig.crawl.changes.signatures import Signatures
from webjig.crawl.commit.committer import Committer, RunEnded
from webjig.crawl.commit.offloading import FEWEST_WORKERS, OffloadingCommitter, can_offload
from webjig.crawl.commit.process import CommitProcess
from webjig.crawl.engine.coordinator import Coordinator
from webjig.crawl.engine.engine import Engine
from webjig.crawl.engine.permits import ConcurrencyLimit
from webjig.crawl.ipc.pool import WorkerPool
from webjig.crawl.ipc.processes import WorkerProcess
from webjig.crawl.reports.page_log import PageLog
from webjig.crawl.reports.summary import Summary, summarize
from webjig.crawl.run.backend import Backend
from webjig.crawl.run.control import Control, Progress
from webjig.crawl.run.crawl_lock import CrawlLock
from webjig.crawl.run.due_and_retry_times import due_times
from webjig.crawl.run.finalize import finalize_run
from webjig.crawl.run.prepare import Pass, PreparedCrawl, begin_run, prepare
from webjig.crawl.run.selection import NoneRunnable, crawl_number, inputs_of, select_templates
from webjig.crawl.run.spec import CrawlSpec
from webjig.errors import UsageError
from webjig.frontier.contract import QUEUED, WAITING, Entry
from webjig.frontier.scope import Scope
from webjig.monitor.health.verdict import note_setup_errors
from webjig.sinks.delivery import Delivery, register
from webjig.store.crawls import nodes, runs
from webjig.store.database import Database, DatabaseError
from webjig.store.definitions.catalog import save_model_types

log = logging.getLogger("webjig")
OUTAGE_SECONDS = 120  # for which a shared run tries to join again
PROGRESS_SECONDS = 0.25
_RECOVERED_SECONDS = 15  # a failure after so long is another outage


class Runner:
    """Runs one pass. `run` blocks, and needs a thread with no event loop of its own."""

    def __init__(
        self,
        database: Database,
        spec: CrawlSpec,
        backend: Backend,
        workers: list[WorkerProcess],
        control: Control,
        progress: Callable[[Progress], None] | None,
    ) -> None:
        self._database, self._spec, self._backend, settings = database, spec, backend, spec.settings
        self._observers = [progress] if progress else []
        self._progress: dict[int, Progress] = {}
        self._reported_at = 0.0
        self._has_many_workers = len(workers) >= FEWEST_WORKERS
        self._delivery = Delivery(database, uses_processes=len(workers) > 1)
        self._engine = Engine(
            WorkerPool(workers, settings),
            ConcurrencyLimit(settings.concurrency),
            control,
            time.monotonic() + float(settings.max_time) if settings.max_time else None,
            PageLog(settings.log),
            on_commit=self._delivery.wake,
            on_progress=self._report_progress,
        )

    def run(self) -> Summary:
        with ExitStack() as cleanup:
            prepared = self._prepare_first(cleanup)
            if isinstance(prepared, Summary):
                return prepared
            if port := self._spec.settings.metrics_port:
                from webjig.crawl.reports.metrics import serving_metrics

                self._observers.append(cleanup.enter_context(serving_metrics(port, self._database)))
            self._prepare_sinks(prepared)
            self._delivery.start()

            async def run_engine() -> Summary:
                async with self._engine.running():
                    return await self._run_passes(prepared)

            try:
                summary = uvloop.run(run_engine())
            except BaseException:
                with suppress(DatabaseError):
                    self._delivery.finish(0)
                raise
            summary.sinks = self._delivery.finish(0 if self._engine.control.stopping_now.is_set() else 45)
        return summary

    def _prepare_first(self, cleanup: ExitStack) -> PreparedCrawl | Summary:
        """A summary means that there is nothing to work on."""
        spec = self._spec
        with self._database.read() as connection:
            chosen = [revision.name for revision in select_templates(connection, spec.names)]
            crawl = crawl_number(connection, spec.names, chosen, inputs_of(spec))
        self._lock = cleanup.enter_context(closing(CrawlLock(self._database, crawl, spec.title)))
        self._lock.ensure()
        with self._database.write() as connection:  # a pause or a stop was meant for an earlier process
            runs.ask(connection, crawl, None)
        return self._prepare(spec, crawl)

    def _prepare(self, spec: CrawlSpec, crawl: int) -> PreparedCrawl:
        try:
            prepared = prepare(self._database, spec, crawl, self._backend)
        except NoneRunnable as error:
            with self._database.write() as connection:
                note_setup_errors(connection, error.broken, error.broken)
            raise
        with self._database.write() as connection:
            note_setup_errors(
                connection, [*prepared.broken, *(each.name for each in prepared.templates)], prepared.broken
            )
            for name, count in retire_removed_templates(connection).items():
                log.info("the template %s has been removed, so its %s records are gone", name, f"{count:,}")
        return prepared

    async def _run_passes(self, prepared: PreparedCrawl) -> Summary:
        is_fresh = self._spec.fresh
        with self._database.read() as connection:
            due_at = due_times(
                prepared.seeds, connection, prepared.crawl, untimed=lambda _: 0.0, waits_to_retry=False
            )
        not_due = frozenset(name for name, at in due_at.items() if at > time.time() and not is_fresh)
        if not_due == due_at.keys() and not prepared.unfinished:
            return Summary(None, self._spec.title, runs.FINISHED)
        return await self._run_pass(prepared, Pass(None, not_due, is_fresh))

    def _prepare_sinks(self, prepared: PreparedCrawl) -> None:
        models = [model for template in prepared.templates if (model := template.record_pipeline.model)]
        if models:
            with self._database.write() as connection:
                save_model_types(connection, models)
        for kind in ("solr", "activemq"):
            for url in getattr(self._spec.settings, kind):
                register(self._database, url, kind)
        for warning in self._delivery.check({model.name for model in models}):
            log.warning("%s", warning)

    def _report_progress(self, run: int, progress: Progress | None) -> None:
        """The observers get the sum over the runs in progress, a few times a second."""
        self._progress.pop(run, None)
        if progress and self._observers:
            self._progress[run] = progress
            if time.monotonic() >= self._reported_at + PROGRESS_SECONDS:
                self._reported_at = time.monotonic()
                for observer in self._observers:
                    observer(Progress.total(self._spec.title, self._progress.values()))

    async def _run_pass(self, prepared: PreparedCrawl, wanted: Pass) -> Summary:
        began = time.monotonic()
        run, is_resumed = await self._engine.in_thread(
            begin_run, self._database, prepared, wanted, self._backend
        )
        if is_resumed:
            verb, pages = "joining" if prepared.spec.joins else "resuming", run.counts["pages"]
            log.info(
                "%s run %d of %s: %s pages left",
                verb,
                run.id,
                run.name,
                f"{pages[QUEUED] + pages[WAITING]:,}",
            )
        else:
            log.info("run %d of %s begins", run.id, run.name)
        stopped_by = await self._work_through_outages(prepared, run)
        summary = await self._engine.in_thread(self._summarize, run.id, stopped_by)
        summary.stopped_by, summary.seconds = stopped_by, time.monotonic() - began
        return summary

    def _summarize(self, run: int, stopped_by: str | None) -> Summary:
        if stopped_by:
            with self._database.write() as connection:
                if not nodes.any_at_work(connection, run):
                    runs.change_run(connection, run, ended_at=time.time())
        with self._database.read() as connection:
            return summarize(connection, runs.run_of(connection, run))

    async def _work_through_outages(self, prepared: PreparedCrawl, run: runs.Run) -> str | None:
        """Returns None if the run has ended, else why this node stopped. A shared run outlasts outages."""
        is_shared, failing_since = self._backend.is_shared(self._database, run), None
        while True:
            scope, joined_at = prepared.new_scope(), float("inf")
            try:
                with suppress(RunEnded):
                    async with self._committer(prepared, run.id, scope) as committer:
                        joined_at = time.monotonic()
                        return await self._work(prepared, committer, scope)
                return None
            except DatabaseError as error:
                now = time.monotonic()
                if failing_since is None or now - joined_at > _RECOVERED_SECONDS:
                    failing_since = now
                    if is_shared:
                        log.warning("%s; joining run %d again", error, run.id)
                if is_shared and now - failing_since < OUTAGE_SECONDS:
                    await self._engine.sleep(1)
                    if not self._engine.control.stopping.is_set():
                        continue
                raise DatabaseError(
                    f"{error}; nothing is lost, and the same command resumes run {run.id}"
                ) from None

    @asynccontextmanager
    async def _committer(
        self, prepared: PreparedCrawl, number: int, scope: Scope
    ) -> AsyncIterator[Committer]:
        def open_committer() -> Committer:
            with self._database.read() as connection:
                run = runs.run_of(connection, number)
            if run.state != runs.UNFINISHED:
                raise RunEnded
            settings, kind = prepared.spec.settings, self._backend.committer_class(self._database, run)
            arguments = self._database, run, scope, Signatures(prepared.config, scope, settings), settings
            if self._has_many_workers and can_offload(self._database, run, settings):
                return OffloadingCommitter(*arguments, start_commit_process)
            return kind(*arguments)

        def start_commit_process() -> CommitProcess | None:
            """Only while the run has the workers to itself, or each of hundreds of passes would get one."""
            is_alone = self._engine.pool.run_count == 1
            return CommitProcess(self._database, prepared.encoded_config) if is_alone else None

        committer = await self._engine.in_thread(open_committer)
        try:
            yield committer
        finally:
            await self._engine.in_thread(committer.close)

    async def _work(self, prepared: PreparedCrawl, committer: Committer, scope: Scope) -> str | None:
        engine, settings, plan = self._engine, prepared.spec.settings, committer.run.plan

        def seeds() -> Iterable[Entry]:
            if plan.has_given_seeds and prepared.spec.seeds is None:
                raise UsageError(
                    f"run {committer.run.id} lacks some of its seeds: give this node the crawl's --seeds too"
                )
            return prepared.seeds.entries(scope, plan)

        if prepared.unfinished and settings.node:  # its last requests before a kill may be a moment ago
            await engine.sleep(max(settings.politeness(host).delay for host in ("", *settings.by_host)))
        await engine.in_thread(committer.seed, seeds)
        stopped_by = await Coordinator(engine, committer, scope, settings).run(prepared.encoded_config)
        if stopped_by is None:
            await engine.in_thread(finalize_run, committer, prepared)
        return stopped_by
