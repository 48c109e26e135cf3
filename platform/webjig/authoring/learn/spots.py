"""Where a value is on a page, and what must be done to the text there to get it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from math import log2
from typing import Any

from turbohtml import Element, Text

from webjig.authoring.learn.patterns import any_digits
from webjig.authoring.learn.reading import Scene, Spec, agrees, as_number, folded, is_date, read
from webjig.language.parsing.numbers import read_number
from webjig.page.page import Page
from webjig.page.text import text_of

OWN_TEXT = "text()"  # in the place of an attribute: the text before any child
NUMBER, DATE, URL = {"then": "number(value)"}, {"then": "pubDate(value)"}, {"then": "abs_url(value)"}
_UNREAD = ("script", "style", "template", "noscript")
_NO_DATA = ("style", "srcset", "d", "points", "onclick")
_AMOUNT = re.compile(r"-?\d(?:[\d.,\u00a0\u202f]*\d)?")
_READABLE = (None, OWN_TEXT, "content", "datetime", "value", "title", "aria-label")
_DAY_AND_MONTH = re.compile(r"(?<![\d/.-])(\d\d?)([/.-])\d\d?\2\d{2,4}")
_TOKEN = re.compile(r"\w+|[^\w\s]")
_LONGEST_AROUND = 2000  # characters of a text in which a value is looked for


@dataclass
class Spot:
    element: Element
    attribute: str | None = None
    finishes: list[tuple[float, Spec]] = field(default_factory=list)  # keys of a field, each with its cost
    label: str | None = None  # that the value follows within the element's text


def spots_of(scene: Scene, wanted: Any, within: list[Element] | None = None) -> list[Spot]:
    """The cheapest first."""
    roots = within or [element for element in [scene.item or scene.page.tree.root] if element]
    spots = [
        spot
        for root in roots
        for element, attribute, text in _texts(root, wanted)
        if (spot := _spot(scene, element, attribute, text, wanted)).finishes
    ]
    return sorted(spots, key=lambda spot: min(cost for cost, _ in spot.finishes))


def _texts(root: Element, wanted: Any) -> Iterator[tuple[Element, str | None, str]]:
    """Those that may hold the value. An element whose child holds it all is of interest only if it adds nothing."""
    needle = "" if as_number(wanted) is not None or is_date(wanted) else folded(str(wanted))
    for element in root.iter_elements(include_self=True):
        for name in element.attrs:
            if (
                name not in _NO_DATA
                and 0 < len(value := (element.attr(name) or "").strip()) < _LONGEST_AROUND
            ):
                yield element, name, value
    pending = [root]
    while pending:
        element = pending.pop()
        source = element.text
        if element.tag in _UNREAD or not (needle in folded(source) if needle else re.search(r"\d", source)):
            continue
        children = [child for child in element.children if isinstance(child, Element)]
        pending += reversed(children)
        if len(source) < (_LONGEST_AROUND + 3 * len(str(wanted)) if needle else 400):
            yield element, None, text_of(element)
        own = next(
            (child.data for child in element.children if isinstance(child, Text) and child.data.strip()), None
        )
        if children and own:
            yield element, OWN_TEXT, own.strip()


def _spot(scene: Scene, element: Element, attribute: str | None, text: str, wanted: Any) -> Spot:
    spot = Spot(element, attribute, list(_whole_readings(scene, attribute, text, wanted)))
    if not any(cost < 1.6 for cost, _ in spot.finishes):
        _add_cuts(spot, text, wanted, scene)
    extra = 0.0 if attribute in (None, "content", "datetime", "href", "src") else 1.5
    spot.finishes = [(cost + extra, keys) for cost, keys in spot.finishes]
    return spot


def _whole_readings(
    scene: Scene, attribute: str | None, text: str, wanted: Any
) -> Iterator[tuple[float, Spec]]:
    if isinstance(wanted, str) and folded(text) == folded(wanted):
        yield 0.3 + (text != wanted) * 0.7, {}
    is_link = attribute not in (None, OWN_TEXT) and str(wanted).startswith(("http://", "https://"))
    if is_link and scene.page.resolve(text) == wanted:
        yield 0.0, URL
    if len(text) > 120 or not (attribute in _READABLE or str(attribute).startswith("data-")):
        return
    number = as_number(wanted)
    if number is not None and read_number(text, scene.locale or scene.page.language) == number:
        yield min(1.5, 0.1 * (len(text) - len(str(wanted)))) + 2 * (len(_AMOUNT.findall(text)) > 1), NUMBER
    if is_date(wanted) and re.search(rf"(?<!\d)0?{int(wanted[8:10])}(?!\d)|{wanted[:4]}", text):
        locale = _locale_shown(scene, text, wanted)
        given = f", locale={locale!r}" * bool(locale)
        if agrees(read({"expr": f"pubDate({text!r}{given})"}, [scene])[0], wanted):
            yield 0.0, {"then": f"pubDate(value{given})"}


def _locale_shown(scene: Scene, text: str, date: str) -> str | None:
    """One with the order of day and month that the example proves, if the page's own has the other."""
    written, month, day = _DAY_AND_MONTH.search(text), int(date[5:7]), int(date[8:10])
    if written is None or day == month:
        return None
    is_day_first = int(written[1]) == day
    usual = read({"expr": f"pubDate('01{written[2]}02{written[2]}2024')"}, [scene])[0]
    return (
        None
        if str(usual).startswith("2024-02" if is_day_first else "2024-01")
        else "en-GB"
        if is_day_first
        else "en-US"
    )


def _add_cuts(spot: Spot, text: str, wanted: Any, scene: Scene) -> None:
    """The ways to cut the value out of a longer text."""
    if (number := as_number(wanted)) is None or (
        isinstance(wanted, str) and wanted in text and text.count(".") > 1
    ):
        edges = [r"(?<![A-Za-z0-9])", r"(?![A-Za-z0-9])"]
        words = r"\s*".join(map(re.escape, str(wanted).split()))
        match, then = re.search(words.join(edges), text, re.IGNORECASE), {}
    else:
        locale = scene.locale or scene.page.language
        match, then = (
            next((m for m in _AMOUNT.finditer(text) if read_number(m[0], locale) == number), None),
            NUMBER,
        )
    if match is None or not match[0]:
        return
    before, value, after = text[: match.start()], match[0], text[match.end() :]
    is_in_child = any(value in child.text for child in spot.element.children if isinstance(child, Element))
    base = 2.5 + 0.3 * log2(len(text) / len(value)) + 2.5 * (is_in_child and spot.attribute is None)
    shapes = (
        [(0.0, r"\d[\d.,]*")] if then else [(0.0, ".+?"), (0.4, r"\S+"), (0.5, r"[\w.-]+"), (0.6, r"\w+")]
    )
    for start_cost, start in _edges(before, at_start=True):
        for end_cost, end in _edges(after, at_start=False):
            for shape_cost, shape in shapes:
                if end or shape != ".+?":
                    regex = f"{start}({'.+' if end == '$' and shape == '.+?' else shape}){end}"
                    spot.finishes.append(
                        (base + start_cost + end_cost + shape_cost, {"regex": regex, **then})
                    )
    if spot.attribute is None and (label := re.search(r"(?:[^\W\d]+ )?[^\W\d]+\s?[:：](?=\s*$)", before)):
        for written in dict.fromkeys([label[0].rpartition(" ")[2], label[0]]):
            spot.finishes.append((base - 1, {"between": [written, "\n"], **then}))
        spot.label = label[0].rpartition(" ")[2] if before.strip() != label[0] else label[0]


def _edges(text: str, at_start: bool) -> list[tuple[float, str]]:
    """Regexes for what is just before or after a value. Other pages tell which of them last."""
    if not text:
        return [(0.0, "^" if at_start else "$")]
    tokens, edges = list(_TOKEN.finditer(text)), [(1.0, "")]
    for count in range(1, min(len(tokens), 2) + 1):
        part = text[tokens[-count].start() :] if at_start else text[: tokens[count - 1].end()]
        edges.append((0.1 * count + 0.3 * part.strip().isalnum(), any_digits(part)))
    if 2 < len(tokens) <= 8:
        edges.append((0.35, f"^{any_digits(text)}" if at_start else f"{any_digits(text)}$"))
    return edges


def nearest_text(page: Page, wanted: Any) -> str | None:
    root, needle = page.tree.root, str(wanted).casefold()
    texts = {
        " ".join(child.data.split())[:300]
        for element in (root.iter_elements() if root else ())
        for child in element.children
        if isinstance(child, Text) and child.data.strip() and element.tag not in _UNREAD
    }
    matchers = sorted(
        ((SequenceMatcher(None, text.casefold(), needle), text) for text in sorted(texts)),
        key=lambda pair: -pair[0].quick_ratio(),
    )
    return max(matchers[:50], key=lambda pair: pair[0].ratio())[1] if matchers else None
