"""Whether links lead a crawl to all of a site's items, and the sitemap that does where they do not."""

import re
from collections.abc import Sequence

from webjig.authoring.learn.draft import Draft
from webjig.authoring.learn.fetcher import PageFetcher
from webjig.authoring.learn.fields.trial_page import TrialPage
from webjig.authoring.learn.similar_pages import SiteSample, links_on
from webjig.page.pagination import find_next_page
from webjig.page.pagination.by_script import sign_of_more
from webjig.page.sitemaps import listed_by
from webjig.page.urls import origin_of, site_of

_FEWEST_ITEMS, _MOST_SITEMAPS = 3, 5
_SITEMAP = re.compile(r"(?i)\.xml(?:\.gz)?(?:\?|$)|sitemap")
_OF_ITEMS = re.compile(r"(?i)product|post|item|article|topic|thread|question|job")


async def further_seeds(
    fetcher: PageFetcher, draft: Draft, given: Sequence[TrialPage], sample: SiteSample, url_pattern: str
) -> list[str]:
    """A sitemap, if links would miss items. The draft's notes say so, whether or not there is one."""
    pattern, url = re.compile(url_pattern), given[0].page.url
    lists = [
        own for own in sample.unlike if len(list(filter(pattern.search, links_on([own])))) >= _FEWEST_ITEMS
    ]
    if any(find_next_page(trial.page) for trial in lists):
        return []
    gap = next(filter(None, map(_gap_in, lists)), None)
    linked = set(filter(pattern.search, sample.links)) | {trial.page.url for trial in given}
    if gap is None and (len(linked) > len(given) or not sample.unlike):
        return []
    sitemap, listed = await _sitemap_with(fetcher, url, pattern)
    if sitemap and listed - linked:
        draft.notes.append(f"{gap or 'no link to a like page was seen'}, so the sitemap {sitemap} is a seed")
        return [sitemap]
    if gap:
        draft.notes.append(
            f"a crawl may miss items: {gap}, and no sitemap lists more; use `scrape --details` on the list"
        )
    return []


def _gap_in(trial: TrialPage) -> str | None:
    sign = sign_of_more(trial.page)
    return sign and f"the list at {trial.page.url} goes on only by script (it has {sign})"


async def _sitemap_with(
    fetcher: PageFetcher, url: str, pattern: re.Pattern[str]
) -> tuple[str | None, set[str]]:
    """The first of the site's sitemaps that leads to matching pages, and those of them that were seen."""
    robots = await fetcher.robots(url)
    usual = f"{origin_of(url)}/sitemap.xml"
    named = list(robots.rules.sitemaps) if robots and robots.rules else []
    # An index is the seed, and not its part, since the site may add parts.
    pending = [(own, own) for own in dict.fromkeys([*named, usual])]
    for _ in range(_MOST_SITEMAPS):
        pending = [pair for pair in pending if site_of(pair[1]) == site_of(url)]
        if not pending:
            break
        pending.sort(key=lambda pair: not _OF_ITEMS.search(pair[1].rpartition("/")[2]))
        seed, address = pending.pop(0)
        if (trial := await fetcher.probe(address)) is None:
            continue
        listed = [own for href, _ in listed_by(trial.page) or () if (own := trial.page.resolve(href))]
        parts = [own for own in listed if _SITEMAP.search(own)]
        if matching := set(filter(pattern.search, listed)) - set(parts):
            return seed, matching
        pending = [*((seed, own) for own in parts), *pending]
    return None, set()
