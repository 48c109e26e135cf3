"""How likely a location or a selector is to be the right one, before any other page is consulted."""

import re
from functools import lru_cache
from typing import Any

from turbohtml import Element

from webjig.authoring.learn.fields.labels import label_of
from webjig.authoring.learn.fields.locations import ValueLocation
from webjig.authoring.learn.fields.text_index import index_of
from webjig.authoring.learn.fields.trial_page import NUMBER, Spec, TrialPage
from webjig.authoring.learn.markup import children_of, elements_above, is_boilerplate, is_unseen, names_of
from webjig.page.urls import path_of

IDENTIFIER_NAME = re.compile(
    r"(?i)sku|isbn|gtin|upc|zip|code|phone|version|serial|(?:^|_)(?:id|ean|no|nr|ref|reference|number|key)$"
)
_QUANTITY_NAME = re.compile(
    r"(?i)price|cost|amount|count|total|salary|views|population|size|points|score|stock"
)
_SYNONYMS = (
    ("title", "name", "headline"),
    ("description", "summary", "excerpt", "intro", "desc"),
    ("author", "byline", "creator"),
    ("date", "time", "publish"),
    ("body", "text", "content"),
)
_SIDE_TYPE = re.compile(r"(?:VideoObject|BreadcrumbList|ListItem|Review|Comment|SiteNavigationElement)$")
_LATER = re.compile(r"(?i)updated|modified|edited|changed|activ(?:e|ity)\b|\blast")
_GENERIC_WORDS = frozenset({"html", "index", "product", "recipe", "item", "page", "post", "article", "with"})


@lru_cache(maxsize=256)
def _name_pattern(name: str) -> re.Pattern[str]:
    words = [word for word in re.split(r"[\W_]+", name.lower()) if len(word) > 2]
    words += [other for group in _SYNONYMS for other in group if set(group) & set(words)]
    return re.compile("|".join(re.escape(word[:6].removesuffix("s")) for word in words) or "(?!)")


def mentions(text: str, name: str) -> bool:
    """Whether some markup uses the field's name, or a word like it."""
    return bool(_name_pattern(name).search(text.lower()))


def location_cost(name: str, location: ValueLocation, trial: TrialPage) -> float:
    element, item = location.element, trial.item
    lineage = [element, *elements_above(element, item)]
    cost = 1.0 * any(map(is_unseen, lineage[:3]))
    inner = [each for each in children_of(element) if each.text.strip() == element.text.strip()]
    cost += 0.4 * (
        bool(inner) and location.attribute is None and element.tag in ("div", "header", "section")
    )  # a mere wrapper
    if any(mentions(names_of(each), name) for each in lineage[:2]) or mentions(
        label_of(element, item) or "", name
    ):
        cost -= 0.7
    if any("pubDate" in keys.get("then", "") for _, keys in location.conversions):
        cost += 2.0 * (_is_a_later_date(element) and not _LATER.search(name))
    if item is None:
        index = index_of(trial.page)
        parts = (each for each in lineage if 2 * index.length(each) < len(index.text))
        cost += 2.0 * any(is_boilerplate(each) or "comment" in names_of(each) for each in parts)
        prominence = max({"h1": 1.0, "h2": 0.5}.get(each.tag, 0) for each in lineage[:3])
        cost -= prominence * (location.attribute is None)
        scope = element.closest("[itemtype]")
        cost += 2.5 * bool(scope and _SIDE_TYPE.search(scope.attr("itemtype") or ""))
        is_site_name = element.tag == "meta" and re.search("site_name|application-name", names_of(element))
        cost += 3.0 * bool(is_site_name and not re.search("site|publisher|source", name))
        is_summary = element.tag == "meta" and "description" in names_of(element)  # cut short on long pages
        cost += 4.0 * bool(is_summary and re.search("body|text|content", name))
        cost += 1.0 * (element.tag == "option") + 1.0 * (element.tag in ("meta", "title"))
    return cost


def _is_a_later_date(element: Element) -> bool:
    """On the example's page, the last change may well be of the same day as the item itself."""
    before = element.previous_sibling
    return bool(_LATER.search(f"{names_of(element)} {before.text[-30:] if before else ''}"))


def page_words(trial: TrialPage) -> frozenset[str]:
    """Those of its heading and its address, which other pages won't have."""
    heading = trial.page.tree.select_one("h1")
    slug = path_of(trial.page.url).rstrip("/").rpartition("/")[2]
    text = f"{heading.text[:200] if isinstance(heading, Element) else ''} {slug}"
    return frozenset(re.findall(r"[^\W\d_]{4,}", text.lower())) - _GENERIC_WORDS


def query_cost(name: str, query: Spec, example: Any, own_words: frozenset[str]) -> float:
    text = next(iter(query.values())).lower()
    names = re.findall(r"[#.]([\w-]+)|'([^']*)'", text)
    slug = re.sub(r"[\W_]+", "", str(example).lower())
    is_specific = any(
        (len(slug) > 2 and slug in re.sub(r"[\W_]+", "", written) and not mentions(slug, name))
        or len(own_words.intersection(re.split(r"[\W_]+", written))) > 1
        for written in map("".join, names)
    )
    return 6.0 * is_specific - 0.5 * mentions(text, name)


def conversion_cost(name: str, conversion: Spec, example: Any) -> float:
    """An example that is typed as digits may be a quantity or an identifier."""
    if not isinstance(example, str) or not re.fullmatch(r"-?\d+(?:\.\d+)?", example):
        return 0.0
    is_long = len(example) > 4 and example.isdecimal() and not _QUANTITY_NAME.search(name)
    is_identifier = bool(IDENTIFIER_NAME.search(name))
    if conversion.get("then") == NUMBER["then"]:
        return 4.0 if is_identifier else 0.6 * is_long
    return 0.0 if is_identifier or is_long else 3.0
