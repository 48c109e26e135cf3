"""The pages that learning asks a site for."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from typing import Any, Self

from webjig.authoring.learn.fields.trial_page import Spec, TrialPage
from webjig.authoring.trial.visitor import Target, Visitor
from webjig.crawl.settings import Settings
from webjig.errors import MissingPartError, WebjigError
from webjig.fetch.contract import FetchError
from webjig.frontier.robots import Robots
from webjig.language.template.compile import compile_template
from webjig.page.page import Page
from webjig.page.urls import origin_of

# The browser keeps the responses to a page's scripts only for a template that reads them.
_KEEP_RESPONSES = {"do": "set-var", "name": "responses", "value": "xhr_all('.')"}
_LONGEST_CRAWL_DELAY = 5  # seconds; with a longer one, learning asks for no page unbidden


class PageFetcher:
    """`base` has the template keys that requests need, such as `headers` and `login`."""

    def __init__(self, base: Mapping[str, Any], settings: Settings, urls: Sequence[str]) -> None:
        self.base, self._settings, self._urls = dict(base), settings, urls
        self._visitors: dict[str, Visitor] = {}
        self._fetched: dict[tuple[str, bool], TrialPage] = {}
        self._robots: dict[str, Robots | None] = {}
        self._cleanup = AsyncExitStack()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._cleanup.aclose()

    async def _visitor(self, kind: str) -> Visitor:
        if kind not in self._visitors:
            keys = {
                key: value
                for key, value in self.base.items()
                if kind != "robots" or key in ("headers", "auth")
            }
            fetch = "browser" if kind == "browser" else "static"
            script = [_KEEP_RESPONSES] * (kind == "browser")
            template = compile_template(
                {**keys, "name": "learning", "url_pattern": ".", "fetch": fetch, "script": script}
            )
            visitor = Visitor(template, self._settings, {}, self._urls)
            self._visitors[kind] = await self._cleanup.enter_async_context(visitor)
        return self._visitors[kind]

    def _trial(self, page: Page) -> TrialPage:
        keys = self.base
        return TrialPage(
            page.in_encoding(keys.get("encoding")), None, keys.get("locale"), keys.get("timezone", "UTC")
        )

    async def fetch(self, target: Target, in_browser: bool, steps: Sequence[Spec] = ()) -> TrialPage:
        """The page as it is after those steps. A saved file causes no request."""
        if target.saved:
            if target.saved.kind == "other":
                raise WebjigError(f"{target.name}: it is not HTML, XML, JSON or text")
            return self._trial(target.saved)
        if not steps and (target.address, in_browser) in self._fetched:
            return self._fetched[target.address, in_browser]
        visitor = await self._visitor("browser" if in_browser else "static")
        async with visitor.tab(target) as tab:
            if steps:
                body = {"name": "learning", "url_pattern": ".", "fetch": "browser", "script": list(steps)}
                await compile_template(body).run(tab)
                return self._trial(tab.page)
            return self._fetched.setdefault((target.address, in_browser), self._trial(tab.page))

    async def probe(self, url: str, in_browser: bool = False) -> TrialPage | None:
        """A page that the user has not named: None if robots.txt forbids it, or it can't be had."""
        robots = await self.robots(url)
        if robots is None or not robots.allows(url) or robots.crawl_delay > _LONGEST_CRAWL_DELAY:
            return None
        await asyncio.sleep(max(0, robots.crawl_delay - self._settings.delay))
        try:
            return await self.fetch(Target(url, url), in_browser)
        except MissingPartError:
            raise
        except WebjigError:
            return None

    async def robots(self, url: str) -> Robots | None:
        """None if the site's rules can't be had."""
        origin = origin_of(url)
        if not self._settings.robots:
            return Robots(0)
        if origin not in self._robots:
            self._robots[origin] = await self._read_robots(f"{origin}/robots.txt")
        return self._robots[origin]

    async def _read_robots(self, url: str) -> Robots | None:
        try:
            async with (await self._visitor("robots")).tab(Target(url, url)) as tab:
                return Robots.parse(tab.page.content, self._settings.agent, time.time())
        except WebjigError as error:
            cause = error.__context__
            is_unreachable = isinstance(cause, FetchError) and not 400 <= (cause.status or 0) < 500
            return None if is_unreachable else Robots(0)
