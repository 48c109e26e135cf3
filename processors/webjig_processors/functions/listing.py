"""What list pages need: the next page, and an item's current price."""

import re
from urllib.parse import urlsplit

from turbohtml import Element

from webjig.plugin import Context, CssQuery, StepError, XPathQuery, function
from webjig.plugin.helpers import (
    currency_code,
    current_price_text,
    decimal_mark_of,
    find_next_page,
    read_number,
    selector,
)
from webjig_processors._content.prices import read_amount

_THREE_DIGITS = re.compile(r"\D*[1-9]\d{0,2}(?P<mark>[.,])\d{3}[^\d.,]*")
# Of the currencies in which some prices, such as those of fuel, have three decimals.
_DECIMAL_MARKS = dict.fromkeys(("USD", "CAD", "AUD", "NZD", "SGD", "GBP"), ".") | {"EUR": ","}


@function(
    page='<nav class="pager"><b>1</b> <a href="?page=2">2</a> <a href="?page=3">3</a></nav>',
    examples={"url_param('page', next_page())": "2"},
)
def next_page(context: Context) -> str | None:
    """The URL of the next page of a list, or null on the last page.

    It knows `rel=next`, "next" and "load more" links in some 30 languages, arrows, numbered pagers,
    drop-down lists and GET forms, the `Link` header, and a `next` URL in JSON. It passes over calendars and carousels.
    Where URLs have page numbers or offsets, they decide the direction, unless "older" is marked `rel=next`. Otherwise
    a blog goes on to its older posts.
    """
    found = find_next_page(context.page)
    return found.url if found else None


@function(
    page='<p class="price"><del>$30.00</del> <ins>$24.50</ins> <span>Save $5.50</span></p>',
    examples={"current_price('.price')": 24.5, "current_price('del')": None},
)
def current_price(
    context: Context, css: CssQuery | None = None, xpath: XPathQuery | None = None
) -> float | None:
    """The amount that one pays now, from the first match that shows one; else null.

    It passes over former prices (struck out, or marked by a class or a word such as "was"), savings and
    delivery fees. Select the element around all of an item's prices. With no selector, it reads the loop's item.

    `$3.499` may be a price of fuel or thousands of pesos. The template's `locale` settles it. Without one, the
    currency and the page's language must, or the field is null and an error is reported.
    """
    matches = context.select(selector("css", css) if css else selector("xpath", xpath or "."))
    text = current_price_text([match for match in matches if isinstance(match, Element)])
    if text is None:
        return None
    found = _THREE_DIGITS.fullmatch(text)
    has_decimals = _has_three_decimals(context, text, found["mark"]) if found else False
    if has_decimals is None:
        context.report(StepError(f"{text} may have thousands or three decimals; set the template's locale"))
        return None
    return read_number(text.replace(",", "."), "en") if has_decimals else read_amount(context, text)


def _has_three_decimals(context: Context, text: str, mark: str) -> bool | None:
    """None if nothing tells."""
    if mark == "," and re.match(r"[^R]*[$£¥]\s?\d", text):
        return False
    if context.template_locale:
        return mark == decimal_mark_of(context.template_locale)
    code = currency_code(text, urlsplit(context.page.url).hostname or "", context.locale)
    of_page, of_currency = decimal_mark_of(context.locale), _DECIMAL_MARKS.get(code or "")
    if mark != of_currency or mark != (of_page or "."):
        return False
    # Many sites say "en" whatever their language. A third decimal is seldom 0, and a price in pesos often ends so.
    return None if of_page is None or re.search(r"0\D*$", text) else True
