"""The links of a page that are followed automatically. Most were on earlier pages too, so answers are kept."""

import re
from typing import Any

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
# Resolving would leave this last segment as it is, so only its folder needs to be resolved.
_PLAIN_FILE = re.compile(r"(/(?:[\w.~-]+/)*|(?:[\w.~-]+/)*)([\w~-][\w.~-]*/?)", re.ASCII)


def _without_fragment(href: str) -> str:
    """A space before the fragment is part of the URL, but would be trimmed at its end."""
    start = href.partition("#")[0]
    return start if start and start[-1] > " " else href


class LinkFinder:
    def __init__(self, scope: Scope, obey_nofollow: bool) -> None:
        self._scope, self._obey_nofollow = scope, obey_nofollow
        # By the part of the base URL that an href depends on: its URL, or "" if it is not followed.
        self._answers: dict[tuple[str, str, bool], dict[str, str]] = {}
        self._passed_over: dict[str, str] = {}  # of those URLs: the ones that a built-in rule keeps out
        self._userinfo: dict[str, str] = {}  # and the ones that were written with a user and password
        self._folders: dict[tuple[str, str], str] = {}  # by the base's folder and the href's
        self._kept = 0

    def forget(self) -> None:
        self._answers, self._passed_over, self._userinfo, self._folders, self._kept = {}, {}, {}, {}, 0

    def find(self, page: Page, output: Output) -> None:
        """Adds to the output's `found` and `passed_over`."""
        rule = self._scope.links_from(page.url)
        refresh = refresh_of(page)
        hrefs = hrefs_of(page, self._obey_nofollow) if rule != "none" else []
        if refresh:
            hrefs.append(refresh[1])
        if not hrefs:
            return
        if len(hrefs) > limits.LINKS_PER_PAGE and len(set(hrefs)) > limits.LINKS_PER_PAGE:
            raise LimitError(f"the page exceeds the limit of {limits.LINKS_PER_PAGE:,} links")
        if self._kept > _MOST_KEPT:
            self.forget()
        base, rendered = page.base_url, page.snapshot is not None
        path = base.partition("?")[0].partition("#")[0]
        folder = path[: path.rfind("/") + 1]
        by_origin = self._answers.setdefault((origin_of(base), rule, rendered), {})
        by_folder = self._answers.setdefault((folder, rule, rendered), {})
        self._kept += 1
        answers: list[Any] = list(map(by_origin.get, hrefs, map(by_folder.get, hrefs)))
        for position in [at for at, url in enumerate(answers) if url is None] if None in answers else ():
            # Without a browser, a fragment makes no difference.
            href = hrefs[position] if rendered else _without_fragment(hrefs[position])
            url = by_origin.get(href, by_folder.get(href))
            if url is None:
                url = self._url_of(page, folder, href, rule if rule != "none" else "site")
            answers[position] = url
            if kind := href.isascii() and _REUSABLE.match(href):
                kept = by_origin if kind["rooted"] else by_folder
                kept[href] = kept[hrefs[position]] = url
                self._kept += 1
        urls = dict.fromkeys(answers)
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

    def _resolved(self, page: Page, base_folder: str, href: str) -> str | None:
        if not (plain := _PLAIN_FILE.fullmatch(href)):
            return page.resolve(href)
        if href[0] == "/" and "/." not in href and base_folder.startswith(("http://", "https://")):
            return base_folder[: base_folder.index("/", 8)] + href
        folder = self._folders.get((base_folder, plain[1]))
        if folder is None:
            folder = self._folders[base_folder, plain[1]] = page.resolve(plain[1] or "./") or ""
            self._kept += 1
        return folder + plain[2] if folder else None

    def _url_of(self, page: Page, base_folder: str, href: str, rule: str) -> str:
        written = self._resolved(page, base_folder, href)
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
