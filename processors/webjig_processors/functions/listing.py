"""What list pages need: the next page, and an item's current price."""

from turbohtml import Element

from webjig.plugin import Context, CssQuery, XPathQuery, function
from webjig.plugin.helpers import current_price_text, find_next_page, selector
from webjig_processors._content.amounts import read_amount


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
    amount = read_amount(context, text) if text else None
    return amount.value_or_error(context) if amount else None
