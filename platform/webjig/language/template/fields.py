"""What a template's JSON says about its fields: where they come from, and which an edit has touched."""

import ast
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from webjig.language.parsing.files import parse_json

# Keys that shape neither a page's records nor its links.
_OF_THE_CRAWL = ("$schema", "description", "sets", "seeds", "max_depth", "priorities")
_OF_LINKS = ("url_pattern", "max_depth", "links", "allow", "deny")
_NOT_FROM_THE_PAGE = {
    "url",
    "params",
    "depth",
    "true",
    "false",
    "null",
    "now",
    "url_param",
    "regex",
    "int",
    "str",
}


def page_definition(body: Mapping[str, Any]) -> dict[str, Any]:
    """The part of a template that decides what it makes of a page."""
    return {key: value for key, value in body.items() if key not in _OF_THE_CRAWL}


def reads_params(body: Mapping[str, Any]) -> bool:
    """Whether the same page may give other records with other parameters."""
    code = json.dumps({key: value for key, value in body.items() if key not in ("seeds", "description")})
    return bool(re.search(r"\bparams\b", code) or "{" in str((body.get("login") or {}).get("url")))


def _steps(steps: Any) -> Iterator[dict[str, Any]]:
    for step in steps if isinstance(steps, list) else ():
        if isinstance(step, dict):
            yield step
            yield from _steps(step.get("steps"))
            yield from _steps(step.get("else"))


def _field_specs(body: Mapping[str, Any]) -> dict[str, list[Any]]:
    specs: dict[str, list[Any]] = {}
    for step in _steps(body.get("script")):
        for name, spec in step.get("fields", {}).items() if step.get("do") == "extract" else ():
            specs.setdefault(name, []).append(spec)
    return specs


def page_fields(body: Mapping[str, Any]) -> set[str]:
    """The fields that an empty page leaves empty: no constants, defaults, or values taken from the URL."""

    def reads_page(spec: Any) -> bool:
        if not isinstance(spec, dict) or ("expr" not in spec and "default" not in spec):
            return True
        try:
            names = {
                node.id
                for node in ast.walk(ast.parse(spec.get("expr", "").strip()))
                if isinstance(node, ast.Name)
            }
        except SyntaxError:
            return True
        return "default" not in spec and bool(names - _NOT_FROM_THE_PAGE)

    return {name for name, specs in _field_specs(body).items() if any(map(reads_page, specs))}


def edited_fields(old: Any, new: Mapping[str, Any]) -> set[str]:
    """The fields whose own definitions differ. `old` is JSON text or an object."""
    before, after = _field_specs(parse_json(old)), _field_specs(new)
    return {name for name in before | after if before.get(name) != after.get(name)}


def edits_links(old: Any, new: Mapping[str, Any]) -> bool:
    """Whether the edit may change which pages a crawl reaches."""

    def rules(body: Mapping[str, Any]) -> list[Any]:
        follows = [
            {key: value for key, value in step.items() if key not in ("steps", "else")}
            for step in _steps(body.get("script"))
            if any(inner.get("do") == "follow" for inner in _steps([step]))  # also a loop or an if around one
        ]
        seeds = [seed.get("url") if isinstance(seed, dict) else seed for seed in body.get("seeds", ())]
        return [follows, seeds, *(body.get(key) for key in _OF_LINKS)]

    return rules(parse_json(old)) != rules(new)
