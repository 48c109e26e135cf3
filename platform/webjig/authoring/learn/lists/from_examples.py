"""Finding the list of which some example values are one item."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import median
from typing import Any

from turbohtml import Element

from webjig.authoring.learn.fields.choice import FieldChoice, choose_field
from webjig.authoring.learn.fields.locations import ValueLocation, locate
from webjig.authoring.learn.fields.text_index import index_of
from webjig.authoring.learn.fields.trial_page import Spec, TrialPage, read
from webjig.authoring.learn.lists.items import (
    NEVER_ITEMS,
    Items,
    items_like,
    loop_over,
    overlap,
    signature,
    spread,
)
from webjig.authoring.learn.markup import contains, elements_above, is_boilerplate
from webjig.language.records.values import is_empty

_NAMED_AS_ITEM = re.compile(r"item|card|result|product|post|entry|quote|listing|row|tile")
_MOST_TRIED, _MOST_COMPARED = 4, 24


@dataclass
class ExampleList:
    loop: Spec
    fields: dict[str, FieldChoice]
    items: list[Element]  # on the first page
    model: Element  # the item that has the examples


@dataclass
class _Candidate:
    item: Element
    like: Items
    inside: dict[str, list[ValueLocation]]
    rank: tuple[float, ...]


def _first(example: Any) -> Any:
    return example[0] if isinstance(example, list) else example


def find_list(trials: Sequence[TrialPage], examples: Mapping[str, Any], forced: bool) -> ExampleList | None:
    """The items that hold most of the examples, if their like hold such values too."""
    trial = trials[0]
    locations = {name: locate(trial, _first(example)) for name, example in examples.items()}
    candidates = sorted(_candidates(trial, examples, locations, forced), key=lambda each: each.rank)
    for candidate in candidates[:_MOST_TRIED]:
        for tried in (*islice(_finer(trial, candidate, candidates), 3), candidate):
            if fields := _fields_in(trial, tried, examples, forced, is_strict=tried is not candidate):
                fields |= _group_fields(trial, tried, examples, locations)
                return _with_loop(trials, tried, fields, examples)
    return None


def _candidates(
    trial: TrialPage, examples: Mapping[str, Any], locations: dict[str, list[ValueLocation]], forced: bool
) -> Iterator[_Candidate]:
    rarest = sorted(
        filter(None, locations.values()), key=lambda own: len({each.element.text for each in own}) + len(own)
    )
    starts = [location.element for own in rarest[:3] for location in own[:8]]
    seen: dict[Element, Items] = {}
    for item in dict.fromkeys(each for start in starts for each in [start, *elements_above(start)[:9]]):
        if item.tag in NEVER_ITEMS or (item.tag == "tbody" and len(item.select("tr")) > 4):
            continue
        if item not in seen:
            like = Items(items_like(item))
            seen |= dict.fromkeys(like.elements, like)
        like = seen[item]
        if len(like.elements) < 2 or not (forced or _is_typical(trial, item, like)):
            continue
        found = {
            name: locate(trial, _first(example), like.extent(item)) for name, example in examples.items()
        }
        inside = {name: own for name, own in found.items() if own}
        is_plain = item.tag in ("li", "tr", "article", "dt") or _NAMED_AS_ITEM.search(
            item.attr("class") or ""
        )
        has_siblings = len({each.parent for each in like.elements}) < len(like.elements)
        is_enough_alone = forced or (len(examples) == 1 and is_plain and len(like.elements) > 2)
        if (len(inside) > 1 or (inside and is_enough_alone)) and (has_siblings or len(like.elements) > 2):
            inexact = sum(own[0].cost > 2 for own in inside.values())
            is_aside = any(map(is_boilerplate, [item, *elements_above(item)[:5]]))
            size = len(like.elements) * (0.2 if is_aside else 1) * 0.5**inexact
            yield _Candidate(
                item, like, inside, (-len(inside), -size, not has_siblings, len(like.extent(item)))
            )


def _is_typical(trial: TrialPage, item: Element, like: Items) -> bool:
    """A page's main block has siblings too, but they are of another size and make."""
    index, own = index_of(trial.page), like.extent(item)
    others = [like.extent(each) for each in spread([each for each in like.elements if each is not item], 12)]
    sizes = [sum(map(index.length, extent)) for extent in (own, *others)]
    similarities = sorted(overlap(signature(own), signature(extent)) for extent in others)
    is_similar = similarities[2 * len(others) // 3] >= 0.4 or len(signature(own)) < 4
    return sizes[0] < 10 * median(sizes[1:]) + 100 and is_similar


def _finer(trial: TrialPage, group: _Candidate, candidates: list[_Candidate]) -> Iterator[_Candidate]:
    """The rows within a candidate, if it is a group of them and its other values are in the group's heading."""
    index, extent = index_of(trial.page), group.like.extent(group.item)
    for candidate in candidates:
        is_within = candidate.item is not group.item and any(
            contains(each, candidate.item) for each in extent
        )
        if (
            is_within
            and len(candidate.inside) > 1
            and len(candidate.like.elements) > len(group.like.elements)
        ):
            first = next(
                row for row in candidate.like.elements if any(contains(each, row) for each in extent)
            )
            rest = group.inside.keys() - candidate.inside.keys()
            if all(
                any(index.span(own.element)[0] < index.span(first)[0] for own in group.inside[name])
                for name in rest
            ):
                yield candidate


def _others(trial: TrialPage, candidate: _Candidate) -> list[TrialPage]:
    index = index_of(trial.page)
    rest = [each for each in candidate.like.elements if each is not candidate.item and index.length(each)]
    return [trial.at(each) for each in spread(rest, _MOST_COMPARED)]


def _fields_in(
    trial: TrialPage, candidate: _Candidate, examples: Mapping[str, Any], forced: bool, is_strict: bool
) -> dict[str, FieldChoice] | None:
    others, own = _others(trial, candidate), trial.at(candidate.item)
    chosen = {
        name: choose_field(name, [(own, examples[name])], others, locations)
        for name, locations in candidate.inside.items()
    }
    fields = {name: choice for name, choice in chosen.items() if choice}
    if not fields or not others:
        return None
    # A field may be optional, so the fullest one decides, with some support from the rest.
    shares = sorted((choice.filled - choice.doubtful) / len(others) for choice in fields.values())
    is_filled = shares[0] >= 0.75 if is_strict else shares[-1] >= 0.5 and sum(shares) >= 0.4 * len(chosen)
    varying = sum(choice.varies for choice in fields.values())
    return fields if is_filled and varying and (forced or 3 * varying >= len(examples)) else None


def _group_fields(
    trial: TrialPage, rows: _Candidate, examples: Mapping[str, Any], locations: dict[str, list[ValueLocation]]
) -> dict[str, FieldChoice]:
    """The values outside the item that differ between groups of items, as a date over each day's rows does."""
    index, fields = index_of(trial.page), {}
    start = index.span(rows.item)[0]
    for name in examples.keys() - rows.inside.keys():
        before = [own for own in locations[name] if 0 < index.span(own.element)[1] <= start]
        nearest = sorted(before, key=lambda own: -index.span(own.element)[1])[:6]
        known = [(trial.at(rows.item), examples[name])]
        choice = choose_field(name, known, _others(trial, rows), nearest) if nearest else None
        if choice and choice.varies:
            fields[name] = choice
    return fields


def _with_loop(
    trials: Sequence[TrialPage], rows: _Candidate, fields: dict[str, FieldChoice], examples: Mapping[str, Any]
) -> ExampleList:
    """Leaves out the like elements that have none of the values, such as header rows."""
    elements = rows.like.elements[:2000]
    at_items = [trials[0].at(each) for each in elements]
    columns = [read(choice.spec, at_items) for name, choice in fields.items() if name in rows.inside]
    items = [each for each, *row in zip(elements, *columns, strict=True) if not all(map(is_empty, row))]
    items += rows.like.elements[2000:]
    loop = loop_over(items, rows.item, trials)
    later = [trial.at(each) for trial in trials[1:] for each in spread(trial.select(loop), _MOST_COMPARED)]
    for name in fields.keys() & rows.inside.keys() if later else ():
        known, others = [(trials[0].at(rows.item), examples[name])], [*_others(trials[0], rows), *later]
        fields[name] = choose_field(name, known, others, rows.inside[name]) or fields[name]
    return ExampleList(loop, fields, items, rows.item)
