"""The links of a page that are followed automatically. Most were on earlier pages too, so answers are kept."""

import re

from webjig import limits
from webjig.errors import LimitError
from webjig.frontier.scope import Scope, is_guess
from webjig.language.runtime.output import Link, Output
from webjig.language.runtime.request import Request
from webjig.page.links import hrefs_of, refresh_of
from webjig.page.page import Page
from webjig.page.urls import crawlable, origin_of, userinfo_of

_MOST_KEPT = 50_000
# Any other href may depend on the page's own file name or query.
_REUSABLE = re.compile(r"(?P<rooted>/|https?://)|(?!https?:)[\w.]", re.IGNORECASE)
# A path that resolving would leave as it is: it has no dot segment, and nothing to escape.
_PLAIN_PATH = re.compile(r"(?:/[\w~-][\w.~-]*)+/?", re.ASCII)


class LinkFinder:
    def __init__(self, scope: Scope, obey_nofollow: bool) -> None:
        self._scope, self._obey_nofollow = scope, obey_nofollow
        # By the part of the base URL that an href depends on: its URL, or "" if it is not followed.
        self._answers: dict[tuple[str, str, bool], dict[str, str]] = {}
        self._passed_over: dict[str, str] = {}  # of those URLs: the ones that a built-in rule keeps out
        self._userinfo: dict[str, str] = {}  # and the ones that were written with a user and password
        self._kept = 0

    def forget(self) -> None:
        self._answers, self._passed_over, self._userinfo, self._kept = {}, {}, {}, 0

    def find(self, page: Page, output: Output) -> None:
        """Adds to the output's `found` and `passed_over`."""
        rule = self._scope.links_from(page.url)
        refresh = refresh_of(page)
        hrefs = dict.fromkeys(hrefs_of(page, self._obey_nofollow) if rule != "none" else ())
        if refresh:
            hrefs[refresh[1]] = None
        if len(hrefs) > limits.LINKS_PER_PAGE:
            raise LimitError(f"the page exceeds the limit of {limits.LINKS_PER_PAGE:,} links")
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
                url = self._url_of(page, href, rule if rule != "none" else "site")
                if kind := href.isascii() and _REUSABLE.match(href):
                    (by_origin if kind["rooted"] else by_folder)[href] = url
                    self._kept += 1
            urls[url] = None
        urls.pop("", None)
        if self._passed_over:
            for url in urls.keys() & self._passed_over:
                output.passed_over[url] = self._passed_over[url]
                del urls[url]
        if self._userinfo:  # a plain URL is logged and exported, so it can't carry a password
            for url in urls.keys() & self._userinfo:
                output.links.append(Link(Request(url, userinfo=self._userinfo[url], session=page.session)))
                del urls[url]
        output.found += urls

    def _url_of(self, page: Page, href: str, rule: str) -> str:
        is_plain = _PLAIN_PATH.fullmatch(href) and page.base_url.startswith(("http://", "https://"))
        written = (
            origin_of(page.base_url) + href if is_plain and "@" not in page.base_url else page.resolve(href)
        )
        url = crawlable(written, page.snapshot is not None)
        if url is None:
            return ""
        url = self._scope.cleaned(url)
        refusal = self._scope.refusal(url, rule)
        if refusal and is_guess(refusal):
            self._passed_over[url] = refusal
            return url
        if not refusal and written and (userinfo := userinfo_of(written)):
            self._userinfo[url] = userinfo
        return "" if refusal else url
