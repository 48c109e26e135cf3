"""Repeated items: which elements are alike, how far each extends, and the selector of their loop."""

import re
from collections.abc import Sequence
from itertools import islice
from math import ceil

from turbohtml import Element

from webjig.authoring.learn.fields.labels import label_queries
from webjig.authoring.learn.fields.priors import page_words, query_cost
from webjig.authoring.learn.fields.selectors import Query, own_selectors, queries_for, xpath_literal
from webjig.authoring.learn.fields.trial_page import Spec, TrialPage
from webjig.authoring.learn.lists.row_spans import spanned_cells
from webjig.authoring.learn.markup import (
    HEADINGS,
    children_of,
    elements_above,
    is_formatting,
    is_header_row,
    meaningful_classes,
    stable_classes,
    structural_children,
)

NEVER_ITEMS = ("html", "body", "head", "meta", "th", "dd", "option", "br", "script", "style", "svg", "thead")
_CLASS_OPTIONAL = ("li", "tr", "tbody", "ul", "ol", "table", "p", "dt", "dd", "td", "a", "article", *HEADINGS)
_HEADING_CLASS = re.compile(r"(?i)(?:\w+[-_])?(?:head(?:er|ing|line)?|title)")
_LONGEST_EXTENT = 6


def has_like_classes(one: Element, other: Element) -> bool:
    if one.tag != other.tag:
        return False
    own, theirs = stable_classes(one), stable_classes(other)
    if own == theirs or one.tag == "article":
        return True
    if not own or not theirs:
        return one.tag in _CLASS_OPTIONAL
    named = set(meaningful_classes(one)), set(meaningful_classes(other))
    if all(named):
        own, theirs = frozenset(named[0]), frozenset(named[1])
    return 2 * len(own & theirs) >= min(len(own), len(theirs))


def is_like(one: Element, other: Element) -> bool:
    if one.tag != other.tag:
        return False
    own, theirs = ([child.tag for child in structural_children(each)] for each in (one, other))
    if one.tag == "tr":
        own, theirs = (
            [cell.tag for cell in spanned_cells(row) or ()] or tags
            for row, tags in ((one, own), (other, theirs))
        )
        named = [
            {name for cell in children_of(row) for name in meaningful_classes(cell)} for row in (one, other)
        ]
        if all(named) and named[0].isdisjoint(named[1]) and stable_classes(one) != stable_classes(other):
            return False
        if is_header_row(one) != is_header_row(other) or abs(len(own) - len(theirs)) > (
            min(len(own), len(theirs)) > 3
        ):
            return False
        if stable_classes(one) != stable_classes(other) and _is_caption_row(one) != _is_caption_row(other):
            return False
        if len(own) != len(theirs) and _has_header(one) != _has_header(other):  # a legend over the table
            return False
        return len(own) > 1 or has_like_classes(one, other)
    if not has_like_classes(one, other):
        return False
    if not own or not theirs:
        return own == theirs or (one.tag in ("li", "td", "dt") and len(own + theirs) < 2)
    return 2 * len(set(own) & set(theirs)) >= min(len(set(own)), len(set(theirs)))


def _is_caption_row(row: Element) -> bool:
    """Whether it has plain words in its first cell, and its other cells are empty."""
    cells = children_of(row)
    return (
        len(cells) > 2 and not any(cell.text.strip() for cell in cells[1:]) and not row.select_one("a[href]")
    )


def _has_header(row: Element) -> bool:
    table = row.closest("table")
    first = table.select_one("tr") if table else None
    return first is not None and is_header_row(first)


def items_like(item: Element) -> list[Element]:
    """With itself, in the page's order. Cousins count where the ancestors are alike, as in groups or a grid."""
    lineage = [item, *(each for each in elements_above(item) if not is_formatting(each))]
    level = [lineage.pop()]
    for model in reversed(lineage):
        test = is_like if model is item or model.tag == "tr" else has_like_classes
        level = [
            child
            for parent in level
            for child in structural_children(parent)
            if child is model or test(model, child)
        ]
    return level if item in level else [item]


def _is_same_row(one: Element, other: Element) -> bool:
    return one.tag == other.tag and stable_classes(one) == stable_classes(other) and is_like(one, other)


def _divider_of(items: Sequence[Element]) -> Element | None:
    """A kind of row that comes before the first item and not after the last, so it heads the items after it."""
    if not items or items[0].tag != "tr":
        return None
    before = next((node for node in items[0].previous_siblings if isinstance(node, Element)), None)
    after = islice((node for node in items[-1].next_siblings if isinstance(node, Element)), _LONGEST_EXTENT)
    return before if before and not any(_is_same_row(before, row) for row in after) else None


class Items:
    """Like elements. An item may go on in the siblings after it: a <dt>'s <dd>, a heading's text, a second row."""

    def __init__(self, elements: Sequence[Element]) -> None:
        self.elements = list(elements)
        self._members = set(elements)
        self._divider = _divider_of(self.elements)
        sample = self.elements[:: ceil(len(self.elements) / 40) or 1]
        counts = sorted(len(self._followers(each, _LONGEST_EXTENT)) for each in sample[:-1] or sample)
        self._reach = counts[-1] if counts and counts[len(counts) // 3] else 0

    def _followers(self, item: Element, most: int) -> list[Element]:
        found = []
        for node in islice((node for node in item.next_siblings if isinstance(node, Element)), most):
            if node in self._members or (node.tag in HEADINGS and item.tag not in HEADINGS):
                break
            if self._divider and _is_same_row(self._divider, node):
                break
            found.append(node)
        return found

    def extent(self, item: Element) -> list[Element]:
        return [item, *self._followers(item, self._reach)] if self._reach else [item]

    def record_extent(self, item: Element) -> list[Element]:
        """With no example to say otherwise, only these kinds of element go on in their siblings."""
        is_heading = item.tag == "div" and _HEADING_CLASS.fullmatch(item.attr("class") or "")
        return self.extent(item) if is_heading or item.tag in ("dt", "tr", *HEADINGS) else [item]

    def holding(self, element: Element) -> Element | None:
        for holder in (element, *elements_above(element)):
            before = (node for node in holder.previous_siblings if isinstance(node, Element))
            for item in (holder, *islice(before, self._reach)):
                if item in self._members and holder in self.extent(item):
                    return item
        return None


def signature(extent: Sequence[Element]) -> set[tuple[str, str]]:
    """The kinds of element in an item."""
    inner = (each for own in extent for each in islice(own.iter_elements(), 80))
    return {(each.tag, min(stable_classes(each), default="")) for each in inner}


def overlap(one: set[tuple[str, str]], other: set[tuple[str, str]]) -> float:
    return (len(one & other) + 1) / (len(one | other) + 1)


def spread(items: Sequence[Element], most: int) -> list[Element]:
    """So many, from all over the list."""
    return list(items[:: ceil(len(items) / most) or 1])


def loop_over(items: Sequence[Element], model: Element, trials: Sequence[TrialPage]) -> Spec:
    """The selector that comes nearest to just those items of the first page."""
    wanted, words = set(items), page_words(trials[0])
    queries = [*queries_for(model, None), *label_queries(model, None, len(trials) > 1)]
    queries += [
        (cost, {"xpath": general})
        for cost, query in queries
        if "xpath" in query
        for general in (re.sub(r"\[\d+\]$", "", query["xpath"]), re.sub(r"\[\d+\]", "", query["xpath"]))
    ]
    queries += [
        (cost, {"css": re.sub(r":nth-of-type\(\d+\)$", "", query["css"])})
        for cost, query in queries
        if "css" in query
    ]
    unique = {
        str(query): (cost + query_cost("", query, "", words), query) for cost, query in reversed(queries)
    }

    def fault(query: Query) -> float:
        found = set(trials[0].select(query[1]))
        missed, extra = len(wanted - found), len(found - wanted)
        absent = sum(not trial.select(query[1]) for trial in trials[1:]) / max(1, len(trials) - 1)
        inexact = (
            6 * bool(missed) + 30 * missed / len(wanted) + 4 * bool(extra) + 10 * extra / max(1, len(found))
        )
        return query[0] + inexact + 6 * absent

    ranked = sorted(unique.values(), key=fault)
    narrowed = [_narrowed(query, test) for query in ranked[:6] for test in _content_tests(model)]
    if model.tag == "tr" and (last := trials[0].select(ranked[0][1])[-1:]) and last[0] not in wanted:
        label = next(iter(last[0].stripped_strings), "")  # a row of totals, which later pages may not have
        test = f"[not(*[1][normalize-space()={xpath_literal(label)}])]"
        named = [(cost + 1, {"xpath": query["xpath"] + test}) for cost, query in ranked if "xpath" in query]
        narrowed += named[:6] * (label.replace(" ", "").rstrip(":").isalpha())
    return min([ranked[0], *narrowed], key=fault)[1]


def _content_tests(model: Element) -> list[tuple[float, str, str]]:
    """What tells an item from a header row or an advert, as CSS and as XPath."""
    children = children_of(model)
    cells = sum(child.tag == "td" for child in children)
    tests = [
        (0.5 + 0.05 * n, f"> td:nth-of-type({n})", f"td[{n}]")
        for n in {2, cells - 1, cells}
        if 1 < n <= cells
    ]
    for child in children[:4]:
        cost, css = next(pair for pair in own_selectors(child) if not pair[1].startswith("#"))
        tests.append((0.4 + 0.1 * cost, f"> {css}", child.tag))
    tests += [(1.5, "a[href]", ".//a[@href]")] * bool(model.select_one("a[href]"))
    past_header = [(1.0, ":not(:first-child)", "position() > 1")] * (model.tag == "tr")
    return [(cost, f":has({css})", xpath) for cost, css, xpath in tests] + past_header


def _narrowed(query: Query, test: tuple[float, str, str]) -> Query:
    cost, spec = query
    if "css" in spec:
        return cost + test[0], {"css": spec["css"] + test[1]}
    return cost + test[0], {"xpath": f"{spec['xpath']}[{test[2]}]"}
