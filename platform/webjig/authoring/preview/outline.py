"""The parts of a template's script that clicks change."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Literal

Step = dict[str, Any]
PREVIEW_BATCHES = 5
_BROWSER_ACTIONS = {"click", "fill", "press", "hover", "scroll", "wait", "run-js"}


@dataclass
class Picked:
    template: dict[str, Any]
    message: str
    field: str | None = None
    details: dict[str, Any] | None = None  # a new template, for the pages that the items link to
    # What the editor does next: hide the overlay that was clicked, sign in at `url`, or run the script.
    then: Literal["hide", "sign_in", "run"] | None = None
    url: str | None = None


def all_steps(steps: list[Step]) -> Iterator[tuple[Step, list[Step]]]:
    """At any depth, each with the list that it is in."""
    for step in steps:
        yield step, steps
        for key in ("steps", "else"):
            yield from all_steps(step.get(key) or [])


def item_loop(script: list[Step]) -> Step | None:
    loops = (step for step, _ in all_steps(script) if step["do"] == "loop")
    return next((step for step in loops if {"css", "xpath"} & step.keys()), None)


def page_steps(script: list[Step]) -> list[Step]:
    """Where the fields of the whole page are read. That may be within a test of the page's type."""
    if item_loop(script):
        return script
    ending = next((steps for step, steps in all_steps(script) if step["do"] == "emit"), script)
    if fields_in(ending):
        return ending
    # A test of the record may be around the emit step alone.
    outer = (steps for step, steps in all_steps(script) if step.get("steps") is ending and fields_in(steps))
    return next(outer, ending)


def fields_in(steps: list[Step]) -> dict[str, Any]:
    return {name: own for step in steps if step["do"] == "extract" for name, own in step["fields"].items()}


def put_field(steps: list[Step], name: str, source: Any) -> None:
    """In place of the field of that name, or after the others."""
    extracts = [step for step in steps if step["do"] == "extract"]
    if not extracts:
        uses = (n for n, step in enumerate(steps) if step["do"] in ("loop", "emit", "follow", "if"))
        extracts.append({"do": "extract", "fields": {}})
        steps.insert(next(uses, len(steps)), extracts[0])
    next((step for step in extracts if name in step["fields"]), extracts[0])["fields"][name] = source


def drop_field(steps: list[Step], name: str) -> None:
    for step in [step for step in steps if step["do"] == "extract"]:
        step["fields"].pop(name, None)
        if not step["fields"]:
            steps.remove(step)


def leading_actions(script: list[Step]) -> list[Step]:
    """What the browser does before anything is read."""
    return list(takewhile(lambda step: step["do"] in _BROWSER_ACTIONS and not step.get("steps"), script))


def shortened(body: dict[str, Any]) -> dict[str, Any]:
    """For a preview: the template with its endless clicking and scrolling cut short."""
    body = copy.deepcopy(body)
    for step in body["script"]:
        clicks_on = "while" in step and any(inner["do"] == "click" for inner in step["steps"])
        if clicks_on or step.get("until") == "end":
            step["max"] = min(step.get("max") or PREVIEW_BATCHES, PREVIEW_BATCHES)
    return body
