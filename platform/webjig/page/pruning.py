"""Leaving descendants out of an element. The page's own tree is never changed."""

import copy
import re
from collections.abc import Iterable

from turbohtml import Document, Element, Node

_MAYBE_HIDDEN = "[hidden], [style], dialog:not([open])"
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_DECLARATION = re.compile(r"(?:^|;)\s*(display|visibility)\s*:\s*([\w-]+)\s*(!\s*important)?")


def _inline_style(element: Element) -> dict[str, str]:
    """The element's own `display` and `visibility`. The last declaration wins, unless one is !important."""
    style = _COMMENT.sub("", element.attr("style") or "").lower()
    declarations = sorted(_DECLARATION.findall(style), key=lambda declaration: bool(declaration[2]))
    return {name: value for name, value, _ in declarations}


def is_hidden(element: Element) -> bool:
    """Whether an attribute or an inline style of the element itself hides it. Style sheets are not read."""
    style = _inline_style(element)
    if style.get("visibility") in ("hidden", "collapse"):
        return True
    if "display" in style:
        return style["display"] == "none"
    if element.tag == "dialog" and "open" not in element.attrs:
        return True
    # "until-found" marks a collapsed section, which opens when the reader searches the page.
    return "hidden" in element.attrs and (element.attr("hidden") or "").lower() != "until-found"


def hidden_descendants(node: Node) -> list[Element]:
    return [element for element in node.select(_MAYBE_HIDDEN) if is_hidden(element)]


def without(node: Node, unwanted: Iterable[Element]) -> Node:
    """A copy that lacks those descendants, or the node itself if there are none."""
    left_out = set(unwanted) - {node}
    root = node.root if isinstance(node, Document) else node
    if not left_out or not isinstance(root, Element):
        return node
    clone = copy.deepcopy(root)
    for original, copied in list(zip(root.iter_elements(), clone.iter_elements(), strict=True)):
        if original in left_out:
            copied.extract()
    return clone
