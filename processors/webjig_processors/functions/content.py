"""A page's article or product, found with no selectors. The work is in `_content`, imported on first use."""

from typing import Any

from webjig.plugin import Context, function

_ARTICLE = """<title>Tea prices fall | The Daily</title><nav><a href="/">Home</a></nav>
<article><h1>Tea prices fall</h1><p class="byline">By Ann Lee</p><time datetime="2024-03-05">Tuesday</time>
<p>A good harvest has made tea <b>cheaper</b> than last year.</p></article>"""
_PRODUCT = """<h1>Kettle</h1><p class="price"><del>£30.00</del> £24.50</p><p>Product code: K-17</p>
<button>Add to basket</button>"""


@function(
    page=_ARTICLE,
    examples={
        "article()": {
            "title": "Tea prices fall",
            "text": "A good harvest has made tea cheaper than last year.",
            "markdown": "A good harvest has made tea **cheaper** than last year.",
            "author": "Ann Lee",
            "published": "2024-03-05T00:00:00Z",
            "image": None,
        }
    },
)
def article(context: Context) -> dict[str, Any] | None:
    """The page's main article, without menus, advertisements and comments; null if it has none.

    What the page does not say is null. See [articles and products](content.md).
    """
    from webjig_processors._content.article import ArticleReader

    return ArticleReader(context).values()


@function(
    page=_PRODUCT,
    examples={
        "product()": {
            "title": "Kettle",
            "price": 24.5,
            "currency": "GBP",
            "sku": "K-17",
            "brand": None,
            "availability": "InStock",
            "image": None,
        }
    },
)
def product(context: Context) -> dict[str, Any] | None:
    """The page's main product; null if it has none. `price` is what one pays now.

    `availability` is `InStock`, `OutOfStock` or null. See [articles and products](content.md).
    """
    from webjig_processors._content.product import ProductReader

    return ProductReader(context).values()


@function(page=_PRODUCT, examples={"page_type()": "product"})
def page_type(context: Context) -> str | None:
    """`product` or `article` if that is what the page is for; null for a list, a home page or any other.

    It is stricter than `product()` and `article()`, which give the best that they can find.
    """
    from webjig_processors._content.article import ArticleReader
    from webjig_processors._content.product import ProductReader

    if ProductReader(context).is_whole_page:
        return "product"
    return "article" if ArticleReader(context).is_whole_page else None
