"""Sitemaps and feeds: pages that only list other pages."""

import re

from turbohtml import Element

from webjig.page.page import Page

Listed = tuple[str, str | None]  # an address as it is written, and when it last changed

_ENTRIES = {"urlset": "url", "sitemapindex": "sitemap", "rss": "item", "RDF": "item", "feed": "entry"}
_ROBOTS_SITEMAP = re.compile(r"(?im)^\s*sitemap\s*:\s*(\S+)")


def _local(element: Element) -> str:
    return element.tag.rpartition(":")[2]


def listed_by(page: Page) -> list[Listed] | None:
    """What a sitemap, a sitemap index, a feed or a robots.txt lists. None for any other page."""
    if page.kind == "text":
        if page.url.endswith("/robots.txt"):
            return [(url, None) for url in _ROBOTS_SITEMAP.findall(page.text)]
        lines = [line for line in map(str.strip, page.text.splitlines()) if line and line[0] != "#"]
        is_list = lines and all(line.startswith(("http://", "https://")) for line in lines)
        return [(line, None) for line in lines] if is_list else None
    root = page.tree.root if page.kind == "xml" else None
    if root is None or _local(root) not in _ENTRIES:
        return None
    name = _ENTRIES[_local(root)]
    nodes = (node for node in root.descendants if isinstance(node, Element) and _local(node) == name)
    return [entry for node in nodes for entry in _entries(node)]


def is_cut_short(page: Page) -> bool:
    """For a page that lists others: whether its root element is left open."""
    root = page.tree.root if page.kind == "xml" else None
    return (
        root is not None
        and bool(root.children)
        and not re.search(rf"</(?:\w+:)?{_local(root)}\s*>", page.text)
    )


def _entries(element: Element) -> list[Listed]:
    texts: dict[str, list[str]] = {}
    for child in element.children:
        if isinstance(child, Element):
            if child.attr("rel", "alternate") != "alternate" or child.attr("isPermaLink") == "false":
                continue
            if text := (child.attr("href") or child.text).strip():
                texts.setdefault(_local(child), []).append(text)
    permalinks = [text for text in texts.get("guid", ()) if text.startswith("http")]
    # Several <loc> in one entry are against the schema, but each names a page. A feed's <link>s name one.
    addresses = texts.get("loc") or (texts.get("link") or permalinks)[:1]
    # An index's date is often left as it was when one of its sitemaps changes.
    dates = texts.get("lastmod", ()) if _local(element) == "url" and len(addresses) == 1 else ()
    return [(address, next(iter(dates), None)) for address in addresses]
