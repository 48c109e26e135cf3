"""Making and taking apart URLs."""

from typing import Any
from urllib.parse import parse_qsl, quote, unquote_plus, urlencode

from webjig.plugin import Context, function
from webjig.plugin.helpers import CONTAINERS, absolute, as_key, check_length, kind_of, measure


@function(examples={"abs_url('../b?q=1', 'https://shop.example/a/x/')": "https://shop.example/a/b?q=1"})
def abs_url(context: Context, href: str | None, base: str | None = None) -> str | None:
    """The absolute URL, as a browser resolves it on this page or against `base`; null if it is no URL."""
    if href is None:
        return None
    return context.page.resolve(href) if base is None else absolute(href, base)


@function(
    name="urlencode",
    examples={
        "urlencode({'q': 'green tea', 'tag': [1, 2]})": "q=green+tea&tag=1&tag=2",
        "urlencode('a/b c')": "a%2Fb%20c",
    },
)
def url_encode(value: str | float | dict[str, Any] | list[Any] | None) -> str | None:
    """A query string from an object or a list of pairs, without its nulls; or one text, escaped for a URL."""
    if not isinstance(value, dict | list):
        return None if value is None else quote(str(value), safe="", errors="replace")
    size = measure(value)
    pairs = []
    for pair in value.items() if isinstance(value, dict) else value:
        if not isinstance(pair, list | tuple) or len(pair) != 2:
            raise ValueError("a list must hold [key, value] pairs")
        key = as_key(pair[0])
        for item in pair[1] if type(pair[1]) is list else [pair[1]]:
            if type(item) in CONTAINERS:
                raise ValueError(f"{key!r:.60} holds {kind_of(item)}; write it out with to_json() first")
            size += len(key)
            check_length(size)
            if item is not None:
                pairs.append((key, str(item).lower() if type(item) is bool else item))
    return urlencode(pairs, errors="replace")


@function(examples={"urldecode('green+tea%21')": "green tea!"})
def urldecode(text: str | None) -> str | None:
    """Decodes the URL escapes in a text."""
    return None if text is None else unquote_plus(text)


@function(examples={"url_param('page', '/list?page=2#top')": "2", "url_param('page', '/list')": None})
def url_param(name: str, url: str | None) -> str | None:
    """The value of a parameter in a URL's query, or null."""
    query = (url or "").partition("#")[0].partition("?")[2]
    return next((value for key, value in parse_qsl(query, keep_blank_values=True) if key == name), None)
