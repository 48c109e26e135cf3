"""What is indexed of a record. It is worked out in Python, so that SQLite, PostgreSQL and Solr all agree.

A field's prefix, such as "·7·", is indexed after each value. It says that the field has a value, and keeps a phrase
from spanning two values. An index that can't tell which field a word is in gets each word twice: bare, and behind
that prefix, as in "·7·garbage".
"""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

import msgspec

from webjig.sinks.search.keys import key_of
from webjig.sinks.words import folded, leaves, shortened, split_folded


class IndexEntry(msgspec.Struct, frozen=True, gc=False):
    """One value of a field."""

    field: str
    key: str
    text: str  # folded
    has_field_words: bool  # false for a number, or price:10 would find 10.5

    def words(self) -> list[str]:
        return shortened(split_folded(self.text))


def field_prefix(label: object) -> str:
    return f"·{label}·"


def _entry(name: str, value: Any) -> IndexEntry:
    if type(value) is str:
        text = folded(value)
        return IndexEntry(name, key_of(value, text), text, True)
    return IndexEntry(name, key_of(value), str(value), type(value) is bool)


_short_entry = lru_cache(maxsize=20_000, typed=True)(_entry)  # brands, tags and the like recur


def entries_of(fields: Iterable[tuple[str, Any]]) -> list[IndexEntry]:
    return [
        _entry(name, value) if type(value) is str and len(value) > 20 else _short_entry(name, value)
        for name, whole in fields
        for value in ([whole] if type(whole) is str else leaves(whole))
        if value != ""
    ]


def token_text(entries: Iterable[IndexEntry], prefix_of: Callable[[str], str]) -> str:
    """Each word twice, separated by spaces."""
    pieces = []
    for entry in entries:
        prefix, found = prefix_of(entry.field), entry.words()
        pieces += found
        pieces.append(prefix)
        if entry.has_field_words and found:
            pieces.append(prefix + f" {prefix}".join(found))
    return " ".join(pieces)
