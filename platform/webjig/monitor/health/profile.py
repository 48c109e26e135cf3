"""Profiles: what a sample of a template's records is like."""

import heapq
import re
from collections import defaultdict
from collections.abc import Iterable
from statistics import median
from typing import Any

import msgspec

from webjig.language.records.values import is_empty

MOST_SAMPLED = 1000
EXAMPLES = 3
_TEXT_KINDS = re.compile(
    r"(?P<date>\d{4}-\d\d-\d\d(?:[T ].{0,25})?)"
    r"|(?P<url>(?:https?:|\.\.)?/\S*)"
    r"|(?P<amount>[^\w]{0,3}\d[\d\s.,]*\D{0,4})"
    r"|(?P<code>(?=\S{0,39}\d)\S{1,40})"
)
_OTHER_KINDS = {bool: "boolean", list: "list", dict: "object"}
_WORD = re.compile(r"\w+")


class FieldProfile(msgspec.Struct):
    """Counts over the sample. Kinds, lengths and sameness are those of the records that were not rejected."""

    filled: int = 0
    kinds: dict[str, int] = {}
    length: float = 0  # the median, of texts
    distinct: int = 0
    compared: int = 0  # texts that the record had in the last healthy pass too
    replaced: int = 0  # those of them that have few words in common with that one


class Profile(msgspec.Struct):
    revision: int
    declared: list[str]  # the fields that the template sets
    pages: int
    records: int
    rejects: int
    sampled: int = 0  # of the records and the rejects
    fields: dict[str, FieldProfile] = {}
    model: str | None = None  # a digest of the template's model; None in profiles of earlier releases

    def has_other_definition(self, earlier: "Profile") -> bool:
        """Whether the template or its model was edited between the two."""
        return self.revision != earlier.revision or earlier.model not in (None, self.model)


Examples = dict[tuple[str, str], list[str]]  # URLs, by field and by what is the case there


def kind_of(value: Any) -> str:
    if isinstance(value, str):
        match = _TEXT_KINDS.fullmatch(value) if len(value) < 300 else None
        return str(match.lastgroup) if match else "text"
    return _OTHER_KINDS.get(type(value), "number")


class RecordSample:
    """Counts numbers, and keeps a scattered choice of them, since every nth record of a list may be of one sort."""

    def __init__(self) -> None:
        self.count = 0
        self._heap: list[tuple[int, int]] = []

    def add(self, number: int) -> None:
        self.count += 1
        entry = (number * 0x9E3779B97F4A7C15 % 2**64, number)
        if len(self._heap) < MOST_SAMPLED:
            heapq.heappush(self._heap, entry)
        elif entry > self._heap[0]:
            heapq.heapreplace(self._heap, entry)

    def merge(self, other: "RecordSample") -> None:
        for number in other.numbers():
            self.add(number)
        self.count += other.count - len(other.numbers())

    def numbers(self, share: float = 1.0) -> list[int]:
        """About that share of all that were added, or as many as are kept."""
        return sorted({number for _, number in heapq.nlargest(max(1, round(share * self.count)), self._heap)})


def combined(profiles: Iterable[Profile]) -> Profile:
    """The profiles of a template's sites, as one."""
    whole = Profile(0, [], 0, 0, 0)
    for profile in profiles:
        if profile.revision >= whole.revision:
            whole.revision, whole.declared = profile.revision, profile.declared
        for count in ("pages", "records", "rejects", "sampled"):
            setattr(whole, count, getattr(whole, count) + getattr(profile, count))
        for name, field in profile.fields.items():
            own = whole.fields.setdefault(name, FieldProfile())
            own.filled += field.filled
            own.kinds = {
                kind: own.kinds.get(kind, 0) + field.kinds.get(kind, 0) for kind in own.kinds | field.kinds
            }
    return whole


def _have_little_in_common(one: str, other: str) -> bool:
    own, theirs = set(_WORD.findall(one)), set(_WORD.findall(other))
    return len(own & theirs) < 0.45 * len(own | theirs)


class ProfileBuilder:
    """Fills in the fields of a profile, a record at a time."""

    def __init__(self, profile: Profile, volatile: frozenset[str]) -> None:
        self._profile, self._volatile = profile, volatile
        self.examples: Examples = defaultdict(list)
        self._values: dict[str, list[tuple[int, int | None]]] = defaultdict(list)  # a hash and a length
        self._filled_on: list[tuple[str, set[str]]] = []

    def add(self, url: str, fields: dict[str, Any], before: dict[str, Any] | None) -> None:
        """`before` is None for a reject, whose text has not been converted."""
        self._profile.sampled += 1
        self._filled_on.append((url, filled := set()))
        for name, value in fields.items():
            field = self._profile.fields.get(name) or self._profile.fields.setdefault(name, FieldProfile())
            if is_empty(value):
                continue
            field.filled += 1
            filled.add(name)
            if before is None:
                continue
            self._values[name].append((hash(str(value)), len(value) if isinstance(value, str) else None))
            kind = kind_of(value)
            field.kinds[kind] = field.kinds.get(kind, 0) + 1
            self._note(name, kind, url)
            if (
                kind in ("text", "code")
                and isinstance(old := before.get(name), str)
                and old
                and name not in self._volatile
            ):
                field.compared += 1
                if old != value and _have_little_in_common(old, value):
                    field.replaced += 1
                    self._note(name, "replaced", url)

    def _note(self, field: str, case: str, url: str) -> None:
        if len(urls := self.examples[field, case]) < EXAMPLES and url not in urls:
            urls.append(url)

    def finish(self) -> None:
        for name, values in self._values.items():
            field = self._profile.fields[name]
            field.distinct = len({digest for digest, _ in values})
            field.length = median([length for _, length in values if length is not None] or [0])
        for url, filled in self._filled_on:
            self._note("", "any", url)
            for name in self._profile.fields.keys() - filled:
                self._note(name, "empty", url)
