"""The browser's tree, rebuilt from what snapshot.js writes, and places in it."""

import copy
from dataclasses import dataclass, field

import turbohtml
from turbohtml import Document, Element

from webjig.errors import StepError
from webjig.fetch.browser.wire import Json
from webjig.page.page import Page

Place = tuple[tuple[str, int], ...]  # from the root down: each tag, and its position among its like
Value = str | bool | list[bool]  # a field's text, a box's tick, or which options are picked


@dataclass(eq=False)
class RenderedPage(Page):
    """A page with a snapshot. What has been typed is kept apart, since a browser changes no attribute."""

    controls: dict[Element, Value] = field(default_factory=dict)

    def as_filled(self, form: Element) -> Element:
        """A copy of the form, whose `form_data()` gives its controls' present values."""
        filled = copy.deepcopy(form)
        for original, control in list(zip(form.iter_elements(), filled.iter_elements(), strict=True)):
            match self.controls.get(original):
                case bool(ticked):
                    control.checked = ticked
                case str(text):
                    control.field_value = text
                case list(picks):
                    for option, picked in zip(control.select("option"), picks, strict=False):
                        option.attrs.pop("selected", None)
                        if picked:
                            option.attrs["selected"] = ""
        return filled


@dataclass(frozen=True)
class Snapshot:
    tree: Document
    elements: list[Element]  # in the order in which the page's agent holds the live ones
    controls: dict[Element, Value]
    markup_hash: int
    url: str
    entry: str  # the key of the history entry
    born: float  # differs for each document of a frame

    @classmethod
    def read(cls, taken: Json) -> "Snapshot":
        tree = turbohtml.parse(taken["markup"], positions=False, scripting=True)
        html, head, body, *elements = tree.iter_elements()
        names = taken["names"].split(" ") if elements else []
        if len(names) != len(elements):
            raise StepError("the page's tree can't be read")
        for element, name in zip(elements, names, strict=True):
            if element.tag == "template" and not element.select_one("*"):
                element.clear()
            elif name:
                try:
                    element.tag = name
                except ValueError:  # browsers keep any junk in a name
                    continue
        # The real root was parsed inside a document that the parser made up.
        if elements:
            head.extract()
            body.unwrap()
            html.unwrap()
        controls = {elements[index]: value for index, value in taken["controls"]}
        markup_hash = hash(taken["markup"])
        return cls(tree, elements, controls, markup_hash, taken["url"], taken["entry"], taken["born"])

    def index_at(self, place: Place) -> int | None:
        node: Document | Element = self.tree
        for tag, position in place:
            alike = _children_named(node, tag)
            if position >= len(alike):
                return None
            node = alike[position]
        return self.elements.index(node) if isinstance(node, Element) else None


def place_of(element: Element) -> Place:
    steps = []
    node: object = element
    while isinstance(node, Element) and isinstance(parent := node.parent, Document | Element):
        steps.append((node.tag, _children_named(parent, node.tag).index(node)))
        node = parent
    return tuple(reversed(steps))


def _children_named(parent: Document | Element, tag: str) -> list[Element]:
    return [child for child in parent.children if isinstance(child, Element) and child.tag == tag]
