"""Repeated items: which elements they are, the selector of their loop, and the link to their next page."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import Any

from turbohtml import Element

from webjig.authoring.learn.fields import Choice, choose_field
from webjig.authoring.learn.patterns import exactly
from webjig.authoring.learn.queries import (
    elements_above,
    hooks_of,
    queries_for,
    telling_classes,
    xpath_literal,
)
from webjig.authoring.learn.reading import Scene, Spec
from webjig.authoring.learn.spots import Spot, spots_of
from webjig.page.text import text_of
from webjig.page.urls import path_of

NEVER_ITEMS = ("html", "body", "head", "meta", "td", "th", "dd", "tbody")
_NAMED_AS_ITEM = re.compile(r"item|card|result|product|post|entry|quote|listing|row|tile")
_NEXT = re.compile(
    r"(?i)\W*(?:next(?: page)?|older(?: posts| entries)?|more results|weiter|nächste(?: seite)?|suivante?|page suivante"
    r"|siguiente|próxim[oa]|successiv[oa]|volgende|następna|далее|следующая|впер[её]д|下一?[页頁]|次へ|次のページ|다음)\W*|[›»>→]"
)

_MORE = re.compile(r"(?i)\W*(?:(?:load |show |view )?more|mehr|plus|más|更多|加载更多)\W*")


@dataclass
class Rows:
    loop: Spec
    fields: dict[str, Choice]
    items: list[Element]  # on the first page


def is_like(one: Element, other: Element) -> bool:
    def overlap(own: set[str], theirs: set[str]) -> float:
        return len(own & theirs) / min(len(own), len(theirs)) if own and theirs else float(own == theirs)

    def children(element: Element) -> list[str]:
        return [child.tag for child in element.children if isinstance(child, Element)]

    if one.tag != other.tag or overlap(set(children(one)), set(children(other))) < 0.5:
        return False
    own, theirs = telling_classes(one), telling_classes(other)
    # Every second row may have a class, but so may the first of a pair.
    is_plain_row = one.tag == "li" or (one.tag == "tr" and len(children(one)) == len(children(other)))
    return overlap(own, theirs) >= 0.5 or (is_plain_row and not (own and theirs))


def items_like(item: Element) -> list[Element]:
    """With itself. Cousins count where the parents are alike, as in a grid's rows."""
    lineage = [item, *elements_above(item)[:3]]
    level = [lineage.pop()]
    for model in reversed(lineage):
        children = (child for parent in level for child in parent.children if isinstance(child, Element))
        level = [child for child in children if child is model or is_like(model, child)]
    return level


def extent_of(item: Element, like: Sequence[Element]) -> list[Element]:
    """The item, and what follows it for its sake: a <dt>'s <dd>, or a second row."""
    after = (node for node in item.next_siblings if isinstance(node, Element))
    return [item, *islice(takewhile(lambda node: node not in like, after), 2 * (item.tag in ("dt", "tr")))]


def find_rows(scenes: Sequence[Scene], examples: Mapping[str, Any], forced: bool) -> Rows | None:
    """The items that hold most of the examples, if their like hold such values too."""
    scene = scenes[0]
    spots = {
        name: spots_of(scene, wanted[0] if isinstance(wanted, list) else wanted)[:20]
        for name, wanted in examples.items()
    }
    lineages = (
        [spot.element, *elements_above(spot.element)[:7]] for own in spots.values() for spot in own[:8]
    )
    ranked = []
    for item in dict.fromkeys(
        each for lineage in lineages for each in lineage if each.tag not in NEVER_ITEMS
    ):
        like = items_like(item)
        if sum(each.parent is item.parent for each in like) < 2:
            continue
        extent = extent_of(item, like)
        inside = {name: [spot for spot in own if _is_in(spot, extent)] for name, own in spots.items()}
        inside = {name: own for name, own in inside.items() if own}
        is_plain_item = item.tag in ("li", "tr", "article", "dt") or _NAMED_AS_ITEM.search(
            item.attr("class") or ""
        )
        if len(inside) > 1 or (
            inside and (forced or (len(examples) == 1 and is_plain_item and len(like) > 2))
        ):
            exactness = sum(min(cost for cost, _ in own[0].finishes) > 2 for own in inside.values())
            ranked.append(
                (
                    (-len(inside), exactness, bool(item.closest("nav, aside, footer")), -len(like)),
                    item,
                    like,
                    inside,
                )
            )
    for _, item, like, inside in sorted(ranked, key=lambda each: each[0])[:5]:
        others = [scene._replace(item=each) for each in like if each is not item]
        others = others[:: max(1, len(others) // 8)]
        chosen = {
            name: choose_field(name, [(scene._replace(item=item), examples[name])], others, own)
            for name, own in inside.items()
        }
        fields = {name: choice for name, choice in chosen.items() if choice}
        is_filled = sum(choice.filled for choice in fields.values()) >= 0.6 * len(others) * len(inside)
        varying = sum(choice.varies for choice in fields.values())
        if is_filled and varying and (forced or 2 * varying >= len(examples)):
            return Rows(loop_over(like, item, scenes), fields, like)
    return None


def _is_in(spot: Spot, extent: list[Element]) -> bool:
    return spot.element in extent or any(node in extent for node in spot.element.ancestors)


def loop_over(items: Sequence[Element], model: Element, scenes: Sequence[Scene]) -> Spec:
    """The selector that comes nearest to just those items of the first scene."""
    children = [hooks_of(child)[0][1] for child in model.children if isinstance(child, Element)][:3]
    queries = [(cost, query) for cost, query in queries_for(model, None, len(scenes) > 1)]
    queries += [
        (cost, {"xpath": re.sub(r"\[\d+\]$", "", query["xpath"])})
        for cost, query in queries
        if "xpath" in query
    ]
    queries += [
        (cost + 0.5, {"css": f"{query['css']}:has(> {child})"})
        for cost, query in queries
        if "css" in query
        for child in children
    ]
    wanted = set(items)

    def fault(query: tuple[float, Spec]) -> float:
        found = set(scenes[0].select(query[1]))
        missed, extra = len(wanted - found), len(found - wanted)
        absent = sum(not scene.select(query[1]) for scene in scenes[1:]) / len(scenes)
        return (
            query[0]
            + 3 * bool(missed)
            + 20 * missed / len(wanted)
            + 3 * bool(extra)
            + 8 * extra / max(1, len(found))
            + 6 * absent
        )

    return min(queries, key=fault)[1]


def next_link(scene: Scene) -> Element | None:
    """One that says "next", or else a numbered one."""
    links = [
        link
        for link in scene.page.tree.select("a[href], link[rel~='next'][href]")
        if link.attr("href") != "#"
    ]

    def rank(link: Element) -> int:
        above, text = elements_above(link), text_of(link)
        names = " ".join(each.attr(name) or "" for each in (link, *above[:1]) for name in ("class", "id"))
        if "next" in (link.attr("rel") or "").split():
            return 5 + (link.tag == "a")
        says_next = any(map(_NEXT.fullmatch, (text, link.attr("title") or "", link.attr("aria-label") or "")))
        if says_next or re.search(r"(?i)(?<![a-z])next(?![a-z])", names):
            return 3 + (len(text) > 1)
        if _MORE.fullmatch(text):  # unless each item has one
            return 2 * (sum(text_of(each) == text for each in links) == 1)
        return int(
            text in ("2", "3") and any("pag" in (each.attr("class") or "").lower() for each in above[:3])
        )

    best = max(links, key=rank, default=None)
    return best if best and rank(best) else None


def follow_next(link: Element, scenes: Sequence[Scene]) -> Spec:
    """The selector for a next-page link; for a numbered one, that of all its like."""
    text = " ".join(link.text.split())
    if text.isdecimal():
        holder = elements_above(link)[0]
        numbered = (
            [each for own in items_like(holder) for each in own.select("a[href]")]
            if holder.tag == "li"
            else items_like(link)
        )
        return loop_over(numbered, link, scenes)
    queries = [query for query in queries_for(link, None, False) if query[0] < 5]
    queries = [(cost - 2 * ("next" in str(query).lower()), query) for cost, query in queries]
    if text and (literal := xpath_literal(text)):
        queries.append((2.5, {"xpath": f"//a[normalize-space()={literal}]"}))
    if literal := xpath_literal(link.attr("title") or "") if link.attr("title") else None:
        queries.append((2.6, {"xpath": f"//a[@title={literal}]"}))

    def fault(query: tuple[float, Spec]) -> float:
        targets = {each.attr("href") for each in scenes[0].select(query[1]) if isinstance(each, Element)}
        return query[0] + 20 * (link.attr("href") not in targets) + 4 * (len(targets) > 1)

    return min([*queries, (6.0, {"css": link.css_path()})], key=fault)[1]


def against_repeats(url: str, next_url: str) -> Spec:
    """A template's keys that keep the first page from being read again as "page 1"."""
    first = re.sub(r"(?<!\d)2(?=\D*$)", "1", next_url)
    return (
        {}
        if first in (url, next_url) or re.search(r"(?<!\d)1\D*$", path_of(url))
        else {"deny": [exactly(first)]}
    )
