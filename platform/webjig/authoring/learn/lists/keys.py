"""Choosing the fields that identify a record."""

import re
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

from webjig.language.records.values import is_empty

Record = Mapping[str, Any]
KEY_NAME = re.compile(r"(?i)sku|id|uuid|isbn|gtin|url")
_CHANGING = re.compile(
    r"(?i)price|cost|stock|count|views|replies|comments|points|score|rating|votes|status|state|updated|last|rank"
    r"|availab|quantity|position|^number$"
)


def is_unique(names: Sequence[str], records: Sequence[Record]) -> bool:
    """Records that are equal in every field are one."""
    distinct = {str(record): record for record in records}.values()
    if any(is_empty(record.get(name)) for record in distinct for name in names):
        return False
    return len({str([record[name] for name in names]) for record in distinct}) == len(distinct)


def lasting_fields(names: Sequence[str], records: Sequence[Record]) -> list[str]:
    """Those whose value is unlikely to change for one item, the likeliest identifier first."""

    def rank(name: str) -> int:
        if KEY_NAME.fullmatch(name):
            return 1 if name == "url" else 0
        is_identifier = re.search(r"(?i)(?:^|_)(?:id|no|number|code|ref|slug|key)$", name)
        is_number = any(type(record.get(name)) in (int, float) for record in records)
        return 2 if is_identifier else 3 if name in ("title", "name") else 4 + is_number

    def is_lasting(name: str) -> bool:
        values = [record.get(name) for record in records]
        is_position = values[:3] == [1, 2, 3][: len(values)] and not KEY_NAME.fullmatch(name)
        is_scalar = not any(isinstance(value, list | dict | float | bool) for value in values)
        return is_scalar and not is_position and not _CHANGING.search(name)

    return sorted(filter(is_lasting, names), key=rank)


def choose_key(names: Sequence[str], records: Sequence[Record]) -> list[str] | None:
    """The fewest fields that every record has and no two share. Changing ones are a last resort."""
    lasting = lasting_fields(names, records)[:8]
    for pool in (lasting, [*lasting, *(name for name in names if name not in lasting)][:12]):
        for size in (1, 2, 3, len(pool)):
            if key := next(
                (own for own in combinations(pool, size) if own and is_unique(own, records)), None
            ):
                return list(key)
    return None
