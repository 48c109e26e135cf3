"""The links that a page offers."""

import re

from turbohtml import XPath

from webjig.page.page import Page
from webjig.page.urls import fetchable

_HREFS = XPath("//a/@href | //area/@href | //frame/@src | //iframe/@src")
_ANCHOR_HREFS = XPath("//a/@href")  # twice as fast
_REFRESH = re.compile(
    r"""\s*(?=[\d.])(\d{0,9})[\d.]*(?:\s*[;,]\s*|\s+)(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.+))""",
    re.IGNORECASE | re.DOTALL | re.ASCII,
)


def hrefs_of(page: Page, obey_nofollow: bool = False) -> list[str]:
    """Each link of an HTML page as it is written, in order: anchors, image maps and frames."""
    if page.kind != "html":
        return []
    if obey_nofollow:
        rules = [meta.attr("content") or "" for meta in page.tree.select('meta[name="robots" i]')]
        if re.search(r"(?i)\b(?:nofollow|none)\b", " ".join([*rules, page.headers.get("x-robots-tag", "")])):
            return []
        links = page.tree.select(':is(a, area)[href]:not([rel~="nofollow" i]), frame[src], iframe[src]')
        return [link.attr("href" if link.tag in ("a", "area") else "src") or "" for link in links]
    has_others = any(map(page.tree.select, ("area", "frame", "iframe")))
    hrefs: list[str] = (_HREFS if has_others else _ANCHOR_HREFS)(page.tree)  # type: ignore[assignment]
    return hrefs


def refresh_of(page: Page) -> tuple[float, str] | None:
    """After how many seconds the page sends its reader to another, and to which."""
    if not page.content or page.kind != "html":
        return None
    value = page.headers.get("refresh")
    if value is None:
        meta = page.tree.select('meta[http-equiv="refresh" i][content]')
        value = meta[0].attr("content") if meta else None
    match = _REFRESH.match(value) if value else None
    url = fetchable(page.resolve(match[2] or match[3] or match[4] or "")) if match else None
    return (float(match[1] or 0), url) if match and url and url != page.url else None
