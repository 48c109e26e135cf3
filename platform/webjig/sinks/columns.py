"""Which type of column holds a field's values without loss.

A column's kind is "boolean", "integer", "number", "datetime", "json" or "text". The last two hold anything.
"""

import re
from collections.abc import Set
from typing import Any

import msgspec

from webjig.sinks.words import as_time

EXACT_IN_A_DOUBLE = 2**53
# Every record has these. `_gone_at` gets a column only where some record is gone.
OWN_KINDS = {
    "_id": "text",
    "_version": "integer",
    "_url": "text",
    "_model": "text",
    "_template": "text",
    "_revision": "integer",
    "_fetched_at": "datetime",
}
SEARCHED_OWN_KINDS = OWN_KINDS | {"_gone_at": "datetime"}
_RECORD_TIME = re.compile(r"[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}T(?!24)[0-9]{2}:[0-9]{2}:[0-9]{2}Z")
_KIND_OF_CLASS = {bool: "boolean", float: "number", list: "list", dict: "object"}
_COLUMN_FOR = (
    ({"boolean"}, "boolean"),
    ({"integer", "long"}, "integer"),
    ({"integer", "number"}, "number"),
    ({"datetime"}, "datetime"),
    ({"list", "object"}, "json"),
)


def kind_of_value(value: Any) -> str:
    """Finer than a column's kind: a "long" is too large for a double, and JSON is "list" or "object"."""
    if type(value) is str:
        return "datetime" if len(value) == 20 and _RECORD_TIME.fullmatch(value) and as_time(value) else "text"
    if type(value) is int:
        return "integer" if abs(value) <= EXACT_IN_A_DOUBLE else "long" if abs(value) < 2**63 else "text"
    return _KIND_OF_CLASS[type(value)]


def kind_of_type(model_type: str) -> str:
    if model_type.endswith("[]"):
        return "list"
    return "text" if model_type in ("string", "url", "image") else model_type


def column_kind(kinds: Set[str]) -> str:
    """The narrowest for values of all those kinds."""
    if "json" in kinds:
        return "json"
    return next((column for held, column in _COLUMN_FOR if kinds and kinds <= held), "text")


def as_json(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def as_text(value: Any) -> str:
    return value if type(value) is str else as_json(value)
