"""An element as CommonMark with tables.

turbohtml writes the Markdown and escapes the text. It passes on as raw HTML whatever Markdown can't express,
so a copy of the element is first reduced to what it can.
"""

import copy
import re
from collections.abc import Callable
from itertools import islice

from turbohtml import Element, Markdown, Text

from webjig.page.images import image_source

Resolve = Callable[[str], str | None]

_OPTIONS = Markdown(tables=Markdown.Tables(cell_blocks="text"))
_NOT_CONTENT = (
    "head, script, style, template, noscript, noembed, noframes, iframe, svg, select, datalist, "
    "video, audio, canvas, colgroup"
)
_KEPT_ATTRIBUTES = frozenset({"href", "src", "alt", "start", "class", "align", "type", "checked"})
_SAFE_URL = re.compile(r"(?:https?|ftp|mailto|tel):", re.IGNORECASE)
_HEADINGS = "h1, h2, h3, h4, h5, h6"
_MOST_ADDED_CELLS = 100_000
_SPAN = re.compile(r"\s*\+?(\d{1,3})")


def markdown_of(element: Element, resolve: Resolve) -> str:
    """`resolve` makes a link absolute."""
    root = Element("div")
    root.append(copy.deepcopy(element))
    if element.tag in ("thead", "tbody", "tfoot", "tr"):
        root.wrap_children(Element("table"))
    root.remove(_NOT_CONTENT)
    for image in root.select("img"):
        _resolve_image(image, resolve)
    for link in root.select("a"):
        _resolve_link(link, resolve)
    for table in root.select("table"):
        if _is_for_layout(table):
            _dissolve(table)
    allowance = _MOST_ADDED_CELLS
    for table in root.select("table"):
        allowance = _make_rectangular(table, allowance)
    for inner in root.iter_elements():
        for name in [name for name in inner.attrs if name not in _KEPT_ATTRIBUTES]:
            del inner.attrs[name]
    return root.to_markdown(_OPTIONS)


def _safe_url(href: str | None, resolve: Resolve) -> str | None:
    url = None if href is None else resolve(href)
    return url if url and _SAFE_URL.match(url) else None


def _resolve_image(image: Element, resolve: Resolve) -> None:
    if url := _safe_url(image_source(image), resolve):
        image.attrs["src"] = url
    else:
        image.replace_with(Text(image.attr("alt") or ""))


def _resolve_link(link: Element, resolve: Resolve) -> None:
    url = _safe_url(link.attr("href"), resolve)
    if url is None or not (link.text.strip() or link.select_one("img")):
        link.unwrap()
    elif heading := link.select_one(_HEADINGS):  # a link in Markdown can't hold a heading
        heading.wrap_children(Element("a", {"href": url}))
        link.unwrap()
    else:
        link.attrs["href"] = url


def _own(table: Element, selector: str) -> list[Element]:
    return [part for part in table.select(selector) if part.closest("table") == table]


def _is_for_layout(table: Element) -> bool:
    """Such a table holds what a Markdown cell can't."""
    return (
        table.attr("role") in ("presentation", "none")
        or table.select_one("table, pre") is not None
        or (table.select_one(_HEADINGS) is not None and table.select_one("th") is None)
        or len(table.select("td, th")) < 2
    )


def _dissolve(table: Element) -> None:
    for part in [*_own(table, "caption, thead, tbody, tfoot, tr, td, th"), table]:
        part.tag = "div"


def _span(cell: Element, name: str) -> int:
    digits = _SPAN.match(cell.attr(name) or "")
    return max(int(digits[1]), 1) if digits else 1


def _make_rectangular(table: Element, allowance: int) -> int:
    """Repeats a cell down the rows that it spans, and pads it across columns. Returns the allowance left."""
    for caption in table.select("caption"):
        caption.tag = "p"
        table.insert_before(caption)
    above: dict[int, tuple[Element, int]] = {}  # by column: a cell, and how many more rows it spans
    group = None
    for row in table.select("tr"):
        if row.parent != group:
            group, above = row.parent, {}
        own = iter([cell for cell in row.children if isinstance(cell, Element) and cell.tag in ("td", "th")])
        cells: list[Element] = []
        spanning, above = above, {}
        while True:
            if len(cells) in spanning and allowance > 0:
                cell, rows_left = spanning.pop(len(cells))
                added = [copy.deepcopy(cell)]
                allowance -= 1 + len(cell.text) // 100
            elif found := next(own, None):
                rows_left = _span(found, "rowspan")
                padding = (Element(found.tag) for _ in range(_span(found, "colspan") - 1))
                added = [found, *islice(padding, max(allowance, 0))]
                allowance -= len(added) - 1
            elif allowance > 0 and any(column > len(cells) for column in spanning):
                added, rows_left = [Element("td")], 1
                allowance -= 1
            else:
                break
            for cell in added:
                if rows_left > 1:
                    above[len(cells)] = (cell, rows_left - 1)
                cells.append(cell)
        row.clear()
        row.extend(cells)
    rows = table.select("tr")
    width = max(map(len, rows), default=0)
    allowance -= sum(width - len(row) for row in rows)
    if allowance <= 0:
        _dissolve(table)
        return 0
    for row in rows:
        row.extend([Element("td") for _ in range(width - len(row))])
    return allowance
