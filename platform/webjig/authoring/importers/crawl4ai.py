"""crawl4ai's schemas for JsonCssExtractionStrategy and JsonXPathExtractionStrategy."""

import re
from typing import Any

from webjig.authoring.importers.css import descendants_matching, under, with_attribute
from webjig.page.selectors import selector

_TRANSFORMS = {"lowercase": "value.lower()", "uppercase": "value.upper()", "strip": "value.strip()"}
_KEYS = {
    "name",
    "selector",
    "type",
    "attribute",
    "pattern",
    "group",
    "fields",
    "default",
    "transform",
    "description",
}


def from_crawl4ai(schema: dict[str, Any], notes: list[str]) -> dict[str, Any]:
    base = schema["baseSelector"]
    language = "xpath" if re.match(r"\(*\.?/", base) else "css"
    fields = _fields([*schema.get("baseFields", ()), *schema["fields"]], language, notes)
    notes += [
        f"{key} has no equivalent" for key in schema.keys() - {"name", "baseSelector", "baseFields", "fields"}
    ]
    loop = {"do": "loop", language: base, "steps": [{"do": "extract", "fields": fields}, {"do": "emit"}]}
    return {"name": schema.get("name") or "imported", "url_pattern": ".", "seeds": [], "script": [loop]}


def _fields(fields: list[dict[str, Any]], language: str, notes: list[str]) -> dict[str, Any]:
    converted = {}
    for field in fields:
        if not (name := field.get("name")) or not isinstance(name, str):
            notes.append(f"a field with no name is left out; its selector is {field.get('selector')!r}")
            continue
        try:
            converted[name] = _field(field, language, notes)
        except KeyError as error:
            notes.append(f"{name} is left out: it lacks {error}")
        except ValueError as error:
            notes.append(f"{name} is left out: {error}")
        else:
            notes += [f"{name}: {key} has no equivalent" for key in sorted(field.keys() - _KEYS)]
    return converted


def _inside_item(css: str) -> str:
    try:
        return selector("css", descendants_matching(css)).query
    except ValueError:  # such as :contains(), which can't be inside :is()
        return under(":scope", css)


def _field(field: dict[str, Any], language: str, notes: list[str]) -> dict[str, Any]:
    field = {key: value for key, value in field.items() if value is not None}
    kinds, query = field.get("type", "text"), field.get("selector")
    kinds = [kind.strip().lower() for kind in ([kinds] if isinstance(kinds, str) else kinds)]
    if "source" in field:  # without it, the selector would find something else
        raise ValueError("source has no equivalent; an XPath with following-sibling:: may do it")
    if unknown := set(kinds) - {"text", "attribute", "html", "regex", "nested", "list", "nested_list"}:
        raise ValueError(f"the type {unknown.pop()} has no equivalent; a field's expr or then may do it")
    if not query:
        language, query = "xpath", "."
    elif language == "xpath" and query.startswith("/"):
        query = f".{query}"  # crawl4ai starts every path at the item
    elif language == "xpath" and not query.startswith((".", "(")):
        language = "css"
    selector(language, query)
    if language == "css":
        query = _inside_item(query)
    if "attribute" in kinds and language == "css":
        query = with_attribute(query, field["attribute"])
    elif "attribute" in kinds:
        query = f"{f'({query})' if '|' in query else query}/@{field['attribute']}"
    selector(language, query)
    spec: dict[str, Any] = {language: query}
    if {"list", "nested_list"} & set(kinds):
        spec["all"] = True
    if field.get("fields"):
        spec["fields"] = _fields(field["fields"], "xpath" if language == "xpath" else "css", notes)
    if "html" in kinds:
        spec["format"] = "html"
    if "regex" in kinds:
        spec["regex"] = _regex(field["pattern"], field.get("group", 1))
    if (transform := field.get("transform")) in _TRANSFORMS:
        spec["then"] = _TRANSFORMS[transform]
    elif transform:
        notes.append(f"{field['name']}: the transform {transform} has no equivalent")
    return spec | ({"default": field["default"]} if "default" in field else {})


def _regex(pattern: str, group: Any) -> str:
    """A field's regex gives its first group."""
    if group not in (0, 1):
        raise ValueError(f"the regex group {group!r} has no equivalent; only the first group can be taken")
    flags, rest = re.findall(r"(?s)(\(\?[a-zA-Z]+\))?(.*)", pattern)[0]
    return f"{flags}({rest})" if group == 0 else pattern
