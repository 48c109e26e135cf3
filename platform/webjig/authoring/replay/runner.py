"""Running today's templates over the archived pages, with no request."""

import json
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field

import msgspec
from msgspec.structs import replace
from sqlalchemy import delete, select

from webjig import limits
from webjig.authoring.process_pool import ProcessPool
from webjig.authoring.replay.worker import ReplayConfig, ReplayResult, ReplayTask, replay_pages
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
from webjig.store import archive, runs, tables
from webjig.store.bulk import chunks
from webjig.store.catalog import read_catalog, save_model_types
from webjig.store.changes import Change, changed_fields
from webjig.store.database import Connection, Database
from webjig.store.fetched import Archived
from webjig.store.records import save_records, settle_clashes, stored_records

BATCH = 50
_MOST_KEPT = 1000
_NO_RUN = 0  # stands for the run of a page that the last whole pass did not have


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
                f"  {counts['replaced']:,} earlier records stay beside the new ones, and `export --current` leaves"
                ' them out; with a "key" in the template they would have got new versions'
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
            earliest_first = runs.all_runs(connection)[::-1]
        self._params = {run.crawl: run.plan.params for run in earliest_first}
        self._last_pass = {run.crawl: run.id for run in earliest_first if run.state == runs.FINISHED}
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
        self._yielded: set[str] = set()
        self._renewed: set[tuple[bytes, str]] = set()  # pages and templates that gave records with new ids
        self._report = ReplayReport(dry_run)

    def run(self) -> ReplayReport:
        report = self._report
        with ExitStack() as cleanup:
            self._threads = cleanup.enter_context(ThreadPoolExecutor(self._size))
            cleanup.callback(self._process_pool.close)
            for is_carried in (False, True):  # the second are those that no replayed page has led to
                for reruns in chunks(self._archived(is_carried), 4 * BATCH * self._size):
                    self._work(reruns)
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

    def _work(self, reruns: list[ReplayTask]) -> None:
        batches = list(chunks(reruns, BATCH))
        for batch, outcomes in zip(batches, self._threads.map(self._rerun, batches), strict=True):
            opened = self._database.read if self._report.is_dry_run else self._database.write
            with opened() as connection:
                self._take(connection, list(zip(batch, outcomes, strict=True)))

    def _rerun(self, batch: list[ReplayTask]) -> list[ReplayResult]:
        try:
            return self._process_pool.call(limits.PAGE_SECONDS, replay_pages, self._config, batch)
        except WebjigError as error:
            if len(batch) == 1:
                return [ReplayResult(failure=str(error))]
        return [outcome for rerun in batch for outcome in self._rerun([rerun])]

    def _take(self, connection: Connection, done: list[tuple[ReplayTask, ReplayResult]]) -> None:
        report, by_run = self._report, defaultdict[int, list[Record]](list)
        stored = stored_records(connection, [record.id for _, outcome in done for record in outcome.records])
        for rerun, outcome in done:
            report.pages += 1
            if outcome.failure:
                report.note("skipped", f"{rerun.page.url}: {outcome.failure}")
            for problem in outcome.problems:
                text = ": ".join(filter(None, (problem.url, problem.template, problem.field, problem.reason)))
                report.note("rejected" if problem.kind == "reject" else "errors", text)
            for request in outcome.carried:
                self._carry(connection, request, rerun.params)
            keys = [rerun.page.key, rerun.request.key]
            is_outdated = runs.fetched_after(connection, rerun.page.run, list(self._params), keys)
            fresh = [
                record
                for record in outcome.records
                if self._is_fresh(record, stored.get(record.id), is_outdated)
            ]
            if fresh and not report.is_dry_run:
                by_run[self._run_of(connection, rerun.page)] += fresh
                self._yielded.update(record.id for record in outcome.records)
                if any(record.id not in stored for record in fresh):
                    self._renewed.update((rerun.page.key, name) for name in outcome.ran_well)
        for run, records in by_run.items():
            save_records(connection, run, records, holds=False)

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

    def _is_fresh(self, record: Record, stored: tuple[Record, int] | None, is_outdated: bool) -> bool:
        """Counts it, and tells whether it is to be stored. A page that was fetched again may only add fields."""
        old, version = stored or (None, 0)
        fate = "new" if old is None else "unchanged" if old.digest == record.digest else "changed"
        fields = json.loads(record.fields)
        differences = changed_fields(json.loads(old.fields), fields) if old else {}
        overwrites = old is None or any(not is_empty(change["old"]) for change in differences.values())
        if fate != "unchanged" and (
            (is_outdated and overwrites) or (old and old.fetched_at > record.fetched_at)
        ):
            fate = "older"
        self._report.counts[fate] += 1
        if self._on_change and fate in ("new", "changed"):
            self._on_change(Change(fate, "replay", differences, record_json(fields, record, version + 1)))
        return fate != "older"

    def _run_of(self, connection: Connection, page: Archived) -> int:
        """The pass that is to count its records as seen, for `export --current`."""
        run, pages = self._last_pass.get(page.crawl, _NO_RUN), tables.pages.c
        return (
            run
            if connection.scalar(select(pages.id).where(pages.run == run, pages.key == page.key))
            else _NO_RUN
        )

    def _finish(self) -> None:
        with self._database.write() as connection:
            save_model_types(
                connection, [model for each in self._templates if (model := each.record_pipeline.model)]
            )
            for run in self._last_pass.values():
                settle_clashes(connection, run)
                self._forget_replaced(connection, run)
            for table in (tables.sightings, tables.contenders):
                connection.execute(delete(table).where(table.c.run == _NO_RUN))
        self._report.sinks = Delivery(self._database).finish()

    def _forget_replaced(self, connection: Connection, run: int) -> None:
        """A row with no key gets another id with another field. Its earlier self stays, but is not current."""
        records, seen = tables.records.c, tables.sightings.c
        query = select(records.number, records.id, records.page, records.template).join(
            tables.sightings, seen.record == records.number
        )
        rows = connection.execute(query.where(seen.run == run)) if self._renewed else ()
        replaced = [
            row[0] for row in rows if (row[2], row[3]) in self._renewed and row[1] not in self._yielded
        ]
        self._report.counts.update(["replaced"] * len(replaced))
        for numbers in chunks(replaced):
            connection.execute(delete(tables.sightings).where(seen.run == run, seen.record.in_(numbers)))
