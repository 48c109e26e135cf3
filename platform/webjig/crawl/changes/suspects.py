"""Suspect pages: those that answer 200 but seem to be a maintenance page, an empty shell or a soft 404."""

import re
import zlib
from collections.abc import Collection, Sequence
from typing import Any

from webjig.crawl.changes.visits import Links, Visit
from webjig.language.records.values import is_empty
from webjig.page.error_messages import SHORT_PAGE, headings_of, outage_message, says_not_found
from webjig.page.page import Page

Fields = dict[str, Any]
MANY = 8  # a list that loses so many entries at once is suspect, even if it looks as it did
_FRAME = re.compile(rb"(?is)<head\b.*?</head>|<!doctype[^>]*>|</?(?:html|body)\b[^>]*>|\s")
_FIRST_TAG = re.compile(rb"<(?!html|head|body|meta|title|!)(\w+)")
_DIGITS = b"0123456789"


def note_appearance(visit: Visit, page: Page, gave_values: bool) -> None:
    """Numbers are left out of the outline, as a title may hold a count.

    The text of a page that `gave_values` is not searched for an error message, which saves time.
    """
    content, headings = page.content, headings_of(page)
    opening = content.lstrip()[:1] if page.kind != "html" else b""
    if page.kind == "html" and headings == b"\n" and (tag := _FIRST_TAG.search(content)):
        opening = tag[1]
    elif page.kind == "json" and opening == b"{":
        opening = content.lstrip()[:40].partition(b":")[0]  # its first key
    message = outage_message(page, not gave_values, headings)
    visit.outline = zlib.crc32(
        page.kind.encode() + opening + headings.translate(None, _DIGITS) + message
    ).to_bytes(4)
    is_blank = len(content) < SHORT_PAGE and not _FRAME.sub(b"", content)
    visit.looks_broken = is_blank or says_not_found(page, headings) or bool(message and outage_message(page))
    visit.says_unavailable = bool(message)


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
    has_only_lost = now <= before and (len(lost) >= 3 or visit.says_unavailable)
    return visit.looks_broken or 2 * len(now) <= len(before) or has_only_lost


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
    return is_poorer or ((visit.looks_broken or visit.says_unavailable) and _looks_different(outline, visit))
