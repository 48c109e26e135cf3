"""The values of records: JSON, and nothing else."""

import json
import math
import re
import time
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import Any

import msgspec

from webjig import limits
from webjig.errors import StepError

RESERVED_FIELDS = ("_id", "_version", "_url", "_model", "_template", "_revision", "_fetched_at", "_gone_at")
_SCALARS = frozenset({str, bool, type(None)})
_SURROGATE = re.compile("[\ud800-\udfff]")
_encode = msgspec.json.Encoder().encode
_encode_sorted = msgspec.json.Encoder(order="sorted").encode


def is_empty(value: Any) -> bool:
    return value is None or value == "" or value == []


def copy_record(record: dict[str, Any]) -> dict[str, Any]:
    """A copy that shares nothing with the record, and that JSON can hold."""
    room = limits.EXPRESSION_STEPS  # a list that holds itself twice over is small only until it is copied

    def copy(value: Any, depth: int) -> Any:
        nonlocal room
        if isinstance(value, dict | list | tuple):
            room -= len(value) + 1
            if depth > limits.VALUE_NESTING or room < 0:
                raise StepError("the record is too large, or nested too deeply")
            if isinstance(value, dict):
                return {str(k): v if type(v) in _SCALARS else copy(v, depth + 1) for k, v in value.items()}
            return [item if type(item) in _SCALARS else copy(item, depth + 1) for item in value]
        if isinstance(value, float | Decimal):
            return float(value) if math.isfinite(value) else None
        if isinstance(value, int | str):
            return int(value) if isinstance(value, int) else str(value)
        if isinstance(value, date):
            return value.isoformat()
        raise StepError(f"a record can't hold a {type(value).__name__}")

    copied: dict[str, Any] = copy(record, 0)
    return copied


def copy_json(value: Any) -> Any:
    """A script may change what it is given, and a page's JSON is shared with other templates."""
    return copy_record({"": value})[""] if isinstance(value, dict | list) else value


def as_text(value: Any) -> str:
    """Text as it is; any other value as JSON spells it."""
    return str(value) if isinstance(value, str) else json_text(value)


def well_formed(text: str) -> str:
    """The text with halves of surrogate pairs, which no encoding can hold, replaced."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def storable(text: str) -> str:
    """The text as any database takes it."""
    return well_formed(text).replace("\0", "\ufffd")


def json_bytes(value: Any, sort: bool = False) -> bytes:
    encode = _encode_sorted if sort else _encode
    try:
        return encode(value)
    except UnicodeEncodeError:
        return encode(json.loads(well_formed(json.dumps(value, ensure_ascii=False))))


def json_text(value: Any) -> str:
    return json_bytes(value).decode()


def time_text(seconds: float) -> str:
    """As in `_fetched_at`."""
    return _whole_time_text(math.floor(seconds))


@lru_cache(maxsize=4)
def _whole_time_text(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
