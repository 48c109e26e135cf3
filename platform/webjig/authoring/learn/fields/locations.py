"""Where a value is on a page, and what must be done to the text there to get it."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from math import log2
from typing import Any

from turbohtml import Element, Text

from webjig.authoring.learn.fields.conflicts import is_former_price
from webjig.authoring.learn.fields.exclusions import with_exclusions
from webjig.authoring.learn.fields.images import IMAGE_ATTRIBUTES
from webjig.authoring.learn.fields.matching import (
    DATE_SHAPES,
    WRITTEN_DATE,
    agrees,
    alphanumeric,
    as_number,
    is_date,
    is_exact,
)
from webjig.authoring.learn.fields.text_index import TextIndex, attributes_of, index_of
from webjig.authoring.learn.fields.trial_page import NUMBER, URL, Spec, TrialPage, converted
from webjig.authoring.learn.markup import children_of, elements_above
from webjig.language.parsing.numbers import read_number
from webjig.page.prices import prices_in
from webjig.page.text import lines_of, text_of

# In the place of an attribute: an element's first text outside its children, and the text that follows it.
OWN_TEXT, TEXT_AFTER = "text()", "following-sibling::text()"
AMOUNT = re.compile(r"\d(?:(?:[\d.,]|[ \u00a0\u202f](?=\d{3}(?!\d)))*\d)?")
_READABLE = (None, OWN_TEXT, TEXT_AFTER, "content", "datetime", "value", "title", "aria-label")
_DAY_AND_MONTH = re.compile(r"(?<![\d/.-])(\d\d?)([/.-])\d\d?\2\d{2,4}")
_SUBJECT = re.compile(r"(.+?)\s*\n\s*\n")  # a plain text's first line, as in a commit message
_LONGEST_AROUND = 3000  # characters of a text, besides the value, that a value is cut out of
_MOST_OCCURRENCES = 60


@dataclass
class Substring:
    """The value is `text[start:end]`, where `text` is what the keys `reading` give."""

    text: str
    start: int
    end: int
    reading: Spec
    then: Spec
    cost: float


@dataclass
class ValueLocation:
    element: Element
    attribute: str | None = None
    conversions: list[tuple[float, Spec]] = field(default_factory=list)  # keys of a field, each with its cost
    substring: Substring | None = None

    @property
    def cost(self) -> float:
        return min([cost for cost, _ in self.conversions] + ([self.substring.cost] if self.substring else []))


def locate(trial: TrialPage, example: Any, within: Sequence[Element] = ()) -> list[ValueLocation]:
    """The cheapest first."""
    example = html.unescape(example) if isinstance(example, str) and "://" not in example else example
    index, found = index_of(trial.page), []
    for root in within or filter(None, [trial.root]):
        places = dict.fromkeys([*_in_text(index, root, example), *_in_attributes(trial, root, example)])
        found += [_location(trial, element, attribute, example) for element, attribute in places]
        if isinstance(example, str) and not is_date(example):
            found += (
                ValueLocation(each, None, [conversion])
                for each, conversion in with_exclusions(index, root, example)
            )
    usable = [location for location in found if location.conversions or location.substring]
    if (
        as_number(example) is not None
    ):  # the element around a former price has the current one when there is no sale
        former = [each.element for each in usable if is_former_price(each.element)]
        around = {outer for each in former for outer in elements_above(each)} - set(former)
        usable = [each for each in usable if each.element not in around or each.attribute]
    return sorted(usable, key=lambda location: location.cost)


def _needles(example: Any) -> list[str]:
    if is_date(example):
        day, year = str(int(example[8:10])), example[:4]
        return [year, day + year[2:], example[5:7] + year[2:], day]
    if (number := as_number(example)) is not None:
        digits = alphanumeric(f"{number:f}".rstrip("0"))
        return [digits, digits.strip("0")]  # the second is for 35K and .5
    return [alphanumeric(str(example))]


def _in_text(index: TextIndex, root: Element, example: Any) -> Iterator[tuple[Element, str | None]]:
    needles, count = _needles(example), 0
    for needle in dict.fromkeys(needles):
        holders = dict(islice(index.occurrences(needle, root), 5000))
        if is_date(example):
            day = re.compile(rf"(?<!\d)0?{int(example[8:10])}(?!\d)")
            holders = {each: at for each, at in holders.items() if day.search(each.text)}
        for element in sorted(holders, key=index.length)[: _MOST_OCCURRENCES - count]:
            count += 1
            yield from _around(index, element, index.node_at(holders[element]), root)
        if count > 10 or (count and not is_date(example)):
            break


def _around(
    index: TextIndex, element: Element, node: Text, root: Element
) -> Iterator[tuple[Element, str | None]]:
    """The element, its bare texts, and the elements around it that add little."""
    yield element, None
    if node.parent is element and (children_of(element) or _SUBJECT.match(node.data.strip())):
        if node is next(
            child for child in element.children if isinstance(child, Text) and child.data.strip()
        ):
            yield element, OWN_TEXT
        if isinstance(before := node.previous_sibling, Element) and before.tag != "br":
            yield before, TEXT_AFTER
    longer = 0
    for outer in [] if element is root else [*elements_above(element, root), root][:5]:
        longer += index.length(outer) > index.length(element)
        if longer > 1 or index.length(outer) > index.length(element) + 200:
            break
        yield outer, None


def _in_attributes(trial: TrialPage, root: Element, example: Any) -> Iterator[tuple[Element, str]]:
    if root is trial.page.tree.root:
        attributes = index_of(trial.page).attributes
    else:
        attributes = [
            each for inner in root.iter_elements(include_self=True) for each in attributes_of(inner)
        ]
    is_typed = is_date(example) or as_number(example) is not None
    if is_url := str(example).startswith(("http://", "https://")):
        words = re.findall(r"[A-Za-z0-9]+", re.sub(r"%..|^.*?//[^/]*", " ", example))[-1:]
    else:
        words = [example[:4]] if is_date(example) else re.findall(r"\w+", str(example).removesuffix(".0"))[:8]
    word = max(words, key=len, default="").casefold()
    found = (
        (element, name)
        for element, name, value in attributes
        if word in value.casefold()
        and (
            trial.page.resolve(value) == example or example in value
            if is_url
            else name != "class" or not is_typed
        )
    )
    return islice(found, 4 * _MOST_OCCURRENCES)


def text_at(element: Element, attribute: str | None) -> str:
    if attribute is None:
        return text_of(element)
    if attribute not in (OWN_TEXT, TEXT_AFTER):
        return (element.attr(attribute) or "").strip()
    nodes = element.children if attribute == OWN_TEXT else element.next_siblings
    return next((node.data.strip() for node in nodes if isinstance(node, Text) and node.data.strip()), "")


def _location(trial: TrialPage, element: Element, attribute: str | None, example: Any) -> ValueLocation:
    text = text_at(element, attribute)
    if len(text) > _LONGEST_AROUND + len(str(example)):
        return ValueLocation(element, attribute)
    extra = {OWN_TEXT: 1.5, TEXT_AFTER: 1.0}.get(attribute or "", 2.0)
    extra *= attribute not in (None, "content", "datetime", "href", "src")
    if attribute in IMAGE_ATTRIBUTES and element.tag == "img":
        extra = 0.0
    whole = [(cost + extra, keys) for cost, keys in _conversions(trial, attribute, text, example)]
    if not whole and attribute is None and _is_price_in_pieces(trial, element, example):
        whole = [(0.5, NUMBER)]
    location = ValueLocation(element, attribute, whole)
    if attribute is None and "\n" in str(example) and whole:
        location.conversions = [(cost, {"format": "lines"}) for cost, _ in whole]
    if attribute == OWN_TEXT and (subject := _SUBJECT.match(text)) and subject[1] == example:
        return ValueLocation(element, attribute, [(1.0, {"regex": r"^(.*\S)"})])
    if not any(cost < extra + 1 for cost, _ in whole) and not (whole and len(text) > 100):
        lines = lines_of(element) if attribute is None else text
        reading = {"format": "lines"} if attribute is None and "\n" in lines else {}
        for own, keys in ((lines if reading else text, reading), (text, {})):
            location.substring = location.substring or _substring(trial, own, keys, example)
        if part := location.substring:
            value = part.text[part.start : part.end]
            is_in_child = attribute is None and any(value in child.text for child in children_of(element))
            part.cost += extra + 2.0 * is_in_child + 1.5 * (attribute not in _READABLE)
    return location


def _is_price_in_pieces(trial: TrialPage, element: Element, example: Any) -> bool:
    """As in $10<sup>99</sup>, which only current_price() reads right."""
    if (number := as_number(example)) is None or len(element.text) > 600 or not children_of(element):
        return False
    locale = trial.locale or trial.page.language
    return [read_number(text, locale) for text, _ in prices_in([element])] == [number]


def _conversions(
    trial: TrialPage, attribute: str | None, text: str, example: Any
) -> Iterator[tuple[float, Spec]]:
    if isinstance(example, str) and agrees(text, example):
        yield 0.3 + 0.7 * (not is_exact(text, example)), {}
    is_link = attribute not in _READABLE[:3] and str(example).startswith(("http://", "https://"))
    if is_link and trial.page.resolve(text) == example:
        yield 0.0, URL
    if len(text) > 120 or not (attribute in _READABLE or str(attribute).startswith("data-")):
        return
    number = as_number(example)
    if number is not None and read_number(text, trial.locale or trial.page.language) == number:
        yield (
            min(1.5, 0.1 * max(0, len(text) - len(str(example)))) + 3 * (len(AMOUNT.findall(text)) > 1),
            NUMBER,
        )
    if is_date(example) and (conversion := _conversion_to_date(trial, text, example)):
        rest = WRITTEN_DATE.sub("", re.sub(r"\d\d?:\d\d\S*(?: [-+]\d{4})?", "", text), count=1)
        if WRITTEN_DATE.search(text):
            yield 4.0 * bool(re.search(r"\d", rest) or len(rest) > 30), conversion
        else:  # "Jul 22" is right only in this year
            yield 3.0 * (example[2:4] not in text), conversion


def _conversion_to_date(trial: TrialPage, text: str, date: str) -> Spec | None:
    """With a locale, if the example shows another order of day and month than the page's language has."""
    written, locales = _DAY_AND_MONTH.search(text), [""]
    if written and date[5:7] != date[8:10]:
        is_day_first = int(written[1]) == int(date[8:10])
        usual = trial.read({"expr": f"pubDate('01{written[2]}02{written[2]}2024')"})
        if not str(usual).startswith("2024-02" if is_day_first else "2024-01"):
            locales = [", locale='en-GB'" if is_day_first else ", locale='en-US'"]
    conversion = {"then": f"pubDate(value{locales[0]})"}
    return conversion if agrees(converted(conversion, trial, [text])[0], date) else None


def _substring(trial: TrialPage, text: str, reading: Spec, example: Any) -> Substring | None:
    for match, then in _matches(trial, text, example):
        if len(match[0]) < len(text):
            cost = 2.0 + 0.3 * log2(len(text) / len(match[0]))
            return Substring(text, match.start(), match.end(), reading, then, cost)
    return None


def _matches(trial: TrialPage, text: str, example: Any) -> Iterator[tuple[re.Match[str], Spec]]:
    if is_date(example):
        for shape in DATE_SHAPES:
            for match in islice(re.finditer(rf"(?<!\d){shape}(?!\d)", text), 10):
                if conversion := _conversion_to_date(trial, match[0], example):
                    yield match, conversion
    elif (number := as_number(example)) is not None:
        locale = trial.locale or trial.page.language
        amounts = (match for match in AMOUNT.finditer(text) if read_number(match[0], locale) == number)
        yield from ((match, NUMBER) for match in amounts)
    if isinstance(example, str) and len(example) < 2000 and alphanumeric(example) in alphanumeric(text):
        for is_loose in (False, True):
            if (found := _pattern_for(example, is_loose).search(text)) and agrees(found[0], example):
                yield found, {}


@lru_cache(maxsize=256)
def _pattern_for(example: str, is_loose: bool) -> re.Pattern[str]:
    """The example with any white space, and any style of quotes and dashes, or with any punctuation at all."""
    words = re.findall(r"\w+", example) if is_loose else list(map(re.escape, example.split()))
    pattern = (r"\W*" if is_loose else r"\s*").join(words)
    pattern = pattern.replace("'", "['‘’]").replace('"', '["“”]').replace(r"\-", "[-–—]")
    return re.compile(rf"(?<![A-Za-z0-9]){pattern}(?![A-Za-z0-9])", re.IGNORECASE)
