"""URLs that only a site which makes up links without end would have."""

from collections import Counter

from webjig import limits
from webjig.page.urls import path_of

MOST_SEGMENTS = 40
MOST_PARAMETERS = 100
MOST_REPEATS = 3


def too_long(url: str) -> str | None:
    return "URL too long" if len(url) > limits.URL_LENGTH else None


def trap_in(url: str) -> str | None:
    if reason := too_long(url):
        return reason
    path, _, query = path_of(url).partition("?")
    if path.count("/") > MOST_REPEATS:
        # Numbers are spared, as in /map/1/1/1/1.
        names = Counter(segment for segment in path.split("/") if not (segment.isdigit() or segment == ""))
        if path.count("/") > MOST_SEGMENTS or max(names.values(), default=0) > MOST_REPEATS:
            return "trap: repeating path"
    if query.count("&") >= MOST_REPEATS:
        pairs = Counter(pair for pair in query.split("&") if pair)
        if pairs.total() > MOST_PARAMETERS or max(pairs.values(), default=0) > MOST_REPEATS:
            return "trap: endless parameters"
    return None
