"""Descendants that are no part of a value, such as an advert or a badge, and the `exclude` key for them."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from turbohtml import Element

from webjig.authoring.learn.fields.matching import alphanumeric
from webjig.authoring.learn.fields.selectors import kind_selector, own_selectors
from webjig.authoring.learn.fields.text_index import TextIndex
from webjig.authoring.learn.fields.trial_page import Spec
from webjig.authoring.learn.markup import children_of, elements_above, is_unseen, meaningful_classes, names_of

_BADGE = re.compile(r"badge|flag|ribbon|pill|\b(?:new|sale|label|tag)\b")


def with_exclusions(
    index: TextIndex, root: Element, example: str
) -> Iterator[tuple[Element, tuple[float, Spec]]]:
    """The elements that give the example once some descendants are left out, each with a cost and the keys."""
    needle = alphanumeric(example)
    heads = dict.fromkeys((needle[:24], needle[:8])) if len(needle) > 2 else ()
    starts = (each for head in heads for each, _ in islice(index.occurrences(head, root), 12))
    for element in dict.fromkeys(
        each for inner in starts for each in [inner, *elements_above(inner, root)[:4]]
    ):
        letters = (
            index.letters(element) if len(needle) < index.length(element) < 3 * len(needle) + 200 else ""
        )
        dropped = _dropped_descendants(index, element, needle) if needle[-8:] in letters else None
        if dropped and len(dropped) < 20 and (costs := _selectors_for(dropped, element)):
            cost = (
                0.8
                if all(map(is_unseen, dropped))
                else 1.2 + (needle in letters) + 0.15 * sum(costs.values())
            )
            yield (
                element,
                (cost, {"exclude": ", ".join(costs)} | ({"format": "lines"} if "\n" in example else {})),
            )


def _selectors_for(dropped: list[Element], holder: Element) -> dict[str, float] | None:
    """CSS that finds those descendants and no others, with its costs."""
    inside = {inner for each in dropped for inner in each.iter_elements(include_self=True)}
    costs = {}
    for element in dropped:
        options = (pair for pair in own_selectors(element) if pair[0] < 6)
        found = next(
            (
                pair
                for pair in options
                if all(each in inside or not each.text.strip() for each in holder.select(pair[1]))
            ),
            None,
        )
        if found is None:
            return None
        costs[found[1]] = found[0]
    return costs


def _dropped_descendants(index: TextIndex, element: Element, needle: str) -> list[Element] | None:
    position, used, unused = 0, set[Any](), []
    for node in index.nodes_in(element):
        if needle.startswith(piece := alphanumeric(node.data), position):
            position += len(piece)
            used.update(node.ancestors)
        else:
            unused.append(node)
    dropped = [
        [each for each in node.ancestors if isinstance(each, Element) and each not in used] for node in unused
    ]
    return (
        list(dict.fromkeys(own[-1] for own in dropped)) if position == len(needle) and all(dropped) else None
    )


def badge_exclusion(model: Element, matches: list[Element]) -> Spec:
    """Leaves out what some other items add to the value, such as "New", and the example does not have."""
    added = [
        (child, text)
        for match in matches
        for child in children_of(match)
        if match is not model and 0 < len(text := child.text.strip()) < len(match.text.strip())
    ]
    counts = Counter(text for _, text in added)
    badges = (
        child
        for child, text in added
        if is_unseen(child)
        or _BADGE.search(names_of(child))
        or (counts[text] > 1 and text[0] in "[(")
        or _is_trailing_links(child)
    )
    names = dict.fromkeys(map(kind_selector, badges))
    kept = [css for css in names if not model.select_one(css) and not model.matches(css)]
    return {"exclude": ", ".join(kept)} if kept else {}


def _is_trailing_links(element: Element) -> bool:
    """Such as the names of branches after a commit's subject."""
    linked = "".join(link.text for link in element.select("a[href]"))
    is_last = not any(node.text.strip() for node in element.next_siblings)
    is_named = element.tag == "span" and bool(meaningful_classes(element))
    return is_named and is_last and bool(linked) and alphanumeric(linked) == alphanumeric(element.text)
