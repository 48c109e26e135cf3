"""What is indexed of a record. It is worked out in Python, so that SQLite, PostgreSQL and Solr all agree.

Each word is indexed twice: bare, and behind a prefix for its field, as in "·7·garbage". The prefix alone says that
the field has a value, and keeps a phrase from spanning two values.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from webjig.sinks.search.keys import key_of
from webjig.sinks.words import index_words, leaves


class IndexEntry(NamedTuple):
    """One value of a field."""

    field: str
    key: str
    words: list[str]
    has_field_words: bool  # false for a number, or price:10 would find 10.5


def field_prefix(label: object) -> str:
    return f"·{label}·"


def _entry(name: str, value: Any) -> IndexEntry:
    if type(value) is str:
        found = index_words(value)
        return IndexEntry(name, key_of(value, found), found, True)
    if type(value) is bool:
        return IndexEntry(name, key_of(value), ["true" if value else "false"], True)
    return IndexEntry(name, key_of(value), index_words(str(value)), False)


_short_entry = lru_cache(maxsize=20_000, typed=True)(_entry)  # brands, tags and the like recur


def entries_of(fields: Iterable[tuple[str, Any]]) -> list[IndexEntry]:
    return [
        _entry(name, value) if type(value) is str and len(value) > 20 else _short_entry(name, value)
        for name, whole in fields
        for value in ([whole] if type(whole) is str else leaves(whole))
        if value != ""
    ]


def token_text(entries: Iterable[IndexEntry], prefix_of: Callable[[str], str]) -> str:
    """The words to index, separated by spaces."""
    pieces = []
    for name, _, found, has_field_words in entries:
        prefix = prefix_of(name)
        pieces += found
        pieces.append(prefix)
        if has_field_words and found:
            pieces.append(prefix + f" {prefix}".join(found))
    return " ".join(pieces)
