"""Suspect pages: those that answer 200 but seem to be a maintenance page, an empty shell or a soft 404."""

import re
import zlib
from collections.abc import Collection, Sequence
from typing import Any

from webjig.crawl.changes.visits import Links, Visit
from webjig.language.records.values import is_empty
from webjig.page.page import Page

Fields = dict[str, Any]
MANY = 8  # a list that loses so many entries at once is suspect, even if it looks as it did
_SHORT_PAGE = 2000  # bytes; all of such a page is searched for an error message
_ERROR_MESSAGE = re.compile(
    rb"(?i)\b(?:40[34]|50[023])\b.{0,3}(?:error|page|not|forbid|service|bad|internal)|\berror.{0,3}\b[45]0\d\b"
    rb"|not (?:be )?found|maintenance|(?:be|are) (?:right )?back|no longer (?:available|exists)|access denied"
    rb"|(?:temporarily|service) unavailable|something went wrong|just a moment|does(?: not|n.t) exist"
    rb"|nicht gefunden|wartungs|introuvable|no encontrad|mantenimiento|non trovat|manutenzione|niet gevonden"
)
_FRAME = re.compile(rb"(?is)<head\b.*?</head>|<!doctype[^>]*>|</?(?:html|body)\b[^>]*>|\s")
_FIRST_TAG = re.compile(rb"<(?!html|head|body|meta|title|!)(\w+)")
_DIGITS = b"0123456789"


def _element(content: bytes, name: bytes) -> bytes:
    """Cheaper than a selector, since this runs for every page."""
    start = content.find(b"<" + name)
    end = content.find(b"</" + name, start, start + 1000)
    return content[content.find(b">", start) + 1 : end] if 0 <= start < end else b""


def appearance(page: Page) -> tuple[bytes, bool]:
    """The page's outline, and whether it looks broken. Numbers are left out, as a title may hold a count."""
    content = page.content
    headings = _element(content, b"title") + b"\n" + _element(content, b"h1") if page.kind == "html" else b""
    is_short = len(content) < _SHORT_PAGE
    opening = content.lstrip()[:1] if page.kind != "html" else b""
    if page.kind == "html" and headings == b"\n" and (tag := _FIRST_TAG.search(content)):
        opening = tag[1]
    elif page.kind == "json" and opening == b"{":
        opening = content.lstrip()[:40].partition(b":")[0]  # its first key
    outline = zlib.crc32(page.kind.encode() + opening + headings.translate(None, _DIGITS)).to_bytes(4)
    is_blank = is_short and not _FRAME.sub(b"", content)
    return outline, is_blank or bool(_ERROR_MESSAGE.search(content if is_short else headings))


def _looks_different(outline: bytes, visit: Visit) -> bool:
    return outline != visit.outline


def has_lost_links(old: Links, outline: bytes, visit: Visit) -> bool:
    """`old` and `outline` are from the page's last good read."""
    before, now = set(old.targets().values()), set(visit.links.targets().values())
    lost = before - now
    if not lost:
        return False
    if not _looks_different(outline, visit):
        return not now and (len(before) >= MANY or visit.looks_broken)
    return visit.looks_broken or 2 * len(now) <= len(before) or (len(lost) >= 3 and now <= before)


def has_lost_values(
    old: Sequence[Fields], new: Sequence[Fields], names: Collection[str], outline: bytes, visit: Visit
) -> bool:
    """Whether none of the values that the page gave is left, and what it gives now is poorer or looks broken.

    `names` are the fields that come from the page.
    """

    def values(record: Fields) -> set[tuple[str, str]]:
        return {
            (name, repr(value))
            for name, value in record.items()
            if (name in names or not names) and not is_empty(value)
        }

    before, now = [values(record) for record in old], [values(record) for record in new]
    if not any(before) or set().union(*before) & set().union(*now):
        return False
    if not new:
        return visit.looks_broken or len(old) >= MANY or _looks_different(outline, visit)
    is_poorer = max(map(len, now)) < min(len(own) for own in before if own)
    return is_poorer or (visit.looks_broken and _looks_different(outline, visit))
