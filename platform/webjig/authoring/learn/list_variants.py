"""Rules that keep a crawl out of a list's other orders and combined filters, which repeat it with no end."""

import re
from collections.abc import Iterator, Sequence

from webjig.authoring.learn.fields.substrings import escaped
from webjig.page.urls import path_of

_ORDER = r"(?:sort|order)(?:_?by)?"
_OPTIONS = r"/?(?:\w+:[^/?]*/)*(?:\?(?:.*&)?)?"  # as in /tags:tea/ and ?tags=tea&


def variant_rules(url: str, next_url: str, links: Sequence[str]) -> Iterator[str]:
    """For the list at `url` only, since another list's pager may need such an option."""
    if "?" in url or not any(re.search(rf"[/?&]{_ORDER}[:=]", link) for link in links):
        return
    path = re.sub(r"/\w+:[^/]*", "", path_of(url)).rstrip("/")
    start = f"^https?://[^/]+{escaped(path)}{_OPTIONS}"
    usual = re.search(rf"[/?&]{_ORDER}[:=]([^/&]*)", next_url)
    rules = [
        f"{start}{_ORDER}[:=]" + (f"(?!{escaped(usual[1])}(?:[/&]|$))" if usual else ""),
        rf"{start}(?:tags?|filter\w*)[:=][^/&]*(?:,|%2C)",
    ]
    if any(re.search(rules[0], link) for link in links):
        yield from (rule for rule in rules if not re.search(rule, next_url))
