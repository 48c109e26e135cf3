"""From pages and the values on the first of them to a whole template."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from webjig.authoring.learn.fields import Choice, choose_field
from webjig.authoring.learn.patterns import url_pattern
from webjig.authoring.learn.reading import Scene, Spec, agrees, read
from webjig.authoring.learn.rows import Rows, against_repeats, find_rows, follow_next, next_link
from webjig.authoring.learn.spots import nearest_text
from webjig.authoring.learn.structured import jmespath_of, leaves, proposed_fields
from webjig.errors import WebjigError
from webjig.language.parsing.json_format import one_line
from webjig.page.page import Page
from webjig.page.urls import fetchable, host_of

_KEY_NAMES = ("sku", "id", "isbn", "gtin", "url")
EMIT = {"do": "emit"}


class NotFound(WebjigError):
    """The page does not show what was asked for."""


@dataclass
class Script:
    steps: list[Any]
    fields: list[str]
    is_list: bool = False
    next_url: str | None = None
    notes: list[str] = field(default_factory=list)


def written(spec: Spec) -> Any:
    """As a person would write the field."""
    return spec["xpath"] if list(spec) == ["xpath"] else spec


def _extract(choices: Mapping[str, Choice]) -> dict[str, Any]:
    return {"do": "extract", "fields": {name: written(choice.spec) for name, choice in choices.items()}}


def learn_script(pages: Sequence[Page], examples: Mapping[str, Any], rows: bool | None) -> Script:
    """`rows` says whether the values are those of one of several items; None leaves it to the page."""
    scenes = [Scene(page) for page in pages]
    if not examples:
        return _proposed(scenes[0])
    if pages[0].kind == "json" and rows is not False and (script := _json_rows(pages[0], examples)):
        return script
    examples, alone = _on_the_page(scenes, examples)
    found = (
        None if rows is False or pages[0].kind == "json" else find_rows(scenes, examples, forced=bool(rows))
    )
    if found and not rows and _is_one_record(found, alone):
        found = None
    if found is None and rows:
        raise NotFound("the values are on the page, but not within one of several like items")
    if found is None:
        return Script([_extract(alone), EMIT], list(examples), notes=_doubts(alone, len(pages) - 1))
    outside = {name: choice for name, choice in alone.items() if name not in found.fields}
    loop = {"do": "loop", **found.loop, "steps": [_extract(found.fields), EMIT]}
    script = Script([*[_extract(outside)] * bool(outside), loop], list(examples), is_list=True)
    script.notes.append(
        f"the values are one of {len(found.items)} like items, and each gives a record; --no-rows gives one a page"
    )
    if link := next_link(scenes[0]):
        script.steps.append({"do": "follow", **follow_next(link, scenes), "same_depth": True})
        script.next_url = fetchable(pages[0].resolve(link.attr("href") or ""))
    return script


def _is_one_record(rows: Rows, alone: Mapping[str, Choice]) -> bool:
    """Whether the page names the values by themselves too, as it would not those of any one row."""
    around = set(rows.items[0].ancestors)

    def is_named(choice: Choice) -> bool:
        by_label = "xpath" in choice.spec and len(rows.fields) > 1  # a row's first value looks like a label
        return choice.is_singular and not by_label and choice.source not in around

    return 2 * sum(is_named(alone[name]) for name in rows.fields) >= len(rows.fields)


def _on_the_page(
    scenes: list[Scene], examples: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Choice]]:
    """Each value as it was understood, and its field if the page were one record."""
    understood, choices, missing = {}, {}, []
    for name, wanted in examples.items():
        pieces = (
            [piece for piece in re.split(r"\s*[,|;]\s*", wanted) if piece] if isinstance(wanted, str) else []
        )
        for reading in (wanted, *[pieces] * (len(pieces) > 1)):
            if choice := choose_field(name, [(scenes[0], reading)], scenes[1:]):
                understood[name], choices[name] = reading, choice
                break
        else:
            nearest = nearest_text(scenes[0].page, wanted[0] if isinstance(wanted, list) else wanted)
            hint = f"the nearest text is {nearest!r}" if nearest else "the page has no text"
            missing.append(f"{name}: {wanted!r:.200} is not on the page; {hint}")
    if missing:
        raise NotFound("\n".join(missing))
    return understood, choices


def _doubts(choices: Mapping[str, Choice], others: int) -> list[str]:
    if not others:
        return ["with one page, nothing checks the selectors; give two more of its kind"]
    doubts = []
    for name, choice in choices.items():
        if choice.filled < others:
            doubts.append(f"{name}: it is empty on {others - choice.filled} of the {others} other pages")
        elif not choice.varies:
            doubts.append(f"{name}: it is the same on every page")
        elif choice.rival:
            doubts.append(
                f"{name}: {one_line(choice.rival)} gives it too, and something else on the other pages"
            )
    return doubts


def _proposed(scene: Scene) -> Script:
    if not (fields := proposed_fields(scene)):
        raise NotFound(
            "the page has no JSON-LD, microdata or OpenGraph; give its values with --example FIELD=VALUE"
        )
    return Script([{"do": "extract", "fields": fields}, EMIT], list(fields))


def _json_rows(page: Page, examples: Mapping[str, Any]) -> Script | None:
    paths = {
        name: [
            path
            for path, value in leaves(page.data)
            if agrees(value, wanted[0] if isinstance(wanted, list) else wanted)
        ]
        for name, wanted in examples.items()
    }
    for path in next(iter(paths.values())):
        for end in (number + 1 for number, step in enumerate(path[:-1]) if isinstance(step, int)):
            inside = {
                name: next((own[end:] for own in found if own[:end] == path[:end]), None)
                for name, found in paths.items()
            }
            items = jmespath_of(path[: end - 1])
            if all(inside.values()) and len(read({"jmespath": items}, [Scene(page)])[0]) > 1:
                fields = {
                    name: {"jmespath": jmespath_of(own, isinstance(examples[name], list))}
                    for name, own in inside.items()
                    if own
                }
                loop = {"do": "loop", "jmespath": items, "steps": [{"do": "extract", "fields": fields}, EMIT]}
                return Script([loop], list(examples), is_list=True)
    return None


def name_for(url: str) -> str:
    host = host_of(url).removeprefix("www.")
    return re.sub(r"\W+", "-", host.rpartition(".")[0]) if re.search("[a-z]\\.", host) else "site"


def template_of(
    script: Script, urls: Sequence[str], name: str | None, in_browser: bool, has_site: bool
) -> dict[str, Any]:
    """Without `has_site`, the URLs are made up from the names of files."""
    pattern = url_pattern([*urls, *filter(None, [script.next_url])], script.is_list, has_site)
    template: dict[str, Any] = {
        "name": name or (name_for(urls[0]) if has_site else "site"),
        "url_pattern": pattern,
    }
    template |= {"seeds": list(dict.fromkeys(urls))} if has_site else {}
    template |= {"fetch": "browser"} if in_browser else {}
    template |= {"links": "matching"} if script.is_list and not script.next_url else {}
    template |= against_repeats(urls[0], script.next_url) if script.next_url else {}
    keys = [own for own in script.fields if own.lower() in _KEY_NAMES]
    return template | ({"key": keys[:1]} if keys else {}) | {"script": script.steps}
