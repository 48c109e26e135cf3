"""The links of a page that are followed unasked. Most were on earlier pages too, so answers are kept."""

import re

from webjig import limits
from webjig.errors import LimitError
from webjig.frontier.scope import Scope
from webjig.page.links import hrefs_of, refresh_of
from webjig.page.page import Page
from webjig.page.urls import crawlable, origin_of

_MOST_KEPT = 50_000
# Any other href may depend on the page's own file name or query.
_REUSABLE = re.compile(r"(?P<rooted>/|https?://)|(?!https?:)[\w.]", re.IGNORECASE)


class LinkFinder:
    def __init__(self, scope: Scope, obey_nofollow: bool) -> None:
        self._scope, self._obey_nofollow = scope, obey_nofollow
        # By the part of the base URL that an href depends on: its URL, or "" if it is not followed.
        self._answers: dict[tuple[str, str, bool], dict[str, str]] = {}
        self._kept = 0

    def forget(self) -> None:
        self._answers, self._kept = {}, 0

    def find(self, page: Page) -> list[str]:
        rule = self._scope.links_from(page.url)
        refresh = refresh_of(page)
        hrefs = dict.fromkeys(hrefs_of(page, self._obey_nofollow) if rule != "none" else ())
        if refresh:
            hrefs[refresh[1]] = None
        if len(hrefs) > limits.LINKS_PER_PAGE:
            raise LimitError(f"the page passes the limit of {limits.LINKS_PER_PAGE:,} links")
        if self._kept > _MOST_KEPT:
            self.forget()
        base, rendered = page.base_url, page.snapshot is not None
        path = base.partition("?")[0].partition("#")[0]
        by_origin = self._answers.setdefault((origin_of(base), rule, rendered), {})
        by_folder = self._answers.setdefault((path[: path.rfind("/") + 1], rule, rendered), {})
        self._kept += 1
        urls: dict[str, None] = {}
        for href in hrefs:
            url = by_origin.get(href)
            if url is None and (url := by_folder.get(href)) is None:
                url = self._judged(page, href, rule if rule != "none" else "site")
                if kind := href.isascii() and _REUSABLE.match(href):
                    (by_origin if kind["rooted"] else by_folder)[href] = url
                    self._kept += 1
            urls[url] = None
        urls.pop("", None)
        return list(urls)

    def _judged(self, page: Page, href: str, rule: str) -> str:
        url = crawlable(page.resolve(href), page.snapshot is not None)
        if url is None:
            return ""
        url = self._scope.cleaned(url)
        return "" if self._scope.refusal(url, rule) else url
