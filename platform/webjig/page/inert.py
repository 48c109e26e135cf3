"""A page as it can be shown to a person: nothing in it runs, and it asks no other site for anything."""

import re
from collections.abc import Callable
from html import escape

from turbohtml import Element

from webjig.page.page import Page
from webjig.page.urls import absolute, fetchable

NUMBER = "data-webjig"  # the attribute that has an element's place in `elements_of`
_GONE = "script, noscript, base, meta, object, embed, source, track, link:not([rel~='stylesheet' i])"
_ADDRESSES = {
    "src",
    "srcset",
    "srcdoc",
    "action",
    "formaction",
    "ping",
    "poster",
    "background",
    "xlink:href",
    "target",
}
_OF_NO_USE = {"integrity", "crossorigin", "autofocus", "loading", "contenteditable"}
_CSS_ADDRESS = re.compile(
    r"""(?i)url\(\s*(?:"([^"]*)"|'([^']*)'|([^)\s]*))\s*\)|(?<=@import)\s*(?:"([^"]*)"|'([^']*)')"""
)

Local = Callable[[str], str]  # from an absolute URL to the address that stands in for it


def elements_of(page: Page) -> list[Element]:
    return list(page.tree.iter_elements())


def inert_css(css: str, base: str, local: Local) -> str:
    def replaced(match: re.Match[str]) -> str:
        href = next(filter(None, match.groups()), "")
        url = fetchable(absolute(href, base))
        return match[0] if href.startswith(("data:", "#")) else f" url({local(url)})" if url else " none"

    return _CSS_ADDRESS.sub(replaced, css)


def inert_html(page: Page, local: Local) -> str:
    """It uses up the page's tree. Show it in a sandbox all the same."""
    if page.kind != "html":
        return f'<!DOCTYPE html><pre style="white-space: pre-wrap">{escape(page.text)}</pre>'
    base = page.base_url
    for number, element in enumerate(elements_of(page)):
        picture = element.attr("data-src") or element.attr("src") if element.tag == "img" else None
        href = element.attr("href")
        for name in [
            name
            for name in element.attrs
            if name.startswith("on") or name in {*_ADDRESSES, *_OF_NO_USE, "href"}
        ]:
            del element.attrs[name]
        if picture:
            url = fetchable(absolute(picture, base))
            element.attrs["src"] = local(url) if url else picture * picture.startswith("data:image/")
        if href is not None:
            url = fetchable(absolute(href, base)) if element.tag == "link" else None
            element.attrs["href"] = local(url) if url else href if href.startswith("#") else "#"
        if style := element.attr("style"):
            element.attrs["style"] = inert_css(style, base, local)
        if element.tag == "style":
            element.set_text(inert_css(element.text, base, local))
        element.attrs[NUMBER] = str(number)
    for element in page.tree.select(_GONE):
        element.extract()
    return page.tree.html
