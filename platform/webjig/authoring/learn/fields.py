"""Choosing the field that gives the known values, and their like where none is known."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import log2
from typing import Any

from webjig.authoring.learn.queries import STRUCK_OUT, queries_for, unless_struck_out, xpath_literal
from webjig.authoring.learn.reading import Scene, Spec, agrees, as_number, read
from webjig.authoring.learn.spots import NUMBER, OWN_TEXT, Spot, spots_of
from webjig.authoring.learn.structured import structured_queries
from webjig.language.records.values import is_empty
from webjig.monitor.health.profile import kind_of

Known = Sequence[tuple[Scene, Any]]
MOST_SPOTS, QUERIES_A_SPOT, MOST_TRIED = 12, 8, 400
_NO_QUANTITY = re.compile(r"(?i)sku|(?:^|_)id$|isbn|ean|zip|code|phone|version|(?:^|_)(?:no|ref)$")


@dataclass
class Choice:
    spec: Spec
    cost: float
    source: object  # where on the first page it reads
    is_singular: bool = True  # it is no count of elements, and matches one only
    agreed: int = 0  # of the known values
    filled: int = 0  # of the other scenes
    varies: bool = False
    rival: Spec | None = None  # nearly as good, but gives something else on the other pages


def choose_field(
    name: str,
    known: Known,
    others: Sequence[Scene] = (),
    spots: list[Spot] | None = None,
    as_found: bool = False,
) -> Choice | None:
    """It gives over half of the known values, since a site may have changed the rest.

    `spots` are in the first scene. With `as_found`, a list is what one spot gives, and not one item of each.
    """
    scenes = [*(scene for scene, _ in known), *others]
    tried = [
        choice
        for scene, wanted in known[: 1 if spots else 3]
        for choice in _candidates(name, scene, None if as_found else wanted, scenes, spots)
    ]
    tried = list({str(choice.spec): choice for choice in sorted(tried, key=lambda c: -c.cost)}.values())
    by_values: dict[str, list[Choice]] = defaultdict(list)
    for choice in sorted(tried, key=lambda choice: choice.cost)[:MOST_TRIED]:
        values = read(choice.spec, scenes)
        choice.agreed = sum(agrees(value, wanted) for value, (_, wanted) in zip(values, known, strict=False))
        if 2 * choice.agreed > len(known):
            _judge(choice, values[0], values[len(known) :], known)
            by_values[str(values)].append(choice)
    for alike in by_values.values():  # where the page says it twice, both places change together
        witnesses = min(2, len({id(choice.source) for choice in alike}) - 1)
        for choice in alike:
            choice.cost -= 0.7 * witnesses * bool(others)
    best = sorted((min(alike, key=_rank) for alike in by_values.values()), key=_rank)
    if len(best) > 1 and best[1].cost < best[0].cost + 1 and best[1].source is not best[0].source:
        best[0].rival = best[1].spec
    return best[0] if best else None


def _rank(choice: Choice) -> tuple[float, int]:
    return round(choice.cost, 2), len(str(choice.spec))


def _candidates(
    name: str, scene: Scene, wanted: Any, scenes: list[Scene], spots: list[Spot] | None
) -> Iterator[Choice]:
    is_list = isinstance(wanted, list)
    first = wanted[0] if is_list else wanted
    if spots is None:
        yield from (
            Choice(spec, cost + _fit(name, spec, first), scene.page)
            for cost, spec in structured_queries(scene, wanted)
        )
        spots = [] if scene.page.kind == "json" else spots_of(scene, first)
    for spot in spots[:MOST_SPOTS]:
        aside = 2.0 * bool(spot.element.closest("nav, footer, aside") and not scene.item)
        aside -= 1.0 * bool(spot.element.closest("h1, h2") and not spot.attribute)
        queries = sorted(_queries(spot, scene, scenes, is_list), key=lambda query: query[0])[:QUERIES_A_SPOT]
        for cost, query, is_singular in queries:
            source = _with_attribute(query, spot.attribute)
            for extra, finish in sorted(spot.finishes, key=lambda each: each[0])[:24]:
                spec = source | ({"all": True} if is_list else {}) | finish
                yield Choice(spec, cost + extra + aside + _fit(name, spec, first), spot.element, is_singular)
            for separator in (",", ";", "/", "|", "、", "，") if is_list and len(wanted) > 1 else ():
                if separator in spot.element.text:
                    for finish in ({}, *({"between": [spot.label, "\n"]},) * bool(spot.label)):
                        yield Choice(
                            source | finish | {"split": separator}, cost + 1, spot.element, is_singular
                        )


def _queries(
    spot: Spot, scene: Scene, scenes: list[Scene], is_list: bool
) -> Iterator[tuple[float, Spec, bool]]:
    """Those that find the spot. One that finds something on every page is worth some cost."""
    element = spot.element
    found = list(queries_for(element, scene.item, trusts_labels=len(scenes) > 1))
    if spot.label and (label := xpath_literal(spot.label)):
        holds = f"{element.tag}[contains(., {label})]"
        found.append((1.5, {"xpath": f"{'.' * bool(scene.item)}//{holds}[not(.//{holds})]"}))
    if not element.closest(STRUCK_OUT) and any(each.page.tree.select_one(STRUCK_OUT) for each in scenes):
        found += unless_struck_out(element, scene.item)
    for cost, query in found:
        own = scene.select(query)
        if own and (element in own if is_list else own[0] is element):
            matches = [own if each is scene else each.select(query) for each in scenes]
            several = sum(1 + 0.2 * log2(len(each)) for each in matches if len(each) > 1) / len(scenes)
            is_ever_struck = any(
                each[0].closest(STRUCK_OUT) for each in matches if each
            ) and not element.closest(STRUCK_OUT)
            doubt = (
                1.5 * (log2(len(own)) if is_list else several)
                + matches.count([]) / len(scenes)
                + 8 * is_ever_struck
            )
            yield cost + doubt, query, cost < 4.8 and len(own) == 1


def _with_attribute(query: Spec, attribute: str | None) -> Spec:
    if attribute is None:
        return query
    if "css" in query:
        return {"css": query["css"] + ("::text" if attribute == OWN_TEXT else f"::attr({attribute})")}
    return {
        "xpath": query["xpath"]
        + ("/text()[normalize-space()]" if attribute == OWN_TEXT else f"/@{attribute}")
    }


def _fit(name: str, spec: Spec, wanted: Any) -> float:
    """What the field's name says for or against it."""
    source = str(spec.get("css") or spec.get("xpath") or spec.get("expr") or spec.get("jmespath")).lower()
    is_named = name.lower() != "title" and any(
        len(word) > 2 and word[:4] in source for word in re.split(r"[\W_]+", name.lower())
    )
    is_mistyped = (
        spec.get("then") == NUMBER["then"] and isinstance(wanted, str) and bool(_NO_QUANTITY.search(name))
    )
    return 4.0 * is_mistyped - 1.0 * is_named


def _judge(choice: Choice, first: Any, elsewhere: list[Any], known: Known) -> None:
    wanted = known[0][1]
    choice.cost += 20 * (1 - choice.agreed / len(known))
    if isinstance(wanted, list) and isinstance(first, list) and first:
        choice.cost += 3 * log2(max(1.0, len(first) / len(wanted)))
    if not elsewhere:
        return
    filled = [value for value in elsewhere if not is_empty(value)]
    choice.filled, choice.varies = len(filled), any(value != first for value in filled)
    choice.is_singular &= bool(filled)
    unlike = sum(_sort_of(value) != _sort_of(first) for value in filled)
    choice.cost += (6 * (len(elsewhere) - len(filled)) + 3 * unlike) / len(elsewhere) + 2.5 * (
        not choice.varies
    )


def _sort_of(value: Any) -> str:
    kind = kind_of(value)
    return (
        "text"
        if kind == "code" or (kind == "amount" and as_number(value) is not None and len(value) > 4)
        else kind
    )
