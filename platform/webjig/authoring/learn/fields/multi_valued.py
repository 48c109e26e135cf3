"""The fields that could read a list of values: every match of a selector, or the pieces of one text."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from turbohtml import Element

from webjig.authoring.learn.fields.candidates import (
    FieldCandidate,
    all_queries,
    conversions_of,
    selections_of,
    with_attribute,
)
from webjig.authoring.learn.fields.locations import ValueLocation, locate
from webjig.authoring.learn.fields.matching import agrees
from webjig.authoring.learn.fields.priors import conversion_cost
from webjig.authoring.learn.fields.selectors import Query, own_selectors, queries_for
from webjig.authoring.learn.fields.trial_page import Spec, TrialPage, read
from webjig.authoring.learn.markup import common_ancestor, elements_above

_SEPARATORS = (",", ";", "/", "|", "·", "、", "，")
_ONE_GROUP = re.compile(r"(?<!dd)(?<!td)\[1\]|:nth")  # other pages may have several


def list_candidates(
    name: str, location: ValueLocation, trial: TrialPage, example: list[Any], trials: Sequence[TrialPage]
) -> Iterator[FieldCandidate]:
    """`location` is that of the first value."""
    element, queries = location.element, all_queries(location, trial, len(trials) > 1)

    def every_match(own: list[Query], extra: Spec) -> Iterator[FieldCandidate]:
        for selection in selections_of(name, own, element, trial, example, trials):
            source = with_attribute(selection.query, location.attribute)
            is_plausible = len(selection.matches[0]) <= 20 * len(example) + 50
            for cost, conversion in conversions_of(location, source, trials) if is_plausible else ():
                spec = source | {"all": True} | conversion | extra
                cost += selection.cost + conversion_cost(name, conversion, example[0])
                cost += bool(_ONE_GROUP.search(str(selection.query)))
                yield FieldCandidate(spec, cost, element, read(spec, trials), selection.is_singular)

    found = list(every_match(queries, {}))
    yield from found
    if len(example) == 1:
        return
    is_solved = any(agrees(each.values[trials.index(trial)], example) for each in found)
    if not is_solved and location.attribute is None and location.conversions:
        elements, exclusions = _locate_rest(location, trial, example)
        if elements:
            yield from every_match([*queries, *_union_queries(elements, trial)], exclusions)
    for cost, conversion in _splits(location):
        for selection in selections_of(name, queries, element, trial, example[0], trials):
            spec = with_attribute(selection.query, location.attribute) | conversion
            yield FieldCandidate(
                spec, selection.cost + cost, element, read(spec, trials), selection.is_singular
            )


def _splits(location: ValueLocation) -> Iterator[tuple[float, Spec]]:
    if part := location.substring:
        label = re.search(r"[^\W\d]+\s?[:：](?=\s*$)", part.text[: part.start])
        cut = {"between": [label[0], "\n"]} if label else {}
        yield from ((1, cut | {"split": mark}) for mark in _SEPARATORS if mark in part.text)
        yield from [(3, {"format": "lines", "split": "\n"})] if part.reading else []


def _locate_rest(first: ValueLocation, trial: TrialPage, example: list[Any]) -> tuple[list[Element], Spec]:
    """The element of each value, and what must be left out of any of them."""
    scope = (elements_above(first.element, trial.item)[:4] or [first.element])[-1]
    found = [first]
    for value in example[1:40]:
        whole = [each for each in locate(trial, value, [scope]) if each.conversions and not each.attribute]
        if not whole:
            return [], {}
        tags = {each.element.tag for each in found}
        found.append(next((each for each in whole if each.element.tag in tags), whole[0]))
    excluded = dict.fromkeys(
        css for each in found for css in each.conversions[0][1].get("exclude", "").split(", ") if css
    )
    return [each.element for each in found], {"exclude": ", ".join(excluded)} if excluded else {}


def _union_queries(elements: list[Element], trial: TrialPage) -> Iterator[Query]:
    """For values in elements of several kinds, such as steps and their subheadings."""
    holder, kinds = common_ancestor(elements), list[str]()
    for element in elements:
        if not any(map(element.matches, kinds)):
            options = [css for _, css in own_selectors(element) if not css.startswith("#")]
            options += [f"{parent.tag} > {element.tag}" for parent in elements_above(element, holder)[:1]]
            kinds.append(
                next((css for css in options if set(holder.select(css)) <= set(elements)), options[0])
            )
    if 1 < len(kinds) <= 4:
        for cost, query in sorted(queries_for(holder, trial.item), key=lambda pair: pair[0])[:8]:
            if "css" in query:
                yield cost + 2, {"css": ", ".join(f"{query['css']} {css}" for css in kinds)}
