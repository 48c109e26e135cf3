"""Rows of facts, such as a product's specification. They look alike, but each is a field of its own."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from turbohtml import Element

from webjig.authoring.learn.fields.labels import is_label
from webjig.authoring.learn.fields.selectors import xpath_literal
from webjig.authoring.learn.fields.trial_page import Spec
from webjig.authoring.learn.markup import ANY_HEADING, children_of, elements_above, names_of, stable_classes
from webjig.page.text import text_of

_INLINE = re.compile(r"((?:[^\W\d][^:：]{0,39})[:：])(?!//)\s*\S")
_FACT_NAMES = re.compile(r"spec|attribut|propert|fact|param|characteristic|label|\bkey\b|\bterm\b")
_LONGEST_LABEL, _LONGEST_VALUE = 60, 200


@dataclass(frozen=True)
class Fact:
    label: str
    value: str
    row: Element  # the element that its like stand beside
    source: Spec  # reads the value by its label, from the whole page
    is_marked: bool  # the markup or a colon says that this is a label

    def source_within(self, item: Element | None) -> Spec:
        return self.source | {"xpath": "." * (item is not None) + self.source["xpath"]}


def fact_at(element: Element, items: Collection[Element], is_one_record: bool) -> Fact | None:
    """`items` are the list's, which are no facts. With `is_one_record`, no list is looked for around it."""
    fact = _labelled(element)
    if fact is None or fact.row in items or not isinstance(fact.row.parent, Element):
        return None
    rows = [each for each in children_of(fact.row.parent) if each.tag == fact.row.tag and each.text.strip()]
    facts = [own for row in rows if (own := _labelled(row) or _labelled(_last_part(row)))]
    is_flat = _labelled(fact.row) is not None and "regex" not in fact.source  # labels are among the rows
    if len(facts) < max(2, len(rows) // 2 if is_flat else 0.7 * len(rows)):
        return None
    if len({own.label for own in facts}) < len(facts):
        return None
    is_named = any(_FACT_NAMES.search(names_of(each)) for each in (fact.row, *elements_above(fact.row)[:3]))
    shapes = {re.sub(r"\d[\d.,]*", "0", own.value) if re.search(r"\d", own.value) else "" for own in facts}
    is_uniform = len(shapes) == 1 and not is_named  # such as names with their prices
    return fact if is_one_record or not is_uniform or (fact.is_marked and "" in shapes) else None


def _last_part(row: Element) -> Element:
    return next((child for child in reversed(children_of(row)) if child.text.strip()), row)


def _spaced(element: Element) -> str:
    """As XPath's normalize-space() has it."""
    return re.sub("[ \t\r\n]+", " ", element.text).strip(" ")


def _labelled(element: Element) -> Fact | None:
    value = text_of(element)
    if not value or len(value) > _LONGEST_VALUE:
        return None
    for holder in (element, *elements_above(element)[:3]):
        if text_of(holder) != value:
            break
        earlier = (node for node in holder.previous_siblings if isinstance(node, Element))
        label = next((each for each in earlier if each.text.strip()), None)
        if label and (fact := _beside_label(holder, label)):
            return fact
    inline = _INLINE.match(_spaced(element))
    if inline and not element.closest("a[href]") and (literal := xpath_literal(inline[1])):
        path = f"//{element.tag}[starts-with(normalize-space(), {literal})]"
        source = {"xpath": path, "regex": r"[:：]\s*(.*)"}
        return Fact(inline[1][:-1], _spaced(element)[inline.end(1) :].strip(), element, source, True)
    return None


def _beside_label(holder: Element, label: Element) -> Fact | None:
    text, parent = _spaced(label), holder.parent
    if not isinstance(parent, Element) or len(text) > _LONGEST_LABEL or not re.search(r"[^\W\d]", text):
        return None
    is_title = label.matches(f"a, {ANY_HEADING}") or label.select_one(f"a[href], {ANY_HEADING}")
    if is_title or _INLINE.match(text) or not (literal := xpath_literal(text)):
        return None
    is_pair = sum(bool(child.text.strip()) for child in children_of(parent)) == 2
    is_unlike = (label.tag, stable_classes(label)) != (holder.tag, stable_classes(holder))
    if not is_pair and not (is_unlike and holder.tag != "dt" and _alternates(parent, label, holder)):
        return None
    source = {"xpath": f"//{label.tag}[normalize-space()={literal}]/following-sibling::{holder.tag}[1]"}
    return Fact(text.rstrip(":： "), text_of(holder), parent if is_pair else holder, source, is_label(label))


def _alternates(parent: Element, label: Element, holder: Element) -> bool:
    """Whether the parent has label, value, label, value, as a grid does."""
    kinds = [(each.tag, stable_classes(each)) for each in children_of(parent)]
    pair = [(each.tag, stable_classes(each)) for each in (label, holder)]
    return kinds == pair * (len(kinds) // 2)
