"""Cards: the repeated items of a list, each of which leads to a page of its own."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable

from turbohtml import Element

from webjig_processors._content.blocks import parents_of

_FEWEST_CARDS = 3


def _style(element: Element) -> tuple[str, ...]:
    return (element.tag, *re.sub(r"\d+", "", element.attr("class") or "").split()[:1])


def cards_around(parts: Iterable[Element], is_card: Callable[[Element], bool]) -> set[Element]:
    """The elements around these parts that have several like siblings, or cousins in a grid's other rows."""
    groups: dict[object, set[Element]] = defaultdict(set)
    for part in parts:
        lineage = [part, *parents_of(part)]
        for level in range(min(len(lineage) - 1, 8)):
            element, parent = lineage[level : level + 2]
            path = tuple(inner.tag for inner in lineage[:level])
            groups[parent.parent, _style(parent), _style(element), path].add(element)
    cards: set[Element] = set()
    for group in groups.values():
        if len(group) >= _FEWEST_CARDS and len(found := set(filter(is_card, group))) >= _FEWEST_CARDS:
            cards |= found
    return cards


def leads_away(link: Element) -> bool:
    href = (link.attr("href") or "").strip()
    return bool(href) and not href.startswith(("#", "javascript:", "mailto:", "tel:"))
