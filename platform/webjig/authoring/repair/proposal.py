"""`template repair`: a proposed revision for a template whose site has changed, with its evidence."""

import copy
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from webjig.authoring.learn.fields.trial_page import TrialPage
from webjig.authoring.repair.relocate import KnownValues, relocated
from webjig.authoring.trial.offline import NotRecorded, run_offline
from webjig.authoring.trial.visitor import Target, Visitor
from webjig.crawl.settings import Settings
from webjig.errors import WebjigError
from webjig.language.parsing.numbers import read_number
from webjig.language.records.models import Catalog
from webjig.language.records.values import RESERVED_FIELDS, is_empty, json_text
from webjig.language.runtime.output import Output
from webjig.language.runtime.recording import Recording
from webjig.language.template.compile import compile_template
from webjig.language.template.compiled import Template
from webjig.monitor.health.verdict import read_verdicts
from webjig.page.text import text_of
from webjig.page.trees import parse_html
from webjig.store.database import Connection
from webjig.store.results import reading, record_pages
from webjig.store.results.changes import versions_at
from webjig.store.results.held_changes import as_found

MOST_PAGES = 8
Fields = dict[str, Any]


@dataclass
class History:
    """What some pages gave in the last healthy pass."""

    by_url: dict[str, list[Fields]]
    alarmed: set[str]  # fields
    params: dict[str, str]


@dataclass(frozen=True)
class Evidence:
    field: str
    is_restored: bool
    before: Any  # the field as the template has it
    after: Any
    agreed: int  # of the earlier values, how many the proposal gives
    known: int
    examples: list[tuple[str, Any]]  # URL and value

    def __str__(self) -> str:
        if not self.is_restored:
            url, value = self.examples[0]
            return f"{self.field}: NOT restored; {url} gave {json_text(value):.200}"
        lines = [f"{self.field}: restored; it gives {self.agreed} of the {self.known} earlier values"]
        lines += [f"was  {json_text(self.before)}", f"now  {json_text(self.after)}"] * (
            self.before != self.after
        )
        return "\n  ".join([*lines, *(f"{json_text(value):.100} on {url}" for url, value in self.examples)])


@dataclass(frozen=True)
class Repair:
    name: str
    revision: int  # that it builds on
    template: dict[str, Any] | None  # None if nothing is broken, or nothing could be restored
    evidence: list[Evidence] = field(default_factory=list)  # for each broken field
    notes: list[str] = field(default_factory=list)


def history_of(connection: Connection, name: str) -> History:
    verdict = read_verdicts(connection, [name]).get(name)
    sites = (
        [site for site in verdict.sites.values() if site.baseline or site.profile.records] if verdict else []
    )
    if not sites:
        raise WebjigError(f"no whole pass has run {name} yet, so there are no earlier values to look for")
    site = max(sites, key=lambda site: (bool(site.alarms), site.run))
    rows = sorted(record_pages.rows_of_template(connection, name), key=lambda row: row.id)
    # Pages on which the fault showed come first, so that a change of some pages only is seen.
    urls = [
        *(url for alarm in site.alarms for url in alarm.urls),
        *(row.url for row in rows[: 50 * MOST_PAGES]),
    ]
    wanted = set(list(dict.fromkeys(urls))[: 2 * MOST_PAGES])
    numbers = sorted({row.record for row in rows if row.url in wanted})[:5000]
    versions = {row[0]: row[2] for row in as_found(connection, numbers)}
    earlier = versions | versions_at(connection, site.baseline_cursor, numbers) if site.baseline else versions
    by_url: dict[str, list[Fields]] = defaultdict(list)
    for _, record in sorted(
        reading.records_at(connection, {(n, v) for n, v in earlier.items() if v}).items()
    ):
        by_url[record["_url"]].append(
            {key: value for key, value in record.items() if key not in RESERVED_FIELDS}
        )
    ordered = {url: by_url[url] for url in urls if url in by_url}
    return History(ordered, {alarm.field for alarm in site.alarms if alarm.field}, site.params)


async def repair(template: Template, catalog: Catalog, history: History, settings: Settings) -> Repair:
    notes: list[str] = []
    visits = await _visit(template, history, settings, notes)
    if not visits:
        raise WebjigError(
            "\n".join([f"none of the pages that {template.name} scraped before can be had", *notes[:3]])
        )
    return await propose(template, catalog, history, visits, notes)


async def _visit(
    template: Template, history: History, settings: Settings, notes: list[str]
) -> dict[str, Recording]:
    visits: dict[str, Recording] = {}
    async with Visitor(template, settings, history.params, list(history.by_url)) as visitor:
        for url in history.by_url:
            try:
                visits[url] = (await visitor.run(Target(url, url)))[1]
            except WebjigError as error:
                notes.append(str(error))
            if len(visits) == MOST_PAGES:
                break
    return visits


async def propose(
    template: Template, catalog: Catalog, history: History, visits: dict[str, Recording], notes: list[str]
) -> Repair:
    async def results(candidate: Template) -> dict[str, list[Fields]]:
        return {
            url: await _fields_on(candidate, recording, history.params) for url, recording in visits.items()
        }

    now = await results(template)
    names = dict.fromkeys(
        name
        for url in visits
        for record in history.by_url[url]
        for name in record
        if name in template.info.fields
    )
    broken = [name for name in names if _is_broken(name, history, now)]
    if not broken:
        return Repair(template.name, template.revision, None, [], notes)

    def trial_page(recording: Recording, number: int) -> TrialPage:
        page = recording.pages[number].in_encoding(template.keys.encoding)
        return TrialPage(page, None, template.keys.locale, template.keys.timezone)

    history = copy.deepcopy(history)  # relocating puts sale prices in the place of the earlier ones
    known_pages = [
        KnownValues(trial_page(own, 0), trial_page(own, -1), history.by_url[url])
        for url, own in visits.items()
    ]
    body = relocated(template.body, set(broken), known_pages, notes)
    after = await results(compile_template(body, catalog))
    evidence = []
    for name in broken:
        pairs = list(_compared(name, history, after))
        agreed = [(url, value) for url, value, is_same in pairs if is_same]
        is_restored = 2 * len(agreed) > len(pairs)
        examples = (
            agreed[:2] if is_restored else [(url, value) for url, value, is_same in pairs if not is_same][:1]
        )
        specs = (_spec_of(name, each["script"]) for each in (template.body, body))
        evidence.append(
            Evidence(name, is_restored, next(specs), next(specs), len(agreed), len(pairs), examples)
        )
    return Repair(
        template.name,
        template.revision,
        body if any(e.is_restored for e in evidence) else None,
        evidence,
        notes,
    )


async def _fields_on(template: Template, recording: Recording, params: dict[str, str]) -> list[Fields]:
    """Of the rejected records too: one broken field must not make the others look broken."""
    try:
        output = await run_offline(template, recording, params)
    except NotRecorded:
        output = Output()
    return [
        json.loads(text)
        for text in (*(r.fields for r in output.records), *(p.record for p in output.problems))
        if text
    ]


def _compared(name: str, history: History, now: dict[str, list[Fields]]) -> Iterator[tuple[str, Any, bool]]:
    """Each earlier value, and whether its page still gives it."""
    for url, found in now.items():
        values = [record.get(name) for record in found]
        for record in history.by_url[url]:
            if not is_empty(old := record.get(name)):
                yield url, old, any(_is_same(value, old) for value in values)


def _is_same(value: Any, old: Any) -> bool:
    if (
        isinstance(old, str) and old.startswith("<") and isinstance(value, str)
    ):  # a redesign changes the markup
        return text_of(parse_html(value)) == text_of(parse_html(old))
    if isinstance(value, str) and type(old) in (int, float):  # a reject's text has not been converted
        return bool(read_number(value) == old)
    return bool(value == old)


def _is_broken(name: str, history: History, now: dict[str, list[Fields]]) -> bool:
    """Other values alone are no fault, unless health has said so: prices do change."""
    pairs = list(_compared(name, history, now))
    lost = [url for url, _, is_same in pairs if not is_same]
    emptied = [url for url in lost if all(is_empty(record.get(name)) for record in now[url])]
    return bool(pairs) and (2 * len(emptied) > len(pairs) or (name in history.alarmed and bool(lost)))


def _spec_of(name: str, steps: Sequence[Any]) -> Any:
    """With the selector of any loop around it."""
    for step in steps:
        if step["do"] == "extract" and name in step["fields"]:
            return step["fields"][name]
        if inner := _spec_of(name, [*step.get("steps", ()), *step.get("else", ())]):
            loop = step.get("css") or step.get("xpath")
            return {"loop": loop, "field": inner} if loop else inner
    return None
