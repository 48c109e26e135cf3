"""The fields that `webjig search` reads. They hold the same words and keys as the embedded index."""

import base64
import hashlib
from collections import defaultdict
from functools import lru_cache
from typing import Any

from webjig.sinks.contract import OWN_FIELDS, RecordJson
from webjig.sinks.search.entries import entries_of, field_prefix, token_text
from webjig.sinks.search.keys import sort_keys

WORDS = "_webjig_words_"
KEYS = "_webjig_keys_"  # each key behind its field's prefix; also the names of the fields, and FORMAT
SORT_PREFIX = "_webjig_sort_"
FORMAT = "format 2"  # documents that webjig 0.1.0 or another program wrote lack it
NAME_PREFIX = "name "
_LONGEST_NAME = 1000


@lru_cache(maxsize=4096)
def _label(name: str) -> str:
    return base64.b32encode(hashlib.blake2b(name.encode(), digest_size=5).digest()).decode().lower()


@lru_cache(maxsize=4096)
def prefix_of(name: str) -> str:
    return field_prefix(_label(name))


def sort_field(name: str) -> str:
    return f"{SORT_PREFIX}{_label(name)}_"


def sort_values(keys: list[str]) -> list[str]:
    """Solr sorts by a field's least value when ascending, and by its greatest when descending."""
    ascending, descending = sort_keys(keys)
    return [f"0{ascending}", f"1{descending}"]


def search_values(record: RecordJson) -> dict[str, Any]:
    """The record's values for WORDS, KEYS and the sort fields."""
    fields = [(name, value) for name, value in record.items() if name not in OWN_FIELDS]
    entries = entries_of(fields)
    by_field: dict[str, list[str]] = defaultdict(list)
    for entry in entries:
        by_field[entry.field].append(entry.key)
    names = (NAME_PREFIX + name[:_LONGEST_NAME] for name, _ in fields)
    return {
        WORDS: token_text(entries, prefix_of),
        KEYS: [FORMAT, *names, *(prefix_of(entry.field) + entry.key for entry in entries)],
        **{sort_field(name): sort_values(keys) for name, keys in by_field.items()},
    }
