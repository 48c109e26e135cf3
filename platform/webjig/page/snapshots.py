"""A browser's tree from markup that no rule of the HTML parser rearranges."""

import turbohtml
from turbohtml import Document, Element

from webjig.errors import StepError


def snapshot_tree(markup: str, tags: str) -> tuple[Document, list[Element]]:
    """The tree and its elements. The markup has one neutral tag; `tags` has the true ones, separated by spaces."""
    tree = turbohtml.parse(markup, positions=False, scripting=True)
    html, head, body, *elements = tree.iter_elements()
    names = tags.split(" ") if elements else []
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
    return tree, elements


Place = tuple[tuple[str, int], ...]  # from the root down: each tag, and its position among its like


def place_of(element: Element) -> Place:
    steps = []
    node: object = element
    while isinstance(node, Element) and isinstance(parent := node.parent, Document | Element):
        steps.append((node.tag, _children_named(parent, node.tag).index(node)))
        node = parent
    return tuple(reversed(steps))


def element_at(tree: Document, place: Place) -> Element | None:
    node: Document | Element = tree
    for tag, position in place:
        alike = _children_named(node, tag)
        if position >= len(alike):
            return None
        node = alike[position]
    return node if isinstance(node, Element) else None


def _children_named(parent: Document | Element, tag: str) -> list[Element]:
    return [child for child in parent.children if isinstance(child, Element) and child.tag == tag]
