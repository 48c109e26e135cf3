"""Finding a page's main list with no example."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from math import sqrt
from statistics import mean

from turbohtml import Element

from webjig.authoring.learn.fields.text_index import UNSEEN_TAGS, TextIndex, index_of
from webjig.authoring.learn.lists.items import (
    NEVER_ITEMS,
    Items,
    has_like_classes,
    is_like,
    overlap,
    signature,
    spread,
)
from webjig.authoring.learn.markup import (
    ANY_HEADING,
    HEADINGS,
    children_of,
    contains,
    elements_above,
    is_boilerplate,
    is_unseen,
    meaningful_classes,
    names_of,
    structural_children,
)
from webjig.page.page import Page
from webjig.page.prices import MONEY

_MAIN = "main, [role=main], #content, #main, #main-content"
_GRID_WIDTH = re.compile(r"\bcol-(?:(?:sm|md|lg|xl)-)?(\d+)\b")
_SAMPLE, _MOST_CLUSTERS, _FEWEST_PICTURES = 12, 60, 6


@dataclass
class DetectedList:
    items: Items
    score: float  # about 15 for three short rows, and over 100 for a usual page of results


def main_list(page: Page) -> DetectedList | None:
    """The like elements that carry most of the page's content in several parts each."""
    root, index = page.tree.root, index_of(page)
    found = [Items(group) for group in _groups([root], index)] if root else []
    found = sorted(found, key=lambda items: -_mass(items, index))[:150]
    ranked = sorted(
        (DetectedList(items, _score(items, index)) for items in found), key=lambda own: -own.score
    )
    gallery = _gallery(page, index)
    if gallery and (not ranked or gallery.score > ranked[0].score):
        return gallery
    if not ranked or not ranked[0].score:
        return None
    best = ranked[0]
    for outer in ranked[1:10]:
        if outer.score > 0.2 * best.score and _is_part_of_records(best.items, outer.items, index):
            return DetectedList(_with_wrappers(outer.items), best.score)
    for inner in ranked[1:10]:
        if inner.score > 0.5 * best.score and _is_grouped_by(inner.items, best.items, index):
            return DetectedList(inner.items, best.score)
    return DetectedList(_with_wrappers(best.items), best.score)


def _gallery(page: Page, index: TextIndex) -> DetectedList | None:
    """Linked pictures with no text. The low score lets any real list of texts win."""
    links = [each for each in page.tree.select("a[href]:has(img)")[:1000] if not index.length(each)]
    groups: dict[Element, list[Element]] = defaultdict(list)
    for link in links:
        item = link
        while isinstance(item.parent, Element) and len(children_of(item.parent)) == 1:
            item = item.parent
        if isinstance(item.parent, Element) and not index.length(item):
            groups[item.parent].append(item)
    found = [
        DetectedList(Items(group), min(len(group), 20) / 2 * _place_factor(group[0], index))
        for own in groups.values()
        for group in _clusters(own, False)
        if len(group) >= _FEWEST_PICTURES
    ]
    is_wordy = len(index.text) > 3000  # they illustrate it
    return None if is_wordy else max(found, key=lambda own: own.score, default=None)


def _is_grouped_by(inner: Items, outer: Items, index: TextIndex) -> bool:
    """Whether the outer items are only groups, of different sizes, of the inner ones."""
    holders = Counter(outer.holding(each) for each in inner.elements[:60])
    inside, whole = (
        sum(index.length(each) for item in own.elements for each in own.record_extent(item))
        for own in (inner, outer)
    )
    is_linked = all(each.select_one("a[href]") for each in spread(inner.elements, _SAMPLE))
    return (
        None not in holders
        and len(set(holders.values())) > 1
        and inside > 0.7 * whole
        and is_linked
        and inner.elements[0].tag != "p"
    )


def _with_wrappers(items: Items) -> Items:
    """The parents, as long as each holds one item: a card's picture is often beside its block of text."""
    parents = [parent for item in items.elements if isinstance(parent := item.parent, Element)]
    is_one_each = len(set(parents)) == len(items.elements) > 2 and parents[0].tag not in (
        *NEVER_ITEMS,
        "tbody",
        "ul",
    )
    if not is_one_each or not all(has_like_classes(parents[0], parent) for parent in parents):
        return _best_named(items)
    outer = _with_wrappers(Items(parents))
    adds = any(
        len(own.select("img, a")) > len(inner.select("img, a")) or own.text.strip() != inner.text.strip()
        for own, inner in zip(outer.elements[:3], items.elements, strict=False)
    )
    return outer if adds else _best_named(items)


def _best_named(items: Items) -> Items:
    """The only child of each, where that is the card and the item is just its cell in a grid."""
    children = [own[0] for item in items.elements if len(own := children_of(item)) == 1]
    if (
        len(children) < len(items.elements)
        or meaningful_classes(items.elements[0])
        or items.elements[0].tag in ("tr", "dt", *HEADINGS)
    ):
        return items
    is_whole = all(
        child.text.strip() == item.text.strip() for child, item in zip(children, items.elements, strict=True)
    )
    is_named = all(meaningful_classes(child) and has_like_classes(children[0], child) for child in children)
    return Items(children) if is_whole and is_named else items


def _clusters(elements: list[Element], is_strict: bool) -> list[list[Element]]:
    test = is_like if is_strict else has_like_classes
    clusters: list[list[Element]] = []
    for element in elements:
        home = next((own for own in clusters[-_MOST_CLUSTERS:] if test(own[0], element)), None)
        if home is None:
            clusters.append([element])
        else:
            home.append(element)
    return clusters


def _groups(roots: list[Element], index: TextIndex) -> Iterator[list[Element]]:
    """Every set of like elements whose ancestors are alike too."""
    pending = [roots]
    while pending:
        children = [
            child
            for parent in pending.pop()
            for child in structural_children(parent)
            if child.tag not in (*UNSEEN_TAGS, "head", "select") and index.length(child)
        ]
        rows = [child for child in children if child.tag == "tr"]
        for cluster in (
            *_clusters(rows, True),
            *_clusters([each for each in children if each.tag != "tr"], False),
        ):
            pending.append(cluster)
            if len(cluster) > 1 and cluster[0].tag not in NEVER_ITEMS:
                for group in _clusters(cluster, True):
                    if len(group) > 2 or (len(group) == 2 and group[0].parent is group[1].parent):
                        yield group


def _mass(items: Items, index: TextIndex) -> float:
    """The square root makes many rows outweigh the few groups that hold them."""
    sample = spread(items.elements, 3 * _SAMPLE)
    sizes = (sum(map(index.length, items.record_extent(item))) for item in sample)
    return len(items.elements) * mean(sqrt(min(size, 400)) for size in sizes)


def _score(items: Items, index: TextIndex) -> float:
    sample = [items.record_extent(item) for item in spread(items.elements, _SAMPLE)]
    model = sample[len(sample) // 2][0]
    if len(items.elements) < 8 and any(_is_page_section(each) for each in items.elements):
        return 0

    def share(css: str) -> float:
        return mean(
            any(own.matches(css) or own.select_one(css) is not None for own in extent) for extent in sample
        )

    texts = ["".join(map(index.letters, extent)) for extent in sample]
    nodes = [[node.data.strip() for own in extent for node in index.nodes_in(own)[:40]] for extent in sample]
    counts = Counter(text for own in nodes for text in set(own))
    # A part that every item repeats, such as a button, counts for little.
    parts = mean(sum(0.4 if counts[text] == len(sample) else 1 for text in own) for own in nodes)
    parts += 0.7 * share("img")
    signatures = list(map(signature, sample))
    usual = {
        key
        for key, count in Counter(key for own in signatures for key in own).items()
        if count > len(sample) / 2
    }
    uniformity = mean(overlap(own, usual) for own in signatures)
    has_links, has_prices = share("a[href]"), mean(any(map(MONEY.search, own)) for own in nodes)

    score = _mass(items, index) * min(1, 0.25 + 0.4 * max(0, parts - 1)) * uniformity
    score *= (len(set(texts)) / len(texts)) ** 2
    score *= 1 + 0.3 * has_links + 0.5 * has_prices + 0.3 * share(ANY_HEADING) + 0.2 * share("time")
    score *= 0.5 if len(items.elements) == 2 else 1
    score *= 0.4 if model.tag in ("p", "td", "span", "pre", "font") and has_links < 0.8 else 1
    score *= 0.5 if model.tag == "td" else 1
    score *= 1 - 0.7 * share("label, select, textarea") * (parts < 3)
    # A heading or a wrapper whose item has a list of its own is a group, and the rows are the records.
    score *= (
        0.5
        if mean(sum(len(own.select("li, tr")) for own in extent) for extent in sample) > 4 * has_prices + 3
        and not share("img")
        else 1
    )
    return score * _place_factor(model, index)


def _is_page_section(element: Element) -> bool:
    """A page's header, body and footer can be like elements too."""
    main = element if element.matches(_MAIN) else element.select_one(_MAIN)
    beside = element.parent.select(_MAIN) if main and isinstance(element.parent, Element) else []
    return main is not None and all(
        contains(element, each) for each in beside
    )  # some cards each have a <main>


def _place_factor(item: Element, index: TextIndex) -> float:
    lineage = [item, *elements_above(item)]
    factor = 1.3 if item.closest(_MAIN) else 1.0
    for each in lineage:
        is_header = each.tag == "header" or re.search(r"\bheader\b", each.attr("id") or "")
        is_aside = is_header or is_boilerplate(each) or (each is not item and _is_side_column(each))
        if is_aside and (each.tag in ("nav", "footer") or not each.select_one(f"h1, {_MAIN}")):
            factor *= 0.05 if 3 * index.length(each) < 2 * len(index.text) or each.tag == "nav" else 0.4
            break
    factor *= 0.3 if any(map(is_unseen, lineage)) else 1
    return factor * (
        0.6 if any(re.search("slide|carousel|widget", names_of(each)) for each in lineage[:4]) else 1
    )


def _is_side_column(element: Element) -> bool:
    """In a Bootstrap grid, a narrow column beside one that is twice as wide."""

    def width(column: Element) -> int:
        return min(map(int, _GRID_WIDTH.findall(column.attr("class") or "")), default=0)

    own = width(element)
    beside = children_of(element.parent) if 0 < own < 5 and isinstance(element.parent, Element) else []
    return any(width(each) >= max(6, 2 * own) for each in beside)


def _is_part_of_records(inner: Items, outer: Items, index: TextIndex) -> bool:
    """Whether the inner items are details of the outer ones, as a product's features are, and not a group's rows."""
    holders = set(outer.elements)
    sample = spread(inner.elements, _SAMPLE)
    if len(outer.elements) >= len(inner.elements) or any(
        holders.isdisjoint(each.ancestors) for each in sample
    ):
        return False
    members = set(inner.elements)
    covered = sum(map(index.length, inner.elements)) / sum(map(index.length, outer.elements))
    if covered < 0.7 and len(inner.elements) in (2 * len(holders), 3 * len(holders)) and len(holders) > 3:
        return True  # the same few parts of each

    def has_own(item: Element, css: str) -> bool:
        return any(
            members.isdisjoint([each, *each.ancestors]) and index.length(each) for each in item.select(css)
        )

    is_linked = mean(bool(each.closest("a[href]") or each.select_one("a[href]")) for each in sample) > 0.6
    is_table = sample[0].tag == "tr" and len(sample[0].select("td")) > 2
    named = mean(has_own(item, "a[href], [class*=price]") for item in spread(outer.elements, _SAMPLE))
    return named > 0.8 and not is_linked and not is_table
