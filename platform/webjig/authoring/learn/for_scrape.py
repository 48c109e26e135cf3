"""The templates that `scrape` runs: one for a list or a single page, and one for the items' own pages."""

import re
from dataclasses import dataclass
from typing import Any

from webjig.authoring.learn.confidence import Confidence, confidence_of
from webjig.authoring.learn.draft import Draft, NotFound, Record
from webjig.authoring.learn.fetcher import PageFetcher
from webjig.authoring.learn.fields.trial_page import EMIT, TrialPage
from webjig.authoring.learn.from_pages import BASE_KEYS, Learner, LearnRequest
from webjig.authoring.learn.patterns import list_pattern_without, split_url, url_pattern
from webjig.authoring.learn.unaided import item_page_draft
from webjig.crawl.settings import Settings
from webjig.errors import UsageError, WebjigError
from webjig.language.records.values import is_empty
from webjig.page.urls import crawlable, site_of

_ITEMS_COMPARED, _MOST_PROBES = 4, 7
_EXPECTED = {"text", "price"}  # these stay when empty, so that their low confidence is reported


@dataclass(frozen=True)
class ScrapePlan:
    templates: list[dict[str, Any]]
    notes: list[str]
    confidence: dict[str, Confidence]


async def plan_scrape(request: LearnRequest, settings: Settings, details: bool) -> ScrapePlan:
    (url,) = request.pages
    if "://" not in url:
        raise UsageError(f"{url} is not a URL; write https://{url}, or for a saved file use `template learn`")
    async with request.fetcher(settings) as fetcher:
        robots = await fetcher.robots(address := request.targets()[0].address)
        if robots and not robots.allows(address):
            raise WebjigError(f"{url}: robots.txt forbids it")
        learner = Learner(request, fetcher, explores=False)
        learned = await learner.run()
        template, draft = learned.template, learner.draft
        if not draft.loop:
            notes = [*learned.notes, "the page has no list, so it gives one record"]
            return ScrapePlan([{**template, "links": "none"}], notes, learned.confidence)
        if not details:
            return ScrapePlan([template], learned.notes, learned.confidence)
        records = [record for trial in learner.pages for record in draft.records_on(trial)]
        rows = {own: record for record in records if (own := crawlable(record.get("url"), True))}
        if not (urls := list(rows)):
            raise NotFound("the list's items have no links, so there are no details to add")
        item_draft, pages = await _item_draft(fetcher, rows, template.get("fetch") == "browser", draft)
    in_browser = template.get("fetch") == "browser" or pages[0].page.snapshot is not None
    follow = {"do": "follow", "url": "record['url']", "carry": True}
    ending = [{"do": "if", "test": "record['url']", "steps": [follow], "else": [EMIT]}]
    template |= {"sets": [template["name"]], "script": draft.script(ending)}
    template.pop("links", None)
    list_urls = [trial.page.url for trial in learner.pages]
    template["url_pattern"] = list_pattern_without(template["url_pattern"], list_urls, urls)
    item_template = {
        "name": f"{template['name']}-details",
        "sets": template["sets"],
        "url_pattern": _item_pattern(
            [*urls, *(trial.page.url for trial in pages)], template["url_pattern"], learner.pages
        ),
        **{key: template[key] for key in (*BASE_KEYS, "key", "volatile") if key in template},
        **({"fetch": "browser"} if in_browser else {}),
        "links": "none",
        "script": item_draft.script(),
    }
    confidence = confidence_of(item_draft, [item_draft.records_on(trial) for trial in pages])
    return ScrapePlan([template, item_template], learned.notes, learned.confidence | confidence)


async def _item_draft(
    fetcher: PageFetcher, rows: dict[str, Record], in_browser: bool, listed: Draft
) -> tuple[Draft, list[TrialPage]]:
    """Of the fields that the list does not have. `rows` are its records, by their links."""
    urls, probed = list(rows), []
    in_browser = in_browser or any("#" in url for url in urls)
    pages: list[TrialPage] = []
    for url in urls[:: max(1, len(urls) // _ITEMS_COMPARED)][:_MOST_PROBES]:
        if len(pages) < _ITEMS_COMPARED and (trial := await fetcher.probe(url, in_browser)):
            pages.append(trial)
            probed.append(rows[url])
    if not pages:
        raise WebjigError(f"no item's page can be had, such as {urls[0]}; leave out --details")
    try:
        draft = item_page_draft(pages, is_item=True)
    except NotFound:
        raise NotFound(f"the items' pages, such as {pages[0].page.url}, show nothing to add") from None
    if "description" in draft.page_fields and "description" in listed.fields:  # a list may cut it short
        draft.page_fields.setdefault("text", draft.page_fields["description"])
    draft.page_fields = {name: spec for name, spec in draft.page_fields.items() if name not in listed.fields}
    records = [draft.records_on(trial)[0] for trial in pages]
    unseen = [name for name in records[0] if all(is_empty(record[name]) for record in records)]
    if len(records) > 2 and len({str(record.get("image")) for record in records}) == 1:
        unseen += {"image"} & records[0].keys()  # the site's logo, or "no picture"
    for name in {*_repeats(records, probed), *(set(unseen) - _EXPECTED)}:
        del draft.page_fields[name]
    return draft, pages


def _repeats(records: list[Record], rows: list[Record]) -> list[str]:
    """The fields that only say again what the list or the main text does."""

    def column(name: str, source: list[Record]) -> list[str]:
        return [" ".join(str(record.get(name) or "").split()) for record in source]

    listed, texts = [column(name, rows) for name in rows[0]], column("text", records)

    def is_repeat(name: str) -> bool:
        own = column(name, records)
        is_passage = max(map(len, own)) > 80 and all(map(str.__contains__, texts, own))
        return (is_passage and name != "description") or (len(set(own)) > 1 and own in [*listed, texts])

    return [name for name in records[0] if name != "text" and is_repeat(name)]


def _item_pattern(urls: list[str], list_pattern: str, list_pages: list[TrialPage]) -> str:
    """Only the list leads to these pages, so where their addresses vary much, any but the list's own will do."""
    is_uniform = len({(site_of(url), len(split_url(url)[0])) for url in urls}) == 1
    pattern = url_pattern(urls) if is_uniform else "^"
    if any(re.search(pattern, trial.page.url) for trial in list_pages):
        return f"^(?!{list_pattern.removeprefix('^')}){pattern.removeprefix('^')}"
    return pattern
