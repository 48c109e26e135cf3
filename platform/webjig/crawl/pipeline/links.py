"""The links of a page that are followed automatically. Most were on earlier pages too, so answers are kept."""

import re
from collections.abc import Callable
from dataclasses import dataclass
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
_PLAIN_FILE = re.compile(r"([^?#@]*/|)([\w~-][\w.~-]*/?)", re.ASCII)


def _without_fragment(href: str) -> str:
    """A space before the fragment is part of the URL, but would be trimmed at its end."""
    start = href.partition("#")[0]
    return start if not start or start[-1] > " " else href


@dataclass(slots=True)
class _Source:
    """A page, and the kept answers that hold for its hrefs."""

    page: Page
    rule: str
    follows_file: Callable[[str], bool]
    by_origin: dict[str, str]
    by_folder: dict[str, str]
    on_page: dict[str, str]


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
        hrefs = hrefs_of(page, self._obey_nofollow) if rule != "none" else []
        if refresh:
            hrefs.append(refresh[1])
        if not hrefs:
            return
        if len(hrefs) > limits.LINKS_PER_PAGE and len(set(hrefs)) > limits.LINKS_PER_PAGE:
            raise LimitError(f"the page exceeds the limit of {limits.LINKS_PER_PAGE:,} links")
        if self._kept > _MOST_KEPT:
            self.forget()
        urls = dict.fromkeys(self._answers_for(page, hrefs, rule if rule != "none" else "site"))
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

    def _answers_for(self, page: Page, hrefs: list[str], rule: str) -> list[str]:
        base, rendered = page.base_url, page.snapshot is not None
        path = base.partition("?")[0].partition("#")[0]
        by_origin = self._answers.setdefault((origin_of(base), rule, rendered), {})
        by_folder = self._answers.setdefault((path[: path.rfind("/") + 1], rule, rendered), {})
        self._kept += 1
        answers: list[Any] = list(map(by_origin.get, hrefs, map(by_folder.get, hrefs)))
        if None in answers:
            source = _Source(page, rule, self._scope.quick_file_test(rule), by_origin, by_folder, {})
            for position in [at for at, url in enumerate(answers) if url is None]:
                href = hrefs[position]
                if "#" in href and not rendered:  # without a browser, a fragment makes no difference
                    href = _without_fragment(href)
                answers[position] = self._answer(source, href)
        return answers

    def _answer(self, source: _Source, href: str, may_split: bool = True) -> str:
        url = source.by_origin.get(href, source.by_folder.get(href, source.on_page.get(href)))
        if url is not None:
            return url
        plain = _PLAIN_FILE.fullmatch(href) if may_split else None
        folder = self._answer(source, plain[1] or "./", may_split=False) if plain else ""
        if plain and folder and folder not in self._userinfo:
            url = folder + plain[2]
            url = url if source.follows_file(plain[2]) else self._judged(url, source.rule)
        else:
            url = self._url_of(source.page, href, source.rule)
        kind = href.isascii() and _REUSABLE.match(href)
        (source.on_page if not kind else source.by_origin if kind["rooted"] else source.by_folder)[href] = url
        self._kept += bool(kind)
        return url

    def _url_of(self, page: Page, href: str, rule: str) -> str:
        written = page.resolve(href)
        url = crawlable(written, page.snapshot is not None)
        return self._judged(self._scope.cleaned(url), rule, userinfo_of(written)) if url and written else ""

    def _judged(self, url: str, rule: str, userinfo: str | None = None) -> str:
        refusal = self._scope.refusal(url, rule)
        if refusal and is_guess(refusal):
            self._passed_over[url] = refusal
            return url
        if userinfo and not refusal:
            self._userinfo[url] = userinfo
        return "" if refusal else url
