"""How each site stands: its last success, next run, records, changes and alarms."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from webjig.crawl.run.due_and_retry_times import due_times
from webjig.crawl.run.seeds import Seeds
from webjig.crawl.run.selection import compile_stored, crawl_number, inputs_of
from webjig.crawl.run.spec import CrawlSpec
from webjig.crawl.settings import Settings
from webjig.errors import WebjigError
from webjig.language.template.compiled import Template
from webjig.manager.service.scheduler import TemplateIndex
from webjig.manager.studio_backend.runs import NO_SUCCESS, RunOverview
from webjig.monitor.cron_and_intervals import next_due
from webjig.monitor.health.alarms import Alarm
from webjig.monitor.health.verdict import LEGACY_SITE, SETUP, TemplateVerdict, read_verdicts
from webjig.page.urls import absolute, site_of
from webjig.store.database import Connection, Database
from webjig.store.definitions import templates
from webjig.store.definitions.catalog import read_catalog
from webjig.store.definitions.schedules import Schedule, read_schedules
from webjig.store.results.changes import cursor_before
from webjig.store.results.record_sets import count_by_origin

RECENT_SECONDS = 7 * 86_400
# Counting reads every record. If it is slow, its result is kept for ten times as long as it took.
_SLOW_SECONDS, _REST_FACTOR = 1.0, 10
Intervals = dict[str, float | None]  # a template's sites, each with the shortest `every` of its seeds there


@dataclass
class SiteOverview:
    site: str  # "" for templates whose sites are not known yet
    templates: list[str] = field(default_factory=list)
    shares_templates: bool = False  # with other sites
    records: int = 0  # that are not gone
    changes: dict[str, int] = field(default_factory=dict)  # of the last 7 days, by kind
    alarms: list[Alarm] = field(default_factory=list)
    last_success: float | None = None  # when a pass last ended with no alarm
    last_run: int | None = None
    outcome: str | None = None  # of that run
    schedules: list[int] = field(default_factory=list)  # that crawl it, paused or not
    next_run: float | None = None
    every: float | None = None  # the shortest that its seeds ask for, in seconds


class SiteReader:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._counts, self._counts_expire_at = Counter[tuple[str, str, str]](), 0.0

    def read(
        self, latest_runs: Sequence[RunOverview], all_runs: Callable[[], Sequence[RunOverview]]
    ) -> list[SiteOverview]:
        catalog, compiled, faults = read_catalog(self._database), dict[str, Template](), dict[str, Alarm]()
        with self._database.read() as connection:
            present = templates.present(connection)
            verdicts = read_verdicts(connection, present)
            for name, revision in present.items():
                try:
                    compiled[name] = compile_stored(revision, catalog)
                except WebjigError as error:
                    faults[name] = Alarm(name, None, "setup", f"it can't run: {error}", [])
            sites = {name: _sites_of(compiled.get(name), verdicts.get(name)) for name in present}
            rows, rows_of = _rows(_with_seedless(sites, compiled))
            _add_schedules(connection, compiled, rows_of)
            self._add_counts(connection, rows_of)
        for row in rows:
            row.alarms = [faults[name] for name in row.templates if name in faults]
            _add_verdicts(row, verdicts)
            _add_runs(row, latest_runs, all_runs)
        return sorted(rows, key=lambda row: (not row.alarms, not row.site, row.site))

    def _add_counts(self, connection: Connection, rows_of: Mapping[str, list[SiteOverview]]) -> None:
        if (began := time.monotonic()) >= self._counts_expire_at:
            self._counts = count_by_origin(
                connection, cursor_before(connection, time.time() - RECENT_SECONDS)
            )
            took = time.monotonic() - began
            self._counts_expire_at = began + _REST_FACTOR * took * (took > _SLOW_SECONDS)
        for (template, origin, kind), count in self._counts.items():
            if own := rows_of.get(template):
                site = site_of(absolute(origin) or "http://unknown/")
                row = next(
                    (row for row in own if row.site == site), own[0]
                )  # a seed may lead to another host
                if kind == "current":
                    row.records += count
                else:
                    row.changes[kind] = row.changes.get(kind, 0) + count


def _sites_of(template: Template | None, verdict: TemplateVerdict | None) -> Intervals:
    """A seed's host may be a parameter, and then only a pass tells it."""
    sites: Intervals = {}
    for seed in template.seeds if template else ():
        with suppress(ValueError):
            one, other = (site_of(next(seed.urls(dict.fromkeys(seed.parameters, n)))) for n in "12")
            if one == other:
                sites[one] = min(filter(None, (sites.get(one), seed.every)), default=None)
    for place in verdict.sites if verdict else ():
        if place != SETUP and place[1] != LEGACY_SITE:
            sites.setdefault(place[1], None)
    return sites


def _with_seedless(sites: dict[str, Intervals], compiled: Mapping[str, Template]) -> dict[str, Intervals]:
    """A template with no seeds, such as one for detail pages, runs on the sites of its sets."""
    for name, template in compiled.items():
        if not template.seeds and not sites[name]:
            mates = [
                own for own in compiled.values() if own.seeds and {*own.keys.sets} & {*template.keys.sets}
            ]
            sites[name] = {site: None for mate in mates for site in sites[mate.name]}
    return sites


def _rows(sites: Mapping[str, Intervals]) -> tuple[list[SiteOverview], dict[str, list[SiteOverview]]]:
    """One for each site, and those of each template."""
    rows, rows_of = dict[str, SiteOverview](), dict[str, list[SiteOverview]]()
    for name, intervals in sites.items():
        rows_of[name] = [rows.setdefault(site, SiteOverview(site)) for site in intervals or [""]]
        for row in rows_of[name]:
            row.templates.append(name)
            row.shares_templates |= len(intervals) > 1
            row.every = min(filter(None, (row.every, intervals.get(row.site))), default=None)
    return list(rows.values()), rows_of


def _add_verdicts(row: SiteOverview, verdicts: Mapping[str, TemplateVerdict]) -> None:
    successes = []
    for verdict in (verdicts[name] for name in row.templates if name in verdicts):
        own = [each for (_, site), each in verdict.sites.items() if site in (row.site, LEGACY_SITE, SETUP[1])]
        row.alarms += [alarm for each in own for alarm in each.alarms if alarm not in row.alarms]
        if judged := [each.succeeded_at or 0 for each in own if each.run]:
            successes.append(max(judged))
    row.last_success = min(successes, default=0) or None


def _add_runs(
    row: SiteOverview, latest_runs: Sequence[RunOverview], all_runs: Callable[[], Sequence[RunOverview]]
) -> None:
    def is_own(run: RunOverview) -> bool:
        return run.site in (None, "", row.site) and not run.revisions.keys().isdisjoint(row.templates)

    if not (last := next(filter(is_own, latest_runs), None)):
        return
    row.last_run, row.outcome = last.run, last.outcome
    is_alone = last.site == row.site or (
        last.revisions.keys() <= {*row.templates} and not row.shares_templates
    )
    # Health compares passes, so it has no alarm for a site that has failed from the first.
    if is_alone and last.outcome in NO_SUCCESS and (row.last_success or 0) >= last.started_at:
        good = (
            run
            for run in filter(is_own, all_runs())
            if run.state == "finished" and run.outcome not in NO_SUCCESS and not run.alarms
        )
        row.last_success = next((run.started_at + run.seconds for run in good), None)


def _add_schedules(
    connection: Connection, compiled: Mapping[str, Template], rows_of: Mapping[str, list[SiteOverview]]
) -> None:
    index = TemplateIndex(connection)
    for schedule in read_schedules(connection):
        members = index.members(schedule.definition.names)
        own = [compiled[name] for name in members if name in compiled]
        due_at = {} if schedule.is_paused else dict(_due_by_site(connection, schedule, own))
        for row in {row.site: row for name in members for row in rows_of.get(name, ())}.values():
            row.schedules.append(schedule.number)
            if not schedule.is_paused:
                at = max(schedule.due_at, due_at.get(row.site, 0))
                row.next_run = min(at, row.next_run or at)


def _due_by_site(
    connection: Connection, schedule: Schedule, own: Sequence[Template]
) -> Iterator[tuple[str, float]]:
    """A schedule stores only the time of its next site."""
    stored = schedule.definition
    with suppress(WebjigError):  # the schedule shows that as its error
        seeds = Seeds(own, stored.params, stored.seeds)
        inputs = inputs_of(CrawlSpec(stored.names, Settings.read({}, "$"), stored.params, stored.seeds))
        crawl = crawl_number(connection, stored.names, [each.name for each in own], inputs)
        times = due_times(seeds, connection, crawl, partial(next_due, stored), waits_to_retry=True)
        for site, groups in seeds.groups.items():
            yield site, min(times[group.name] for group in groups)
