"""Which form a control belongs to, where the tree does not show it."""

import re

import turbohtml
from turbohtml import Document, Element

from webjig.page.trees import settle_templates

CONTROLS = "input, select, textarea, button"
_END_TAG = re.compile(r"(?=</form[\s/>])", re.IGNORECASE)
_END_MARK = "webjig-form-end"


def form_owners(tree: Document, markup: str | None) -> dict[Element, Element | None]:
    """A `form` attribute names the owner. Without one, `markup` may show that the parser gave it another."""
    owners = _parser_owners(tree, markup) if markup else {}
    if named := tree.select(f":is({CONTROLS})[form]"):
        by_id = {element.attr("id"): element for element in reversed(tree.select("[id]:not([id=''])"))}
        for control in named:
            owner = by_id.get(control.attr("form"))
            owners[control] = owner if owner is not None and owner.tag == "form" else None
    return owners


def _parser_owners(tree: Document, markup: str) -> dict[Element, Element | None]:
    """A control belongs to the form whose tags are around it in the source, wherever the tree puts it.

    That is so for <table><form>, and for a form that a stray </div> has closed. The tree keeps no trace of
    such a form's end tag, so the page is parsed again with a mark before each.
    """
    elements = tree.select(f"form, {CONTROLS}")
    if all(element.closest("form") for element in elements):
        return {}
    source = _END_TAG.sub(f"<input type=hidden {_END_MARK}>", markup)
    marked = turbohtml.parse(source, scripting=True, allow_declarative_shadow_roots=False)
    settle_templates(marked)
    twins = marked.select(f"form, {CONTROLS}")
    unmarked = [twin for twin in twins if _END_MARK not in twin.attrs]
    if [twin.tag for twin in unmarked] != [element.tag for element in elements]:
        return {}  # a mark has landed inside a broken tag
    originals = dict(zip(unmarked, elements, strict=True))
    owners: dict[Element, Element | None] = {}
    form = None
    for twin in sorted(twins, key=lambda twin: (twin.source_line or 0, twin.source_col or 0)):
        if twin not in originals or twin.tag == "form":
            form = originals.get(twin)
        elif form is not None:
            owners[originals[twin]] = form
    return owners
