"""How each run went, in one word that does not flatter it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from webjig.crawl.reports.summary import Summary
from webjig.errors import UsageError
from webjig.manager.runs import without_superseded
from webjig.store.crawls import runs
from webjig.store.database import Connection, Database
from webjig.store.definitions import templates
from webjig.store.results import outbox, record_sets
from webjig.store.schema.sink_tables import INDEX_SINK

MOSTLY, PARTLY = 0.5, 0.1  # of the pages, or of the records
NO_SUCCESS = ("failed", "mostly failed", "mostly rejected", "no records")


@dataclass(frozen=True)
class Undelivered:
    sink: str
    waiting: int
    refused: int
    error: str | None


@dataclass
class RunOverview(Summary):
    outcome: str = ""  # docs/how-to/studio.md lists them
    names: list[str] = field(default_factory=list)  # of the sets and templates that were asked for
    params: dict[str, str] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    revisions: dict[str, int] = field(default_factory=dict)  # that it runs, by template
    edited: dict[str, int | None] = field(default_factory=dict)  # today's revision, where it is another
    site: str | None = None  # if it is one site's pass of a schedule or a watching crawl
    is_latest: bool = True
    can_continue: bool = False  # whether `crawl` with its names and parameters would take it up
    undelivered: list[Undelivered] = field(default_factory=list)


class RunReader:
    def __init__(self, database: Database) -> None:
        self._database = database
        with database.read() as connection:
            self._latest = {run.id for run in without_superseded(runs.latest_runs(connection))}
            self._present = {name: own.revision for name, own in templates.present(connection).items()}
            # A search brings the embedded index up to date by itself.
            self._sinks = [sink for sink in outbox.registered(connection) if sink.number != INDEX_SINK]

    def describe(self, summaries: Sequence[Summary]) -> list[RunOverview]:
        with self._database.read() as connection:
            found = []
            for summary in summaries:
                with suppress(UsageError):  # it has just been pruned
                    found.append(
                        self._overview(connection, runs.run_of(connection, summary.run or 0), summary)
                    )
        for overview, run in found:
            is_failing = any(each.error or each.refused for each in overview.undelivered)
            if overview.outcome == "undelivered" and not is_failing and self._database.is_locked(run.lock):
                overview.outcome = "delivering"
        return [overview for overview, _ in found]

    def _overview(
        self, connection: Connection, run: runs.Run, summary: Summary
    ) -> tuple[RunOverview, runs.Run]:
        plan, is_latest = run.plan, run.id in self._latest
        overview = RunOverview(
            **vars(summary),
            names=plan.selection,
            params=plan.params,
            settings=plan.settings,
            revisions=run.templates,
            edited={
                n: self._present.get(n) for n, own in run.templates.items() if self._present.get(n) != own
            },
            site=plan.site,
            is_latest=is_latest,
            can_continue=is_latest
            and plan.site is None
            and not plan.has_given_seeds
            and plan.frontier not in ("routed", "memory"),
        )
        if is_latest and summary.records["total"] and summary.state not in ("running", "paused"):
            for sink in self._sinks:
                if any(counts := record_sets.undelivered(connection, sink.number, run.templates)):
                    overview.undelivered.append(Undelivered(sink.name, *counts, sink.error))
        overview.outcome = _outcome(overview, run)
        return overview, run


def _outcome(overview: RunOverview, run: runs.Run) -> str:
    """`run` was read after the summary, so a run that has just ended is not taken for a killed one."""
    if overview.state == runs.UNFINISHED:
        return "killed" if run.ended_at is None else "stopped" if run.state == runs.UNFINISHED else "running"
    if overview.state != runs.FINISHED:
        return overview.state
    pages, records = overview.pages, overview.records
    failed = _share(pages["failed"], pages["fetched"] + pages["unchanged"])
    rejected = _share(records["rejected"], records["total"])
    faults = {
        "mostly failed": failed >= MOSTLY,
        "mostly rejected": rejected >= MOSTLY,
        "undelivered": bool(overview.undelivered),
        "with alarms": bool(overview.alarms),
        "no records": not records["total"],
        "partly failed": failed >= PARTLY,
        "partly rejected": rejected >= PARTLY,
    }
    return next((name for name, applies in faults.items() if applies), runs.FINISHED)


def _share(bad: int, good: int) -> float:
    return bad / (bad + good) if bad else 0.0
