"""Recognising a page that answers 200 but says that something is wrong."""

import re

from webjig.page.page import Page
from webjig.page.pruning import hidden_descendants, without
from webjig.page.text import text_of

SHORT_PAGE = 2000  # bytes; all of such a page counts as its heading
_LONGEST_SEARCHED = 500_000
_LONGEST_HEADING = 1000
NOT_FOUND_PHRASES = (  # in lower case
    r"\b404\b.{0,3}(?:error|page|not)|\berror.{0,3}\b404\b|not (?:be )?found|no longer (?:available|exists)"
    r"|does(?: not|n.{1,3}t) exist|nicht gefunden|existiert nicht|introuvable|n.{1,3}existe (?:pas|plus)|no encontrad"
    r"|non trovat|niet gevonden|не найден|не существует"
)
_NOT_FOUND = re.compile(NOT_FOUND_PHRASES.encode())
_OUTAGE_PHRASES = (
    *(
        b"something went wrong",
        b"try again later",
        b"error occurred",
        b"error has occurred",
        b"technical difficulties",
    ),
    *(
        b"down for maintenance",
        b"closed for maintenance",
        b"offline for maintenance",
        b"under maintenance",
        b"scheduled maintenance",
        b"maintenance mode",
        b"be right back",
    ),
    *(b"temporarily unavailable", b"service unavailable", b"server error", b"bad gateway", b"database error"),
    *(b"rate limit", b"too many requests", b"just a moment", b"checking your browser", b"access denied"),
    *(b"wartungs", b"en maintenance", b"en mantenimiento", b"in manutenzione"),
)
# In running text these would mean little.
_OUTAGE_HEADING = re.compile(
    rb"\b(?:403|50[0234])\b.{0,3}(?:error|forbid|service|bad|internal|gateway)|\berror.{0,3}\b(?:403|50\d)\b"
    rb"|(?:^|>)(?:\w+ )?(?:maintenance|mantenimiento|manutenzione)(?:$|<)|(?:be|are) back|back soon"
    rb'|^\s*\{[^{\[]*"errors?"\s*:\s*(?:true|"[^"]|\{\s*"|\[\s*["{])',
    re.MULTILINE,
)
_NOT_CONTENT = "head, a, nav, footer, dialog, noscript, form"


def headings_of(page: Page) -> bytes:
    """The markup in its title and its first heading, a line each."""
    if page.kind != "html":
        return b""
    found = (page.tree.select(name) for name in ("title", "h1"))
    lines = [each[0].inner_html.strip()[:_LONGEST_HEADING] if each else "" for each in found]
    return "\n".join(lines).encode(errors="replace")


def _prominent_text(page: Page, headings: bytes | None) -> bytes:
    if len(page.content) < SHORT_PAGE:
        return page.content.lower()
    return (headings_of(page) if headings is None else headings).lower()


def _phrases_in(text: bytes) -> bytes:
    # For bytes, `find` takes a third of the time of `in`.
    found = [
        phrase for phrase in _OUTAGE_PHRASES if text.find(phrase) >= 0 and re.search(rb"\b" + phrase, text)
    ]
    return b"\n".join(found)


def says_not_found(page: Page, headings: bytes | None = None) -> bool:
    return bool(_NOT_FOUND.search(_prominent_text(page, headings)))


def outage_message(page: Page, in_body: bool = False, headings: bytes | None = None) -> bytes:
    """The words by which its headings, or with `in_body` its text too, say that it is unavailable for now.

    A caller that has its `headings` can save the search for them.
    """
    text = _prominent_text(page, headings)
    found = heading[0] if (heading := _OUTAGE_HEADING.search(text)) else _phrases_in(text)
    may_search = in_body and page.kind == "html" and len(page.content) < _LONGEST_SEARCHED
    if not found and may_search and _phrases_in(page.content.lower()):
        tree = page.tree
        content = without(tree, [*tree.select(_NOT_CONTENT), *hidden_descendants(tree)])
        found = _phrases_in(text := text_of(content).lower().encode(errors="replace"))
    return found if found and not _NOT_FOUND.search(text) else b""
