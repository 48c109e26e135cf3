"""The browser's tree, rebuilt from what snapshot.js writes."""

import copy
from dataclasses import dataclass, field
from functools import cached_property

from turbohtml import Document, Element

from webjig.fetch.browser.cdp import Json
from webjig.page.page import Page
from webjig.page.snapshots import Place, element_at, snapshot_tree

Value = str | bool | list[bool]  # a field's text, a box's tick, or which options are picked


@dataclass(eq=False)
class RenderedPage(Page):
    """A page with a snapshot. What has been typed is kept apart, since a browser changes no attribute."""

    controls: dict[Element, Value] = field(default_factory=dict)
    owners: dict[Element, Element | None] = field(default_factory=dict)

    def as_filled(self, element: Element) -> Element:
        filled = copy.deepcopy(element)
        for original, control in zip(
            [element, *element.select("*")], [filled, *filled.select("*")], strict=True
        ):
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

    @cached_property
    def form_owners(self) -> dict[Element, Element | None]:
        return self.owners


@dataclass(frozen=True)
class Snapshot:
    tree: Document
    elements: list[Element]  # in the order in which the page's agent holds the live ones
    controls: dict[Element, Value]
    owners: dict[Element, Element | None]
    markup_hash: int
    source: tuple[str, str]
    url: str
    entry: str  # the key of the history entry
    born: float  # differs for each document of a frame

    @classmethod
    def read(cls, taken: Json) -> "Snapshot":
        tree, elements = snapshot_tree(taken["markup"], taken["names"])
        controls = {elements[index]: value for index, value in taken["controls"]}
        source = taken["markup"], taken["names"]
        return cls(
            tree,
            elements,
            controls,
            {elements[control]: elements[form] if form >= 0 else None for control, form in taken["owners"]},
            hash(taken["markup"]),
            source,
            taken["url"],
            taken["entry"],
            taken["born"],
        )

    def index_at(self, place: Place) -> int | None:
        element = element_at(self.tree, place)
        return None if element is None else self.elements.index(element)
