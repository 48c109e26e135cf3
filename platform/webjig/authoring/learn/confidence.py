"""How far each learnt field can be trusted, judged by what it gave on the pages at hand."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from webjig.authoring.learn.draft import Draft, Record
from webjig.authoring.learn.fields.matching import agrees, dissimilarity, is_exact
from webjig.language.parsing.json_format import one_line
from webjig.language.records.values import is_empty, json_text

_BY_POSITION = re.compile(r":nth-of-type|:last-of-type|^/html|/(?!td|th)\w+\[\d+\]")


@dataclass(frozen=True)
class Confidence:
    level: Literal["high", "medium", "low"]
    reason: str

    def __str__(self) -> str:
        return f"{self.level} confidence; {self.reason}"


def confidence_of(draft: Draft, by_page: Sequence[list[Record]]) -> dict[str, Confidence]:
    found = {}
    for name, spec in draft.fields.items():
        if spec.get("expr", "").startswith("to_json([record["):  # a key, made of the other fields
            continue
        is_in_item = name in draft.item_fields
        values = [record[name] for own in by_page for record in (own if is_in_item else own[:1])]
        is_counted = bool(_BY_POSITION.search(spec.get("css") or spec.get("xpath") or ""))
        found[name] = _judge(values, "items" if is_in_item else "pages", is_counted, draft.rivals.get(name))
        if name in draft.doubts:
            found[name] = Confidence("low", draft.doubts[name])
    return found


def _judge(values: list[Any], unit: str, is_counted: bool, rival: Any) -> Confidence:
    filled = [value for value in values if not is_empty(value)]
    count = f"{len(filled)} of {len(values)} {unit} have it"
    if not filled:
        return Confidence("low", "it is empty wherever it was tried")
    if len(values) == 1:
        return Confidence(
            "low" if is_counted else "medium",
            "it was tried on one page only" + ", and goes by position" * is_counted,
        )
    usual = min(filled[:20], key=lambda own: sum(dissimilarity(own, other) for other in filled[:20]))
    odd = [value for value in filled if dissimilarity(value, usual) == 1]
    if odd:
        level: Literal["medium", "low"] = "low" if 10 * len(odd) > len(filled) else "medium"
        return Confidence(
            level, f"{json_text(odd[0]):.80} is unlike its other values, such as {json_text(usual):.80}"
        )
    if rival:
        return Confidence(
            "low", f"{one_line(rival)} gives the example too, and something else on the other pages"
        )
    if len(filled) < len(values):
        return Confidence("low" if 2 * len(filled) <= len(values) and unit == "pages" else "medium", count)
    if all(value == filled[0] for value in filled):
        return Confidence(
            "low" if unit == "pages" and len(values) > 2 else "medium",
            f"it is the same in all {len(values)} {unit}",
        )
    if is_counted and unit == "pages":
        return Confidence("medium", f"{count}, but it goes by position")
    return Confidence("high" if len(values) > 2 else "medium", count)


def example_notes(examples: Mapping[str, Any], records: list[Record]) -> Iterator[str]:
    """Wherever the template does not give its own examples exactly."""

    def as_given(name: str, record: Record) -> Any:
        is_split = isinstance(record.get(name), list) and isinstance(examples[name], str)
        return list(filter(None, re.split(r"\s*[,|;]\s*", examples[name]))) if is_split else examples[name]

    def agreement(record: Record) -> int:
        return sum(agrees(record.get(name), as_given(name, record)) for name in examples)

    record = max(records, key=agreement, default={})
    for name in examples:
        value, example = record.get(name), as_given(name, record)
        if not (agrees(value, example) and is_exact(value, example)):
            yield f"{name}: the template gives {json_text(value):.200}, and the example was {json_text(example):.200}"
