"""A response's headers as one mapping, with repeated lines combined as a browser does."""

import re
from collections.abc import Iterable

# Of these a browser heeds the first line. Joined, they would mean nothing.
_SINGLE = frozenset(
    [
        "location",
        "retry-after",
        "etag",
        "last-modified",
        "date",
        "expires",
        "content-disposition",
        "content-length",
        "refresh",
    ]
)
_LIST_ITEM = re.compile(r'(?:"(?:\\.|[^"\\])*"?|[^,"])+')
_MIME_TYPE = re.compile(r"\s*([\w.+*-]+/[\w.+*-]+)\s*(?:;|$)")
_CHARSET = re.compile(r";\s*charset\s*=[^;]+", re.IGNORECASE)


def combined(lines: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Names are in lower case."""
    headers: dict[str, str] = {}
    for written, value in lines:
        name = written.lower()
        if not headers.get(name):
            headers[name] = value
        elif name not in _SINGLE:
            headers[name] += f", {value}"
    if "," in headers.get("content-type", ""):
        headers["content-type"] = _content_type(headers["content-type"])
    return headers


def _content_type(joined: str) -> str:
    """By the Fetch standard: the last valid type, with the charset of an earlier mention of that type."""
    chosen, essence, charset = joined, "", ""
    for item in _LIST_ITEM.findall(joined):
        named = _MIME_TYPE.match(item)
        if named and named[1] != "*/*":
            own = _CHARSET.search(item)
            if named[1].lower() != essence:
                essence, charset = named[1].lower(), own[0] if own else ""
            chosen = item.strip() + ("" if own else charset)
    return chosen
