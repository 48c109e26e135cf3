"""Finding more pages of one kind among a site's links, and telling them from its other pages."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, takewhile, zip_longest

from turbohtml import Element

from webjig.authoring.learn.draft import Draft
from webjig.authoring.learn.fetcher import PageFetcher
from webjig.authoring.learn.fields.trial_page import TrialPage, elements_read
from webjig.authoring.learn.markup import elements_above, is_boilerplate, meaningful_classes
from webjig.authoring.learn.patterns import ACTION_LINKS, split_url, url_pattern
from webjig.language.records.values import is_empty
from webjig.page.pagination import find_next_page
from webjig.page.pagination.numbers import is_position
from webjig.page.urls import crawlable, origin_of, site_of

_MOST_PROBES, _MOST_INDEXES, _MOST_ADDRESSES = 7, 2, 2
_BREADCRUMB_LINKS = ":is([class*=breadcrumb i], [aria-label*=breadcrumb i]) a[href]"
_NO_PAGE = re.compile(
    "|".join([*ACTION_LINKS, r"(?i:\.(?:jpe?g|png|gif|svg|pdf|zip|gz|xml|css|js|mp[34]|txt)$|log.?out)"])
)


@dataclass
class SiteSample:
    like: list[TrialPage] = field(default_factory=list)  # besides those that the user gave
    unlike: list[TrialPage] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    next_pages: dict[str, str] = field(default_factory=dict)  # by the URL of a list that has several
    linked_as: dict[str, str] = field(default_factory=dict)  # by a given page's URL: the site's own for it


def links_on(trials: Sequence[TrialPage]) -> list[str]:
    """Those within the site; the ones in the content before those in menus."""
    found: dict[str, bool] = {}
    for trial in trials:
        page = trial.page
        for link in page.tree.select("a[href]")[:3000] if page.kind == "html" else ():
            url = crawlable(page.resolve(link.attr("href") or ""), page.snapshot is not None)
            if url and url not in found and site_of(url) == site_of(page.url):
                found[url] = link.closest("nav, header, footer") is not None
    return sorted(found, key=found.__getitem__)


async def sample_site(fetcher: PageFetcher, draft: Draft, given: Sequence[TrialPage]) -> SiteSample:
    urls, in_browser = [trial.page.url for trial in given], given[0].page.snapshot is not None
    sample, seen = SiteSample(links=links_on(given)), set(urls)
    indexes = [*_parent_in_breadcrumb(given[0]), *_index_urls(urls[0], sample.links)]
    indexes = list(dict.fromkeys(indexes))[:_MOST_INDEXES]
    for url in [*indexes, *_nearest_links(urls[0], sample.links, indexes)]:
        if url not in indexes and _candidates(urls, sample.links):
            break
        seen.add(url)
        if index := await fetcher.probe(url, in_browser):
            sample.links = list(dict.fromkeys([*links_on([index]), *sample.links]))
            if following := find_next_page(index.page):
                sample.next_pages[index.page.url] = following.url
            if not _is_same_kind(draft, given[0], index):
                sample.unlike.append(index)
    for url in [url for url in _candidates(urls, sample.links) if url not in seen][:_MOST_PROBES]:
        if (trial := await fetcher.probe(url, in_browser)) and (
            trial.page.url == url or trial.page.url not in seen
        ):
            seen |= {url, trial.page.url}
            if _is_paged(trial.page.url) and not any(map(_is_paged, urls)):
                continue  # a thread's second page is no second thread
            is_like = _is_same_kind(draft, given[0], trial) and not _is_alias(draft, given[0], trial)
            (sample.like if is_like else sample.unlike).append(trial)
    sample.links = list(dict.fromkeys([*sample.links, *links_on(sample.like)]))
    for trial in given:
        for url in _other_addresses(trial.page.url, sample)[:_MOST_ADDRESSES]:
            other = await fetcher.probe(url, in_browser)
            if other and other.page.url not in urls and draft.records_on(other) == draft.records_on(trial):
                sample.linked_as[trial.page.url] = other.page.url
                break
    return sample


def _other_addresses(url: str, sample: SiteSample) -> list[str]:
    """Links that may be a longer or shorter form of the URL, as /topic/3-kettles is of /topic/3."""
    like = [url, *(trial.page.url for trial in sample.like)]
    pattern = re.compile(url_pattern(like, links=sample.links))

    def names(address: str) -> list[str]:
        segments, query = split_url(address)
        return [text.lower() for text in (*segments, *(value for _, value in query)) if text][-1:]

    def is_other_form(link: str) -> bool:
        short, *long = sorted([*names(url), *names(link)], key=len) or [""]
        boundary = "" if re.fullmatch("[0-9a-f]{8,}", short) else r"(?![^\W_])"  # a hash may be cut anywhere
        return bool(long and re.match(re.escape(short) + boundary, long[0]))

    return [link for link in sample.links if link != url and pattern.search(link) and is_other_form(link)]


def _parent_in_breadcrumb(trial: TrialPage) -> list[str]:
    """It lists like pages even where the addresses do not nest, as a forum's and its threads' do not."""
    page = trial.page
    trail = page.tree.select(_BREADCRUMB_LINKS) if page.kind == "html" else []
    urls = (crawlable(page.resolve(link.attr("href") or ""), page.snapshot is not None) for link in trail)
    own = page.url.rstrip("/")
    return [url for url in urls if url and site_of(url) == site_of(own) and not url.startswith(own)][-1:]


def _index_urls(url: str, links: Sequence[str]) -> list[str]:
    """The nearest linked page above it, and the home page."""
    above = [
        link
        for link in links
        if "?" not in link
        and link != url
        and url.startswith(re.sub(r"/?(?:index\.\w+)?$", "/", link, count=1))
    ]
    above.sort(key=len, reverse=True)
    return list(dict.fromkeys([*above[:1], *above[-1:], *([] if above else [origin_of(url) + "/"])]))


def _nearest_links(url: str, links: Sequence[str], tried: Sequence[str]) -> list[str]:
    """Where else a list may be, if no page above has one."""
    usable = [link for link in links if link not in (url, *tried) and not _NO_PAGE.search(link)]
    shared = {link: len(list(takewhile(bool, map(str.__eq__, url, link)))) for link in usable}
    return sorted(usable, key=lambda link: -shared[link])[:_MOST_INDEXES]


def _candidates(urls: Sequence[str], links: Sequence[str]) -> list[str]:
    """Links that may lead to like pages, taken in turn from each folder so that a few cover the site."""
    pattern = re.compile(url_pattern(urls, links=links))
    segments = split_url(urls[0])[0]
    usable = [link for link in links if link not in urls and not _NO_PAGE.search(link)]
    matching = [link for link in usable if pattern.search(link)]
    if not matching:  # the site's own links may add a parameter
        matching = [
            link for link in usable if pattern.search(link.partition("&" if "?" in urls[0] else "?")[0])
        ]
    slug = next((text for text in reversed(segments) if text), "")

    def may_be_like(link: str) -> bool:
        own, query = split_url(link)
        last = next((text for text in reversed(own) if text), "")
        is_slug = bool(re.search(r"\w[-_]\w|\d", last)) and last.isdecimal() == slug.isdecimal()
        is_near = len(own) == len(segments) or (own[0] == segments[0] and len(own) > 1 < len(segments))
        return is_slug and is_near and not query and last.partition(".")[2] == slug.partition(".")[2]

    folders: dict[str, list[str]] = defaultdict(list)
    for link in matching:
        folders[re.sub(r"\d+", "", link.rstrip("/").rpartition("/")[0])].append(link)
    in_turn = [link for link in chain(*zip_longest(*folders.values())) if link]
    if len(folders) == 1:  # neighbours in a menu are more alike than the site's pages are
        in_turn = in_turn[:: max(1, len(in_turn) // 5)]
    wider = {
        re.sub(r"[^/]+/?$", "", link): link
        for link in reversed(usable)
        if link not in matching and may_be_like(link)
    }
    return [*in_turn[:4], *list(wider.values())[::-1][:3], *in_turn[4:]]


def _layout(element: Element) -> set[str]:
    """The names of what surrounds a value."""
    lineage = [each for each in (element, *elements_above(element)) if not is_boilerplate(each)]
    return {f"{each.tag}.{name}" for each in lineage for name in meaningful_classes(each)[:2]}


def _is_paged(url: str) -> bool:
    return any(map(is_position, dict(split_url(url)[1])))


def _is_alias(draft: Draft, model: TrialPage, trial: TrialPage) -> bool:
    """Such as /print/7 for /ticket/7, which would give each record twice."""
    own, theirs = (list(filter(None, split_url(each.page.url)[0])) for each in (model, trial))
    is_same_name = own != theirs and own[-1:] == theirs[-1:]
    return is_same_name and draft.records_on(trial) == draft.records_on(model)


def _is_same_kind(draft: Draft, model: TrialPage, trial: TrialPage) -> bool:
    if trial.page.kind != model.page.kind:
        return False
    if draft.page_type:
        return bool(trial.read({"expr": "page_type()"}) == draft.page_type)
    values = draft.records_on(trial)[0].values()
    filled = sum(not is_empty(value) for value in values) / len(values)
    layout, repeated = set[str](), 0
    for spec in draft.page_fields.values():
        own, theirs = (elements_read(spec | {"all": True}, each) for each in (model, trial))
        layout.update(*map(_layout, own[:1]))
        repeated += not spec.get("all") and len(own) == 1 and len(theirs) > 2  # as on an index of such pages
    shared = sum(bool(trial.select({"css": css})) for css in layout) / len(layout) if layout else filled
    return 2 * repeated < len(values) and (
        (filled > 0.5 and shared >= 0.6) or (filled > 0 and shared >= 0.9 and len(layout) > 2)
    )
