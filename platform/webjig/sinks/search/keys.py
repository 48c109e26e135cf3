"""Each value of a field as a key: a string whose order is the order of the values.

Ranges, sorting, facets and exact filters all work on keys. A key starts with a letter for its kind. That of a text
or a time ends with a checksum, so that two values which sort alike ("York" and "york") still have two keys.
"""

import re
import struct
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any
from zlib import crc32

from webjig.sinks.words import as_time, folded, shortened, split_folded

# In the order in which a field of mixed values is sorted.
NUMBER, TIME, BOOLEAN, TEXT = KINDS = ("a", "b", "c", "d")
SORTED_CHARACTERS = 128
AFTER_VALUE = '"'  # sorts after the "!" before a checksum, and before any longer text
AFTER_ALL = "\U0010ffff"

_SORTED_WORDS = SORTED_CHARACTERS // 2
_USUALLY_ENOUGH = SORTED_CHARACTERS + 32  # with the punctuation
_DIGITS = re.compile("([0-9][0-9]*)")  # searched much faster than with +
_DOUBLE, _BITS = struct.Struct(">d"), struct.Struct(">Q")
_SIGN = 1 << 63
_LARGEST = 1e308
_REVERSED = dict(zip(KINDS, reversed(KINDS), strict=True))


def _sortable(number: float) -> str:
    bits = _BITS.unpack(_DOUBLE.pack(max(-_LARGEST, min(number, _LARGEST)) + 0.0))[0]
    return f"{bits ^ (2 * _SIGN - 1 if bits & _SIGN else _SIGN):016x}"


def number_position(number: float) -> str:
    """A position is how the keys of all values that sort alike begin."""
    return NUMBER + _sortable(number)


def time_position(moment: datetime) -> str:
    return TIME + _sortable(moment.timestamp())


@lru_cache(maxsize=4096)
def _counted(digits: str) -> str:
    """Behind their count, digits sort by their value: "item 2" comes before "item 10"."""
    number = digits.lstrip("0")
    return f"{min(len(number), 99):02}{number}"


def text_position(folded_text: str) -> str:
    """Case, accents and punctuation don't count."""
    found = shortened(split_folded(folded_text[:_USUALLY_ENOUGH]))
    is_enough = len(found) > _SORTED_WORDS or len("#".join(found)) >= SORTED_CHARACTERS
    if not is_enough and len(folded_text) > _USUALLY_ENOUGH:
        found = shortened(split_folded(folded_text))
    parts = _DIGITS.split("#".join(found[:_SORTED_WORDS])[:SORTED_CHARACTERS])
    if len(parts) > 1:
        parts[1::2] = map(_counted, parts[1::2])
    return TEXT + "".join(parts)


def key_of(value: Any, folded_text: str | None = None) -> str:
    """For a string, a number or a boolean. A caller that has folded the string can save the work."""
    if type(value) is str:
        checksum = crc32(value.encode("utf-8", "replace"))
        if value[4:5] == "-" and (moment := as_time(value)):
            return f"{time_position(moment)}!{checksum:08x}"
        position = text_position(folded(value) if folded_text is None else folded_text)
        return f"{position}{'!' if value.isascii() else '!~'}{checksum:08x}"  # "cote" before "côte"
    if type(value) is bool:
        return f"{BOOLEAN}{value:d}"
    if type(value) is int and abs(value) > 2**53 and (abs(value) > _LARGEST or float(value) != value):
        return f"{number_position(value)}!{str(value)[-40:]}"
    return number_position(value)


def sort_keys(keys: Sequence[str]) -> tuple[str, str]:
    """What a record is sorted by, ascending and descending. The kinds keep their order in both directions."""
    least = min(keys)
    greatest = max(key for key in keys if key[0] == least[0]) if len(keys) > 1 else least
    return least, _REVERSED[least[0]] + greatest[1:]
