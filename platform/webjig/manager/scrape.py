"""`scrape`: learning a template from one URL, and crawling with it in a database that is then thrown away."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from webjig.authoring.learn.confidence import Confidence
from webjig.authoring.learn.for_scrape import ScrapePlan, plan_scrape
from webjig.authoring.learn.from_pages import LearnRequest
from webjig.authoring.trial.offline import complete
from webjig.crawl.reports.summary import Summary
from webjig.errors import UsageError
from webjig.language.runtime.output import NOT_REACHED
from webjig.manager.core import ScraperManager
from webjig.manager.sources import Source
from webjig.sinks.files.formats import FILE_FORMATS, write_records

# The user's settings apply, except those that would send or keep anything.
_ISOLATED: dict[str, Any] = {
    "frontier": "sql",
    "archive": False,
    "solr": [],
    "activemq": [],
    "webhook": "",
    "workers": 1,
}


@dataclass(frozen=True)
class Scraped:
    records: list[dict[str, Any]]
    templates: list[dict[str, Any]]  # the list's, and with details that of its items' pages
    notes: list[str]
    confidence: dict[str, Confidence]  # by field
    summary: Summary
    is_complete: bool  # False if a page of the list could not be read

    def write(self, stream: IO[Any], format: str = "jsonl") -> None:
        write_records(self.records, {}, checked_format(format), stream)


def checked_format(format: str) -> str:
    if format not in FILE_FORMATS:
        raise UsageError(f"there is no format {format!r}; choose from {', '.join(FILE_FORMATS)}")
    return format


@dataclass(frozen=True)
class ScrapeJob:
    """`manager` has the learnt templates. Crawl with it, then take the result."""

    manager: ScraperManager
    plan: ScrapePlan

    def result(self, summary: Summary) -> Scraped:
        records, notes = list(self.manager.records.iterate()), list(self.plan.notes)
        rejects = list(self.manager.runs.rejects())
        # A row whose own page failed, or that has no key, is still a row of the list.
        records += [{**each.record, "_url": each.url} for each in rejects if each.record]
        unreached = [each for each in rejects if each.reason.startswith(NOT_REACHED)]
        if unreached:
            notes.append(
                f"{len(unreached)} of the records have no details; for {unreached[0].url}, {unreached[0].reason}"
            )
        item_urls = {each.url for each in unreached} | {(each.record or {}).get("url") for each in unreached}
        failed = [each.url for each in self.manager.runs.failures() if each.url not in item_urls]
        failed += [
            each.url
            for each in self.manager.runs.rejects(errors=True)
            if each.template == self.plan.templates[0]["name"]
        ]
        if repeats := summary.records.get("clashes"):
            key = ", ".join(self.plan.templates[0].get("key", ()))
            notes.append(
                f"{repeats} rows have the {key} of another, and are left out. If the site's order changes"
                " between pages, it omits other rows too: start from a URL with a fixed sort order"
            )
        if failed:
            notes.append(f"the list may be incomplete, since {failed[0]} could not be read")
        return Scraped(
            records, self.plan.templates, notes, self.plan.confidence, summary, summary.ok and not failed
        )


@contextmanager
def scrape_job(
    owner: ScraperManager,
    url: str,
    details: bool,
    save: str | None,
    base: Source | None,
    headers: Mapping[str, str] | None,
    settings: Mapping[str, Any],
) -> Iterator[ScrapeJob]:
    if save and any(listed.name == save for listed in owner.templates.list()):
        raise UsageError(f"there is a template {save} already; choose another name, or remove it")
    request = LearnRequest([url], name=save, base=owner._resolver.base_keys(base, headers))
    given = {"secrets_folder": owner.secrets.folder} | owner._given  # not those beside the temporary database
    given |= {name: value for name, value in settings.items() if value is not None} | _ISOLATED
    with (
        tempfile.TemporaryDirectory(prefix="webjig-scrape-") as folder,
        ScraperManager(connect=False, **given | {"db": Path(folder, "scrape.db")}) as manager,
    ):
        plan = complete(plan_scrape(request, manager.settings, details))
        manager.templates.add(*plan.templates)
        if save:
            owner.templates.add(*plan.templates)
        yield ScrapeJob(manager, plan)
