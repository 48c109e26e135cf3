"""Signs that a list goes on where no link leads."""

import re

from turbohtml import Element

from webjig.page.page import Page
from webjig.page.pagination.targets import target_of
from webjig.page.pagination.words import PAGER, WIDGET, label_of, says_more, says_next
from webjig.page.text import text_of

_BUTTONS = "button, a, [role=button], input[type=button], input[type=submit], [onclick], [data-page]"
_SHOWN_OF_TOTAL = re.compile(
    r"(?i)(?:\b1 ?(?:[-–]|to) ?|\b(?:showing|viewed) )(\d{1,3})(?: \w+)? (?:of|out of|von|sur|de|di|van|из) "
    r"(\d{1,3}(?:[,.]\d{3})+|\d+)"
)


def sign_of_more(page: Page) -> str | None:
    """For a page that has no link to a next one: in words, what shows that its list is longer."""
    if page.kind != "html":
        return None
    for button in page.tree.select(_BUTTONS)[:3000]:
        if len(button.text) < 200 and _asks_for_more(button) and not target_of(button, page):
            return f'a button "{label_of(button) or "next"}" with no link'
    body = page.tree.select_one("body")
    for count in _SHOWN_OF_TOTAL.finditer(text_of(body) if body else ""):
        if int(count[1]) < int(re.sub(r"\D", "", count[2])):
            return f'the count "{count[0]}"'
    return None


def _asks_for_more(button: Element) -> bool:
    label, has_more_word = label_of(button), says_more(button)
    # A bare "more" opens a menu or the rest of a text.
    is_more = has_more_word and not re.fullmatch(r"(?i)(?:(?:show|see|view) )?more", label)
    if not (has_more_word or label == "2" or says_next(button)):
        return False
    lineage = [button, *(each for each in button.ancestors if isinstance(each, Element))][:5]
    names = [
        " ".join(filter(None, map(each.attr, ("class", "id", "aria-label"))))
        for each in lineage
        if each.tag not in ("body", "html")
    ]
    is_disabled = (
        "disabled" in button.attrs
        or button.attr("aria-disabled") == "true"
        or any("disabled" in own.split() for own in names[:2])
    )
    if is_disabled or any(map(WIDGET.search, names)):
        return False
    return is_more or any(map(PAGER.search, names)) or (says_next(button) and bool(label))
