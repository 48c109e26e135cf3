"""Choosing the field that gives the known values, and their like where none is known.

Every candidate has a cost: that of its location, its selector and its conversion, plus penalties for what it
gives on the other pages or items. A wrong value there costs more than an empty one.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import log2
from typing import Any

from turbohtml import Element

from webjig.authoring.learn.fields.candidates import FieldCandidate, candidates_at
from webjig.authoring.learn.fields.locations import ValueLocation, locate
from webjig.authoring.learn.fields.matching import agrees, dissimilarity, is_date, is_exact
from webjig.authoring.learn.fields.multi_valued import list_candidates
from webjig.authoring.learn.fields.priors import conversion_cost, location_cost, mentions
from webjig.authoring.learn.fields.structured import structured_queries
from webjig.authoring.learn.fields.trial_page import Spec, TrialPage, read
from webjig.authoring.learn.markup import contains
from webjig.language.records.values import is_empty

Known = Sequence[tuple[TrialPage, Any]]
_MOST_LOCATIONS = 14
_EMPTY_COST, _WRONG_COST, _CONSTANT_COST = 5.0, 12.0, 2.5
_SLUG_COST = 6.0  # for "copper-river", a file's name or an address, where the example is "Copper river"


@dataclass
class FieldChoice:
    spec: Spec
    cost: float
    source: object  # where on the first page it reads
    values: list[Any]  # on the known pages, then on the others
    is_singular: bool = True  # it is no count of elements, and matches one only
    filled: int = 0  # of the other pages
    doubtful: float = 0  # of the other pages, how many give something unlike the example
    varies: bool = False
    alternatives: list["FieldChoice"] = field(default_factory=list)  # the best at each other source


def choose_field(
    name: str,
    known: Known,
    others: Sequence[TrialPage] = (),
    locations: list[ValueLocation] | None = None,
    as_found: bool = False,
) -> FieldChoice | None:
    """It gives over half of the known values, since a site may have changed the rest.

    `locations` are on the first page. With `as_found`, a list is what one location gives, not an item of each.
    """
    trials = [*(trial for trial, _ in known), *others]
    choices: list[FieldChoice] = []
    for trial, example in known[: 1 if locations else 3]:
        for candidate in _candidates(name, trial, example, trials, locations, as_found, choices):
            if choice := _judged(candidate, known):
                choices.append(choice)
    if others:  # where the page says it twice, both places change together
        sources: dict[str, set[int]] = defaultdict(set)
        for choice in choices:
            sources[str(choice.values)].add(id(choice.source))
        for choice in choices:
            choice.cost -= 0.5 * min(2, len(sources[str(choice.values)]) - 1) * choice.varies
    best: dict[int, FieldChoice] = {}
    for choice in sorted(choices, key=lambda choice: (round(choice.cost, 2), len(str(choice.spec)))):
        best.setdefault(id(choice.source), choice)
    if not best:
        return None
    first, *first.alternatives = best.values()
    return first


def _candidates(
    name: str,
    trial: TrialPage,
    example: Any,
    trials: list[TrialPage],
    locations: list[ValueLocation] | None,
    as_found: bool,
    so_far: list[FieldChoice],
) -> Iterator[FieldCandidate]:
    is_list = isinstance(example, list) and not as_found
    if locations is None:
        for cost, spec in structured_queries(trial, example):
            cost += conversion_cost(name, spec, example) - mentions(str(spec), name)
            yield FieldCandidate(spec, cost, trial.page, read(spec, trials))
        locations = [] if trial.page.kind == "json" else locate(trial, example[0] if is_list else example)
    ranked = sorted(
        ((location_cost(name, each, trial), each) for each in locations[:60]),
        key=lambda pair: pair[0] + pair[1].cost,
    )
    for cost, location in ranked[:_MOST_LOCATIONS]:
        if so_far and cost + location.cost > min(choice.cost for choice in so_far) + 1.5:
            break
        for candidate in (list_candidates if is_list else candidates_at)(
            name, location, trial, example, trials
        ):
            candidate.cost += cost
            yield candidate


def _judged(candidate: FieldCandidate, known: Known) -> FieldChoice | None:
    values, example = candidate.values, known[0][1]
    agreed = sum(agrees(value, own) for value, (_, own) in zip(values, known, strict=False))
    if 2 * agreed <= len(known):
        return None
    cost = candidate.cost + 20 * (1 - agreed / len(known))
    if isinstance(example, list) and agrees(values[0], example):
        surplus = len(values[0]) / len(example)
        is_start = all(map(agrees, values[0], example))  # the user may have given only the first few
        cost += 0.5 * (not is_exact(values[0], example))
        cost += (1.5 + 2 * log2(surplus) if is_start else 4 + 4 * log2(surplus)) if surplus > 1 else 0
    if isinstance(example, str) and " " in example and " " not in str(values[0]) and not is_date(example):
        cost += _SLUG_COST
    choice = FieldChoice(candidate.spec, cost, candidate.source, values, candidate.is_singular)
    if elsewhere := list(enumerate(values))[len(known) :]:
        filled = [(number, value) for number, value in elsewhere if not is_empty(value)]
        choice.filled, choice.varies = len(filled), any(value != values[0] for _, value in filled)
        choice.doubtful = sum(
            max(0.6 * dissimilarity(value, values[0]), candidate.conflicts.get(number, 0))
            for number, value in filled
        )
        choice.is_singular &= bool(filled)
        faults = _EMPTY_COST * (len(elsewhere) - len(filled)) + _WRONG_COST * choice.doubtful
        choice.cost += faults / len(elsewhere) + _CONSTANT_COST * (not choice.varies)
        if isinstance(known[0][0].item, Element):  # one wrong row among many is still a wrong value
            if isinstance(candidate.source, Element) and not contains(known[0][0].item, candidate.source):
                choice.cost -= (
                    4.0 * len(set(map(str, values))) / len(values)
                )  # the nearest heading changes most often
            choice.cost += 2.0 * any(candidate.conflicts.get(number) == 1 for number, _ in filled)
    return choice
