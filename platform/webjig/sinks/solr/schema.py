"""Solr's fields: their names, what they can hold without loss, and declaring them.

Left to guess, Solr stores 10.5 as 10 after a 10, and "01234" as 1234. So every field is declared
before it is used.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from webjig.sinks.contract import OWN_FIELDS
from webjig.sinks.solr.client import ANSWER_SECONDS, SolrClient, SolrReplyError
from webjig.sinks.solr.search_fields import KEYS, SORT_PREFIX, WORDS
from webjig.sinks.words import as_time

WHOLE_RECORD = "_webjig_record_"
ALL_TEXT = "_text_"
LONGEST_STRING_BYTES = 32766
# Solr 10 refuses every document once a core has 1,000 fields. Some room is left for other programs.
MOST_FIELDS = 900
KINDS = ("text", "string", "number", "integer", "boolean", "datetime")
_TYPE_PREFIX = "webjig_"
_CLASSES = {
    "text": "solr.SortableTextField",
    "string": "solr.StrField",
    "number": "solr.DoublePointField",
    "integer": "solr.LongPointField",
    "boolean": "solr.BoolField",
    "datetime": "solr.DatePointField",
    "tokens": "solr.TextField",
}
_KIND_OF_CLASS = {
    "Text": "text",
    "Str": "string",
    "Double": "number",
    "Float": "number",
    "Long": "integer",
    "Int": "integer",
    "Bool": "boolean",
    "Date": "datetime",
}
_KIND_OF_TYPE = {"url": "string", "image": "string", "json": "text"}
_OWN_KINDS = {
    "_version": "integer",
    "_revision": "integer",
    "_fetched_at": "datetime",
    "_gone_at": "datetime",
}
_SOLR_TIME = re.compile(r"[0-9-]{10}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,9})?Z")


@dataclass(frozen=True, slots=True)
class Field:
    kind: str  # one of KINDS, or "other"
    is_list: bool = False
    type_name: str = _TYPE_PREFIX
    bits: int = 64

    @classmethod
    def for_type(cls, model_type: str) -> "Field":
        item = model_type.removesuffix("[]")
        return cls(item if item in KINDS else _KIND_OF_TYPE.get(item, "text"), item != model_type)

    @classmethod
    def for_values(cls, values: list[Any], is_list: bool) -> "Field":
        """Whole numbers go in a field for any number, since the next may be 10.5."""
        for kind in ("boolean", "number", "integer", "datetime"):
            if all(map(cls(kind).holds, values)):
                return cls(kind, is_list)
        return cls("text", is_list)

    @property
    def is_ours(self) -> bool:
        return self.type_name.startswith(_TYPE_PREFIX)

    def holds(self, value: Any) -> bool:
        kind, given = self.kind, type(value)
        if kind == "text":
            return given is str or not self.is_ours
        if kind == "string":
            if given is not str:
                return not self.is_ours
            return len(value) * 4 <= LONGEST_STRING_BYTES or len(value.encode()) <= LONGEST_STRING_BYTES
        if kind == "number":
            return given is float or (given is int and abs(value) <= 2**53)
        if kind == "integer":
            is_whole = given is int or (given is float and value.is_integer())
            return is_whole and -(1 << self.bits - 1) <= value < 1 << self.bits - 1
        if kind == "datetime":
            return given is str and bool(_SOLR_TIME.fullmatch(value) and as_time(value))
        return given is bool or kind == "other"

    def serves_for(self, wanted: "Field") -> bool:
        alike = {"text": "string", "string": "text", "integer": "number"}.get(wanted.kind)
        return self.kind in (wanted.kind, alike, "other") and (self.is_list or not wanted.is_list)

    def __str__(self) -> str:
        name = self.kind if self.is_ours else self.type_name
        return f"{name} (a list)" if self.is_list else name


@lru_cache(maxsize=4096)
def solr_name(name: str) -> str:
    """The name itself, unless Solr reserves it or would change it. No two names give the same."""
    is_plain = re.fullmatch(r"_?[A-Za-z][A-Za-z0-9_.-]*", name) and "__" not in name
    if is_plain and name not in ("id", "score") and not (name[0] == name[-1] == "_"):
        return name
    return "f__" + re.sub(r"[^A-Za-z0-9]", lambda odd: "_" + odd[0].encode("utf-16-be").hex("_", 2), name)


def spare_name(name: str, kind: str) -> str:
    """Where a value goes that doesn't fit the field which webjig declared from earlier ones."""
    return f"{solr_name(name)}__{kind}"


def _field_type(kind: str) -> dict[str, Any]:
    if kind == "tokens":  # webjig has cut and folded them already
        return {
            "name": _TYPE_PREFIX + kind,
            "class": _CLASSES[kind],
            "analyzer": {"tokenizer": {"name": "whitespace"}},
        }
    definition = {
        "name": _TYPE_PREFIX + kind,
        "class": _CLASSES[kind],
        "docValues": True,
        "sortMissingLast": True,
    }
    if kind == "text":
        # Pairs of CJK characters keep 北京 from matching 南京的大人; single ones serve one-character queries.
        for analyzer, singles in (("indexAnalyzer", "true"), ("queryAnalyzer", "false")):
            filters = [{"name": "cjkWidth"}, {"name": "lowercase"}, {"name": "asciiFolding"}]
            filters.append({"name": "cjkBigram", "outputUnigrams": singles})
            definition[analyzer] = {"tokenizer": {"name": "standard"}, "filters": filters}
        definition |= {"positionIncrementGap": "100", "maxCharsForDocValues": "256"}
    return definition


def _definition(name: str, field: Field) -> dict[str, Any]:
    definition = {"name": name, "type": _TYPE_PREFIX + field.kind, "multiValued": field.is_list}
    if name in (ALL_TEXT, WORDS, WHOLE_RECORD):
        return definition | {
            "stored": name == WHOLE_RECORD,
            "indexed": name != WHOLE_RECORD,
            "docValues": False,
        }
    if name == KEYS or name.startswith(SORT_PREFIX):
        return definition | {"stored": False, "indexed": name == KEYS, "useDocValuesAsStored": False}
    return definition | {"stored": True, "indexed": True}


_OF_EVERY_RECORD = {
    **{name: Field(_OWN_KINDS.get(name, "string")) for name in OWN_FIELDS},
    ALL_TEXT: Field("text", True),
    WHOLE_RECORD: Field("string"),
    WORDS: Field("tokens"),
    KEYS: Field("string", True),
}


class SolrSchema:
    def __init__(self, client: SolrClient, seconds: float = ANSWER_SECONDS) -> None:
        self._client = client
        self._load(seconds)

    def _load(self, seconds: float = ANSWER_SECONDS) -> None:
        schema = self._client.call(f"{self._client.url}/schema", seconds=seconds)["schema"]
        self._types = {definition["name"]: definition for definition in schema["fieldTypes"]}
        self.fields: dict[str, Field] = {}
        for definition in schema["fields"]:
            merged = self._types[definition["type"]] | definition
            found = re.search(rf"({'|'.join(_KIND_OF_CLASS)})(Point)?Field$", merged["class"])
            kind, bits = (
                (_KIND_OF_CLASS[found[1]], 32 if found[1] == "Int" else 64) if found else ("other", 64)
            )
            self.fields[merged["name"]] = Field(kind, bool(merged.get("multiValued")), merged["type"], bits)

    def declare(self, wanted: Mapping[str, Field]) -> list[str]:
        """Adds the missing ones that there is room for, with the fields of every record, and gives their names."""
        wanted = {**_OF_EVERY_RECORD, **wanted}
        while missing := self._missing(wanted):
            commands = {
                "add-field-type": [_field_type(k) for k in _CLASSES if _TYPE_PREFIX + k not in self._types],
                "replace-field": [_definition(ALL_TEXT, wanted[ALL_TEXT])] if self._is_untouched() else [],
                "add-field": [_definition(name, wanted[name]) for name in missing],
            }
            before = len(self.fields)
            try:
                self._client.call(f"{self._client.url}/schema", body={k: v for k, v in commands.items() if v})
            except SolrReplyError:
                # A field that another process has just added fails the whole request.
                self._load()
                if len(self.fields) == before:
                    raise
            else:
                self._load()
                return missing
        return []

    def _missing(self, wanted: Mapping[str, Field]) -> list[str]:
        missing = [name for name in wanted if name not in self.fields]
        needed = [name for name in missing if name in _OF_EVERY_RECORD]
        return missing[: max(len(needed), MOST_FIELDS - len(self.fields))]

    def _is_untouched(self) -> bool:
        """Whether the default search field may still get an analyzer that knows CJK."""
        present = self.fields.get(ALL_TEXT)
        if WHOLE_RECORD in self.fields or not present or present.type_name != "text_general":
            return False
        return not self._client.pysolr.search("*:*", rows=0).hits
