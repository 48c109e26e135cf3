"""Links in XML that count from an `xml:base`."""

from turbohtml import Document, Element

from webjig.page.urls import absolute

_LINK_ATTRIBUTES = ("href", "src", "xlink:href", "url")
_LINK_ELEMENTS = ("link", "loc", "uri")


def root_base(tree: Document, url: str) -> str:
    written = tree.root.attr("xml:base") if tree.root else None
    return (absolute(written, url) if written else None) or url


def resolve_inner_bases(tree: Document, url: str) -> None:
    """Makes links absolute where an inner element has its own base, since a value can't carry that along."""
    if tree.root is None:
        return
    own = root_base(tree, url)
    pending = [(child, own) for child in tree.root.children if isinstance(child, Element)]
    while pending:
        element, base = pending.pop()
        if written := element.attr("xml:base"):
            base = absolute(written, base) or base
        children = [(child, base) for child in element.children if isinstance(child, Element)]
        pending += children
        if base == own:
            continue
        for name in _LINK_ATTRIBUTES:
            if (href := element.attr(name)) is not None:
                element.attrs[name] = absolute(href, base) or href
        if element.tag in _LINK_ELEMENTS and not children and (text := element.text.strip()):
            element.set_text(absolute(text, base) or text)
