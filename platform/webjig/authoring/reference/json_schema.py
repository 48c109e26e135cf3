"""The JSON Schema of a template, for editors. It has every step and processor that is loaded."""

import inspect
from collections.abc import Mapping
from typing import Any

from webjig.language.parsing.validation import Schema
from webjig.language.plugins.processor import PROCESSORS
from webjig.language.plugins.step import STEPS
from webjig.language.template.schema import TemplateSchema


def template_schema() -> dict[str, Any]:
    definitions: dict[str, Any] = {}
    template = _object(TemplateSchema, definitions)
    for kind, parts in (("step", STEPS.all()), ("processor", PROCESSORS.all())):
        definitions[kind] = _one_by_name(parts, definitions)
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A webjig template",
        **template,
        "definitions": dict(sorted(definitions.items())),
    }


def _one_by_name(parts: Mapping[str, type[Schema]], definitions: dict[str, Any]) -> dict[str, Any]:
    """Chosen by `do` with if and then, so that an editor shows the faults of that part alone."""
    branches = []
    for name, part in sorted(parts.items()):
        keys = _object(part, definitions)
        keys["properties"] = {"do": {"const": name, "description": keys["description"]}} | keys["properties"]
        branches.append({"if": {"properties": {"do": {"const": name}}, "required": ["do"]}, "then": keys})
    return {
        "type": "object",
        "required": ["do"],
        "properties": {"do": {"enum": sorted(parts)}},
        "allOf": branches,
    }


def _object(shape: type[Schema], definitions: dict[str, Any]) -> dict[str, Any]:
    schema = shape.model_json_schema()
    properties = schema.get("properties", {})
    for key, value in properties.items():
        value.pop("title", None)
        if nested := shape.nested_shapes().get(key):
            _put_inside(value, _reference(nested, definitions), shape.whole_keys, key)
    return {
        "type": "object",
        "description": inspect.cleandoc(shape.__doc__ or ""),
        "properties": properties,
        "required": schema.get("required", []),
        "additionalProperties": False,
    }


def _reference(nested: type[Schema] | str, definitions: dict[str, Any]) -> dict[str, str]:
    if isinstance(nested, str):
        return {"$ref": f"#/definitions/{nested}"}
    name = nested.__name__.removesuffix("Schema").lower()
    if name not in definitions:
        definitions[name] = {}  # a field holds fields
        keys = _object(nested, definitions)
        short = [{"type": kind} for kind in nested.short_forms]
        definitions[name] = {"anyOf": [*short, keys]} if short else keys
    return _reference(name, definitions)


def _put_inside(value: dict[str, Any], reference: dict[str, str], whole: tuple[str, ...], key: str) -> None:
    for branch in value.get("anyOf", [value]):
        if branch.get("type") == "array":
            branch["items"] = reference
        elif branch.get("type") == "object" and key in whole:
            branch.clear()
            branch.update(reference)
        elif branch.get("type") == "object":
            branch["additionalProperties"] = reference
