"""A search reduced to the few conditions that an index has to answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from webjig.sinks.search.keys import AFTER_ALL, AFTER_VALUE


@dataclass(frozen=True)
class Phrase:
    """Words in a row, in one field or in any. With no words: the field has a value."""

    field: str | None
    words: tuple[str, ...]
    is_prefix: bool = False  # the last word is only the start of one


@dataclass(frozen=True)
class KeyRange:
    """The field has a key from `low` up to, but not including, `high`."""

    field: str
    low: str = ""
    high: str = AFTER_ALL

    @classmethod
    def of_kind(cls, field: str, kind: str) -> "KeyRange":
        return cls(field, kind, kind + AFTER_ALL)

    @classmethod
    def at(cls, field: str, position: str) -> "KeyRange":
        return cls(field, position, position + AFTER_VALUE)

    @classmethod
    def of_key(cls, field: str, key: str) -> "KeyRange":
        return cls(field, key, key + "!")


@dataclass(frozen=True)
class OwnRange:
    """One of the keys that every record has, such as `_url`, is in a range. Its values are compared as they are."""

    field: str
    low: str | float | None = None
    high: str | float | None = None
    includes_low: bool = True
    includes_high: bool = True


@dataclass(frozen=True)
class OwnPrefix:
    field: str
    start: str


@dataclass(frozen=True)
class AllOf:
    parts: tuple["Condition", ...]


@dataclass(frozen=True)
class AnyOf:
    parts: tuple["Condition", ...]


@dataclass(frozen=True)
class NoneOf:
    part: "Condition"


Condition = Phrase | KeyRange | OwnRange | OwnPrefix | AllOf | AnyOf | NoneOf
NEVER = AnyOf(())
FACET_VALUES = 20


@dataclass(frozen=True)
class SearchPlan:
    query: Condition
    filter: Condition  # narrows the hits, with no say in their order
    sort: Sequence[tuple[str, bool]]  # a field, and whether it descends
    facets: Sequence[str]
    limit: int | None
    offset: int


@dataclass(frozen=True)
class Found:
    total: int
    facets: dict[str, dict[Any, int]]
    records: Iterator[dict[str, Any]]


class SearchIndex(Protocol):
    def field_names(self) -> list[str]:
        """Of all fields that records have had."""

    def samples(self, spans: Sequence[KeyRange], count: int) -> list[list[dict[str, Any]]]:
        """For each range, up to `count` of the records that have a key in it."""

    def words_starting(self, start: str) -> list[str]:
        """The indexed words that start so."""

    def find(self, plan: SearchPlan) -> Found:
        """The facets count keys, except those of a record's own keys, which count values."""
