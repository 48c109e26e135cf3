"""Crawling templates again in the way that they were last crawled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from webjig.crawl.run.selection import crawl_number, inputs_of, is_selected, select_templates
from webjig.crawl.run.spec import CrawlSpec
from webjig.crawl.settings import Settings
from webjig.store.crawls import runs
from webjig.store.database import Database
from webjig.store.definitions.schedules import read_schedules

# A stored run must not undo what the operator has since forbidden.
_GUARDS = {"robots", "public_only", "allow_addresses"}


@dataclass(frozen=True)
class NextCrawl:
    params: dict[str, str]
    settings: dict[str, Any]  # without proxies, which no run stores
    like_run: int | None  # that they come from
    resumes: int | None  # an unfinished run
    revisions: dict[str, int]  # today's, by template


def plan_next_crawl(
    database: Database, own: Settings, names: Sequence[str], params: Mapping[str, str] | None
) -> NextCrawl:
    with database.read() as connection:
        chosen = {each.name: each.revision for each in select_templates(connection, names)}
        related = [run for run in runs.latest_runs(connection) if chosen.keys() & run.templates.keys()]
        same = [run for run in related if is_selected(run, names, chosen)]
        if params is None:
            params = (same or related)[0].plan.params if related else {}
        crawl = crawl_number(connection, names, list(chosen), inputs_of(CrawlSpec((), own, dict(params))))
        latest = runs.latest_of_series(connection, crawl)
        scheduled = [
            each.definition.settings
            for each in read_schedules(connection)
            if {*each.definition.names} == {*names}
        ]
    unfinished = latest if latest and latest.state == runs.UNFINISHED else None
    last = unfinished or next(iter(related), None)
    stored = last.plan.settings if last else next(iter(scheduled), {})
    others = [] if unfinished else _last_of_each(related, list(chosen))
    settings = _combined(own, stored, [run.plan.settings for run in others])
    like_run, resumes = (run.id if run else None for run in (last, unfinished))
    return NextCrawl(dict(params), settings, like_run, resumes, chosen)


def _last_of_each(latest_first: Sequence[runs.Run], templates: Sequence[str]) -> list[runs.Run]:
    found = (next((run for run in latest_first if name in run.templates), None) for name in templates)
    return [run for run in found if run]


def _combined(
    own: Settings, stored: Mapping[str, Any], others: Sequence[Mapping[str, Any]]
) -> dict[str, Any]:
    """The stored settings over this process's own. No site is asked faster than any of them allows."""
    usual, defaults = own.for_other_nodes(), Settings.read({}, "$").for_other_nodes()
    explicit = {name: value for name, value in usual.items() if name in own.model_fields_set}
    settings = usual | {name: v for name, v in stored.items() if name in usual and v != defaults[name]}
    settings |= {name: explicit[name] for name in _GUARDS & explicit.keys()}
    every = [stored, *others, explicit]
    settings["delay"] = max((each["delay"] for each in every if "delay" in each), default=usual["delay"])
    settings["per_host"] = min((e["per_host"] for e in every if "per_host" in e), default=usual["per_host"])
    settings["sites"] = {host: site for each in every for host, site in each.get("sites", {}).items()}
    return settings
