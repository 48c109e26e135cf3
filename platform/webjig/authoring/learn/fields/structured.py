"""Fields from the data that a page gives to programs: JSON, JSON-LD, microdata and OpenGraph."""

import json
import re
from collections.abc import Iterator
from typing import Any

from turbohtml import Element

from webjig.authoring.learn.fields.matching import agrees, as_number, is_date
from webjig.authoring.learn.fields.selectors import Query
from webjig.authoring.learn.fields.trial_page import DATE, NUMBER, URL, Spec, TrialPage, read
from webjig.language.records.values import is_empty

JsonPath = tuple[str | int, ...]
_ABOUT_THE_SITE = {
    "WebSite",
    "WebPage",
    "BreadcrumbList",
    "Organization",
    "SiteNavigationElement",
    "ImageObject",
    "SearchAction",
}
_VALUE_ATTRIBUTES = {"meta": "content", "link": "href", "a": "href", "img": "src", "time": "datetime"}


def leaves(data: Any, path: JsonPath = ()) -> Iterator[tuple[JsonPath, Any]]:
    if isinstance(data, dict | list) and len(path) < 8:
        for key, value in data.items() if isinstance(data, dict) else enumerate(data[:200]):
            yield from leaves(value, (*path, key))
    elif not is_empty(data):
        yield path, data


def jmespath_of(path: JsonPath, every: bool = False) -> str:
    """With `every`, of all the items in the last list on the way."""
    last_list = max((number for number, step in enumerate(path) if isinstance(step, int)), default=-1)
    steps = (
        f".{step if re.fullmatch('[A-Za-z_][A-Za-z0-9_]*', step) else json.dumps(step)}"
        if isinstance(step, str)
        else "[]"
        if every and number == last_list
        else f"[{step}]"
        for number, step in enumerate(path)
    )
    return "".join(steps).removeprefix(".").removesuffix("[]") or "@"


def _json_ld(trial: TrialPage) -> Iterator[tuple[str, dict[str, Any]]]:
    for data in read({"expr": "json_ld_all()"}, [trial])[0] or ():
        kind = data["@type"]
        yield re.split("[/:#]", str(kind[0] if isinstance(kind, list) else kind))[-1], data


def _in_json_ld(kind: str, query: str) -> Spec:
    return {"expr": f"jmespath({query!r}, json_ld({kind!r}))"}


def structured_queries(trial: TrialPage, example: Any) -> Iterator[Query]:
    """Whole fields that may give the value."""
    if trial.item is not None:
        return
    first = example[0] if isinstance(example, list) else example
    sources = [("", trial.page.data)] if trial.page.kind == "json" else _json_ld(trial)
    for kind, data in sources:
        for path, value in leaves(data):
            query = jmespath_of(path, every=isinstance(example, list))
            spec = _in_json_ld(kind, query) if kind else {"jmespath": query}
            cost = (
                0.4
                + 0.1 * len(path)
                + 1.5 * (kind in _ABOUT_THE_SITE)
                + sum(2 for step in path if isinstance(step, int) and step)
            )
            if agrees(value, first):
                yield cost + 0.2, spec
            if isinstance(value, str) and re.search(r"\d", value) and len(value) < 40:
                yield from [(cost, spec | NUMBER)] * (as_number(first) is not None) + [
                    (cost, spec | DATE)
                ] * is_date(first)


def proposed_fields(trial: TrialPage) -> dict[str, Spec]:
    """One for each thing that the page says of itself."""
    fields: dict[str, Spec] = {}
    values: list[Any] = []
    for name, spec in (*_of_json(trial), *_of_microdata(trial), *_of_open_graph(trial)):
        name = re.sub(r"\W+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)).strip("_").lower()
        if re.search(r"(?:^|_)(?:price|count|rating_value|amount)$", name):
            spec |= NUMBER
        elif re.search(r"^date|_(?:date|time)$", name):
            spec |= DATE
        value = read(spec, [trial])[0]
        if (
            name
            and name not in fields
            and not is_empty(value)
            and (value not in values or "jmespath" in str(spec))
        ):
            fields[name] = spec
            values.append(value)
    return fields


def _of_json(trial: TrialPage) -> Iterator[tuple[str, Spec]]:
    objects = [("", trial.page.data)] if trial.page.kind == "json" else list(_json_ld(trial))
    if not objects:
        return
    kind, data = max(
        objects, key=lambda pair: (pair[0] not in _ABOUT_THE_SITE, len(pair[1]) if pair[0] else 0)
    )
    for path, _ in leaves(data):
        keys = [step for step in path if isinstance(step, str)]
        if (
            0 < len(keys) <= 2
            and not any(key[:1] == "@" for key in keys)
            and not any(s for s in path if isinstance(s, int))
        ):
            query = jmespath_of(path, every=isinstance(path[-1], int))
            is_own = keys[0] in ("offers", "aggregateRating")
            name = keys[-1] if is_own else "_".join(key for key in keys if key != "name") or "name"
            yield name, _in_json_ld(kind, query) if kind else {"jmespath": query}


def _of_microdata(trial: TrialPage) -> Iterator[tuple[str, Spec]]:
    def owner(element: Element) -> str | None:
        scope = element.parent.closest("[itemscope]") if isinstance(element.parent, Element) else None
        return scope.attr("itemprop") if scope else None

    # Where the page has items, a property outside all of them, such as a sidebar's tags, is of none.
    scope = "[itemscope] " if trial.page.tree.select_one("[itemscope] [itemprop]") else ""
    for element in trial.page.tree.select(f"{scope}[itemprop]:not([itemscope])"):
        name, outer = element.attr("itemprop") or "", owner(element)
        if not re.fullmatch(r"\w+", name + (outer or "")) or outer in ("itemListElement", "review", "item"):
            continue
        attribute = "content" if element.attr("content") else _VALUE_ATTRIBUTES.get(element.tag)
        attribute = (
            attribute
            if attribute and element.attr(attribute) and not (element.tag == "a" and name != "url")
            else None
        )
        css = f"[itemprop='{outer}'] " * bool(outer) + f"[itemprop='{name}']"
        if not outer and trial.select({"css": css})[0] is not element:
            css += f":not([itemprop] {css})"
        spec: Spec = {"css": css + f"::attr({attribute})" * bool(attribute)} | (
            URL if attribute in ("href", "src") else {}
        )
        if name == "keywords" and not attribute and element.select_one("a"):
            name, spec = "tags", {"css": f"{css} a", "all": True}
        yield (
            name
            if outer in (None, "offers", "aggregateRating", "blogPost")
            else f"{outer}_{name}".removesuffix("_name"),
            spec,
        )


def _of_open_graph(trial: TrialPage) -> Iterator[tuple[str, Spec]]:
    for meta in trial.page.tree.select("meta[property][content]"):
        name = meta.attr("property") or ""
        if name == "article:tag":  # one element for each
            yield "tags", {"css": f"meta[property='{name}']::attr(content)", "all": True}
        elif re.fullmatch(r"(?:og|article|product):(?!type|locale|site_name|image:)[\w:]+", name):
            yield name.partition(":")[2], {"css": f"meta[property='{name}']::attr(content)"}
