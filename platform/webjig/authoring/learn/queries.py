"""The selectors that could name an element, each with a cost: the likelier to outlast a change, the lower."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile

from turbohtml import Element

from webjig.authoring.learn.reading import Spec

Query = tuple[float, Spec]
STRUCK_OUT = "del, s, strike"  # as a former price is
BY_POSITION = 5.5  # the least that a query costs which counts elements

_NAME = re.compile(r"-?[^\W\d][\w-]*")
_GENERATED = re.compile(
    r"\d{3}|^(?:css|sc|jsx|svelte|emotion|ember|ng|jss|astro)-|^_|\d[A-Za-z]+\d|[-_]\d+$|^[a-z]{1,2}\d+$|^id\d"
    r"|[a-z][A-Z]{2}[a-z]|[a-z][A-Z][a-z]?[A-Z]|(?:^|[-_])[b-df-hj-np-tv-xz]{5}|[A-Za-z]\d+[A-Za-z]"
)
_OF_LOOKS = re.compile(
    r"(?:col|[mp][trblxyse]?|text|bg|font|d|[wh]|gap|flex|grid|items|justify|align|border|rounded|pull|float|is|has)-.*"
    r"|row|col|flex|grid|container|wrapper|inner|clearfix|left|right|center|bold|small|large|hidden|block"
)
_OF_STATE = re.compile(
    r"active|current|selected|first|last|odd|even|featured|open|disabled|highlight(?:ed)?|new|sale"
)
_ATTRIBUTES = {
    "itemprop": 0.6,
    "property": 1.5,
    "rel": 2.0,
    "name": 1.8,
    "accesskey": 2.2,
    "role": 3.0,
    "aria-label": 3.0,
}
_ATTRIBUTES |= dict.fromkeys(
    ("data-testid", "data-test", "data-qa", "data-cy", "data-field", "data-label", "headers"), 1.2
)
_TAGS = {
    "h1": 1.6,
    "title": 3.0,
    "main": 3.0,
    "article": 3.0,
    "time": 3.0,
    "address": 3.0,
    "h2": 3.5,
    "h3": 3.5,
}
_LABEL_TAGS = ("th", "dt", "label", "b", "strong")
_PLAIN_TAGS = ("td", "span", "div", "p", "i", "em", "small")
_HEADINGS = ("h2", "h3", "h4", "h5", "h6", "caption", "legend", "summary")


def is_generated(name: str) -> bool:
    return bool(_GENERATED.search(name))


def classes_of(element: Element) -> list[str]:
    return [name for name in (element.attr("class") or "").split() if _NAME.fullmatch(name)]


def telling_classes(element: Element) -> set[str]:
    """Those that say what it is, or else any but those of its state."""
    names = {name for name in classes_of(element) if not _OF_STATE.fullmatch(name)}
    return {name for name in names if not is_generated(name)} or names


def hooks_of(element: Element) -> list[tuple[float, str]]:
    """CSS that speaks of this element alone."""
    if not _NAME.fullmatch(tag := element.tag):
        return [(6.0, "*")]
    hooks = [(_TAGS.get(tag, 4.5), tag)]
    if _NAME.fullmatch(name := element.attr("id") or ""):
        hooks.append((12.0 if is_generated(name) else 1.0, f"#{name}"))
    for attribute, cost in _ATTRIBUTES.items():
        if re.fullmatch(r"[\w :./-]{1,60}", value := element.attr(attribute) or ""):
            hooks.append((cost + 8 * is_generated(value), f"{tag * (cost > 1.2)}[{attribute}='{value}']"))
    for name in classes_of(element)[:6]:
        cost = (
            12.0
            if is_generated(name)
            else 8.0
            if _OF_STATE.fullmatch(name)
            else 4.6
            if _OF_LOOKS.fullmatch(name)
            else 2.0
        )
        hooks += [(cost, f".{name}"), (cost + 0.1, f"{tag}.{name}")]
    return sorted(hooks)


def elements_above(element: Element, item: Element | None = None) -> list[Element]:
    """From its parent up, as far as the item's children."""
    above = (node for node in element.ancestors if isinstance(node, Element))
    return [] if element is item else list(takewhile(lambda node: node is not item, above))


def queries_for(element: Element, item: Element | None, trusts_labels: bool) -> Iterator[Query]:
    """From the page, or from a loop's item. Without `trusts_labels`, only what looks like a label is one."""
    if item is not None and element is not item and item not in element.ancestors:
        yield from _after_the_item(element, item)
        return
    if element is item:
        yield 2.0, {"xpath": "."}
        return
    own, above = hooks_of(element), elements_above(element, item)
    yield from ((cost, {"css": css}) for cost, css in own)
    for distance, ancestor in enumerate(above[:8]):
        between = [*reversed(above[:distance]), element]
        for anchor_cost, anchor in hooks_of(ancestor)[:3]:
            for cost, css in own[:3]:
                both = max(cost, anchor_cost) if max(cost, anchor_cost) > 5 else (anchor_cost + cost) / 2
                yield both + 1.2 + 0.1 * distance, {"css": f"{anchor} {css}"}
            if distance < 4 and anchor_cost < 5:
                yield (
                    anchor_cost / 2 + 3.6 + 0.3 * distance,
                    {"css": " > ".join([anchor, *(each.tag for each in between)])},
                )
                counted = " > ".join([anchor, *map(_css_step, between)])
                yield (
                    anchor_cost / 2 + BY_POSITION + 0.3 * distance + 0.5 * counted.count(":nth"),
                    {"css": counted},
                )
    path = _xpath_down([*reversed(above), element])
    yield (
        BY_POSITION + (0.3 * len(above) - 1 if item else 3 + 0.3 * len(above)),
        {"xpath": f"{'.' * bool(item)}{path}"},
    )
    yield from _by_label(element, above, item, trusts_labels)


def unless_struck_out(element: Element, item: Element | None) -> Iterator[Query]:
    by_class = [(cost, css[1:]) for cost, css in hooks_of(element) if css[0] == "."]
    tests = [(cost, f"[contains(concat(' ', @class, ' '), ' {name} ')]") for cost, name in by_class]
    for cost, test in [*tests, (_TAGS.get(element.tag, 4.5), "")]:
        standing = "[not(ancestor-or-self::*[self::del or self::s or self::strike])]"
        yield cost + 1, {"xpath": f"{'.' * bool(item)}//{element.tag}{test}{standing}"}


def _position(element: Element) -> int:
    return 1 + sum(
        isinstance(node, Element) and node.tag == element.tag for node in element.previous_siblings
    )


def _css_step(element: Element) -> str:
    position = _position(element)
    return f"{element.tag}:nth-of-type({position})" if position > 1 else element.tag


def _xpath_down(steps: list[Element]) -> str:
    def has_like(step: Element) -> bool:
        return _position(step) > 1 or any(
            isinstance(node, Element) and node.tag == step.tag for node in step.next_siblings
        )

    return "".join(f"/{step.tag}[{_position(step)}]" if has_like(step) else f"/{step.tag}" for step in steps)


def xpath_literal(text: str) -> str | None:
    return f"'{text}'" if "'" not in text else f'"{text}"' if '"' not in text else None


def _by_label(
    element: Element, above: list[Element], item: Element | None, trusts_labels: bool
) -> Iterator[Query]:
    for depth, holder in enumerate([element, *above[:3]]):
        below = [*reversed(above[: depth - 1]), element] if depth else []
        earlier = islice((node for node in holder.previous_siblings if isinstance(node, Element)), 4)
        position = 1
        for distance, label in enumerate(earlier):
            text = re.sub("[ \t\r\n]+", " ", label.text).strip(" ")
            is_label = (
                label.tag in _LABEL_TAGS
                or text.endswith((":", "："))
                or bool(re.search("label|key|term", label.attr("class") or ""))
            )
            is_heading = label.tag in _HEADINGS
            fits = len(text) <= 40 and re.search(r"[^\W\d]", text) and (is_heading or not distance)
            # A menu is the same on every page too, until it gets another link.
            is_trusted = is_label or (trusts_labels and (is_heading or label.tag in _PLAIN_TAGS))
            if (
                fits
                and is_trusted
                and (is_label or not label.select_one("a"))
                and (literal := xpath_literal(text))
            ):
                cost = (1.1 if is_label else 2.4 if is_heading else 3.4) + 0.4 * depth + 0.5 * (position - 1)
                start = f"{'.' * bool(item)}//{label.tag}[normalize-space()={literal}]"
                start += f"/following-sibling::{holder.tag}[{position}]"
                yield cost + 0.05 + 2 * bool(below and is_heading), {"xpath": start + _xpath_down(below)}
                in_prose = 2 * (len(holder.text) > 3 * len(element.text) + 20)
                yield from [(cost + in_prose, {"xpath": f"{start}//{element.tag}"})] * bool(below)
            position += label.tag == holder.tag


def _after_the_item(element: Element, item: Element) -> Iterator[Query]:
    """In a <dd> after its <dt>, or in the second row of a pair."""
    lineage = [element, *elements_above(element)]
    depth = next((number for number, each in enumerate(lineage) if each.parent is item.parent), None)
    if depth is None:
        return
    holder = lineage[depth]
    between = takewhile(lambda node: node is not item, holder.previous_siblings)
    start = f"./following-sibling::*[{1 + sum(isinstance(node, Element) for node in between)}][self::{holder.tag}]"
    yield 4.0 + 0.3 * depth, {"xpath": start + _xpath_down(lineage[:depth][::-1])}
    if depth and (names := xpath_literal(element.attr("class") or "")) and classes_of(element):
        yield 3.0, {"xpath": f"{start}//{element.tag}[@class={names}]"}
