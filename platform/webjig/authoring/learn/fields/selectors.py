"""The selectors that could name an element, each with a cost: the likelier to hold on other pages, the lower."""

import re
from collections.abc import Iterator
from itertools import combinations, takewhile

from turbohtml import Element

from webjig.authoring.learn.fields.trial_page import Spec
from webjig.authoring.learn.lists.row_spans import spanned_cells
from webjig.authoring.learn.markup import (
    CSS_NAME,
    HEADINGS,
    children_of,
    classes_of,
    contains,
    elements_above,
    icon_of,
    meaningful_classes,
    name_kind,
)

Query = tuple[float, Spec]
BY_POSITION = 5.5  # the least that a query costs which counts elements
_CLASS_COSTS = {"meaningful": 2.0, "presentational": 4.4, "hashed": 5.2, "state": 8.0, "numbered": 12.0}
_ATTRIBUTE_COSTS = {"itemprop": 0.6, "property": 1.5, "name": 1.8, "rel": 2.0, "accesskey": 2.2, "role": 3.0}
_ATTRIBUTE_COSTS |= {"aria-label": 4.0}
_ATTRIBUTE_COSTS |= dict.fromkeys(
    ("data-testid", "data-test", "data-qa", "data-cy", "data-field", "data-label", "data-title", "headers"),
    1.2,
)
_TAG_COSTS = {"h1": 1.6, "h2": 3.5, "h3": 3.5} | dict.fromkeys(
    ("title", "main", "article", "time", "address"), 3.0
)
_TAG_COSTS |= dict.fromkeys(("del", "s", "h4", "h5", "img", "li"), 3.8)
# The part of a generated name that its author chose: Card_title__3xYz, recipe-4711-name.
_AUTHORED = re.compile(r"([A-Za-z]{3,}(?:[-_]{1,2}[A-Za-z]{3,})+)(?:__|-sc-|--?)[\w-]{5,10}")


def own_selectors(element: Element) -> list[tuple[float, str]]:
    """CSS that speaks of this element alone, the cheapest first."""
    if not CSS_NAME.fullmatch(tag := element.tag):
        return [(6.0, "*")]
    found = [(_TAG_COSTS.get(tag, 4.5), tag)]
    if CSS_NAME.fullmatch(name := element.attr("id") or ""):
        found.append((1.0 if name_kind(name) == "meaningful" else 12.0, f"#{name}"))
        if name_kind(name) != "meaningful":
            parts = re.split(r"\d+", name)
            ends = (("^", parts[0]), ("$", parts[-1]), ("*", max(parts, key=len)))
            found += [(4.4, f"{tag}[id{how}='{part}']") for how, part in ends if 4 < len(part) < len(name)]
    for attribute in element.attrs:
        cost, value = _ATTRIBUTE_COSTS.get(attribute), element.attr(attribute) or ""
        if cost and re.fullmatch(r"[\w :./-]{1,60}", value):
            is_generated = name_kind(value) in ("numbered", "hashed")
            found.append((cost + 8 * is_generated, f"{tag * (cost > 1.2)}[{attribute}='{value}']"))
    classes = sorted(classes_of(element), key=lambda name: _CLASS_COSTS[name_kind(name)])[:6]
    for name in classes:
        cost = _CLASS_COSTS[name_kind(name)]
        found += [(cost, f".{name}"), (cost + 0.1, f"{tag}.{name}")]
        if cost >= 5 and (authored := _AUTHORED.fullmatch(name)):
            found.append((2.8, f"[class*='{authored[1]}']"))
    if folder := tag == "a" and re.search(
        r"(?<!/)/[a-z]{3,12}/(?=(?:\d+/)?[^/]+/?$)", element.attr("href") or ""
    ):
        found.append((4.6, f"a[href*='{folder[0]}']"))
    return sorted(found)


def kind_selector(element: Element) -> str:
    """CSS for the element and its like."""
    return next(css for _, css in own_selectors(element) if not css.startswith("#"))


def _narrower_selectors(element: Element) -> Iterator[tuple[float, str]]:
    """For an element that no one class tells from those around it."""
    classes = [name for name in classes_of(element) if _CLASS_COSTS[name_kind(name)] < 6][:5]
    for pair in combinations(classes, 2):
        yield max(_CLASS_COSTS[name_kind(name)] for name in pair) + 0.6, "." + ".".join(pair)
    if CSS_NAME.fullmatch(element.tag) and re.fullmatch(
        r"[\w :/.\[\]-]{0,80}", written := element.attr("class") or ""
    ):
        is_stable = all(name_kind(name) not in ("numbered", "state") for name in written.split())
        yield (
            5.3 + 6 * (not is_stable),
            element.tag + (f"[class='{written}']" if written else ":not([class])"),
        )


def queries_for(element: Element, item: Element | None) -> Iterator[Query]:
    """From the page, or from a loop's item."""
    if element is item:
        yield 2.0, {"xpath": "."}
    elif item is not None and not contains(item, element):
        yield from _after_item(element, item)
        yield from _before_item(element, item)
    else:
        yield from _from_above(element, item)
        if item and spanned_cells(item):
            yield _in_spanned_row(element, item)


def _in_spanned_row(element: Element, row: Element) -> Query:
    """Counted from the right, in the nearest row that has so many cells: it is the first columns that span."""
    cell, *below = [*reversed(elements_above(element, row)), element]
    after = children_of(row)[::-1].index(cell)
    nearest = f"(./preceding-sibling::tr | .)[count(*) > {after}][last()]"
    return 3.0, {"xpath": f"{nearest}/*[last() - {after}]{xpath_down(below)}"}


def _from_above(element: Element, item: Element | None) -> Iterator[Query]:
    own, above = own_selectors(element), elements_above(element, item)
    yield from ((cost, {"css": css}) for cost, css in (*own, *_narrower_selectors(element)))
    for holder in (element, *above[:1]):
        if icon := icon_of(holder):
            yield 2.2, {"css": f"{holder.tag}:has(> .{icon})" + f" > {element.tag}" * (holder is not element)}
    last_steps = dict.fromkeys([*own[:3], next(pair for pair in own if pair[1] in (element.tag, "*"))])
    for distance, ancestor in enumerate(above[:8]):
        between = [*reversed(above[:distance]), element]
        anchors = [pair for pair in own_selectors(ancestor) if not pair[1].startswith(f"{ancestor.tag}.")]
        for anchor_cost, anchor in anchors[:3]:
            for cost, css in last_steps:
                both = max(cost, anchor_cost) if max(cost, anchor_cost) > 5 else (anchor_cost + cost) / 2
                yield both + 1.2 + 0.1 * distance, {"css": f"{anchor} {css}"}
            if distance < 4 and anchor_cost < 5.3:
                path = " > ".join([anchor, *(each.tag for each in between)])
                yield anchor_cost / 2 + 3.6 + 0.3 * distance, {"css": path}
                counted = " > ".join([anchor, *map(_css_step, between)])
                cost = anchor_cost / 2 + BY_POSITION + 0.3 * distance + 0.5 * counted.count(":nth")
                yield cost, {"css": counted}
                if _position(element) > 1 and not _has_later_sibling(element):
                    yield cost + 0.3, {"css": f"{path}:last-of-type"}
    steps = [*reversed(above), element]
    cost = BY_POSITION + 0.3 * len(above) + (-1 if item else 3)
    yield cost, {"xpath": "." * bool(item) + xpath_down(steps)}
    if item and steps[0].tag in ("td", "th") and len(steps) > 1:  # what a cell wraps its text in varies
        yield cost - 0.1, {"xpath": f".{xpath_down(steps[:1])}//{element.tag}"}


def _position(element: Element) -> int:
    return 1 + sum(
        isinstance(node, Element) and node.tag == element.tag for node in element.previous_siblings
    )


def _has_later_sibling(element: Element) -> bool:
    return any(isinstance(node, Element) and node.tag == element.tag for node in element.next_siblings)


def _css_step(element: Element) -> str:
    position = _position(element)
    return f"{element.tag}:nth-of-type({position})" if position > 1 else element.tag


def xpath_down(steps: list[Element]) -> str:
    return "".join(
        f"/{step.tag}[{_position(step)}]"
        if _position(step) > 1 or _has_later_sibling(step)
        else f"/{step.tag}"
        for step in steps
    )


def xpath_literal(text: str) -> str | None:
    return f"'{text}'" if "'" not in text else f'"{text}"' if '"' not in text else None


def _xpath_tests(element: Element) -> list[tuple[float, str]]:
    by_class = [
        (0.0, f"{element.tag}[contains(@class, '{name}')]") for name in meaningful_classes(element)[:2]
    ]
    return [*by_class, (0.3 if element.tag in HEADINGS else 1.0, element.tag)]


def _after_item(element: Element, item: Element) -> Iterator[Query]:
    """In a <dd> after its <dt>, a paragraph after its heading, or the second row of a pair."""
    lineage = [element, *elements_above(element)]
    depth = next((number for number, each in enumerate(lineage) if each.parent is item.parent), None)
    if depth is None or item not in lineage[depth].previous_siblings:
        return
    holder = lineage[depth]
    between = takewhile(lambda node: node is not item, holder.previous_siblings)
    passed = [holder, *(node for node in between if isinstance(node, Element))]
    start = "." + "".join(f"/following-sibling::*[1][self::{each.tag}]" for each in reversed(passed))
    yield 4.0 + 0.3 * depth, {"xpath": start + xpath_down(lineage[:depth][::-1])}
    for cost, test in _xpath_tests(element):
        yield 3.0 + 1.5 * cost, {"xpath": f"{start}//{test}" if depth else f"{start}[self::{test}]"}


def _before_item(element: Element, item: Element) -> Iterator[Query]:
    """In the heading of the item's group."""
    lineage = [element, *elements_above(element)]
    for level, own in enumerate([item, *elements_above(item)[:7]]):
        depth = next((number for number, each in enumerate(lineage) if each.parent is own.parent), None)
        if depth is None:
            continue
        holder, start = lineage[depth], "./" + "../" * level + "preceding-sibling::"
        if own in holder.next_siblings:
            below = xpath_down(lineage[:depth][::-1])
            for cost, test in _xpath_tests(holder):
                yield 3.0 + cost, {"xpath": f"{start}{test}[1]{below}"}
                for inner_cost, inner in _xpath_tests(element) if depth else ():
                    yield 3.2 + (cost + inner_cost) / 2, {"xpath": f"{start}{test}[.//{inner}][1]//{inner}"}
            if holder.tag == "tr":
                yield 3.9, {"xpath": f"{start}tr[count(*) = 1][1]{below}"}
            for cost, test in _xpath_tests(element):
                yield 4.5 + cost, {"xpath": f"./preceding::{test}[1]"}
        return
