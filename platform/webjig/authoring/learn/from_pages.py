"""`template learn`: getting the pages, drafting a template, and trying it on more of the site."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

from webjig.authoring.learn.api import api_draft
from webjig.authoring.learn.assembly import item_page_keys, list_keys
from webjig.authoring.learn.confidence import Confidence, confidence_of, example_notes
from webjig.authoring.learn.draft import Draft, NotFound, has_scripts, name_for
from webjig.authoring.learn.fetcher import PageFetcher
from webjig.authoring.learn.fields.trial_page import TrialPage
from webjig.authoring.learn.lists.json_pagination import NEXT_PAGE
from webjig.authoring.learn.missing_pages import leave_out_missing
from webjig.authoring.learn.paging import further_pages, list_button, load_more
from webjig.authoring.learn.reach import further_seeds
from webjig.authoring.learn.similar_pages import SiteSample, links_on, sample_site
from webjig.authoring.learn.unaided import draft_unaided
from webjig.authoring.learn.with_examples import draft_from_examples
from webjig.authoring.trial.visitor import NOWHERE, Target
from webjig.crawl.settings import Settings
from webjig.errors import MissingPartError, UsageError
from webjig.language.records.values import is_empty
from webjig.language.template.compile import compile_template
from webjig.page.pagination import find_next_page
from webjig.page.pagination.by_script import sign_of_more
from webjig.page.urls import absolute

# The keys that a learnt template takes over from its base.
BASE_KEYS = ("fetch", "load", "headers", "auth", "login", "blocked", "locale", "timezone", "encoding")


@dataclass(frozen=True)
class Learned:
    template: dict[str, Any]
    notes: list[str]
    confidence: dict[str, Confidence] = field(default_factory=dict)  # by field


@dataclass(frozen=True)
class LearnRequest:
    pages: Sequence[str]  # URLs or files
    examples: Mapping[str, Any] = field(default_factory=dict)
    name: str | None = None
    url: str | None = None  # where the first file came from; other files are taken to be beside it
    rows: bool | None = None
    base: Mapping[str, Any] = field(default_factory=dict)

    def targets(self) -> list[Target]:
        addresses = [
            self.url if self.url and not number else absolute(quote(Path(page).name), self.url or NOWHERE)
            for number, page in enumerate(self.pages)
        ]
        pairs = zip(self.pages, addresses, strict=True)
        return [Target.of(page, address, "://" in page) for page, address in pairs]

    def fetcher(self, settings: Settings) -> PageFetcher:
        base = {key: self.base[key] for key in BASE_KEYS if key in self.base}
        return PageFetcher(base, settings, [target.address for target in self.targets()])


async def learn(request: LearnRequest, settings: Settings) -> Learned:
    for name, value in request.examples.items():
        values = value if value and isinstance(value, list) else [value]
        if any(is_empty(each) or isinstance(each, dict | list) for each in values):
            raise UsageError(
                f"the example for {name} must be a text, a number or a list of those, and not empty"
            )
    async with request.fetcher(settings) as fetcher:
        return await Learner(request, fetcher, keeps_declared=True).run()


class Learner:
    """Once it has run, `draft` and `pages` are what the template was made from."""

    draft: Draft
    pages: list[TrialPage]

    def __init__(
        self,
        request: LearnRequest,
        fetcher: PageFetcher,
        explores: bool = True,
        keeps_declared: bool = False,
    ) -> None:
        """For `keeps_declared`, see item_page_draft."""
        self._keeps_declared = keeps_declared
        self._request, self._fetcher, self._targets = request, fetcher, request.targets()
        self._is_live = not any(target.saved for target in self._targets)
        self._explores = explores and self._is_live  # whether it looks for more pages like an item's
        is_routed = any("#" in target.address for target in self._targets)
        self._in_browser = is_routed or fetcher.base.get("fetch") == "browser"
        self._notes: list[str] = []

    async def run(self) -> Learned:
        await self._first_draft()
        given, linked_as, sitemaps = list(self.pages), {}, []
        has_site = not given[0].page.url.startswith(NOWHERE)
        if self.draft.loop:
            given = await self._follow_list() or given
            keys = list_keys(self.draft, self.pages, has_site)
        else:
            sample = await self._sample_site()
            keys = item_page_keys(self.draft, given, sample, has_site)
            linked_as = sample.linked_as
            if self._explores:
                await leave_out_missing(self._fetcher, self.draft, self.pages, keys["url_pattern"])
                sitemaps = await further_seeds(self._fetcher, self.draft, given, sample, keys["url_pattern"])
        if not has_site:
            self._notes.append(
                "the url_pattern comes from the files' names, and there is no seed; say where they came from with --url"
            )
        # A seed under another address than the site's links use would be stored twice.
        seeds = (linked_as.get(trial.page.url, trial.page.url) for trial in given)
        urls = list(dict.fromkeys(url.replace("{", "%7B") for url in (*seeds, *sitemaps)))
        template: dict[str, Any] = {"name": self._request.name or (name_for(urls[0]) if has_site else "site")}
        template |= {"url_pattern": keys.pop("url_pattern")} | ({"seeds": urls} if has_site else {})
        template |= self._fetcher.base | ({"fetch": "browser"} if self._in_browser else {})
        template |= keys | {"script": self.draft.script()}
        compile_template(template)
        records = [self.draft.records_on(trial) for trial in self.pages]
        notes = [*example_notes(self._request.examples, records[0]), *self.draft.notes, *self._notes]
        if len(self.pages) == 1 and self._request.examples and not self.draft.loop:
            notes.append("with one page, nothing checks the selectors; give two more of its kind")
        return Learned(template, list(dict.fromkeys(notes)), confidence_of(self.draft, records))

    def _drafted(self, pages: Sequence[TrialPage], rows: bool | None) -> Draft:
        if self._request.examples:
            return draft_from_examples(pages, self._request.examples, rows)
        return draft_unaided(pages, rows, self._keeps_declared)

    async def _fetch(self, in_browser: bool) -> list[TrialPage]:
        return [await self._fetcher.fetch(target, in_browser) for target in self._targets]

    async def _first_draft(self) -> None:
        """Over HTTP, and in a browser if a script may put the values on the page."""
        self.pages = await self._fetch(self._in_browser)
        may_render = not self._in_browser and has_scripts(self.pages[0].page)
        try:
            self.draft = self._drafted(self.pages, self._request.rows)
        except NotFound as error:
            if not may_render:
                raise
            if not self._is_live:
                raise NotFound(
                    f"{error}\nA saved file's scripts are not run; if one shows it, give the URL"
                ) from None
            try:
                self.pages = await self._fetch(True)
            except MissingPartError as missing:
                raise NotFound(f"{error}\nA script may put it there, but {missing}") from None
            self.draft, self._in_browser = self._drafted(self.pages, self._request.rows), True
            return
        is_settled = self._request.examples or (self.draft.loop and find_next_page(self.pages[0].page))
        if may_render and self._is_live and not is_settled and self.draft.page_type != "product":
            with suppress(NotFound, MissingPartError):
                draft = self._drafted(pages := await self._fetch(True), self._request.rows)
                if draft.score > 1.3 * self.draft.score:
                    self.draft, self.pages, self._in_browser = draft, pages, True

    async def _follow_list(self) -> list[TrialPage] | None:
        """Finds the list's further pages. Gives the new first page, if the template is to read an API instead."""
        first, later = self.pages[0], None
        if not self._is_live:
            self.draft.next_url = NEXT_PAGE if find_next_page(first.page) else None
            return None
        more = await further_pages(self._fetcher, self.draft, first)
        if not more and self._may_load_more(first):
            try:
                first = first if self._in_browser else await self._fetcher.fetch(self._targets[0], True)
                later = await load_more(self._fetcher, self.draft, first, self._targets[0])
            except MissingPartError as missing:
                if list_button(first, self.draft):
                    self._notes.append(f"a button may load more items, but {missing}")
        if later:
            self.draft.next_url, self._in_browser = None, True
        if self._in_browser and self._fetcher.base.get("fetch") != "browser":
            shown_next = later or next(iter(more), None)
            keeps_fields = bool(self._request.examples)
            if found := await api_draft(self._fetcher, self.draft, first, shown_next, keeps_fields):
                (self.draft, self.pages), self._in_browser = found, False
                return self.pages[:1]
            self._notes.append("a script shows the items, so the template uses the browser")
        if not (later or self.draft.next_url) and (sign := sign_of_more(first.page)):
            self._notes.append(
                f"the list may be longer, since the page has {sign}, but only this page is read"
            )
        self._redraft([*more, *filter(None, [later])], rows=True)
        return None

    def _may_load_more(self, trial: TrialPage) -> bool:
        if not self._in_browser and not has_scripts(trial.page):
            return False
        return self._in_browser or not self._request.examples or list_button(trial, self.draft) is not None

    async def _sample_site(self) -> SiteSample:
        if self._in_browser and self._fetcher.base.get("fetch") != "browser":
            self._notes.append("a script puts the values on the page, so the template uses the browser")
        if not self._explores:
            return SiteSample(links=links_on(self.pages))
        sample = await sample_site(self._fetcher, self.draft, self.pages)
        self._redraft(sample.like, rows=False)
        robots = await self._fetcher.robots(url := self.pages[0].page.url)
        if robots and not robots.allows(url):
            self._notes.append("robots.txt forbids this page, so a crawl will skip it")
        return sample

    def _redraft(self, more: list[TrialPage], rows: bool) -> None:
        """Learns again with more pages to compare."""
        self.pages += more
        if more:
            with suppress(NotFound):
                old, new = self.draft, self._drafted(self.pages, rows)
                new.next_url, new.load_steps, new.next_button = old.next_url, old.load_steps, old.next_button
                self.draft = new
