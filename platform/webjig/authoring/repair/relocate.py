"""Finding again, on changed pages, the values that they gave before."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from turbohtml import Element

from webjig.authoring.learn.fields import choose_field
from webjig.authoring.learn.learner import written
from webjig.authoring.learn.reading import Scene, Spec, agrees, read
from webjig.authoring.learn.rows import find_rows, follow_next, next_link
from webjig.authoring.learn.spots import Spot
from webjig.language.records.values import is_empty
from webjig.page.text import text_of
from webjig.page.trees import parse_html

_SOURCES = ("xpath", "css", "jmespath", "expr")
_ACTIONS = ("click", "fill", "scroll", "wait", "run-js", "open")
_KEPT = ("default", "required", "download")


@dataclass
class KnownValues:
    """A page as it is now, before and after the script's actions, and the records that it gave before."""

    first: Scene
    last: Scene
    before: list[dict[str, Any]]


def relocated(body: dict[str, Any], broken: set[str], known_pages: Sequence[KnownValues]) -> dict[str, Any]:
    """A copy of the template, with what could be found for those fields."""
    body = copy.deepcopy(body)
    _mend_steps(body["script"], broken, known_pages, has_acted=False)
    return body


def _mend_steps(
    steps: list[Any], broken: set[str], known_pages: Sequence[KnownValues], has_acted: bool
) -> None:
    for step in steps:
        has_acted = has_acted or step["do"] in _ACTIONS
        scenes = [page_values.last if has_acted else page_values.first for page_values in known_pages]
        if step["do"] == "extract":
            known = [
                (scene, page_values.before[0]) for scene, page_values in zip(scenes, known_pages, strict=True)
            ]
            _mend_fields(step["fields"], broken, known)
        elif step["do"] == "loop" and ("css" in step or "xpath" in step):
            _mend_loop(step, broken, scenes, known_pages)
        elif step["do"] == "follow" and step.get("same_depth") and ("css" in step or "xpath" in step):
            found = next(((scene, link) for scene in scenes if (link := next_link(scene))), None)
            if found and not any(scene.select(step) for scene in scenes):
                _set_source(step, follow_next(found[1], [found[0]]))
        elif step["do"] == "if":
            for branch in ("steps", "else"):
                _mend_steps(step.get(branch, []), broken, known_pages, has_acted)


def _set_source(step: dict[str, Any], source: Spec) -> None:
    others = {key: value for key, value in step.items() if key not in _SOURCES}
    step.clear()
    step.update({"do": others["do"], **source, **others})


def _mend_fields(
    fields: dict[str, Any], broken: set[str], known: Sequence[tuple[Scene, dict[str, Any]]]
) -> None:
    for name in [name for name in fields if name in broken]:
        old: Spec = fields[name] if isinstance(fields[name], dict) else {"xpath": fields[name]}
        values = [
            (scene, _as_shown(record[name], old)) for scene, record in known if not is_empty(record.get(name))
        ][:8]
        if not values or "fields" in old:
            continue
        spec = _moved(name, old, values)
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


def _moved(name: str, old: Spec, values: Sequence[tuple[Scene, Any]]) -> Spec | None:
    """The field with another selector, and all that its author does to the text."""
    finish: Spec = {key: old[key] for key in ("between", "regex", "split", "then") if key in old}
    if not finish or old.get("all") or old.get("download") or not {"css", "xpath"} & old.keys():
        return None
    for number, (scene, wanted) in enumerate(values[:3]):
        spots = [Spot(element, None, [(0.0, finish)]) for element in _giving(scene, finish, wanted)]
        ordered = [*values[number:], *values[:number]]
        if spots and (choice := choose_field(name, ordered, spots=spots, as_found=True)):
            return choice.spec | {key: value for key, value in old.items() if key not in _SOURCES}
    return None


def _giving(scene: Scene, finish: Spec, wanted: Any) -> Iterator[Element]:
    root = scene.item or scene.page.tree.root
    elements = (
        [each for each in root.iter_elements(include_self=True) if 0 < len(each.text) < 2000][:5000]
        if root
        else []
    )
    values = (
        read({"xpath": ".", **finish}, [scene._replace(item=element) for element in elements])
        if elements
        else []
    )
    found = [element for element, value in zip(elements, values, strict=True) if agrees(value, wanted)]
    return iter(sorted(found, key=lambda element: len(element.text)))


def _mend_loop(
    step: dict[str, Any], broken: set[str], scenes: list[Scene], known_pages: Sequence[KnownValues]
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
        if rows := find_rows(scenes, examples, forced=True):
            break
    else:
        return
    if set(scenes[0].select(step)) != set(scenes[0].select(rows.loop)):
        _set_source(step, rows.loop)
    known = []
    for scene, page_values in zip(scenes, known_pages, strict=True):
        items = [scene._replace(item=item) for item in scene.select(step)[:20]]
        found = {name: read(choice.spec, items) for name, choice in rows.fields.items()} if items else {}
        for number, item in enumerate(items):
            scores = [
                sum(agrees(values[number], old.get(name)) for name, values in found.items())
                for old in page_values.before
            ]
            if 2 * max(scores) > len(found):
                known.append((item, page_values.before[scores.index(max(scores))]))
    for fields in extracts:
        still = {name for name in fields if name in broken and not _works(name, fields[name], known)}
        _mend_fields(fields, still, known[:: max(1, len(known) // 8)])


def _works(name: str, field: Any, known: Sequence[tuple[Scene, dict[str, Any]]]) -> bool:
    values = (
        read(field if isinstance(field, dict) else {"xpath": field}, [scene for scene, _ in known])
        if known
        else []
    )
    return 2 * sum(
        agrees(value, record.get(name)) for value, (_, record) in zip(values, known, strict=True)
    ) > len(known)
