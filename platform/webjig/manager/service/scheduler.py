"""The loop that starts each schedule's crawl when it is due, and stores how it went."""

import logging
import math
import threading
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from webjig.crawl.run.control import INTERRUPTED
from webjig.crawl.run.selection import sets_of
from webjig.crawl.run.spec import CrawlSpec
from webjig.crawl.settings import Settings
from webjig.errors import BusyError
from webjig.language.plugins.registry import load_plugins
from webjig.manager.handle import CrawlHandle
from webjig.monitor.cron_and_intervals import next_due
from webjig.monitor.notifications.notifier import Notifier
from webjig.sinks.contract import one_line
from webjig.sinks.delivery import Delivery
from webjig.store.crawls import runs
from webjig.store.database import Connection, Database, DatabaseError, stable_number
from webjig.store.definitions import schedules, templates
from webjig.store.definitions.schedules import Schedule, ScheduleDefinition

if TYPE_CHECKING:
    from webjig.crawl.reports.summary import Summary

log = logging.getLogger("webjig")
POLL_SECONDS = 0.25
# Each running schedule has its own workers. One that is slow or hung soon stops counting as starting.
MOST_STARTING, STARTING_SECONDS, MOST_RUNNING = 4, 3, 32
FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS = 4, 300
IDLE_SECONDS = 20  # a crawl waits so long for its next pass, since starting it again costs more
STOPPING_SECONDS = 5  # for the pages in flight


class TemplateIndex:
    """The templates that each name of a set or template selects."""

    def __init__(self, connection: Connection) -> None:
        self.version = templates.catalog_version(connection)
        self._present = templates.present(connection)
        self._selected: dict[str, set[str]] = {}
        self._digests: dict[tuple[str, ...], str] = {}
        for name, revision in self._present.items():
            for selector in (name, *(sets_of(connection, revision) or ())):
                self._selected.setdefault(selector, set()).add(name)

    def members(self, names: Sequence[str]) -> list[str]:
        return sorted(
            {each for name in names for each in self._selected.get(name, ())} if names else self._present
        )

    def digest(self, names: tuple[str, ...]) -> str:
        """Differs once one of those templates is new, edited or removed."""
        if names not in self._digests:
            revisions = [(name, self._present[name].revision) for name in self.members(names)]
            self._digests[names] = str(stable_number(ascii(revisions)))
        return self._digests[names]


def settings_of(schedule: ScheduleDefinition, of_service: Mapping[str, Any]) -> Settings:
    plugins = [*Settings.load(of_service).plugins, *schedule.settings.get("plugins", ())]
    settings = Settings.load({**of_service, **schedule.settings, "plugins": list(dict.fromkeys(plugins))})
    # The service itself listens on its own port.
    return settings.model_copy(update={"metrics_port": schedule.settings.get("metrics_port")})


class ScheduledCrawl:
    """One start of a schedule. As the crawl's WatchObserver, it gathers what is to be stored."""

    def __init__(self, schedule: Schedule, held: ExitStack) -> None:
        self.schedule, self.held, self.started_at = schedule, held, time.time()
        self.handle: CrawlHandle | None = None
        self.has_failed = self.has_ended = self.has_broken_templates = False
        self.due_at = math.inf
        self._unsaved: dict[str, Any] = {}
        self._changing = threading.Lock()

    def pass_ended(self, summary: "Summary") -> None:
        if summary.state == runs.FAILED:
            self.failed(
                f"run {summary.run} could fetch no seed: {next(iter(summary.failures), 'see its report')}"
            )
        elif summary.alarms:
            self.failed(str(summary.alarms[0]))
        elif summary.state == runs.FINISHED:
            self.note(succeeded_at=time.time())

    def failed(self, reason: str) -> None:
        self.has_failed = True
        self.note(error=one_line(reason), failed_at=time.time())

    def polled(self, due_at: float, broken: Mapping[str, str]) -> None:
        if broken and not self.has_broken_templates:
            name, reason = next(iter(broken.items()))
            self.failed(f"the template {name} can't run: {reason}")
        if due_at != self.due_at:
            usual = next_due(self.schedule.definition, time.time())
            self.note(due_at=due_at if due_at < math.inf else usual)
        self.due_at, self.has_broken_templates = due_at, bool(broken)

    def note(self, **values: Any) -> None:
        with self._changing:
            self._unsaved |= values

    def save(self, database: Database) -> None:
        with self._changing:
            values, self._unsaved = self._unsaved, {}
        try:
            if values:
                with database.write() as connection:
                    schedules.update_unless_replaced(connection, self.schedule, **values)
        except DatabaseError:
            with self._changing:
                self._unsaved = values | self._unsaved
            raise


class ScheduleRunner:
    def __init__(self, database: Database, settings: Mapping[str, Any]) -> None:
        self._database, self._settings = database, settings
        self._running: dict[int, ScheduledCrawl] = {}
        self._index: TemplateIndex | None = None
        self._failures = Counter[int]()  # starts in a row at which something could not run
        self._ended: set[int] = set()
        self._delivery: Delivery | None = None
        self._is_ok = True

    def run(self, stop: threading.Event, once: bool) -> bool:
        """Gives whether no pass has failed."""
        outage = None
        with Notifier(self._database) as notifier, self._serving_metrics():
            try:
                while not stop.is_set():
                    try:
                        if not self._step(once) and once:
                            notifier.flush_and_warn()
                            break
                        outage = None
                    except DatabaseError as error:
                        if once:
                            raise
                        if outage is None:
                            log.warning("the schedules wait for the database: %s", error)
                        outage = error
                    stop.wait(POLL_SECONDS if outage is None else 1)
            finally:
                self._shut_down()
        return self._is_ok

    def _serving_metrics(self) -> AbstractContextManager[object]:
        """Not for a port from webjig.toml or the environment, which `crawl` must still be able to take."""
        if not (port := self._settings.get("metrics_port")):
            return nullcontext()
        from webjig.crawl.reports.metrics import serving_metrics

        return serving_metrics(port, self._database)

    def _step(self, once: bool) -> bool:
        """Gives whether anything is running."""
        for crawl in list(self._running.values()):
            self._collect(crawl)
        with self._database.read() as connection:
            stored = {
                each.number: each for each in schedules.read_schedules(connection) if not each.is_paused
            }
            if stored and (not self._index or self._index.version != templates.catalog_version(connection)):
                self._index = TemplateIndex(connection)
        for number, crawl in self._running.items():
            if crawl.handle and (
                number not in stored or stored[number].definition != crawl.schedule.definition
            ):
                crawl.handle.stop()
        for schedule in sorted(filter(self._is_due, stored.values()), key=lambda each: each.due_at):
            starting = sum(
                time.time() - each.started_at < STARTING_SECONDS for each in self._running.values()
            )
            if starting >= MOST_STARTING or len(self._running) >= MOST_RUNNING:
                break
            if not (once and schedule.number in self._ended):
                idle = 0 if once or len(stored) > MOST_RUNNING / 4 else IDLE_SECONDS
                self._start(schedule, is_alone=len(stored) == 1, idle_seconds=idle)
        if self._ended and not (
            self._delivery or once
        ):  # a sink that was down need not wait for the next pass
            delivery = Delivery(self._database)
            delivery.start()
            self._delivery = delivery
        return bool(self._running)

    def _revisions(self, schedule: Schedule) -> str:
        return self._index.digest(schedule.definition.names) if self._index else schedule.revisions

    def _is_due(self, schedule: Schedule) -> bool:
        if schedule.is_paused or schedule.number in self._running:
            return False
        is_edited = schedule.revisions != self._revisions(schedule)
        return schedule.is_unfinished or is_edited or schedule.due_at <= time.time()

    def _start(self, schedule: Schedule, is_alone: bool, idle_seconds: float) -> None:
        with suppress(BusyError), ExitStack() as held:  # if it is busy, another server runs it
            held.enter_context(self._database.lock(schedule.lock))
            with self._database.write() as connection:
                if not (
                    latest := list(
                        filter(self._is_due, schedules.read_schedules(connection, schedule.number))
                    )
                ):
                    return
                schedule = latest[0]
                schedules.update_schedule(
                    connection, schedule.number, is_unfinished=True, revisions=self._revisions(schedule)
                )
            self._running[schedule.number] = ScheduledCrawl(schedule, held.pop_all())
        if not (crawl := self._running.get(schedule.number)):
            return
        own = schedule.definition
        try:
            settings = settings_of(own, self._settings)
            load_plugins(settings.plugins)
        except Exception as error:  # a plug-in may raise anything
            self._could_not_run(crawl, error)
            return
        if not (is_alone or settings.workers):
            settings = settings.model_copy(update={"workers": 1})
        options: dict[str, Any] = {
            "watch": True,
            "until_idle": idle_seconds,
            "timetable": partial(next_due, own),
        }
        spec = CrawlSpec(own.names, settings, own.params, own.seeds, observer=crawl, **options)
        crawl.handle = CrawlHandle(lambda: self._database, spec, None)

    def _collect(self, crawl: ScheduledCrawl) -> None:
        """Stores what it has reported, and lets go of its schedule once it has ended."""
        if crawl.handle and crawl.handle.done() and not crawl.has_ended:
            try:
                self._has_returned(crawl, crawl.handle.wait())
            except Exception as error:
                self._could_not_run(crawl, error)
        crawl.save(self._database)
        if crawl.has_ended:
            self._is_ok &= not crawl.has_failed
            self._ended.add(crawl.schedule.number)
            self._running.pop(crawl.schedule.number).held.close()

    def _has_returned(self, crawl: ScheduledCrawl, summary: "Summary") -> None:
        crawl.has_ended = True
        if summary.stopped_by == INTERRUPTED:
            return
        due_at = crawl.due_at
        if summary.stopped_by or due_at == math.inf:  # by a limit or by `webjig stop`: it goes on next time
            due_at = next_due(crawl.schedule.definition, time.time())
        if crawl.has_broken_templates:
            due_at = min(due_at, self._retry_time(crawl))
        else:
            del self._failures[crawl.schedule.number]
        crawl.note(due_at=due_at, is_unfinished=False)

    def _could_not_run(self, crawl: ScheduledCrawl, error: Exception) -> None:
        schedule, crawl.has_ended = crawl.schedule, True
        if one_line(error) != schedule.error or not self._failures[schedule.number]:
            log.warning(
                "the schedule of %s will be tried again: %s", schedule.definition.title, one_line(error)
            )
        crawl.failed(one_line(error))
        is_passing = isinstance(error, DatabaseError | BusyError)
        crawl.note(due_at=time.time() + 2 if is_passing else self._retry_time(crawl), is_unfinished=False)

    def _retry_time(self, crawl: ScheduledCrawl) -> float:
        """A missing secret or plug-in may be put right at any time."""
        failures = self._failures[crawl.schedule.number]
        self._failures[crawl.schedule.number] += 1
        wait = min(FIRST_RETRY_SECONDS * 1.5 ** min(failures, 20), LONGEST_RETRY_SECONDS)
        return min(time.time() + wait, next_due(crawl.schedule.definition, time.time() + 1))

    def _shut_down(self) -> None:
        handles = [crawl.handle for crawl in self._running.values() if crawl.handle]
        for now in (False, True):
            deadline = time.monotonic() + STOPPING_SECONDS
            for handle in handles:
                handle.stop(now)
            while not all(handle.done() for handle in handles) and time.monotonic() < deadline:
                time.sleep(0.05)
        with suppress(DatabaseError):
            for crawl in list(self._running.values()):
                self._collect(crawl)
        with suppress(DatabaseError):
            if self._delivery:
                self._delivery.finish(0)
        for crawl in self._running.values():
            crawl.held.close()
