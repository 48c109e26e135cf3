"""Running today's templates over the archived pages, with no request."""

import json
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field

import msgspec
from msgspec.structs import replace

from webjig import limits
from webjig.authoring.process_pool import ProcessPool
from webjig.authoring.replay.worker import ReplayConfig, ReplayResult, ReplayTask, replay_pages
from webjig.crawl.changes.signatures import variant_of
from webjig.crawl.ipc.processes import usable_cores
from webjig.crawl.pipeline.chains import chain_order
from webjig.crawl.run.selection import compile_stored, select_templates
from webjig.crawl.settings import Settings
from webjig.crawl.worker.config import bundle_of
from webjig.crawl.worker.plugins import worker_plugins
from webjig.errors import WebjigError
from webjig.frontier.contract import Entry
from webjig.language.records.values import is_empty
from webjig.language.runtime.output import Record, record_json
from webjig.language.runtime.request import Request
from webjig.sinks.delivery import Delivery, SinkReport
from webjig.store import archive
from webjig.store.bulk import chunks
from webjig.store.crawls import runs, visits
from webjig.store.crawls.series import all_series
from webjig.store.database import Connection, Database
from webjig.store.definitions.catalog import read_catalog, save_model_types
from webjig.store.fetched import Archived
from webjig.store.results import record_pages
from webjig.store.results.change_log import TEMPLATE, Origin
from webjig.store.results.changes import Change, changed_fields
from webjig.store.results.records import Saving, current_ids, save_records, settle_clashes, stored_records

BATCH = 50
_MOST_KEPT = 1000


@dataclass
class ReplayReport:
    is_dry_run: bool
    pages: int = 0
    # "new", "changed", "unchanged", "older" than the stored one, "rejected"; and "errors" and "skipped" pages
    counts: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)  # the first thousand
    sinks: list[SinkReport] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        """False if records are still undelivered."""
        return not any(sink.backlog for sink in self.sinks)

    def note(self, kind: str, text: str) -> None:
        self.counts[kind] += 1
        if len(self.problems) < _MOST_KEPT:
            self.problems.append(f"{kind.removesuffix('s')}: {text}")

    def __str__(self) -> str:
        counts = self.counts
        lines = [f"Replayed {self.pages:,} pages." + " Nothing was stored." * self.is_dry_run]
        lines.append(
            "  records  " + ", ".join(f"{counts[name]:,} {name}" for name in ("new", "changed", "unchanged"))
        )
        if counts["older"]:
            lines.append(f"  {counts['older']:,} are left out, since their pages have been fetched again")
        if counts["replaced"]:
            lines.append(
                f"  {counts['replaced']:,} earlier records stay beside the new ones, marked as gone;"
                ' with a "key" in the template they would have got new versions'
            )
        lines += [f"  {text}" for text in self.problems[:10]]
        more = counts["rejected"] + counts["errors"] + counts["skipped"] - 10
        lines += [f"  and {more:,} more such problems"] * (more > 0)
        lines += [
            f"  sink     {sink.name}: {sink.backlog:,} undelivered: {sink.error}"
            for sink in self.sinks
            if sink.backlog
        ]
        return "\n".join(lines)


class Replay:
    """Carried records are worked out anew, so a field that is added to a list's template reaches them too."""

    def __init__(
        self,
        database: Database,
        settings: Settings,
        names: Sequence[str],
        dry_run: bool,
        on_change: Callable[[Change], None] | None,
    ) -> None:
        self._database, self._on_change, catalog = database, on_change, read_catalog(database)
        with database.read() as connection:
            self._templates = [compile_stored(each, catalog) for each in select_templates(connection, names)]
            self._series = all_series(connection)
            self._params = {run.crawl: run.plan.params for run in reversed(runs.latest_runs(connection))}
        self._config = ReplayConfig(
            msgspec.json.encode(bundle_of(self._templates, catalog)),
            chain_order(),
            settings.dropped_parameters,
            database.folder(settings.archive_folder, "archive"),
        )
        self._size = settings.workers or usable_cores()
        self._process_pool = ProcessPool(worker_plugins(self._templates)[0], self._size)
        self._carried: deque[ReplayTask] = deque()
        self._carried_keys: set[bytes] = set()
        self._reached: set[bytes] = set()  # archived requests, less their carried records
        self._by_name = {template.name: template for template in self._templates}
        self._origins: set[Origin] = set()
        self._report = ReplayReport(dry_run)

    def run(self) -> ReplayReport:
        report = self._report
        with ExitStack() as cleanup:
            self._threads = cleanup.enter_context(ThreadPoolExecutor(self._size))
            cleanup.callback(self._process_pool.close)
            for is_carried in (False, True):  # the second are those that no replayed page has led to
                for tasks in chunks(self._archived(is_carried), 4 * BATCH * self._size):
                    self._work(tasks)
                    while self._carried:
                        self._work(
                            [
                                self._carried.popleft()
                                for _ in range(min(len(self._carried), 4 * BATCH * self._size))
                            ]
                        )
        if not report.pages:
            raise WebjigError(
                "no archived page matches these templates; pages are kept by `webjig crawl --archive`"
            )
        if not report.is_dry_run:
            self._finish()
        return report

    def _archived(self, is_carried: bool) -> Iterator[ReplayTask]:
        after = 0
        while True:
            with self._database.read() as connection:
                pages = archive.latest_fetches(connection, is_carried, after, 1000)
            if not pages:
                return
            after = pages[-1].id
            for page in filter(self._is_wanted, pages):
                request = Entry(page.key, page.url, page.request).request
                if not (is_carried and replace(request, carried=None).key in self._reached):
                    yield ReplayTask(page, request, self._params.get(page.crawl, {}))

    def _is_wanted(self, page: Archived) -> bool:
        return any(template.pattern.search(page.url) for template in self._templates)

    def _work(self, tasks: list[ReplayTask]) -> None:
        batches = list(chunks(tasks, BATCH))
        for batch, results in zip(batches, self._threads.map(self._replay, batches), strict=True):
            opened = self._database.read if self._report.is_dry_run else self._database.write
            with opened() as connection:
                self._take(connection, list(zip(batch, results, strict=True)))

    def _replay(self, batch: list[ReplayTask]) -> list[ReplayResult]:
        try:
            return self._process_pool.call(limits.PAGE_SECONDS, replay_pages, self._config, batch)
        except WebjigError as error:
            if len(batch) == 1:
                return [ReplayResult(failure=str(error))]
        return [result for task in batch for result in self._replay([task])]

    def _take(self, connection: Connection, done: list[tuple[ReplayTask, ReplayResult]]) -> None:
        report, by_origin = self._report, defaultdict[Origin, list[tuple[ReplayTask, ReplayResult]]](list)
        known = visits.visits_of_keys(connection, (task.page.key for task, _ in done))
        stored = stored_records(connection, [record.id for _, result in done for record in result.records])
        current = current_ids(connection, stored)
        for task, result in done:
            report.pages += 1
            if result.failure:
                report.note("skipped", f"{task.page.url}: {result.failure}")
            for problem in result.problems:
                text = ": ".join(filter(None, (problem.url, problem.template, problem.field, problem.reason)))
                report.note("rejected" if problem.kind == "reject" else "errors", text)
            for request in result.carried:
                self._carry(connection, request, task.params)
            keys = [task.page.key, task.request.key]
            is_outdated = visits.fetched_after(connection, task.page.run, keys)
            # A page that no crawl reaches any more can't bring its records back.
            series = max(known.get(task.page.key, ()), key=lambda row: row.run, default=None)
            is_outdated |= series is None and any(record.id not in current for record in result.records)
            fresh = [
                replace(record, page=task.page.key)  # whatever is carried to the page today
                for record in result.records
                if self._is_fresh(record, stored.get(record.id), is_outdated, record.id in current)
            ]
            if fresh and not report.is_dry_run:
                number = series.series if series else task.page.crawl
                origin = Origin(self._series[number].last_run if number in self._series else 0, number)
                ran_well = result.ran_well if len(fresh) == len(result.records) and not is_outdated else []
                by_origin[origin].append((task, replace(result, records=fresh, ran_well=ran_well)))
        for origin, own in by_origin.items():
            self._store(connection, origin, own)

    def _store(
        self, connection: Connection, origin: Origin, done: list[tuple[ReplayTask, ReplayResult]]
    ) -> None:
        """A record that a page no longer gives has been replaced, as when a row with no key gets another field."""
        self._origins.add(origin)
        before = record_pages.on_pages(connection, (task.page.key for task, _ in done))
        save_records(connection, [record for _, result in done for record in result.records], _saving(origin))
        given, replaced = [], list[record_pages.RecordPage]()
        for task, result in done:
            variants = {
                name: variant_of(self._by_name[name], task.params)
                for name in {r.template for r in result.records} & self._by_name.keys()
            }
            given += [
                (task.page.key, each.template, variants.get(each.template, ""), each.id)
                for each in result.records
            ]
            ids = {record.id for record in result.records}
            replaced += [
                row
                for row in before.get(task.page.key, ())
                if row.template in result.ran_well
                and row.variant == variants.get(row.template)
                and row.id not in ids
            ]
        record_pages.note_given(connection, origin.run, given)
        self._report.counts.update(["replaced"] * record_pages.remove(connection, origin, replaced, TEMPLATE))

    def _carry(self, connection: Connection, request: Request, params: dict[str, str]) -> None:
        address = replace(request, carried=None).key
        page = archive.latest_fetch(connection, "address", address)
        if page is None:
            self._report.note("skipped", f"{request.url}: a record is carried to it, and it was not archived")
            return
        landed = replace(Entry(page.key, page.url, page.request).request, carried=request.carried)
        if landed.key not in self._carried_keys and self._is_wanted(page):
            self._carried_keys.add(landed.key)
            self._reached.add(replace(landed, carried=None).key)
            self._carried.append(ReplayTask(page, landed, params))

    def _is_fresh(
        self, record: Record, stored: tuple[Record, int] | None, is_outdated: bool, is_current: bool
    ) -> bool:
        """Counts it, and tells whether it is to be stored. A page that was fetched again may only add fields."""
        old, version = stored or (None, 0)
        change = "new" if old is None else "unchanged" if old.digest == record.digest else "changed"
        fields = json.loads(record.fields)
        differences = changed_fields(json.loads(old.fields), fields) if old else {}
        overwrites = old is None or any(not is_empty(change["old"]) for change in differences.values())
        if is_outdated and not is_current:
            change = "older"
        if change != "unchanged" and (
            (is_outdated and overwrites) or (old and old.fetched_at > record.fetched_at)
        ):
            change = "older"
        self._report.counts[change] += 1
        if self._on_change and change in ("new", "changed"):
            self._on_change(
                Change(
                    change, "replay", differences, record_json(fields, record, version + 1), cause=TEMPLATE
                )
            )
        return change != "older"

    def _finish(self) -> None:
        with self._database.write() as connection:
            save_model_types(
                connection, [model for each in self._templates if (model := each.record_pipeline.model)]
            )
            for origin in self._origins:
                settle_clashes(connection, _saving(origin))
        self._report.sinks = Delivery(self._database).finish()


def _saving(origin: Origin) -> Saving:
    return Saving(origin, lambda old, new: TEMPLATE, holds=False)
