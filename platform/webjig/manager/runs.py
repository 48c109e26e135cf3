"""Looking at runs, and steering them from another process."""

import builtins
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any

from webjig.crawl.reports.summary import Summary, summarize
from webjig.crawl.reports.why import UrlStatus, host_report, status_of, statuses_in, why_not_queued
from webjig.crawl.run.selection import compile_stored, is_selected, select_templates
from webjig.errors import BusyError, UsageError, WebjigError
from webjig.frontier.contract import FAILED, SKIPPED
from webjig.frontier.scope import Scope
from webjig.frontier.sql import SqlFrontier
from webjig.page.urls import absolute, crawlable
from webjig.store.crawls import nodes, pages, runs
from webjig.store.crawls.problems import forget_unreached, stream_problems
from webjig.store.crawls.series import forget_seed_passes
from webjig.store.crawls.visits import forbid_reuse
from webjig.store.database import Database
from webjig.store.definitions import templates
from webjig.store.definitions.catalog import read_catalog

_NO_RETRY = {
    "memory": "were kept in memory only; crawl again",
    "redis": "can be retried once it has finished",
    "routed": "can't be retried on one node alone; crawl again on all",
}


@dataclass(frozen=True)
class Reject:
    run: int
    url: str
    template: str
    field: str | None
    reason: str
    record: dict[str, Any] | None  # None for a failed step


class Runs:
    """Where a method takes names, they are those of sets or templates, or a run's number; none means all.

    It then acts on the latest run of each crawl that they select.
    """

    def __init__(self, database: Database) -> None:
        self._database = database

    def list(self, *names: str | int, earlier: bool = False) -> builtins.list[Summary]:
        """The latest first. With `earlier`, every run that is kept."""
        return [self._summary(run) for run in self._chosen(names, earlier)]

    def report(self, *names: str | int) -> builtins.list[dict[str, Any]]:
        """Pages by host, by HTTP status and by template."""
        reports = []
        for run in self._chosen(names):
            with self._database.read() as connection:
                hosts, by_template = host_report(connection, run.id), summarize(connection, run).templates
            statuses = sum((Counter(host["statuses"]) for host in hosts.values()), Counter[str]())
            report = {"hosts": hosts, "statuses": dict(sorted(statuses.items())), "templates": by_template}
            reports.append({"run": run.id, "name": run.name, **report})
        return reports

    def why(self, url: str) -> builtins.list[UrlStatus]:
        """What became of the URL in each crawl that met it; if none did, what keeps it out of each."""
        address = crawlable(absolute(url), in_browser=True)
        if address is None:
            raise UsageError(f"{url} is not an http or https URL")
        latest = self._chosen(())
        if not latest:
            raise WebjigError("nothing has been crawled yet")
        with self._database.read() as connection:
            found = [
                status
                for run in latest
                for status in statuses_in(
                    connection, run, Scope([], {}, run.plan.dropped_parameters).cleaned(address)
                )
            ]
        return found or [why_not_queued(run, self._scope(run), address) for run in latest]

    def rejects(self, *names: str | int, errors: bool = False) -> Iterator[Reject]:
        """The records that were kept aside; with `errors`, the failed steps instead."""
        for run in self._chosen(names):
            for each in stream_problems(self._database, run.id, "error" if errors else "reject"):
                record = json.loads(each.record or "null")
                yield Reject(run.id, each.url, each.template, each.field, each.reason, record)

    def failures(
        self,
        *names: str | int,
        limit: int = 100,
        offset: int = 0,
        skipped: bool = False,
        reason: str | None = None,
    ) -> builtins.list[UrlStatus]:
        """The pages that failed, each with its reason; or those `skipped`, as when robots.txt bans them.

        `reason` chooses those with one of the reasons in the run's summary. The offset counts in each run.
        """
        state, found = SKIPPED if skipped else FAILED, []
        for run in self._chosen(names):
            if run.counts["pages"][state]:
                with self._database.read() as connection:
                    rows = pages.in_state(connection, run.id, state, reason, limit, offset)
                    found += [status_of(connection, run, url, row) for url, row in rows]
        return found[:limit]

    def get(self, run: int) -> Summary:
        """The run of that number. `list` would take an unknown number for the name of a set."""
        with self._database.read() as connection:
            found = runs.run_of(connection, run)
        return self._summary(found)

    def pause(self, *names: str | int) -> builtins.list[int]:
        """Gives the numbers of the runs that were told, as `resume` and `stop` do."""
        return self._tell(names, "pause")

    def resume(self, *names: str | int) -> builtins.list[int]:
        return self._tell(names, None)

    def stop(self, *names: str | int) -> builtins.list[int]:
        return self._tell(names, "stop")

    def retry(self, *names: str | int) -> dict[int, int]:
        """Queues the failed pages again, for the next crawl to fetch. Gives their number, by run."""
        queued = {}
        for run in self._chosen(names):
            if run.counts["pages"][FAILED] and run.state != runs.ABANDONED:
                if run.plan.frontier != "sql":
                    raise UsageError(f"the failed pages of run {run.id} {_NO_RETRY[run.plan.frontier]}")
                with self._idle(run):
                    queued[run.id] = self._retry(run.id)
        return queued

    def _retry(self, number: int) -> int:
        with self._database.write() as connection:
            runs.lock_run(connection, number)
            run = runs.run_of(connection, number)
            if (latest := runs.latest_of_series(connection, run.series)) and latest.id != number:
                raise UsageError(f"run {number} can't be retried, since run {latest.id} has followed it")
            forget_unreached(connection, number)
            frontier = SqlFrontier(number, lambda: connection, run.counts["pages"])
            count = frontier.retry_failed()
            runs.change_run(
                connection, number, state=runs.UNFINISHED, counts=run.counts | {"pages": frontier.tally}
            )
            runs.clear_contributions(connection, number)
        return count

    def reset(self, *names: str | int) -> builtins.list[int]:
        """Forgets which pages were seen, so that the next pass fetches all anew. Records stay."""
        chosen = self._chosen(names)
        for run in chosen:
            with self._idle(run), self._database.write() as connection:
                runs.close_runs(connection, run.crawl)
                forbid_reuse(connection, run.crawl)
                forget_seed_passes(connection, run.crawl)
        return [run.id for run in chosen]

    def _idle(self, run: runs.Run) -> ExitStack:
        held = ExitStack()
        with self._database.read() as connection, suppress(BusyError):
            if not nodes.any_at_work(connection, run.id):
                held.enter_context(self._database.lock(run.lock))
                return held
        raise BusyError(f"run {run.id} of {run.name} is running; stop it first")

    def _is_running(self, run: runs.Run) -> bool:
        with suppress(BusyError), self._idle(run):
            return False
        return True

    def _tell(self, names: Sequence[str | int], control: str | None) -> builtins.list[int]:
        by_crawl = {run.crawl: run for run in reversed(self._chosen(names))}
        running = [run for run in reversed(by_crawl.values()) if self._is_running(run)]
        if not running:
            raise WebjigError(
                "no such crawl is running" + "; `webjig crawl` takes up an unfinished run" * (not control)
            )
        with self._database.write() as connection:
            for run in running:
                runs.ask(connection, run.crawl, control)
        return [run.id for run in running]

    def _summary(self, run: runs.Run) -> Summary:
        with self._database.read() as connection:
            summary, asked = summarize(connection, run), runs.control_of(connection, run.crawl)
        if run.state == runs.UNFINISHED and self._is_running(run):
            summary.state = "paused" if asked == "pause" else "running"
        return summary

    def _scope(self, run: runs.Run) -> Scope:
        with self._database.read() as connection:
            pinned = [
                templates.revision_of(connection, name, number) for name, number in run.templates.items()
            ]
        catalog, sites = read_catalog(self._database), run.plan.sites
        sites = sites | {site: sites.get(of_seed, []) for site, of_seed in run.plan.redirected.items()}
        return Scope([compile_stored(revision, catalog) for revision in pinned], sites)

    def _chosen(self, names: Sequence[str | int], earlier: bool = False) -> builtins.list[runs.Run]:
        with self._database.read() as connection:
            is_numbered = any(str(name).isdecimal() for name in names)
            found = runs.all_runs(connection) if earlier or is_numbered else []
            latest = found if earlier else without_superseded(runs.latest_runs(connection))
            numbered = [run for run in found if str(run.id) in map(str, names)]
            words = [str(name) for name in names if str(name) not in {str(run.id) for run in numbered}]
            if words and not any(run.plan.selection == sorted(words) for run in latest):
                chosen = {revision.name for revision in select_templates(connection, words)}
                exact = [run for run in latest if is_selected(run, words, chosen)]
                latest = exact or [run for run in latest if chosen & run.templates.keys()]
            elif names:
                latest = [run for run in latest if words and run.plan.selection == sorted(words)]
        return sorted({run.id: run for run in numbered + latest}.values(), key=lambda run: -run.id)


def without_superseded(latest: list[runs.Run]) -> list[runs.Run]:
    """A crawl has runs over all its sites, or while it watches, over each. Only the kind that came last counts."""
    is_by_site = {run.crawl: run.plan.site is not None for run in reversed(latest)}
    return [run for run in latest if is_by_site[run.crawl] == (run.plan.site is not None)]
