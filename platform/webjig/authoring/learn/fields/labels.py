"""Labels, such as the "SKU" beside a value, and selectors that go by them."""

import re
from collections.abc import Iterator
from itertools import islice

from turbohtml import Element, Text

from webjig.authoring.learn.fields.selectors import Query, xpath_down, xpath_literal
from webjig.authoring.learn.markup import HEADINGS, children_of, elements_above, names_of

_LABEL_TAGS = ("th", "dt", "label", "b", "strong")
_PLAIN_TAGS = ("td", "span", "div", "p", "i", "em", "small", "font")
_SECTION_TAGS = (*HEADINGS[1:], "caption", "legend", "summary")
_COLONS = (":", "：")


def _spaced(text: str) -> str:
    """As XPath's normalize-space() has it."""
    return re.sub("[ \t\r\n]+", " ", text).strip(" ")


def _may_be_label(text: str) -> bool:
    return len(text) <= 40 and bool(re.search(r"[^\W\d]", text))


def is_label(element: Element) -> bool:
    text = _spaced(element.text)
    if not _may_be_label(text):
        return False
    if text.rstrip().endswith(_COLONS):  # a row whose last value is missing ends so too
        parts = children_of(element)
        is_row = len(parts) > 1 and (element.tag == "tr" or _is_empty_value(parts[-1]))
        return not is_row and sum(map(text.count, _COLONS)) == 1
    is_marked = element.tag in _LABEL_TAGS or re.search(r"(?<![a-z])(?:label|key|term)\b", names_of(element))
    return bool(is_marked) and not re.search(r"\d", text)


def _is_empty_value(element: Element) -> bool:
    return not element.text.strip() and (element.tag in ("div", "dd") or "value" in names_of(element))


def has_several_labels(row: Element) -> bool:
    """Whether a row reads label, value, label, value, as in a table of one thing's properties."""
    cells = children_of(row)
    is_paired = len(cells) in (4, 6) and all(cell.tag == "td" for cell in cells[1::2])
    return is_paired and all(is_label(cell) and (cell.tag == "th" or ":" in cell.text) for cell in cells[::2])


def label_of(element: Element, item: Element | None = None) -> str | None:
    """The label just before it, or before the cell that it is in."""
    for holder in (element, *elements_above(element, item)[:2]):
        if holder is item:
            break
        for node in holder.previous_siblings:
            if isinstance(node, Element) and node.text.strip():
                is_first_of_two = holder.tag == "td" and item is None and len(_cells_beside(holder)) == 2
                is_found = is_label(node) or (is_first_of_two and _may_be_label(_spaced(node.text)))
                return " ".join(node.text.split()).rstrip(":： ") if is_found else None
            if isinstance(node, Text) and (text := " ".join(node.data.split())):
                return text.rstrip(":： ") if text.endswith(_COLONS) and _may_be_label(text) else None
    return None


def label_text_before(element: Element) -> str | None:
    """A label that has no element of its own, as in `user: <a>ann</a>`."""
    text = " ".join(before.data.split()) if isinstance(before := element.previous_sibling, Text) else ""
    return text[:-1].strip() if re.fullmatch(r"[^\W\d][\w -]{1,25}[:：]", text) else None


def _cells_beside(cell: Element) -> list[Element]:
    return children_of(cell.parent) if isinstance(cell.parent, Element) else []


def label_key(label: str) -> str:
    """The same for a label's singular and plural."""
    return re.sub(r"\W|\(s\)|s\b", "", label.casefold())


def _text_tests(text: str, may_be_several: bool) -> Iterator[tuple[float, str]]:
    if literal := xpath_literal(text):
        yield 0.0, f"normalize-space()={literal}"
        if word := re.fullmatch(r"(.*[a-z]{2}[a-rt-z])(s?)(\W*)", text):
            other = xpath_literal(word[1] + ("" if word[2] else "s") + word[3])
            yield (
                -0.02 if may_be_several else 0.3,
                f"normalize-space()={literal} or normalize-space()={other}",
            )
        if (stem := re.match(r"[^\W\d][^\d(]{3,}(?=[\d(])", text)) and (
            start := xpath_literal(stem[0].strip())
        ):
            yield -0.1, f"starts-with(normalize-space(), {start})"  # "Reviews (12)"


def label_queries(element: Element, item: Element | None, is_checked: bool) -> Iterator[Query]:
    """With `is_checked`, other pages will tell a label from a value, so any short text may be one."""
    above, start = elements_above(element, item), "." * bool(item)
    for depth, holder in enumerate([element, *above[:3]] if element is not item else []):
        below = [*reversed(above[: depth - 1]), element] if depth else []
        position = 1
        earlier = islice((node for node in holder.previous_siblings if isinstance(node, Element)), 4)
        for distance, label in enumerate(
            node for node in earlier if node.text.strip() or node.tag == holder.tag
        ):
            cost = _label_cost(label, holder, distance, is_checked and item is None)
            if holder.parent is item and holder.tag == "td":  # the cell before it is another column
                break
            for extra, test in _text_tests(_spaced(label.text), element.tag == "a") if cost else ():
                extra += cost + 0.4 * depth + 0.5 * (position - 1)
                path = f"{start}//{label.tag}[{test}]/following-sibling::{holder.tag}[{position}]"
                is_section = label.tag in _SECTION_TAGS
                yield extra + 0.05 + 2 * bool(below and is_section), {"xpath": path + xpath_down(below)}
                if below:
                    is_in_prose = element.tag != "li" and len(holder.text) > 3 * len(element.text) + 20
                    yield extra + 2 * is_in_prose, {"xpath": f"{path}//{element.tag}"}
                    if (
                        element.tag == "li" and label.tag in HEADINGS
                    ):  # other pages may have several lists there
                        section = f"{path.rpartition('[')[0]}[preceding-sibling::{label.tag}[1][{test}]]"
                        yield extra - 0.05, {"xpath": f"{section}//li"}
                elif label.tag == holder.tag == "li":  # the rest of a list that starts with its label
                    yield extra + 0.2, {"xpath": path.removesuffix("[1]")}
                elif position == 1:  # all the values of this label, for a list
                    yield (
                        extra + 0.2,
                        {"xpath": f"{path.removesuffix('[1]')}[preceding-sibling::{label.tag}[1][{test}]]"},
                    )
            position += label.tag == holder.tag
    if isinstance(parent := element.parent, Element) and element is not item:
        text = next((node.data.strip() for node in parent.children if isinstance(node, Text)), "")
        if text.endswith(_COLONS) and _may_be_label(text) and (literal := xpath_literal(_spaced(text))):
            holder_path = "." if parent is item else f"{start}//{parent.tag}"
            yield (
                1.8,
                {
                    "xpath": f"{holder_path}/text()[normalize-space()={literal}]/following-sibling::{element.tag}"
                },
            )
        if isinstance(before := element.previous_sibling, Text) and label_text_before(element):
            label_path = f"{'.' if parent is item else f'{start}//{parent.tag}'}/text()"
            test = f"normalize-space()={xpath_literal(_spaced(before.data))}"
            yield 1.9, {"xpath": f"{label_path}[{test}]/following-sibling::{element.tag}[1]"}


def _label_cost(label: Element, holder: Element, distance: int, is_checked: bool) -> float:
    """0 if it is no label."""
    text = _spaced(label.text)
    is_pair = re.search(r"[:：]\W*\w", text) and label.tag not in _SECTION_TAGS  # a label with its value
    if not _may_be_label(text) or is_pair or (distance and label.tag not in _SECTION_TAGS):
        return 0
    if is_label(label) and not distance:
        return 1.1 + 1.2 * (label.tag in ("p", "li")) + 1.5 * (len(text.split()) > 3)  # those may be prose
    if label.select_one("a[href]:not([href^='#'])"):  # a menu is the same on every page too
        return 0
    if label.tag in _SECTION_TAGS:
        return 2.4 if is_checked else 3.6 if len(text.split()) <= 2 else 0
    if label.tag == "td" and len(_cells_beside(holder)) == 2 and not re.search(r"\d", text):
        return 2.4
    return 3.4 if is_checked and label.tag in _PLAIN_TAGS and not re.search(r"\d", text) else 0


def text_after_label_queries(label: Element, item: Element | None) -> Iterator[Query]:
    """For the label itself, where its value is the bare text after it."""
    if is_label(label):
        for cost, test in _text_tests(_spaced(label.text), False):
            yield 1.1 + cost, {"xpath": f"{'.' * bool(item)}//{label.tag}[{test}]"}
