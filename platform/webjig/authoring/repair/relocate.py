"""Finding again, on changed pages, the values that they gave before."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from turbohtml import Element

from webjig.authoring.learn.fields.choice import choose_field
from webjig.authoring.learn.fields.locations import ValueLocation
from webjig.authoring.learn.fields.matching import agrees
from webjig.authoring.learn.fields.trial_page import Spec, TrialPage, converted, read, written
from webjig.authoring.learn.lists.from_examples import find_list
from webjig.authoring.learn.lists.next_link import next_link_source
from webjig.authoring.repair.prices import price_field, sale_price
from webjig.language.records.values import is_empty
from webjig.page.pagination import find_next_page
from webjig.page.text import text_of
from webjig.page.trees import parse_html

_SOURCES = ("xpath", "css", "jmespath", "expr")
_ACTIONS = ("click", "fill", "scroll", "wait", "run-js", "open")
_KEPT = ("default", "required", "download")


@dataclass
class KnownValues:
    """A page as it is now, before and after the script's actions, and the records that it gave before."""

    first: TrialPage
    last: TrialPage
    before: list[dict[str, Any]]


def relocated(
    body: dict[str, Any], broken: set[str], known_pages: Sequence[KnownValues], notes: list[str]
) -> dict[str, Any]:
    """A copy of the template, with what could be found for those fields.

    Where an earlier price has become a former price, its record in `known_pages` gets the sale price.
    """
    body, earlier = copy.deepcopy(body), copy.deepcopy([page.before for page in known_pages])
    _relocate_steps(body["script"], broken, known_pages, has_acted=False)
    pairs = [
        pair
        for page, own in zip(known_pages, earlier, strict=True)
        for pair in zip(page.before, own, strict=True)
    ]
    for name in sorted(broken):
        if count := sum(now.get(name) != then.get(name) for now, then in pairs):
            notes.append(
                f"{name}: {count} of the earlier values are now shown as former prices; the sale prices count instead"
            )
    return body


def _relocate_steps(
    steps: list[Any], broken: set[str], known_pages: Sequence[KnownValues], has_acted: bool
) -> None:
    for step in steps:
        has_acted = has_acted or step["do"] in _ACTIONS
        trials = [page.last if has_acted else page.first for page in known_pages]
        if step["do"] == "extract":
            known = [(trial, page.before[0]) for trial, page in zip(trials, known_pages, strict=True)]
            _relocate_fields(step["fields"], broken, known)
        elif step["do"] == "loop" and ("css" in step or "xpath" in step):
            _relocate_loop(step, broken, trials, known_pages)
        elif step["do"] == "follow" and step.get("same_depth") and ("css" in step or "xpath" in step):
            links = (
                (own.link, trial) for trial in trials if (own := find_next_page(trial.page)) and own.link
            )
            if not any(trial.select(step) for trial in trials) and (found := next(links, None)):
                _set_source(step, next_link_source(*found))
        elif step["do"] == "if":
            for branch in ("steps", "else"):
                _relocate_steps(step.get(branch, []), broken, known_pages, has_acted)


def _set_source(step: dict[str, Any], source: Spec) -> None:
    others = {key: value for key, value in step.items() if key not in _SOURCES}
    step.clear()
    step.update({"do": others["do"], **source, **others})


def _relocate_fields(
    fields: dict[str, Any], broken: set[str], known: Sequence[tuple[TrialPage, dict[str, Any]]]
) -> None:
    for name in [name for name in fields if name in broken]:
        old: Spec = fields[name] if isinstance(fields[name], dict) else {"xpath": fields[name]}
        for trial, record in known:
            if (
                not is_empty(record.get(name))
                and (price := sale_price(name, old, trial, record[name])) is not None
            ):
                record[name] = price
        values = [
            (trial, _as_shown(record[name], old)) for trial, record in known if not is_empty(record.get(name))
        ]
        values = values[:: max(1, len(values) // 8)][:12]
        if not values or "fields" in old:
            continue
        price = price_field(name, old, values)
        spec = price | {key: old[key] for key in _KEPT if key in old} if price else _moved(name, old, values)
        if spec is None and (choice := choose_field(name, values)):
            spec = choice.spec | {key: old[key] for key in _KEPT if key in old}
            spec |= (
                {"format": old["format"]}
                if "format" in old and not {"regex", "then", "expr"} & spec.keys()
                else {}
            )
        if spec:
            fields[name] = written(spec)


def _as_shown(value: Any, old: Spec) -> Any:
    if old.get("download"):
        return [each["url"] for each in value] if isinstance(value, list) else value["url"]
    if old.get("format") == "html" and isinstance(value, str):
        return text_of(parse_html(value))
    return value


def _moved(name: str, old: Spec, values: Sequence[tuple[TrialPage, Any]]) -> Spec | None:
    """The field with another selector, and all that its author does to the text."""
    conversion: Spec = {key: old[key] for key in ("between", "regex", "split", "then") if key in old}
    if not conversion or old.get("all") or old.get("download") or not {"css", "xpath"} & old.keys():
        return None
    for number, (trial, wanted) in enumerate(values[:3]):
        locations = [
            ValueLocation(element, None, [(0.0, conversion)])
            for element in _giving(trial, conversion, wanted)
        ]
        ordered = [*values[number:], *values[:number]]
        if locations and (choice := choose_field(name, ordered, locations=locations, as_found=True)):
            kept = _KEPT if "expr" in choice.spec else old.keys() - _SOURCES
            return choice.spec | {key: value for key, value in old.items() if key in kept}
    return None


def _giving(trial: TrialPage, conversion: Spec, wanted: Any) -> Iterator[Element]:
    inner = trial.root.iter_elements(include_self=True) if trial.root else ()
    elements = [each for each in inner if 0 < len(each.text) < 2000][:5000]
    values = converted(conversion, trial, elements)
    found = [element for element, value in zip(elements, values, strict=True) if agrees(value, wanted)]
    return iter(sorted(found, key=lambda element: len(element.text)))


def _relocate_loop(
    step: dict[str, Any], broken: set[str], trials: list[TrialPage], known_pages: Sequence[KnownValues]
) -> None:
    extracts = [inner["fields"] for inner in step["steps"] if inner["do"] == "extract"]
    names = [name for fields in extracts for name in fields]
    if not broken & set(names):
        return
    for record in known_pages[0].before[:5]:
        examples = {
            name: record[name]
            for name in names
            if not is_empty(record.get(name)) and not isinstance(record[name], dict)
        }
        if rows := find_list(trials, examples, forced=True):
            break
    else:
        return
    if set(trials[0].select(step)) != set(trials[0].select(rows.loop)):
        _set_source(step, rows.loop)
    known = []
    for trial, page in zip(trials, known_pages, strict=True):
        items = [trial.at(item) for item in trial.select(step)[:20]]
        found = {name: read(choice.spec, items) for name, choice in rows.fields.items()} if items else {}
        for number, item in enumerate(items):
            scores = [
                sum(agrees(values[number], old.get(name)) for name, values in found.items())
                for old in page.before
            ]
            if 2 * max(scores) > len(found):
                known.append((item, page.before[scores.index(max(scores))]))
    for fields in extracts:
        still = {name for name in fields if name in broken and not _works(name, fields[name], known)}
        _relocate_fields(fields, still, known)


def _works(name: str, field: Any, known: Sequence[tuple[TrialPage, dict[str, Any]]]) -> bool:
    values = read(field if isinstance(field, dict) else {"xpath": field}, [trial for trial, _ in known])
    old = field if isinstance(field, dict) else {}
    pairs = zip(values, known, strict=True)
    if any(
        value is not None and sale_price(name, old, trial, value) is not None for value, (trial, _) in pairs
    ):
        return False  # it reads a former price
    return 2 * sum(
        agrees(value, record.get(name)) for value, (_, record) in zip(values, known, strict=True)
    ) > len(known)
