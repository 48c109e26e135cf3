"""Lists in JSON: where the items are, and their fields."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import sqrt
from typing import Any

from webjig.authoring.learn.columns.naming import field_name, unused_name
from webjig.authoring.learn.fields.matching import agrees, as_number, is_date
from webjig.authoring.learn.fields.structured import JsonPath, jmespath_of, leaves
from webjig.authoring.learn.fields.trial_page import DATE, NUMBER, URL, Spec, TrialPage
from webjig.language.records.values import is_empty

# The usual fields, and the keys that may hold each, the likeliest first.
_USUAL_KEYS = {
    "title": r"title|name|headline|subject|full_name|display_name|product_name|label",
    "url": r"html_url|web_url|permalink|url|link|href|absolute_url",
    "price": r"current_price|final_price|price|price_current|price_amount|price_value|amount",
    "image": r"image|image_url|image_src|img|thumbnail|thumbnail_url|photo|picture|cover",
    "date": r"date|published|published_at|date_published|pub_date|posted_at|created_at|created|timestamp",
}
_SALE_KEY = re.compile(r"(?:sale|special|discount(?:ed)?|offer|promo)_price|price_sale")
_WRAPPERS = ("node", "attributes", "fields", "data", "_source", "rendered", "item")
_COLUMNS_KEY = re.compile(r"(?i)col(?:umn)?s|(?:column|field)_?names|fields|headers?")
_MOST_FIELDS = 60


@dataclass
class JsonList:
    path: str  # a JMESPath query
    items: list[Any]
    score: float
    columns: Sequence[str] = ()  # the names of the values, where each item is an array


def json_lists(data: Any, path: JsonPath = ()) -> list[JsonList]:
    """Every list of objects or of rows, the likeliest main one first."""
    found = []
    if isinstance(data, list) and data and all(isinstance(each, dict) for each in data):
        width = sum(1 for _ in leaves(data[0]))
        is_aside = re.search(r"(?i)facet|filter|included|link|error|menu|categor|users", str(path[-1:]))
        found.append(
            JsonList(jmespath_of(path), data, len(data) * sqrt(min(width, 16)) * (0.2 if is_aside else 1))
        )
    elif isinstance(data, dict) and len(path) < 6:
        found += [each for key, value in data.items() for each in json_lists(value, (*path, key))]
        found += _tables(data, path)
    return sorted(found, key=lambda each: -each.score)


def _tables(data: dict[str, Any], path: JsonPath) -> Iterator[JsonList]:
    """Rows that are arrays, named by a list of columns beside them."""
    headers = [
        value for key, value in data.items() if _COLUMNS_KEY.fullmatch(key) and isinstance(value, list)
    ]
    for key, rows in data.items():
        if not (isinstance(rows, list) and rows and all(isinstance(row, list) for row in rows)):
            continue
        for header in (own for own in headers if {len(own)} == set(map(len, rows))):
            names = [own.get("name") or own.get("title") if isinstance(own, dict) else own for own in header]
            if all(isinstance(name, str) for name in names):
                score = (len(rows) + len(names)) * sqrt(min(len(names), 16))  # it outweighs its own header
                yield JsonList(jmespath_of((*path, key)), rows, score, list(map(str, names)))


def _paths(item: Any, path: JsonPath = ()) -> Iterator[JsonPath]:
    """To each value. A list is one value."""
    for key, value in item.items():
        if isinstance(value, dict) and len(path) < 2 and len(value) <= 30:
            yield from _paths(value, (*path, key))
        elif value is not None:
            yield (*path, key)


def json_fields(trial: TrialPage, items: list[Any], columns: Sequence[str] = ()) -> dict[str, Spec]:
    trials = [trial.at(item) for item in items[:50]]
    fields: dict[str, Spec] = {}
    for place, column in enumerate(columns):
        fields[unused_name(field_name(column) or "value", fields)] = {"jmespath": f"[{place}]"}
    objects = [item for item in items[:50] if isinstance(item, dict)]
    for path in list(Counter(path for item in objects for path in _paths(item)))[:_MOST_FIELDS]:
        words = [str(key) for key in path if key not in _WRAPPERS] or [str(path[-1])]
        fields[unused_name(field_name("_".join(words)) or "value", fields)] = {"jmespath": jmespath_of(path)}
    for usual, keys in _USUAL_KEYS.items():
        for name in (key for key in keys.split("|") if key in fields):
            values = [value for each in trials if not is_empty(value := each.read(fields[name]))]
            if (conversion := _conversion(usual, values, trials[0])) is not None:
                spec = fields.pop(name) | conversion
                if usual in fields:
                    fields[unused_name(usual, fields)] = fields.pop(usual)
                fields[usual] = spec
                break
    if "price" in fields and (sale := next(filter(_SALE_KEY.fullmatch, fields), None)):
        queries = [fields[name]["jmespath"] for name in (sale, "price")]
        fields["regular_price"] = fields["price"]
        fields["price"] = {"expr": " or ".join(f"number(jmespath({query!r}))" for query in queries)}
    order = {name: place for place, name in enumerate(_USUAL_KEYS)}
    return dict(sorted(fields.items(), key=lambda pair: order.get(pair[0], len(order))))


def _conversion(usual: str, values: list[Any], trial: TrialPage) -> Spec | None:
    """None if the values are not of that field's kind."""
    if not values or any(isinstance(value, list | dict | bool) for value in values):
        return None
    if usual in ("price", "date"):
        conversion = NUMBER if usual == "price" else DATE
        return conversion if trial.at(values[0]).read({"xpath": ".", **conversion}) is not None else None
    if not all(isinstance(value, str) for value in values):
        return None
    return {} if usual == "title" else URL if all("/" in value for value in values) else None


def json_list_with(trial: TrialPage, examples: Mapping[str, Any]) -> tuple[str, dict[str, Spec]] | None:
    """The list in which one item has all the examples: its path, and the fields."""

    def fields_for(value: Any, path: JsonPath, example: Any) -> Iterator[Spec]:
        first = example[0] if isinstance(example, list) else example
        spec = {"jmespath": jmespath_of(path, isinstance(example, list))}
        conversion = NUMBER if as_number(first) is not None else DATE if is_date(first) else URL
        is_amount = conversion is NUMBER and isinstance(value, str) and "." in value
        for keys in (conversion, {}) if is_amount or conversion is DATE else ({}, conversion):
            if agrees(trial.at(value).read({"xpath": ".", **keys}) if keys else value, first):
                yield spec | keys

    for found in _all_lists(trial.page.data):
        for item in found.items[:200]:
            fields: dict[str, Spec] = {}
            for name, example in examples.items():
                ranked = sorted(leaves(item), key=lambda leaf: name.lower() not in str(leaf[0]).lower())
                spec = next((own for path, value in ranked for own in fields_for(value, path, example)), None)
                if spec is None:
                    break
                fields[name] = spec
            else:
                return found.path, fields
    return None


def _all_lists(data: Any) -> Iterator[JsonList]:
    """With the lists in each item of a list, flattened, and lists of rows."""
    for found in json_lists(data):
        if len(found.items) > 1:
            yield found
        for inner in json_lists(found.items[0]):
            items = [
                each
                for item in found.items
                for own in json_lists(item)
                if own.path == inner.path
                for each in own.items
            ]
            yield JsonList(f"{found.path.removeprefix('@')}[].{inner.path}[]", items, 0)
    for key, value in data.items() if isinstance(data, dict) else [(None, data)]:
        if isinstance(value, list) and len(value) > 1 and all(isinstance(row, list) for row in value):
            yield JsonList(jmespath_of(() if key is None else (key,)), value, 0)
