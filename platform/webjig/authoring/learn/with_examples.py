"""From pages and the values on the first of them to a draft of a template."""

import re
from collections.abc import Mapping, Sequence
from math import log2
from typing import Any

from turbohtml import Element

from webjig.authoring.learn.draft import Draft, NotFound
from webjig.authoring.learn.fields.choice import FieldChoice, choose_field
from webjig.authoring.learn.fields.labels import has_several_labels
from webjig.authoring.learn.fields.locations import locate
from webjig.authoring.learn.fields.matching import agrees
from webjig.authoring.learn.fields.text_index import index_of
from webjig.authoring.learn.fields.trial_page import Spec, TrialPage
from webjig.authoring.learn.lists.doubts import doubt_about
from webjig.authoring.learn.lists.from_examples import ExampleList, find_list
from webjig.authoring.learn.lists.json_lists import json_list_with
from webjig.authoring.learn.markup import contains, elements_above

_COHESION = 2.0  # the most that a location gains by being near the other fields


def draft_from_examples(trials: Sequence[TrialPage], examples: Mapping[str, Any], rows: bool | None) -> Draft:
    """`rows` says whether the values are those of one of several items; None leaves it to the page."""
    is_json = trials[0].page.kind == "json"
    if is_json and rows is not False and (in_json := json_list_with(trials[0], examples)):
        return Draft(loop={"jmespath": in_json[0]}, item_fields=in_json[1])
    examples, alone = _as_one_record(trials, examples)
    found = None if rows is False or is_json else find_list(trials, examples, forced=bool(rows))
    if found and not rows and _is_one_record(trials[0], found, alone):
        found = None
    if found is None and rows:
        raise NotFound("the values are on the page, but not within one of several like items")
    if found is None:
        chosen = _nearest_together(trials[0], alone)
        rivals = {name: rival.spec for name in chosen if (rival := _rival(chosen[name], alone[name]))}
        return Draft({name: _with_fallback(chosen[name], alone[name]) for name in chosen}, rivals=rivals)
    draft = Draft(
        {name: choice.spec for name, choice in alone.items() if name not in found.fields}, found.loop
    )
    draft.item_fields = {name: found.fields[name].spec for name in examples if name in found.fields}
    draft.doubts = {
        name: doubt
        for name, choice in found.fields.items()
        if (doubt := doubt_about(trials[0], found, choice))
    }
    draft.notes.append(
        f"the values are one of {len(found.items)} like items, and each gives a record; --no-rows gives one a page"
    )
    return draft


def _is_one_record(trial: TrialPage, rows: ExampleList, alone: Mapping[str, FieldChoice]) -> bool:
    """Whether the page names the values by themselves too, as it would not those of any one row."""
    around = set(rows.model.ancestors)

    def is_in_row(choice: FieldChoice) -> bool:
        return isinstance(choice.source, Element) and contains(rows.model, choice.source)

    if rows.model.tag == "tr" and has_several_labels(rows.model):
        return True
    is_cut = all("regex" in choice.spec for choice in rows.fields.values())
    elsewhere = [alone[name] for name in rows.fields if not is_in_row(alone[name])]
    if 2 * len(rows.fields) < len(alone) or (
        is_cut and any("regex" not in choice.spec for choice in elsewhere)
    ):
        return True
    sources = (choice.source for name in rows.fields for choice in (alone[name], *alone[name].alternatives))
    is_heading = any(isinstance(each, Element) and each.closest("h1") for each in sources)
    if is_heading and sum(item.select_one("h1") is not None for item in rows.items) < 2:
        return True  # the page is about this one item
    if rows.model.tag != "tr" and trial.read({"expr": "page_type()"}) == "product":
        own = trial.read({"expr": "product()"})
        if any(
            agrees(choice.values[0], own[key])
            for choice in alone.values()
            for key in ("title", "price", "sku")
        ):
            return True

    def is_named(choice: FieldChoice) -> bool:
        by_label = "xpath" in choice.spec and len(rows.fields) > 1  # a row's first value looks like a label
        is_by_chance = is_in_row(choice) and len(rows.fields) > 1 and len(rows.items) > 2
        return choice.is_singular and not by_label and not is_by_chance and choice.source not in around

    return 2 * sum(is_named(alone[name]) for name in rows.fields) >= len(rows.fields)


def _as_one_record(
    trials: Sequence[TrialPage], examples: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, FieldChoice]]:
    """Each value as it was understood, and its field if the page were one record."""
    understood, choices, missing = {}, {}, []
    for name, example in examples.items():
        pieces = list(filter(None, re.split(r"\s*[,|;]\s*", example))) if isinstance(example, str) else []
        for reading in (example, *[pieces] * (len(pieces) > 1)):
            if choice := choose_field(name, [(trials[0], reading)], trials[1:]):
                if reading is not pieces and len(pieces) > 1 and _is_a_list(name, trials, pieces, choice):
                    continue
                understood[name], choices[name] = reading, choice
                break
        else:
            missing.append(f"{name}: {_why_missing(trials[0], example)}")
    if missing:
        raise NotFound("\n".join(missing))
    return understood, choices


def _is_a_list(name: str, trials: Sequence[TrialPage], pieces: list[str], whole: FieldChoice) -> bool:
    """Whether "red, blue" matched as a text only because punctuation is passed over."""
    if re.search("[,|;]", str(whole.values[0])):
        return False
    return choose_field(name, [(trials[0], pieces)], trials[1:]) is not None


def _why_missing(trial: TrialPage, example: Any) -> str:
    values = example if isinstance(example, list) else [example]
    absent = next((value for value in values if not locate(trial, value)), None)
    if absent is None:
        return f"{example!r:.200} is on the page, but no one selector gives {'all of ' * (len(values) > 1)}it"
    nearest = index_of(trial.page).nearest_text(str(absent))
    hint = f"the nearest text is {nearest!r}" if nearest else "the page has no text"
    return f"{absent!r:.200} is not on the page; {hint}"


def _nearest_together(trial: TrialPage, choices: Mapping[str, FieldChoice]) -> dict[str, FieldChoice]:
    """Where a page shows a value twice, the place beside the record's other values is the likelier one."""

    index = index_of(trial.page)
    options = {name: [best, *best.alternatives[:8]] for name, best in choices.items()}
    around = {
        id(each): set(elements_above(each.source)) if isinstance(each.source, Element) else set()
        for own in options.values()
        for each in own
    }

    def within(container: Element) -> tuple[float, dict[str, FieldChoice]]:
        inside = {
            name: [each for each in own if container in around[id(each)]] for name, own in options.items()
        }
        share = (sum(map(bool, inside.values())) - 1) / max(1, len(options) - 1)
        gain = share * min(_COHESION, log2(len(index.text) / max(1, index.length(container)) or 1))
        moved = {
            name: own[0]
            for name, own in inside.items()
            if own and own[0].cost < choices[name].cost + gain * isinstance(choices[name].source, Element)
        }
        return sum(each.cost - choices[name].cost - gain for name, each in moved.items()), moved

    containers = sorted(set[Element]().union(*around.values()), key=index.span)
    return dict(choices) | min(map(within, containers), key=lambda pair: pair[0], default=(0, {}))[1]


def _with_fallback(chosen: FieldChoice, best: FieldChoice) -> Spec:
    """A block that holds the whole record may be missing from a page that still has its heading."""
    if chosen is best or chosen.filled or list(chosen.spec) != ["css"] or list(best.spec) != ["css"]:
        return chosen.spec
    return {"expr": f"css({chosen.spec['css']!r}) or css({best.spec['css']!r})"}


def _rival(chosen: FieldChoice, best: FieldChoice) -> FieldChoice | None:
    """Another place that is nearly as likely, and gives something else on the other pages."""
    others = (each for each in (best, *best.alternatives) if each.values != chosen.values and each.filled)
    return next((each for each in others if each.cost < chosen.cost + 1), None)
