"""The fields that could read a value at one location, each with what it gives on all the pages at hand."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import log2
from typing import Any

from turbohtml import Element

from webjig.authoring.learn.fields.conflicts import (
    ConflictCheck,
    former_price_cost,
    is_former_price,
    is_price,
)
from webjig.authoring.learn.fields.exclusions import badge_exclusion
from webjig.authoring.learn.fields.images import IMAGE_ATTRIBUTES, image_field
from webjig.authoring.learn.fields.labels import label_queries, text_after_label_queries
from webjig.authoring.learn.fields.locations import AMOUNT, OWN_TEXT, TEXT_AFTER, ValueLocation
from webjig.authoring.learn.fields.matching import as_number
from webjig.authoring.learn.fields.prices import current_price_of, price_boxes, price_element
from webjig.authoring.learn.fields.priors import conversion_cost, page_words, query_cost
from webjig.authoring.learn.fields.selectors import (
    Query,
    queries_for,
    xpath_literal,
)
from webjig.authoring.learn.fields.substrings import best_regex
from webjig.authoring.learn.fields.trial_page import NUMBER, URL, Spec, TrialPage, read
from webjig.authoring.learn.markup import (
    contains,
)

_QUERIES_A_LOCATION, _MOST_QUERIES_RUN = 5, 70


@dataclass
class FieldCandidate:
    spec: Spec
    cost: float
    source: object
    values: list[Any]
    is_singular: bool = True
    conflicts: dict[int, float] = field(default_factory=dict)  # by the page's position


@dataclass
class QueryMatches:
    cost: float
    query: Spec
    matches: list[list[Any]]  # on each page
    is_singular: bool


def all_queries(location: ValueLocation, trial: TrialPage, is_checked: bool) -> list[Query]:
    element, item = location.element, trial.item
    found = list(queries_for(element, item))
    if item is None or contains(item, element):
        found += label_queries(element, item, is_checked)
    if is_former_price(element):
        found = [(cost + former_price_cost(query), query) for cost, query in found]
    if location.attribute == TEXT_AFTER:  # which CSS can't reach
        return [*(query for query in found if "xpath" in query[1]), *text_after_label_queries(element, item)]
    if (part := location.substring) and location.attribute is None:
        label = re.search(r"[^\W\d]+(?: [^\W\d]+)?\s?[:：](?=\s*$)", part.text[: part.start])
        if label and (literal := xpath_literal(label[0])):
            holds = f"{element.tag}[contains(., {literal})]"
            found.append((1.5, {"xpath": f"{'.' * bool(item)}//{holds}[not(.//{holds})]"}))
    return found


def selections_of(
    name: str,
    queries: list[Query],
    element: Element,
    trial: TrialPage,
    example: Any,
    trials: Sequence[TrialPage],
) -> list[QueryMatches]:
    """The queries that find the element: the cheapest for each thing that they find on the other pages."""
    is_list, words = isinstance(example, list), page_words(trial) if trial.item is None else frozenset[str]()
    first = example[0] if is_list else example
    priced = [(cost + query_cost(name, query, first, words), query) for cost, query in queries]
    by_matches: dict[tuple[Any, ...], QueryMatches] = {}
    runs = 0
    for cost, query in sorted(priced, key=lambda pair: pair[0]):
        if by_matches and (
            runs > _MOST_QUERIES_RUN
            or (len(trials) == 1 and not is_list and cost > min(s.cost for s in by_matches.values()))
        ):
            break
        own = trial.select(query)
        if not own or not (element in own if is_list else own[0] is element):
            continue
        runs += 1 + len(trials) // 8
        matches = [own if each is trial else each.select(query) for each in trials]
        several = sum(map(_ambiguity, matches)) / len(trials)
        selection = QueryMatches(
            cost + 1.5 * several * (not is_list), query, matches, cost < 4.8 and len(own) == 1
        )
        key = tuple(tuple(each if is_list else each[:1]) for each in matches)
        if key not in by_matches or selection.cost < by_matches[key].cost:
            by_matches[key] = selection

    def promise(selection: QueryMatches) -> float:
        miscount = abs(log2(len(selection.matches[0]) / len(example))) if is_list else 0
        return selection.cost + 5 * selection.matches.count([]) / len(trials) + 5 * miscount

    return sorted(by_matches.values(), key=promise)[: _QUERIES_A_LOCATION + 3 * is_list]


def _ambiguity(matches: list[Any]) -> float:
    if len(matches) < 2:
        return 0
    is_repeated = (
        len(matches) < 4 and len({each.text.strip() for each in matches}) == 1
    )  # as for small screens
    return 0.2 if is_repeated and matches[0].text.strip() else 1 + 0.2 * log2(len(matches))


def with_attribute(query: Spec, attribute: str | None) -> Spec:
    if attribute is None:
        return query
    if "css" in query:
        return {"css": query["css"] + ("::text" if attribute == OWN_TEXT else f"::attr({attribute})")}
    steps = {OWN_TEXT: "/text()[normalize-space()]", TEXT_AFTER: f"/{TEXT_AFTER}[normalize-space()][1]"}
    return {"xpath": query["xpath"] + steps.get(attribute, f"/@{attribute}")}


def candidates_at(
    name: str, location: ValueLocation, trial: TrialPage, example: Any, trials: Sequence[TrialPage]
) -> Iterator[FieldCandidate]:
    element, single = location.element, example[0] if isinstance(example, list) else example
    prices = list(_price_candidates(name, location, trial, example, trials))
    yield from prices
    check = ConflictCheck(element, trial)
    for selection in selections_of(
        name, all_queries(location, trial, len(trials) > 1), element, trial, single, trials
    ):
        source = with_attribute(selection.query, location.attribute)
        conflicts = {
            number: check(own[0], trials[number])
            for number, own in enumerate(selection.matches)
            if own and own[0] is not element and isinstance(own[0], Element)
        }
        for cost, conversion in conversions_of(location, source, trials):
            cost += selection.cost + conversion_cost(name, conversion, example) + 4 * bool(prices)
            found = conflicts | (_lossy_numbers(source, trials) if conversion == NUMBER else {})
            spec = source | conversion
            if location.attribute is None and not conversion:
                spec |= badge_exclusion(element, [own[0] for own in selection.matches if own])
            if element.tag == "img" and conversion == URL and location.attribute in IMAGE_ATTRIBUTES:
                lazy = image_field(selection.query, [own[0] for own in selection.matches if own])
                spec = lazy if trial.read(lazy) == example else spec
            yield FieldCandidate(spec, cost, element, read(spec, trials), selection.is_singular, found)


def conversions_of(
    location: ValueLocation, source: Spec, trials: Sequence[TrialPage]
) -> Iterator[tuple[float, Spec]]:
    yield from location.conversions
    if part := location.substring:
        texts = [
            text for text in read(source | part.reading, trials) if isinstance(text, str) and len(text) < 5000
        ]
        for then in (part.then, *([{}] if part.then == NUMBER else [])):
            if found := best_regex(part.text, part.start, part.end, texts, then == NUMBER):
                yield (
                    part.cost + min(found[0], 1.5 + found[0] / 4),
                    {**part.reading, "regex": found[1], **then},
                )


def _lossy_numbers(source: Spec, trials: Sequence[TrialPage]) -> dict[int, float]:
    """Where the text has more amounts than the example's, number() may take the wrong one."""
    counts = [len(AMOUNT.findall(text)) if isinstance(text, str) else 0 for text in read(source, trials)]
    return {number: 0.7 for number, count in enumerate(counts) if count > counts[0]}


def _price_candidates(
    name: str, location: ValueLocation, trial: TrialPage, example: Any, trials: Sequence[TrialPage]
) -> Iterator[FieldCandidate]:
    if (element := price_element(name, location, example)) is None:
        return
    for extra, box in price_boxes(element, trial.item):
        queries = all_queries(ValueLocation(box), trial, len(trials) > 1)
        check = ConflictCheck(box, trial)
        for selection in selections_of(name, queries, box, trial, example, trials)[:3]:
            spec = current_price_of(selection.query)
            if trial.read(spec) == as_number(example):
                others = (
                    (at, own[0]) for at, own in enumerate(selection.matches) if own and own[0] is not box
                )
                conflicts = {at: check(own, trials[at]) for at, own in others if not is_price(own)}
                cost = selection.cost + extra + 0.2
                yield FieldCandidate(
                    spec, cost, element, read(spec, trials), selection.is_singular, conflicts
                )
