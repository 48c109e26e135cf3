"""What an element's tag, classes and surroundings say about it."""

import re
from functools import lru_cache
from itertools import takewhile

from turbohtml import Element

from webjig.page.prices import SCREEN_READER_CLASS

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_FORMATTING_TAGS = ("font", "center", "b", "strong", "i", "em", "u")
ANY_HEADING = ", ".join(HEADINGS)
BANNER = "header, #header, [role=banner]"
BYLINE_NAME = re.compile(r"author|byline")  # among an element's names
CSS_NAME = re.compile(r"-?[^\W\d][\w-]*")
_NUMBERED = re.compile(r"\d{3}|(?<!col)(?<!column)[-_]\d+(?:$|[-_])|^[a-z]{1,2}\d+$|^[a-z]?id\d|[0-9a-f]{8}-")
_HASHED = re.compile(
    r"^(?:css|sc|jsx|svelte|emotion|ember|ng|jss|astro)-|^_|\d[A-Za-z]+\d|[a-z][A-Z]{2}[a-z]|[a-z][A-Z][a-z]?[A-Z]"
    r"|(?:^|[-_])(?!wprm)[b-df-hj-np-tv-xz]{5}|[A-Za-z]\d+[A-Za-z]"
)
_PRESENTATIONAL = re.compile(
    r"(?:col|[mp][trblxyse]?|text|bg|font|d|[wh]|gap|flex|grid|items|justify|align|border|rounded|pull|float|fw|fs"
    r"|leading|tracking|space|shadow|max|min|line|order|overflow|g[xy]?|btn|tw|uk|fa[srb]?)-.*"
    r"|row|col|flex|grid|container|wrapper|inner|clearfix|left|right|center|bold|small|large|hidden|block|h\d|btn"
    r"|relative|absolute|truncate|uppercase|rounded|border|shadow|group|nowrap|ui|italic|underline|inline(?:-flex|-block)?"
)
# These differ between the items of one list, or between the pages of one kind.
_STATE = re.compile(
    r"(?i)(?:.*(?:--|[-_]))?(?:active|current|selected|first|last|odd|even|alt|featured|open|closed|disabled|new"
    r"|highlight(?:ed)?|sale|sticky|unread|read|hot|locked|pinned|instock|outofstock|dark|light|visited)"
    r"|(?:is|has|no|tag|category|product_cat|product_tag|status|format|priority|tracker)-.*|(?:bg|row|alt|r)\d"
)
_BOILERPLATE = re.compile(
    r"(?i)(?:^|[\s_-])(?:(?:main|top|sub|side|left|site|mega|nav)?(?:nav|menu)(?:bar)?|navigation|"
    r"sidebar|footer|breadcrumbs?|dropdown|cookies?|related"
    r"|share|social|pagination|pager|next-prev|prev-next|toc|facets?|filters?|modal|upsells?|recommend\w*|newsletter)(?:$|[\s_-])"
)


def children_of(element: Element) -> list[Element]:
    return [child for child in element.children if type(child) is Element]


def is_formatting(element: Element) -> bool:
    """Old pages leave such tags open, so they wrap some items and not others."""
    return element.tag in _FORMATTING_TAGS and "class" not in element.attrs


def structural_children(element: Element) -> list[Element]:
    """Its children, with those of a formatting tag in that tag's place."""
    found, pending = [], children_of(element)[::-1]
    while pending:
        child = pending.pop()
        if inner := children_of(child) if is_formatting(child) else []:
            pending += inner[::-1]
        else:
            found.append(child)
    return found


def elements_above(element: Element, item: Element | None = None) -> list[Element]:
    """From its parent up, as far as the item's children."""
    above = (node for node in element.ancestors if type(node) is Element)
    return [] if element is item else list(takewhile(lambda node: node is not item, above))


def contains(outer: Element, inner: Element) -> bool:
    return outer is inner or outer in inner.ancestors


def common_ancestor(elements: list[Element]) -> Element:
    lineage = [elements[0], *elements_above(elements[0])]
    for element in elements[1:]:
        own = {element, *element.ancestors}
        lineage = [each for each in lineage if each in own]
    return lineage[0]


def classes_of(element: Element) -> list[str]:
    return [name for name in (element.attr("class") or "").split() if CSS_NAME.fullmatch(name)]


@lru_cache(maxsize=8192)
def name_kind(name: str) -> str:
    """Of a class or an id: "presentational", "hashed", "numbered", "state" or "meaningful"."""
    if _PRESENTATIONAL.fullmatch(name):
        return "presentational"
    if _HASHED.search(name) and not re.search(r"\d{5}", name):
        return "hashed"
    return "numbered" if _NUMBERED.search(name) else "state" if _STATE.fullmatch(name) else "meaningful"


def stable_classes(element: Element) -> frozenset[str]:
    """Those that the same part of another item or page would have too."""
    return _stable(element.attr("class") or "")


@lru_cache(maxsize=8192)
def _stable(written: str) -> frozenset[str]:
    return frozenset(name for name in written.split() if name_kind(name) not in ("numbered", "state"))


def meaningful_classes(element: Element) -> list[str]:
    return [name for name in classes_of(element) if name_kind(name) == "meaningful"]


def names_of(element: Element) -> str:
    """Its class, id and the like, in lower case."""
    names = ("class", "id", "itemprop", "property", "name", "rel", "role", "data-testid")
    return " ".join(filter(None, map(element.attr, names))).lower()


def is_header_row(row: Element) -> bool:
    """Many tables head their columns with plain cells: words over a row that has numbers or links."""
    cells = children_of(row)
    if row.closest("thead") or all(cell.tag == "th" for cell in cells):
        return True
    if len(cells) < 2 or any(isinstance(node, Element) for node in row.previous_siblings):
        return False
    following = next((node for node in row.next_siblings if isinstance(node, Element)), None)

    def has_data(own: Element) -> bool:
        return bool(
            re.search(r"\d", own.text) or own.select_one("a[href]:not([href*=sort i], [href^=javascript])")
        )

    is_short = all(len(cell.text.strip()) < 40 for cell in cells) and cells[0].tag == "td"
    return following is not None and is_short and not has_data(row) and has_data(following)


def is_unseen(element: Element) -> bool:
    """Whether it is hidden, or only for screen readers."""
    return (
        "hidden" in element.attrs
        or bool(re.search(r"display:\s*none", element.attr("style") or ""))
        or any(map(SCREEN_READER_CLASS.fullmatch, classes_of(element)))
    )


def is_boilerplate(element: Element) -> bool:
    """Whether the element itself is a menu, a sidebar or the like."""
    if element.tag in ("nav", "aside", "footer", "select"):
        return True
    names = re.sub(r"\S*(?:(?<![a-z])(?:has|with|no)[-_]|layout|content)\S*", "", names_of(element))
    return element.tag not in ("html", "body", "main", "article") and bool(_BOILERPLATE.search(names))


def _icon_classes(element: Element) -> list[str]:
    first = next(iter(children_of(element)), None)
    is_icon = first and first.tag in ("i", "svg", "span") and not first.text.strip()
    return classes_of(first) if first and is_icon else []


def icon_of(element: Element) -> str | None:
    """The class of an icon that labels it, as a bed and a bath do two numbers side by side."""
    if (
        not (own := _icon_classes(element))
        or not element.text.strip()
        or not isinstance(element.parent, Element)
    ):
        return None
    if element.select_one("a[href]"):  # before a title, an icon marks a state such as "locked"
        return None
    others = [_icon_classes(each) for each in children_of(element.parent)[:12] if each is not element]
    taken = {name for each in others for name in each}
    return next((name for name in own if name not in taken), None) if taken else None
