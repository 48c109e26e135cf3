"""A crawl from its start to its summary: one pass, or with `watch` one after another."""

import itertools
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from webjig.crawl.cluster import joining
from webjig.crawl.engine.coordinator import INTERRUPTED, MAX_TIME, STOPPED
from webjig.crawl.ipc.pool import WorkerProcess, end_workers
from webjig.crawl.reports.page_log import PageLog
from webjig.crawl.reports.summary import Summary, summarise
from webjig.crawl.run.control import Control, Progress
from webjig.crawl.run.prepare import PreparedRun, prepare
from webjig.crawl.run.selection import crawl_number, inputs_of, select_templates
from webjig.crawl.run.sitting import Sitting
from webjig.crawl.run.spec import CrawlSpec
from webjig.errors import BusyError, UsageError, WebjigError
from webjig.frontier.contract import QUEUED, WAITING
from webjig.sinks.delivery import Delivery, register
from webjig.store import runs, templates
from webjig.store.catalog import save_model_types
from webjig.store.database import Database, DatabaseError

log = logging.getLogger("webjig")
WATCH_SECONDS = 1.0
JOIN_SECONDS = 30


class Runner:
    """`run` blocks, and needs a thread with no event loop of its own."""

    def __init__(
        self,
        database: Database,
        spec: CrawlSpec,
        workers: list[WorkerProcess],
        control: Control,
        progress: Callable[[Progress], None] | None,
    ) -> None:
        self._database, self._spec, self._control = database, spec, control
        self._watchers = [progress] if progress else []
        self._workers = workers
        limit = spec.settings.max_time
        self._deadline = time.monotonic() + float(limit) if limit else None

    def run(self) -> Summary:
        spec, settings = self._spec, self._spec.settings
        with ExitStack() as cleanup:
            self._page_log = PageLog(settings.log)
            if spec.joins:
                prepared = self._prepared_to_join()
                if not isinstance(prepared, PreparedRun):
                    return prepared
            else:
                with self._database.read() as connection:
                    chosen = [revision.name for revision in select_templates(connection, spec.names)]
                    self._crawl = crawl_number(connection, spec.names, chosen, inputs_of(spec))
                cleanup.enter_context(self._alone())
                with self._database.write() as connection:  # what was asked of an earlier process is void
                    runs.ask(connection, self._crawl, None)
                prepared = prepare(self._database, spec, self._crawl, is_first=True)
            if settings.metrics_port:
                from webjig.crawl.reports.metrics import serving_metrics

                self._watchers.append(cleanup.enter_context(serving_metrics(settings.metrics_port)))
            self._delivery = Delivery(self._database)
            self._prepare_sinks(prepared)
            self._delivery.start()
            try:
                passes = self._pass if not spec.watch else self._join_each if spec.joins else self._watch
                summary = passes(prepared)
            except BaseException:
                with suppress(DatabaseError):
                    self._delivery.finish(0)
                raise
            summary.sinks = self._delivery.finish(0 if self._control.stopping_now.is_set() else 45)
        return summary

    def _prepared_to_join(self) -> PreparedRun | Summary:
        """Waits for a run. Gives a summary if there is none to work on after all."""
        spec, began = self._spec, time.time()
        for attempt in itertools.count():
            found = joining.latest_runs(self._database, spec)
            if run := joining.joinable(self._database, found):
                return prepare(self._database, joining.spec_for(run, spec), run.crawl, is_first=True)
            if stop := self._reason_to_stop(None):
                return Summary(None, spec.title, runs.UNFINISHED, stop)
            is_late = time.time() > began + JOIN_SECONDS
            if not spec.watch and found and (is_late or (found[0].ended_at or 0) > began):
                with self._database.read() as connection:
                    return summarise(connection, found[0])
            if not spec.watch and is_late:
                break
            if not attempt:
                log.info("waiting for a crawl of %s to begin", spec.title)
            self._control.stopping.wait(WATCH_SECONDS / 5)
        raise WebjigError(
            f"no crawl of {spec.title} began within {JOIN_SECONDS} s on {self._database.name}; --watch waits for ever"
        )

    def _join_each(self, prepared: PreparedRun) -> Summary:
        summary = self._pass(prepared)
        while summary.stopped_by is None:
            log.info("%s", summary)
            following = self._prepared_to_join()
            summary = self._pass(following) if isinstance(following, PreparedRun) else following
        return summary

    @contextmanager
    def _alone(self) -> Iterator[None]:
        with ExitStack() as held:
            for attempts_left in reversed(range(5)):  # `status` takes the lock for a moment, to see if it can
                try:
                    held.enter_context(self._database.lock(runs.crawl_lock(self._crawl)))
                    break
                except BusyError:
                    if not attempts_left:
                        hint = ", or join it with `webjig worker`" * (not self._database.is_sqlite)
                        raise BusyError(
                            f"the crawl of {self._spec.title} is already running; see `webjig status`{hint}"
                        ) from None
                    time.sleep(0.05)
            yield

    def _prepare_sinks(self, prepared: PreparedRun) -> None:
        models = [model for template in prepared.scope.templates if (model := template.record_pipeline.model)]
        if models:
            with self._database.write() as connection:
                save_model_types(connection, models)
        for kind in ("solr", "activemq"):
            for url in getattr(self._spec.settings, kind):
                register(self._database, url, kind)
        for warning in self._delivery.check({model.name for model in models}):
            log.warning("%s", warning)

    def _pass(self, prepared: PreparedRun) -> Summary:
        if not prepared.is_due:
            return Summary(None, self._spec.title, runs.FINISHED)
        began = time.monotonic()
        run = prepared.begin(self._database)
        if prepared.unfinished:
            verb, left = "joining" if prepared.spec.joins else "resuming", run.counts["pages"]
            log.info(
                "%s run %d of %s: %s pages left", verb, run.id, run.name, f"{left[QUEUED] + left[WAITING]:,}"
            )
        else:
            log.info("run %d of %s begins", run.id, run.name)
        stopped_by = Sitting(
            *(self._database, prepared, self._workers, self._control, self._page_log, self._deadline),
            on_commit=self._delivery.wake,
            on_progress=self._tell,
        ).run(run)
        with self._database.read() as connection:
            summary = summarise(connection, runs.run_of(connection, run.id))
        summary.stopped_by, summary.seconds = stopped_by, time.monotonic() - began
        return summary

    def _tell(self, progress: Progress) -> None:
        for watcher in self._watchers:
            watcher(progress)

    def _watch(self, prepared: PreparedRun) -> Summary:
        summary = self._pass(prepared)
        end_workers(self._workers)  # if no seed was due, they are still there
        while summary.stopped_by is None:
            if summary.run is not None:
                log.info("%s", summary)
            due, summary.stopped_by = self._wait_until_due()
            if due:
                self._prepare_sinks(due)
                summary = self._pass(due)
        return summary

    def _wait_until_due(self) -> tuple[PreparedRun | None, str | None]:
        """The next pass, or else why there is none."""
        told: object = None
        revisions: object = None
        due_at = 0.0
        while True:
            with self._database.read() as connection:
                asked = runs.control_of(connection, self._crawl)
                stored = [
                    (revision.name, revision.revision) for revision in templates.present(connection).values()
                ]
            if stop := self._reason_to_stop(asked):
                return None, stop
            if asked != "pause" and (stored != revisions or time.time() >= due_at):
                revisions = stored
                try:
                    prepared = prepare(self._database, self._spec, self._crawl, is_first=False)
                    if prepared.is_due:
                        return prepared, None
                    due_at = min(prepared.resting.values(), default=float("inf"))
                    news = "waiting: " + _next_pass(due_at)
                except UsageError as error:
                    due_at, news = time.time() + 10, f"no pass begins until this is mended: {error}"
                if news != told:
                    log.warning("%s", told := news)
            self._control.stopping.wait(min(WATCH_SECONDS, max(0.05, due_at - time.time())))

    def _reason_to_stop(self, asked: str | None) -> str | None:
        if self._control.stopping.is_set():
            return INTERRUPTED
        if self._deadline is not None and time.monotonic() >= self._deadline:
            return MAX_TIME
        return STOPPED if asked == "stop" else None


def _next_pass(due_at: float) -> str:
    if due_at == float("inf"):
        return 'no seed has "every", so only a new or changed template begins a pass'
    return f"the next seed is due at {time.strftime('%Y-%m-%d %H:%M:%S', time.localtime(due_at))}"
